-- A quick share of what `make conformance-functions conformance-float32` checks.
local st = require "striate"
local float32_error = require "spec.support.float32_error"
local helpers = require "spec.support.helpers"
local model = require "spec.support.number_model"
require "striate.assertions"

local OF_ONE = [[exp exp2 expm1 sinh cosh tanh sigmoid erf log log2 log10 log1p asinh acosh atanh cbrt
  sin cos tan asin acos atan]]
local NEGATIVE_ZERO = -1 / math.huge

-- These cover each dtype's whole range, and crowd near 0, 1 and the multiples of pi / 2.
local function inputs(dtype)
  local patterns = (st.range(0, 8191) * 524309):astype "uint32":bitcast "float32"
  if dtype == "float64" then patterns = st.linspace(-1074, 1023.9, 4001):exp2() end
  local reach, small = dtype == "float32" and 106 or 750, st.linspace(-56, 3, 1501):exp2()
  local parts = {
    patterns, -patterns, small, -small, 1 + small, 1 - small, small - 1, st.linspace(-reach, reach, 2001),
    st.range(1, 2 ^ 23, 8191, "float64") * (math.pi / 2),
    st.tensor{0, NEGATIVE_ZERO, 1, -1, math.huge, -math.huge, 0 / 0},
  }
  for i, part in ipairs(parts) do parts[i] = part:astype(dtype) end
  return st.concat(parts)
end

-- Two results that are each within 1 ULP of the truth are equal or adjacent floats.
local function assert_adjacent(expected, actual, x, label)
  local steps = (expected:bitcast "int64" - actual:bitcast "int64"):astype "float64":abs()
  steps = st.where(st.band(expected:isnan(), actual:isnan()), 0, steps)
  local place = steps:argmax()
  assert.is_true(steps[place] <= 1, ("%s at %.17g on %s is %.17g, not %.17g"):format(
    label, x[place], st.packet.arch(), actual[place], expected[place]))
end

describe("a float function #math", function()
  local narrow, wide = inputs "float32", inputs "float64"

  for name in OF_ONE:gmatch "%S+" do
    it(name .. " of float32 is within its limit of the float64 result", function()
      helpers.each_arch(function()
        local worst, input = float32_error.worst(name, narrow)
        local label = ("%.9g ULP at %.9g on %s"):format(worst, input, st.packet.arch())
        assert.is_true(worst <= (name == "sigmoid" and 2.5 or 1), label)
      end)
    end)

    if name ~= "sigmoid" then
      it(name .. " of float64 agrees with the plain architecture's library", function()
        local expected = helpers.with_arch("plain", function() return st[name](wide) end)
        helpers.each_arch(function() assert_adjacent(expected, st[name](wide), wide, name) end)
      end)
    end

    it(name .. " ends a row of any length as it does in place", function()
      local x = st.linspace(-2, 9, 200, "float32")
      x[{{60, -1, 29}}] = -math.huge
      helpers.each_arch(function()
        for length = 30, 200, 17 do
          local row = x:narrow(1, 1, length):copy()
          local apart = st[name](row)
          assert.tensor_equal(st[name](row, {out = row}), apart)
        end
      end)
    end)

    it(name .. " gives the same bits beside rare values, and in place", function()
      helpers.each_arch(function()
        for _, dtype in ipairs{"float32", "float64"} do
          local x = st.linspace(0.01, name == "acosh" and 9 or 0.99, 999, dtype)
          local expected, spikes = st[name](x), {{1, -1, 37}}
          x[spikes] = -math.huge
          expected[spikes] = st[name](x[spikes])
          st[name](x, {out = x})
          assert.is_true(st.bor(x:eq(expected), st.band(x:isnan(), expected:isnan())):all())
        end
      end)
    end)
  end

  for _, name in ipairs{"pow", "atan2"} do
    it(name .. " is within 1 ULP in float32, and agrees with the library in float64", function()
      local function operands(x)
        local moderate = (st.range(1, #x):sin() * 40):astype(x:dtype())
        return st.concat{x, x, x}, st.concat{x:flip(1), moderate, x * moderate / 16}
      end
      local a, b = operands(narrow)
      local x, y = operands(wide)
      local expected = helpers.with_arch("plain", function() return st[name](x, y) end)
      helpers.each_arch(function()
        assert.is_true(float32_error.between(st[name](a, b), st[name](a, b, {dtype = "float64"})) <= 1)
        assert_adjacent(expected, st[name](x, y), x, name)
      end)
    end)
  end

  it("gives the powers of zero and NaN among ordinary bases", function()
    helpers.each_arch(function()
      for _, dtype in ipairs{"float32", "float64"} do
        for _, base in ipairs{0, NEGATIVE_ZERO, 0 / 0} do
          local x = st.full({200}, 1, dtype)
          x[77] = base
          for _, exponent in ipairs{2.2, -2.2, 17, -17, math.huge} do
            local powers = x ^ exponent
            assert.is_true(model.same(base ^ exponent, powers[77]), base .. " ^ " .. exponent)
            assert.equal(199, powers:eq(1):sum())
          end
        end
      end
    end)
  end)

  it("is exact where the result is a whole number", function()
    helpers.each_arch(function()
      for _, dtype in ipairs{"float32", "float64"} do
        local n, twos, tens = st.range(0, 100, dtype), {}, {}
        for i = 0, 100 do twos[i + 1] = 2 ^ i end
        for i = 0, 10 do tens[i + 1] = 10 ^ i end
        twos, tens = st.tensor(twos, dtype), st.tensor(tens, dtype)
        assert.tensor_equal(twos, n:exp2())
        assert.tensor_equal(twos, 2 ^ n)
        assert.tensor_equal(n, twos:log2())
        assert.tensor_equal(n:narrow(1, 1, 11), tens:log10())
        assert.tensor_equal(n, (n * n * n):cbrt())
      end
    end)
  end)
end)
