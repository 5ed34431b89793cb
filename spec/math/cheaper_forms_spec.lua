-- Operations that take a quicker way for some values must give what the general way does.
local st = require "striate"
local float32_error = require "spec.support.float32_error"
local helpers = require "spec.support.helpers"
local model = require "spec.support.number_model"
require "striate.assertions"

local NEGATIVE_ZERO = -1 / math.huge

local function assert_same(expected, actual, label)
  if expected:tobytes() == actual:tobytes() then return end
  for i = 1, #expected do
    if not model.same(expected[i], actual[i]) then
      error(("%s on %s: element %d is %s, not %s"):format(label, st.packet.arch(), i, actual[i], expected[i]))
    end
  end
end

describe("rsqrt #math", function()
  it("has the bits of 1 / sqrt at every magnitude, and where the root is nearly a tie", function()
    local rng = st.random(1)
    for dtype, bits in pairs{float32 = "int32", float64 = "int64"} do
      local places = st.range(-2048, 2047, bits)
      local roots = rng:uniform({4096}, dtype) + 1
      local ties = roots * roots:nextafter(3)
      local any = rng:integers(0, 255, {4096 * 8}, "uint8"):bitcast(dtype):abs()
      local near_powers = (st.tensor({{1}, {2}, {4}}, dtype):bitcast(bits) + places):bitcast(dtype):flatten()
      local x = st.concat{ties, ties:nextafter(9), any:sort(), near_powers, places:astype(dtype)}
      assert_same(1 / x:sqrt(), x:rsqrt(), dtype)
    end
  end)
end)

