-- Every element-wise operation, for every dtype, on every architecture.
local st = require "striate"
local helpers = require "spec.support.helpers"
local model = require "spec.support.number_model"
local operations = require "spec.support.operations"
require "striate.assertions"

local DISTINCT = 293 -- values that are modelled; longer tensors repeat them
local LENGTHS = {1}
for _, edge in ipairs{2, 4, 8, 16, 32, 64, 128, 1024} do
  table.move({edge - 1, edge, edge + 1}, 1, 3, #LENGTHS + 1, LENGTHS)
end
local LONGEST = LENGTHS[#LENGTHS] + 1

local function repeated(values, dtype)
  return st.tensor(values, dtype):pad({{0, LONGEST - DISTINCT}}, {mode = "wrap"}):copy()
end

local function random_values(dtype)
  local values = {}
  for i = 1, DISTINCT do values[i] = model.random(dtype) end
  return values
end

local function assert_same(expected, actual, label)
  if expected:dtype() == actual:dtype() and expected:tobytes() == actual:tobytes() then return end
  assert.equal(expected:dtype(), actual:dtype(), label)
  assert.equal(#expected, #actual, label)
  local wanted, got = expected:totable(), actual:totable()
  for i = 1, #wanted do
    if not model.same(wanted[i], got[i]) then
      error(("%s: element %d of %d is %s, not %s"):format(label, i, #got, got[i], wanted[i]))
    end
  end
end

-- Every length, from an aligned start and from one that is not, must give a part of `expected`.
local function check_lengths(compute, operands, expected, label)
  for first = 1, 2 do
    for _, length in ipairs(LENGTHS) do
      local parts = {}
      for i, operand in ipairs(operands) do parts[i] = operand:narrow(1, first, length) end
      assert_same(expected:narrow(1, first, length), compute(table.unpack(parts)), label)
    end
  end
end

local function label_of(name, dtype)
  return ("%s of %s on %s"):format(name, dtype, st.packet.arch())
end

local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do set[word] = true end
  return set
end

local ARITY = {where = 3, clamp = 3, fma = 3}
for name in pairs(set_of [[add sub mul div idiv mod pow band bor bxor shl shr sar minimum maximum atan2
  hypot copysign nextafter eq ne lt le gt ge]]) do ARITY[name] = 2 end
local GIVES_FLOATS = set_of "div sqrt rsqrt copysign nextafter"
local NO_FLOATS = set_of "band bor bxor bnot shl shr sar"
local NO_BOOLS = set_of "sub neg sign"
local BOOLS_AS_INT8 = set_of "idiv mod shl shr sar square"

local function computed_in(name, dtype)
  if GIVES_FLOATS[name] and not model.is_float(dtype) then return "float64" end
  return dtype == "bool" and BOOLS_AS_INT8[name] and "int8" or dtype
end

local function model_result(name, dtype, values)
  local working = computed_in(name, dtype)
  if working == "bool" and name == "bnot" then return not values[1], "bool" end
  for i, value in ipairs(values) do
    values[i] = model.cast(value, dtype, working == "bool" and "int8" or working)
  end
  values[#values + 1] = working
  local result = model.exact[name](table.unpack(values))
  if type(result) == "boolean" then return result, "bool" end
  if working == "bool" then return result ~= 0, "bool" end
  return (model.is_float(working) and model.round or model.wrap)(result, working), working
end

local function random_operands(name, dtype)
  local lists, tensors = {}, {}
  for i = 1, ARITY[name] or 1 do
    lists[i] = random_values(dtype)
    tensors[i] = repeated(lists[i], dtype)
  end
  return lists, tensors
end

local function column(lists, place)
  local values = {}
  for i, list in ipairs(lists) do values[i] = list[place] end
  return values
end

-- One operand at a time as a single broadcast value, and as a strided view.
local function check_layouts(name, operands, label)
  for i, operand in ipairs(operands) do
    local changed = {table.unpack(operands)}
    changed[i] = operand:narrow(1, 7, 1):broadcast_to{LONGEST}:copy()
    local expected = st[name](table.unpack(changed))
    changed[i] = operand:select(1, 7)
    assert_same(expected, st[name](table.unpack(changed)):broadcast_to{LONGEST}, label .. ", uniform")
    changed[i] = operand:flip(1):copy():flip(1)
    assert_same(st[name](table.unpack(operands)), st[name](table.unpack(changed)), label .. ", strided")
  end
end

describe("exact operations #math", function()
  local names = {}
  for name in pairs(model.exact) do names[#names + 1] = name end
  table.sort(names)

  for seed, name in ipairs(names) do
    it(name .. " agrees with Lua's arithmetic", function()
      math.randomseed(seed)
      for _, dtype in ipairs(helpers.dtypes) do
        local lists, operands = random_operands(name, dtype)
        if NO_FLOATS[name] and model.is_float(dtype) or NO_BOOLS[name] and dtype == "bool" then
          helpers.raises(function() st[name](table.unpack(operands)) end, "not defined for " .. dtype)
        else
          local results, result_dtype = {}, nil
          for i = 1, DISTINCT do results[i], result_dtype = model_result(name, dtype, column(lists, i)) end
          local expected = repeated(results, result_dtype)
          helpers.each_arch(function()
            check_lengths(st[name], operands, expected, label_of(name, dtype))
            check_layouts(name, operands, label_of(name, dtype))
          end)
        end
      end
    end)
  end

  it("where picks by any non-zero mask byte", function()
    math.randomseed(1)
    for _, dtype in ipairs(helpers.dtypes) do
      local lists, operands = random_operands("where", dtype)
      local bytes, results = {}, {}
      for i = 1, DISTINCT do
        bytes[i] = ({0, 0, 1, 2, 128})[math.random(5)]
        results[i] = lists[bytes[i] ~= 0 and 2 or 3][i]
      end
      operands[1] = repeated(bytes, "uint8"):bitcast "bool"
      helpers.each_arch(function()
        check_lengths(st.where, operands, repeated(results, dtype), label_of("where", dtype))
        check_layouts("where", operands, label_of("where", dtype))
      end)
    end
  end)

  it("fma agrees with the plain kernels, and rounds once", function()
    math.randomseed(2)
    for _, dtype in ipairs(helpers.dtypes) do
      local _, x = random_operands("fma", dtype)
      local expected = not model.is_float(dtype) and x[1] * x[2] + x[3]
        or helpers.with_arch("plain", function() return st.fma(x[1], x[2], x[3]) end)
      helpers.each_arch(function() check_lengths(st.fma, x, expected, label_of("fma", dtype)) end)
    end
    helpers.each_arch(function()
      for dtype, small in pairs{float32 = 2 ^ -13, float64 = 2 ^ -30} do
        local a, b = st.full({40}, 1 + small, dtype), st.full({40}, 1 - small, dtype)
        assert.tensor_equal(st.full({40}, -small * small, dtype), st.fma(a, b, -1))
        assert.tensor_equal(st.zeros({40}, dtype), st.fuse(function(x, y) return x * y - 1 end)(a, b))
      end
    end)
  end)

  it("astype agrees with the model between every two dtypes", function()
    math.randomseed(3)
    for _, from in ipairs(helpers.dtypes) do
      local values = random_values(from)
      for _, to in ipairs(helpers.dtypes) do
        local results = {}
        for i, value in ipairs(values) do results[i] = model.cast(value, from, to) end
        helpers.each_arch(function()
          check_lengths(function(x) return x:astype(to) end, {repeated(values, from)},
            repeated(results, to), label_of("astype " .. to, from))
        end)
      end
    end
  end)

  it("takes every 16-bit float to float32 and back", function()
    helpers.each_arch(function()
      for _, dtype in ipairs{"float16", "bfloat16"} do
        local all = st.range(0, 65535, "uint16"):bitcast(dtype)
        assert_same(all, all:astype "float32":astype(dtype), dtype)
        assert.equal(dtype == "float16" and 2046 or 254, all:isnan():sum())
      end
    end)
  end)
end)

describe("float functions #math", function()
  local exp, log, sqrt, abs = math.exp, math.log, math.sqrt, math.abs
  local function odd(positive)
    return function(x) return x < 0 and -positive(-x) or positive(x) end
  end
  local function log1p(x)
    return (1 + x == 1 or x == math.huge) and x or log(1 + x) * (x / (1 + x - 1))
  end
  local function expm1(x)
    local power = exp(x)
    return power == 1 and x or abs(x) > 1 and power - 1 or (power - 1) * x / log(power)
  end
  local function erf(x)
    if x > 6 then return 1.0 end
    local term, sum = x, x
    for n = 1, 200 do
      term = term * 2 * x * x / (2 * n + 1)
      sum = sum + term
    end
    return 2 / sqrt(math.pi) * exp(-x * x) * sum
  end
  local function erfc(x)
    if x < 1 then return 1 - odd(erf)(x) end
    if x > 30 then return 0.0 end
    local fraction, high = x, math.floor(x * 2 ^ 20) / 2 ^ 20
    for n = 400, 1, -1 do fraction = x + n / 2 / fraction end
    return exp((high - x) * (high + x)) / sqrt(math.pi) / fraction * exp(-high * high)
  end
  local REFERENCES = {
    {"exp", exp}, {"log", log}, {"sin", math.sin}, {"cos", math.cos}, {"tan", math.tan},
    {"asin", math.asin}, {"acos", math.acos}, {"atan", math.atan}, {"atan2", math.atan},
    {"log1p", log1p}, {"expm1", expm1}, {"erf", odd(erf)},
    {"exp2", function(x) return 2 ^ x end},
    {"log2", function(x) return log(x, 2) end},
    {"log10", function(x) return log(x, 10) end},
    {"pow", function(x, y) return x ^ y end},
    {"cbrt", odd(function(x) return x ^ (1 / 3) end)},
    {"sigmoid", function(x) return x < 0 and exp(x) / (1 + exp(x)) or 1 / (1 + exp(-x)) end},
    {"cosh", function(x) return exp(abs(x) / 2) / 2 * exp(abs(x) / 2) + exp(-abs(x)) / 2 end},
    {"sinh", odd(function(x) return x > 40 and exp(x / 2) / 2 * exp(x / 2) or (expm1(x) - expm1(-x)) / 2 end)},
    {"tanh", odd(function(x) return x > 40 and 1.0 or expm1(2 * x) / (expm1(2 * x) + 2) end)},
    {"atanh", odd(function(x) return x > 1 and 0 / 0 or log1p(2 * x / (1 - x)) / 2 end)},
    {"asinh", odd(function(x) return x > 1e9 and log(x) + log(2) or log1p(x + x * x / (1 + sqrt(1 + x * x))) end)},
    {"acosh", function(x)
      return x < 1 and 0 / 0 or x > 1e9 and log(x) + log(2) or log1p(x - 1 + sqrt((x - 1) * (x + 1)))
    end},
    {"hypot", function(x, y)
      if abs(x) == math.huge or abs(y) == math.huge then return math.huge end
      local scale = abs(x) > abs(y) and abs(x) or abs(y)
      return scale == 0 and abs(x) or scale * sqrt((x / scale) ^ 2 + (y / scale) ^ 2)
    end},
    {"erfc", erfc},
  }

  it("have a reference here, unless they have an exact model or a spec of their own", function()
    local is_tested, missing = set_of "where fma lgamma", {}
    for _, entry in ipairs(REFERENCES) do is_tested[entry[1]] = true end
    for _, operation in ipairs(operations.list()) do
      if not is_tested[operation.name] and not model.exact[operation.name] then
        missing[#missing + 1] = operation.name
      end
    end
    assert.same({}, missing, "add these to REFERENCES, or to spec/support/number_model.lua")
  end)

  -- Relative, and then the spacing of the subnormals.
  local TOLERANCES = {
    float16 = {2 ^ -10, 2 ^ -24}, bfloat16 = {2 ^ -7, 2 ^ -133}, float32 = {2 ^ -22, 2 ^ -149},
    float64 = {5e-14, 2 ^ -1074},
  }
  local ENDS = {
    1.7e308, -1.7e308, 3.4e38, -3.4e38, 5e-324, -5e-324, 1.5e-45, 2.3e-308, 1.2e-38, 1e154, 2e19, 88.7,
    89.4, -89.4, -103.9, 127.99, -149.0, 709.7827128933, 710.47, -710.47, -745.1, 1023.99, -1074.0,
  }

  local function assert_near(wanted, got, dtype, label)
    local relative, spacing = table.unpack(TOLERANCES[dtype])
    local is_near = wanted ~= wanted and got ~= got or got == model.round(wanted, dtype)
      or abs(got - wanted) <= relative * abs(wanted) + spacing and abs(wanted) < math.huge
    if not is_near then error(("%s is %.17g, not %.17g"):format(label, got, wanted)) end
  end

  it("sigmoid of float32 is as near in long runs, and the same beside extreme values", function()
    local x = st.linspace(-104, 104, 4001, "float32")
    local spiked = x:copy()
    spiked[{{1, -1, 50}}] = -math.huge
    helpers.each_arch(function()
      local results = st.sigmoid(x)
      for i = 1, #x do assert_near(1 / (1 + exp(-x[i])), results[i], "float32", "sigmoid at " .. x[i]) end
      results[{{1, -1, 50}}] = 0
      assert.tensor_equal(results, st.sigmoid(spiked))
    end)
  end)

  for seed, entry in ipairs(REFERENCES) do
    local name, reference = table.unpack(entry)
    it(name .. " is near Lua's, with the same bits at every place", function()
      math.randomseed(seed)
      for _, dtype in ipairs(helpers.float_dtypes) do
        local lists, operands = random_operands(name, dtype)
        for k, list in ipairs(lists) do
          for i, value in ipairs(ENDS) do list[i + (k - 1) * 10] = model.round(value, dtype) end
          operands[k] = repeated(list, dtype)
        end
        helpers.each_arch(function()
          local results, label = st[name](table.unpack(operands)), label_of(name, dtype)
          for i = 1, DISTINCT do
            local x = column(lists, i)
            assert_near(reference(table.unpack(x)), results[i], dtype, label .. " at " .. table.concat(x, ", "))
          end
          check_lengths(st[name], operands, results, label)
          check_layouts(name, operands, label)
        end)
      end
    end)

    it(name .. " takes integers and bools as float64", function()
      for _, dtype in ipairs{"bool", table.unpack(helpers.integer_dtypes)} do
        local _, x = random_operands(name, dtype)
        local wide = {x[1]:astype "float64", x[2] and x[2]:astype "float64"}
        assert_same(st[name](wide[1], wide[2]), st[name](x[1], x[2]), label_of(name, dtype))
      end
    end)
  end
end)
