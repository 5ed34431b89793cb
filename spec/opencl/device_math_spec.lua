-- Every operation, cast and reduction on a device, against the CPU. Operations are fused many at a
-- time, since each program costs a build.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local operations = require "spec.support.device_operations"
local st = require "striate"

local function words(text)
  local list = {}
  for word in text:gmatch "%S+" do list[#list + 1] = word end
  return list
end

local arities = {clamp = 3, fma = 3}
for _, name in ipairs(words [[add sub mul div idiv mod pow band bor bxor shl shr sar minimum maximum
  atan2 hypot copysign nextafter eq ne lt le gt ge]]) do
  arities[name] = 2
end

-- OpenCL allows pow and erf 16 units in the last place.
local tolerances = {
  float16 = {rtol = 2 ^ -10, atol = 2 ^ -24},
  bfloat16 = {rtol = 2 ^ -7, atol = 1e-37},
  float32 = {rtol = 17 * 2 ^ -23, atol = 1e-37},
  float64 = {rtol = 17 * 2 ^ -52, atol = 1e-307},
}

local integers = {0, 1, -1, 2, -2, 3, 7, -7, 8, -8, 15, 16, 31, 32, -32, 63, 64, -64, 127, -128,
  255, -135, 360, 2049, 32767, -32768, 65519, 65520, 0x1010001, 0x7fffffff, -0x80000000, 0x80800001,
  (1 << 53) + 1, (1 << 60) + (1 << 52) + 1, math.maxinteger, math.mininteger}
local reals = {0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2, -2, 2.5, 0.1, 0.999, 3, -7.25, 1e-5, 2 ^ -25,
  3e-8, -135, 360, 127.5, -128.5, 255.5, 300, 1 + 2 ^ -11 + 2 ^ -40, 1 + 2 ^ -8 + 2 ^ -40,
  65519.999, 65520, 2 ^ 31, -2 ^ 31, 2 ^ 32, 2 ^ 63, -2 ^ 63, 2 ^ 64, 1e30, -1e300, math.huge,
  -math.huge, 0 / 0}

local function edge_values(dtype)
  if dtype == "bool" then return st.tensor({0, 1, 2, 255}, "uint8"):bitcast "bool" end
  return st.tensor(dtype:find "float" and reals or integers):astype(dtype)
end

-- Every pair of edge values, and a third beside each.
local function operands(dtype)
  local values = edge_values(dtype)
  local square = values:broadcast_to{#values, #values}
  return square:transpose():copy(), square:copy(), square:flip(2):copy()
end

devices.describe_device("math", function(device)
  -- Checks `apply(name, ...)` for each name, 16 results to a program.
  local function agree_on_each(names, tolerance, apply, ...)
    for first = 1, #names, 16 do
      local batch = table.move(names, first, math.min(first + 15, #names), 1, {})
      local fused = st.fuse(function(...)
        local results = {}
        for i, name in ipairs(batch) do results[i] = apply(name, ...) end
        return table.unpack(results)
      end)
      local ok, failure = pcall(devices.assert_agrees, device, tolerance, fused, ...)
      assert(ok, ("of %s: %s"):format(table.concat(batch, " "), failure))
    end
  end

  local function computes(dtype, names, tolerance)
    agree_on_each(names, tolerance, function(name, ...)
      return st[name](table.unpack({...}, 1, arities[name] or 1))
    end, operands(dtype))
  end

  local quick = {int8 = true, uint64 = true, float32 = true}
  local quick_casts = {bool = true, int64 = true, float16 = true, float64 = true}

  for _, dtype in ipairs(helpers.dtypes) do
    it("computes every operation in " .. dtype .. (quick[dtype] and "" or " #slow"), function()
      if not tolerances[dtype] then
        return computes(dtype, dtype == "bool" and operations.bool or operations.integer)
      end
      computes(dtype, operations.exact_float)
      computes(dtype, operations.inexact_float, tolerances[dtype])
    end)

    it("casts to every dtype from " .. dtype .. (quick_casts[dtype] and "" or " #slow"), function()
      local function cast(to, x) return x:astype(to) end
      devices.computing_in(device, dtype, function()
        agree_on_each(helpers.dtypes, nil, cast, edge_values(dtype))
      end)
    end)

    it(("reduces and scans %s #slow"):format(dtype), function()
      local t = (st.range(1, 3 * 70) * 37 % 5 % 3):reshape{3, 70}:astype(dtype)
      agree_on_each(words "sum prod mean min max any all", tolerances[dtype] or tolerances.float64,
        function(name, x) return st[name](x, 2) end, t)
      devices.assert_agrees(device, nil, function(x) return x:cumsum(2), x:cumprod(1) end, t)
    end)
  end

  it("floors float division, multiplies to square, and contracts nothing", function()
    local a = st.tensor({7, -7, 1 + 2 ^ -12, 0.1}, "float32")
    local b = st.tensor({2, 2, 1 + 2 ^ -12, 3}, "float32")
    devices.assert_agrees(device, nil, st.fuse(function(x, y, two)
      return x // y, x ^ two, x * y - 1, st.where(x:lt(0), x, y), ~x:lt(0)
    end), a, b, 2)
  end)

  it("takes exact remainders of float64, and rounds it once to 16 bits #fp64", function()
    local rng = st.random(1)
    local function any_bits() return rng:integers(0, -1, {4096}, "uint64") end
    local a, b = any_bits(), any_bits()
    -- The last pairs are subnormal, or have exponents that are close.
    a = st.concat{a, a >> 11, a >> 9, (b ~ (a >> 8))}:bitcast "float64"
    b = st.concat{b, b >> 30, b >> 11, b}:bitcast "float64"
    devices.computing_in(device, "float64", function()
      devices.assert_agrees(device, nil, st.mod, a, b)
      devices.assert_agrees(device, nil, st.fuse(function(x)
        return x:astype "float16", x:astype "bfloat16"
      end), edge_values "float64")
    end)
  end)

  it("compares integers with floats, with or without fp64", function()
    agree_on_each(words "eq ne lt le gt", nil, function(name, x, y) return st[name](x, y) end,
      edge_values "int64":unsqueeze(2), edge_values "float32")
    devices.assert_agrees(device, nil, st.fuse(function(x, half, nan)
      return x:gt(half), x:le(nan), x:ne(nan), x:eq(-0.0)
    end), edge_values "uint8", 127.5, 0 / 0)
  end)

  it("finds whether integers are close, with or without fp64", function()
    devices.assert_agrees(device, nil, function(x, y)
      return st.allclose(x, y), st.allclose(x, y, {rtol = 0}), st.allclose(y, x, {rtol = 0, atol = 1}),
        st.allclose(x, -3, {atol = 2 ^ 31}), st.allclose(x, -3)
    end, st.tensor({-3, 2 ^ 30}, "int32"), st.tensor({-3, 2 ^ 30 + 1}, "int32"))
  end)

  it("widens and narrows every float16 #slow", function()
    local halves = st.range(0, 65535):astype "uint16":bitcast "float16"
    devices.assert_agrees(device, nil, st.fuse(function(x)
      local wide = x:astype "float32"
      return wide, (wide * (1 + 2 ^ -11)):astype "float16", (wide / 2):astype "float16"
    end), halves)
  end)

  it("makes sequences from positions", function()
    assert.tensor_equal(st.range(5, -20000, -3), st.range(5, -20000, -3, {device = device}))
  end)

  it("propagates NaN through extremes, and finds the first", function()
    devices.assert_agrees(device, nil, function(t) return t:max(2), t:argmax(2) end,
      st.tensor({{1, 0 / 0, 2}, {5, 9, 9}}, "float32"))
  end)

  it("finds spreads, and skips NaN #slow", function()
    local t = st.linspace(1000, 1001, 6000):reshape{2, 3000}
    t:set(1, 7, 0 / 0)
    devices.assert_agrees(device, {rtol = 1e-10}, function(x)
      return x:std(2), x:var{skipnan = true}, x:argmin{axis = 1, skipnan = true}
    end, t)
  end)
end)
