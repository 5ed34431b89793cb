-- In this folder: lua5.4 "$(command -v busted)" sensors_spec.lua
require "striate.assertions"
local sensors = require "sensors"
local st = require "striate"

describe("sensors", function()
  it("smooths each sensor on its own", function()
    local readings = st.tensor({{0, 30}, {3, 30}, {9, 60}}, "float32")
    assert.tensor_close({{1, 30}, {4, 40}, {7, 50}}, sensors.smooth(readings, 3))
  end)

  it("changes nothing with a width of 1", function()
    local readings = st.linspace(-1, 1, 12, "float32"):reshape{4, 3}
    assert.tensor_equal(readings, sensors.smooth(readings, 1))
  end)

  it("refuses a window that has no middle", function()
    assert.error_matches(function() sensors.smooth(st.zeros{4, 2}, 2) end, "must be odd, got 2")
  end)

  it("standardizes, also a sensor that is stuck", function()
    local scores = sensors.standardize(st.tensor{{1.0, 7}, {2, 7}, {3, 7}})
    assert.tensor_close({{-1.225, 0}, {0, 0}, {1.225, 0}}, scores, {atol = 1e-3})
  end)

  it("finds a spike on a slope, in any layout", function()
    local by_sensor = st.linspace(0, 100, 100):reshape{2, 50}
    by_sensor[{2, 20}] = by_sensor[{2, 20}] + 15
    local expected = st.zeros({50, 2}, "bool")
    expected[{20, 2}] = true
    assert.tensor_equal(expected, sensors.find_spikes(by_sensor:transpose(), 4))
    assert.tensor_equal(expected, sensors.find_spikes(by_sensor:transpose():copy(), 4))
  end)
end)
