local helpers = require "spec.support.helpers"
local st = require "striate"

local function peaks(values, settings)
  return st.signal.find_peaks(st.tensor(values), settings):totable()
end

local function prominence_of(x, peak)
  local base = -math.huge
  for step = -1, 1, 2 do
    local lowest, at = x[peak], peak
    while x[at] and x[at] <= x[peak] do lowest, at = math.min(lowest, x[at]), at + step end
    base = math.max(base, lowest)
  end
  return x[peak] - base
end

local function thinned(x, places, distance)
  table.sort(places, function(a, b) return x[a] > x[b] or x[a] == x[b] and a > b end)
  local kept = {}
  for _, place in ipairs(places) do
    local is_clear = true
    for _, other in ipairs(kept) do is_clear = is_clear and math.abs(place - other) >= distance end
    if is_clear then kept[#kept + 1] = place end
  end
  table.sort(kept)
  return kept
end

describe("st.signal.find_peaks", function()
  it("finds maxima and the middles of flat tops, but no end and nothing beside NaN", function()
    assert.same({3, 6, 11}, peaks{9, 0, 1, 0, 2, 2, 2, 2, 0, 1, 3, 0, 4, 4})
    assert.same({5}, peaks{0, 1, 0 / 0, 0, math.huge, 0})
    for _, short in ipairs{{}, {1}, {1, 2}} do assert.same({}, peaks(short)) end
  end)

  it("takes a least value or a range", function()
    local x = {0, 1, 0, 2, 1, 3, 0}
    assert.same({4, 6}, peaks(x, {height = 2}))
    assert.same({2, 4}, peaks(x, {height = {1, 2}}))
    assert.same({2, 4}, peaks(x, {prominence = {0, 1}}))
  end)

  it("thins and then measures its peaks by the definitions", function()
    local rng = st.random(3)
    for round = 1, 40 do
      local x = rng:integers(-3, 3, {200})
      x = (round % 2 == 0 and x:cumsum() or x):totable()
      local settings, expected = {distance = round % 13 + 1, prominence = round % 7}, {}
      for _, peak in ipairs(thinned(x, peaks(x), settings.distance)) do
        if prominence_of(x, peak) >= settings.prominence then expected[#expected + 1] = peak end
      end
      assert.same(expected, peaks(x, settings))
    end
  end)

  it("goes through a long ramp of peaks", function()
    local steps = st.range(1, 600001)
    local x = (steps - steps % 2 * 3):astype "float32"
    assert.equal(300000, #st.signal.find_peaks(x, {prominence = 1}))
    assert.same({600000}, st.signal.find_peaks(x, {distance = math.huge}):totable())
  end)

  it("refuses bad arguments", function()
    helpers.raises(function() peaks{{1}} end, "must be a vector, got shape {1, 1}")
    helpers.raises(function() peaks({1}, {distance = 0}) end, "distance must be 1 or more")
    helpers.raises(function() peaks({1}, {height = {2, 1}}) end, "height must be a number or {least, greatest}")
    helpers.raises(function() st.fuse(function(x) return st.signal.find_peaks(x) end)(st.ones{3}) end, "find_peaks")
  end)
end)