describe("a small exponent #math", function()
  local exponents = {16.5, -17, 2.25}
  for halves = -32, 32 do exponents[#exponents + 1] = halves / 2 end

  -- The bases have every magnitude, so that their powers overflow and become subnormal.
  local function bases_of(dtype)
    local values = {0, NEGATIVE_ZERO, 1, -1, math.huge, -math.huge, 0 / 0, 3, -10}
    local lowest, highest = -149, 127
    if dtype == "float64" then lowest, highest = -1074, 1023 end
    while #values < 203 do
      local exponent = math.floor(math.random(lowest, highest) / math.random(16))
      values[#values + 1] = (1 + math.random()) * 2 ^ exponent * (math.random(4) == 1 and -1 or 1)
    end
    return st.tensor(values, dtype)
  end

  it("gives C's power to 1 ULP, with its zeros, infinities and NaN", function()
    math.randomseed(1)
    for _, dtype in ipairs{"float32", "float64"} do
      local x, bits = bases_of(dtype), dtype:gsub("float", "int")
      for _, exponent in ipairs(exponents) do
        local powers = x:totable()
        for i, base in ipairs(powers) do powers[i] = base ^ exponent end
        local expected = st.tensor(powers):astype(dtype)
        local is_special = st.bor(expected:eq(0), st.bor(expected:isnan(), x:isinf()))
        helpers.each_arch(function()
          local got, label = x ^ exponent, dtype .. " ^ " .. exponent
          assert_same(st.where(is_special, expected, 1), st.where(is_special, got, 1), label)
          local distance = st.where(is_special, 0, got:bitcast(bits) - expected:bitcast(bits))
          assert.is_true(distance:abs():max() <= 1, label)
        end)
      end
    end
  end)

  it("gives the same bits as a number, as a tensor among other exponents, and fused", function()
    math.randomseed(2)
    local fused = st.fuse(function(x, k) return x ^ k end)
    for _, dtype in ipairs{"float32", "float64"} do
      local x = bases_of(dtype)
      helpers.each_arch(function()
        local all = x:reshape{#x, 1} ^ st.tensor(exponents, dtype)
        for i, exponent in ipairs(exponents) do
          local expected, label = all:select(2, i), dtype .. " ^ " .. exponent
          assert_same(expected, x ^ exponent, label)
          assert_same(expected, fused(x, exponent), label .. ", fused")
          assert_same(expected, st.pow(x:copy(), st.full({#x}, exponent, dtype)), label .. ", dense")
        end
      end)
    end
  end)

  it("cubes to 1 ULP where the cube overflows or is subnormal", function()
    for _, cube in ipairs{2 ^ 128, 2 ^ -126, 2 ^ -135} do
      local x = (st.tensor({cube ^ (1 / 3)}, "float32"):bitcast "int32" + st.range(-5000, 5000, "int32"))
        :bitcast "float32"
      helpers.each_arch(function() assert.is_true(float32_error.between(x ^ 3, x:astype "float64" ^ 3) <= 1) end)
    end
  end)

  it("gives exact powers exactly", function()
    local n = st.range(1, 100, "float32")
    helpers.each_arch(function()
      assert.tensor_equal(n * n * n, n ^ 3)
      assert.tensor_equal(n * n * n, (n * n) ^ 1.5)
      assert.tensor_equal(n, (n * n) ^ 0.5)
    end)
  end)
end)

describe("hypot #math", function()
  it("is within 1 ULP at every magnitude, and exact where it can be", function()
    local angles = st.range(1, 20000)
    local sizes = st.linspace(-149, 127.9, 20000):exp2()
    local a, b = (sizes * angles:sin()):astype "float32", (sizes * angles:cos()):astype "float32"
    local exact = (a:astype "float64":square() + b:astype "float64":square()):sqrt()
    helpers.each_arch(function()
      assert.is_true(float32_error.between(st.hypot(a, b), exact) <= 1)
      for _, dtype in ipairs{"float32", "float64"} do
        local n = st.range(0, 20000, dtype) * 37
        assert.tensor_equal(5 * n, st.hypot(-3 * n, 4 * n))
        assert.tensor_equal(a:astype(dtype):abs(), st.hypot(a:astype(dtype), 0))
      end
    end)
  end)
end)

describe("integer division by one divisor #math", function()
  it("agrees with division by a tensor of divisors", function()
    math.randomseed(3)
    for _, dtype in ipairs(helpers.integer_dtypes) do
      local lowest, highest = model.limits(dtype)
      local values = {lowest, lowest + 1, highest, highest - 1, 0}
      for bit = 0, model.bits(dtype) - 1 do
        for offset = -1, 1 do
          local value = math.floor(2 ^ math.min(bit, 62)) * (bit == 63 and 2 or 1) + offset
          values[#values + 1] = model.wrap(value, dtype)
          values[#values + 1] = model.wrap(-value, dtype)
        end
      end
      while #values % 128 ~= 99 do values[#values + 1] = model.random(dtype) end
      local x = st.tensor(values):astype(dtype)
      if model.bits(dtype) == 8 then x = st.range(0, 260):astype(dtype) end
      local column = x:reshape{#x, 1}
      local dense = column:broadcast_to{#x, #x}:copy()
      helpers.each_arch(function()
        assert.tensor_equal(st.idiv(x, dense), st.idiv(x, column))
        assert.tensor_equal(st.mod(x, dense), st.mod(x, column))
        local in_place = x:copy()
        st.idiv(in_place, 7, {out = in_place})
        assert.tensor_equal(st.idiv(x, st.full({#x}, 7, dtype)), in_place)
      end)
    end
  end)
end)

describe("a cast from floats to integers #math", function()
  it("agrees with the model in runs of values near each power of two", function()
    local values = {}
    for bit = -1, 65 do
      for _, sign in ipairs{1, -1} do
        for _, offset in ipairs{-1.5, -1, -0.75, -0.5, 0, 0.25, 0.5, 1.5} do
          values[#values + 1] = sign * (2 ^ bit + offset)
        end
      end
    end
    for _, from in ipairs{"float32", "float64"} do
      local x = st.tensor(values, from)
      for _, to in ipairs(helpers.integer_dtypes) do
        local expected = x:totable()
        for i, value in ipairs(expected) do expected[i] = model.cast(value, from, to) end
        expected = st.tensor(expected):astype(to)
        helpers.each_arch(function() assert.tensor_equal(expected, x:astype(to)) end)
      end
    end
  end)
end)

describe("a column of one value for each row #math", function()
  it("acts as its copy does, also in place and as a mask", function()
    for _, dtype in ipairs{"uint8", "float32", "int64"} do
      for _, width in ipairs{32, 33, 63, 130} do
        local x = st.range(1, 5 * width):astype(dtype):reshape{5, width}
        local column = st.tensor({{3}, {0}, {200}, {0}, {9}}, dtype)
        local dense, mask = column:broadcast_to{5, width}:copy(), column:astype "uint8":bitcast "bool"
        helpers.each_arch(function()
          assert.tensor_equal(dense - x, column - x)
          assert.tensor_equal(x + dense, x:copy():add_(column))
          assert.tensor_equal(x:clamp(dense, 100), x:clamp(column, 100))
          assert.tensor_equal(st.where(dense:ne(0), x, 7), st.where(mask, x, 7))
        end)
      end
    end
  end)
end)
