require "striate.assertions"
local devices = require "spec.support.devices"
local st = require "striate"

-- The reference works in float64, on distances from the first element.
local function exact_variance(t, ddof)
  local values, mean, squares = t:to "cpu":flatten():totable(), 0, 0
  for _, value in ipairs(values) do mean = mean + (value - values[1]) / #values end
  for _, value in ipairs(values) do squares = squares + (value - values[1] - mean) ^ 2 end
  return squares / (#values - (ddof or 0))
end

local function assert_within_ulps(expected, actual)
  assert.near(expected, actual, 4 * 2 ^ -23 * expected)
end

devices.describe_each("a float32 variance", function(device)
  local function floats(values) return st.tensor(values, "float32"):to(device) end

  it("is accurate when the spread is tiny beside the mean", function()
    assert.near(0.000868, floats{1000000.25, 1000000.3125, 1000000.3125}:var(), 1e-6)
    local rng = st.random(1)
    for _, mean in ipairs{0, 300, 700, -1e4, 1e6, 3e7} do
      for _, count in ipairs{2, 3, 1809} do
        local t = (rng:normal{count} + mean):astype "float32":to(device)
        assert_within_ulps(exact_variance(t), t:var())
        assert_within_ulps(exact_variance(t, 1) ^ 0.5, t:std{ddof = 1})
      end
    end
  end)

  it("is as accurate whether or not the first line is such a one", function()
    local rng = st.random(2)
    for _, means in ipairs{{0, 1e6, 1e4}, {1e6, 0, 1e4}, {1e4, 1e4, 1e4}} do
      local t = (rng:normal{3, 500} + st.tensor(means):unsqueeze(2)):astype "float32":to(device)
      for _, settings in ipairs{{}, {ddof = 100}, {ddof = 100, skipnan = true}} do
        settings.axis = 2
        local variances = t:var(settings):totable()
        for row = 1, 3 do assert_within_ulps(exact_variance(t[row], settings.ddof), variances[row]) end
      end
    end
    assert.equal(math.huge, floats{1e6, 1e6 + 1}:var{ddof = 2})
  end)

  it("is accurate when one element differs from many by one ULP", function()
    local t = st.full({1809}, 1e12, "float32")
    t[7] = t[7] + 65536
    assert_within_ulps(exact_variance(t), t:to(device):var())
  end)

  it("is exactly 0 for a constant, along any axis", function()
    for _, value in ipairs{1e12, 0.1, -3e38, 1e-30, 0} do
      local t = st.full({67, 27}, value, {dtype = "float32", device = device})
      assert.same({0, 0, 0, 0}, {t:var(), t:std(), t:var(1):max(), t:std(2):max()})
    end
  end)

  it("is accurate in the lines beside a constant one", function()
    local t = (st.random(3):normal{4, 1809} * st.tensor{{0}, {1e-8}, {1}, {0 / 0}} + 0.1):astype "float32"
    t:select(2, 1):fill(0.1)
    for rows = 3, 4 do
      local variances = t:narrow(1, 1, rows):to(device):var(2):totable()
      for row = 1, 3 do assert_within_ulps(exact_variance(t[row]), variances[row]) end
    end
  end)

  it("has a root where its squares overflow or underflow, in each line by itself", function()
    local t = floats{{1e20, 2e20, 3e20}, {1, 2, 3}, {-1e-25, 0, 1e-25}, {3e38, 3.2e38, 3.4e38}}
    local deviations = t:std(2):totable()
    for row = 1, 4 do assert_within_ulps(exact_variance(t[row]) ^ 0.5, deviations[row]) end
    assert_within_ulps(exact_variance(t[3]) ^ 0.5, t[3]:std())
    assert.equal(math.huge, t[1]:var())
    local wide = floats{-1.5e19, 1.5e19, -1.5e19, 1.5e19}
    assert_within_ulps(exact_variance(wide), wide:var())
  end)

  it("keeps NaN, skipnan and out on such data", function()
    local t = floats{{1000000.25, 0 / 0, 1000000.3125, 1000000.3125}, {1, 2, math.huge, 4}}
    assert.is_true(t:var(2):isnan():all())
    local out = st.ones({2, 1}, {dtype = "float32", device = device})
    t:var{axis = 2, keepdims = true, skipnan = true, ddof = 1, out = out, combine = "*"}
    assert_within_ulps(0.0625 ^ 2 / 3, out:get(1, 1))
    assert.is_true(out[2]:isnan():all())
  end)
end)

describe("a variance in other dtypes", function()
  it("is as accurate in float64", function()
    assert.equal(0, st.full({1809}, 0.1):var())
    assert.near(2 ^ -46 * 2 / 9, st.tensor{1e9, 1e9 + 2 ^ -23, 1e9 + 2 ^ -23}:var(), 2 ^ -98)
    assert.near((2 / 3) ^ 0.5, st.tensor{1e200, 2e200, 3e200}:std() / 1e200, 1e-15)
    assert.near((2 / 3) ^ 0.5, st.tensor{1e-200, 2e-200, 3e-200}:std() / 1e-200, 1e-15)
  end)

  it("is exactly 0 for constant integers and 16-bit floats", function()
    assert.equal(0, st.full({1809}, 123456789012345678):var())
    assert.equal(0, st.full({100000}, 60000, "float16"):std())
    assert.equal(0, st.full({1809}, 1e30, "bfloat16"):var())
  end)
end)
