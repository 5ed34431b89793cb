-- Ordering and ranges at the edges of what a dtype holds.
local st = require "striate"
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"

local least, greatest = math.mininteger, math.maxinteger
local big, quarter = math.floor(2 ^ 62), math.floor(2 ^ 60)

devices.describe_each("extreme values", function(device)
  local function tensor(values, dtype) return st.tensor(values, dtype):to(device) end

  it("are searched exactly across uint64 and signed integers #integers", function()
    local near = st.range(big, big + 99):to(device)
    assert.tensor_equal({26}, near:astype "uint64":searchsorted(tensor{big + 25}))
    assert.tensor_equal({26}, near:astype "uint64":searchsorted{big + 25})
    assert.tensor_equal({27}, near:searchsorted(tensor({big + 25}, "uint64"), {side = "right"}))
    local unsigned = tensor({0, 1, big, big + 1, greatest, least, least + 1, -1}, "uint64")
    for _, signed in ipairs{
      tensor{least, -1, 0, big, big + 1, greatest - 1, greatest},
      tensor({-128, -1, 0, 1, 127}, "int8"),
    } do
      for sorted, values in pairs{[signed] = unsigned, [unsigned] = signed} do
        local each = values:unsqueeze(2)
        assert.tensor_equal(sorted:lt(each):sum(2) + 1, sorted:searchsorted(values))
        assert.tensor_equal(sorted:le(each):sum(2) + 1, sorted:searchsorted(values, {side = "right"}))
      end
    end
  end)

  it("are counted exactly between edges of the other signedness #integers", function()
    for dtype, other in pairs{int64 = "uint64", uint64 = "int64"} do
      local values = st.range(big, big + 99):astype(dtype):to(device)
      local counts = values:histogram{bins = tensor({big + 1, big + 25, big + 30}, other)}
      assert.tensor_equal({24, 6}, counts)
    end
  end)

  it("have a median that is rounded once #integers", function()
    devices.computing_in(device, "float64", function()
      assert.equal(-0.5, tensor{least, greatest}:median())
      assert.equal(1, tensor{-big + 1, big + 1}:median())
      assert.equal(-1.5, tensor{-big - 3, big}:median())
      assert.equal(2 ^ 62 + 1024, tensor{big + 1, big + 1025}:median())
      assert.equal(2 ^ 63, tensor({0, -1}, "uint64"):median())
      -- The ends round to 2^63 and 2^63 + 2048, whose mean would round down to even.
      assert.equal(2 ^ 63 + 2048, tensor({least + 1023, least + 1027}, "uint64"):median())
      assert.tensor_equal({-2 ^ 63, -0.5, 2 ^ 63}, tensor{least, greatest}:quantile{0, 0.5, 1})
      assert.equal(1.25, tensor{-quarter, 3 * quarter + 5}:quantile(0.25))
      assert.equal(2 ^ -38, tensor{0, big}:quantile(2 ^ -100))
    end)
    assert.equal(-0.5, tensor({-2147483648, 2147483647}, "int32"):median{dtype = "float32"})
  end)

  it("have quantiles that do not overflow", function()
    for dtype, huge in pairs{float16 = 2 ^ 15, bfloat16 = 2 ^ 127, float32 = 2 ^ 127, float64 = 2 ^ 1023} do
      devices.computing_in(device, dtype, function()
        assert.equal(1.25 * huge, tensor({huge, 1.5 * huge}, dtype):median())
        assert.tensor_equal(st.tensor({-huge / 2, 0, huge / 2}, dtype),
          tensor({-huge, huge}, dtype):quantile{0.25, 0.5, 0.75})
      end)
    end
  end)

  it("end a range that misses them only by rounding", function()
    local settings = {device = device, dtype = devices.has_fp64(device) and "float64" or "float32"}
    for _, case in ipairs{
      {0, 0.3, 0.1, 4}, {0.3, 0, -0.1, 4}, {0.1, 0.7, 0.2, 4}, {1000.1, 1000.3, 0.1, 3}, {0, 0.57, 0.01, 58},
    } do
      local range = st.range(case[1], case[2], case[3], settings)
      assert.equal(case[4], #range)
      if settings.dtype == "float64" then assert.equal(case[2], range[-1]) end
    end
    assert.equal(3, #st.range(0, 0.3 - 1e-12, 0.1, settings))
  end)
end)

describe("range", function()
  it("has the length that decimal arithmetic gives, and never passes its end", function()
    for first = -30, 1000, 103 do
      for step = 1, 13, 3 do
        for span = 0, 40 do
          local range = st.range(first / 100, (first + span) / 100, step / 100)
          assert.equal(math.floor(span / step) + 1, #range)
          assert.is_true(range[-1] <= (first + span) / 100)
        end
      end
    end
  end)

  it("allows for no rounding among whole numbers, and spans all floats", function()
    assert.equal(2, #st.range(2 ^ 52, 2 ^ 52 + 5, 3.0))
    assert.tensor_equal({0, 1, 2, 3}, st.range(0, 0.3 / 0.1, 1, "int64"))
    assert.tensor_equal({-1e308, 0, 1e308}, st.range(-1e308, 1e308, 1e308))
  end)
end)

describe("topk", function()
  it("gives the start of a stable sort for any k, in memory that grows with k", function()
    local t = st.random(5):integers(0, 99999, {2, 400000}):astype "float32"
    local order = t:argsort{descending = true}
    for _, k in ipairs{32768, 32769, 131072, 131073, 400000} do
      helpers.within_memory(130 * k + 1e5, function()
        local values, positions = t:topk(k)
        assert.is_true(st.equal(order:narrow(2, 1, k), positions))
        assert.equal(t[2][order[2][k]], values[2][k])
      end)
    end
  end)
end)
