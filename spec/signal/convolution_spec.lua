require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.signal.support"
local signal, noise = st.signal, support.noise

local CLOSE = {rtol = 1e-9, atol = 1e-9}

-- The full convolution of two vectors.
local function by_definition(x, taps)
  local y = st.zeros({#x + #taps - 1}, x:dtype())
  for i = 1, #taps do y:narrow(1, i, #x):add_(x * taps:narrow(1, i, 1)) end
  return y
end

describe("st.signal.convolve and correlate", function()
  it("keep all, the middle or the whole windows", function()
    local x = st.tensor{1, 2, 3, 4}
    assert.same({1, 12, 23, 34, 40}, signal.convolve(x, {1, 10}):totable())
    assert.same({1, 12, 23, 34}, signal.convolve(x, {1, 10}, {mode = "same"}):totable())
    assert.same({21, 32, 43}, signal.correlate(x, {1, 10}, {mode = "valid"}):totable())
    assert.same({12, 23}, signal.convolve(st.tensor{1, 10}, x, {mode = "same"}):totable())
    assert.same({12, 23, 34}, signal.convolve(st.tensor{1, 10}, x, {mode = "valid"}):totable())
  end)

  it("follow the definition for short and long taps, real and complex", function()
    for _, lengths in ipairs{{1, 1}, {50, 2}, {9, 40}, {3000, 31}, {3000, 128}, {3000, 129}, {700, 900}} do
      local x, taps = noise{2, lengths[1]}, noise({2, lengths[2]}, "float64", 2)
      local full = by_definition(x[2], taps[2])
      assert.tensor_close(full, signal.convolve(x, taps[2])[2], CLOSE)
      assert.tensor_close(full, signal.convolve(x, taps)[2], CLOSE)
      assert.tensor_close(full:narrow(1, math.ceil(lengths[2] / 2), lengths[1]),
        signal.convolve(x, taps[2], {mode = "same"})[2], CLOSE)
      x, taps = st.complex(x[1], x[2]), st.complex(taps[1], taps[2])
      assert.near(0, (by_definition(x, taps:conj():flip(1)) - signal.correlate(x, taps)):abs():max(), 1e-9)
    end
  end)

  it("are exact for integers of any length", function()
    local x, taps = st.range(1, 2000, "int64") + helpers.two_to(53), st.range(1, 300, "int64") % 3 - 1
    assert.tensor_equal(by_definition(x, taps), signal.convolve(x, taps))
    assert.same({1, 2, 1}, signal.convolve(st.ones({2}, "bool"), st.ones({2}, "bool")):totable())
  end)

  it("promote their dtypes as a product does", function()
    local x, taps = noise({9}, "float32"), signal.firwin(5, 0.5)
    assert.equal("float64", signal.convolve(x, taps):dtype())
    assert.equal("float32", signal.convolve(x, taps:astype "float32"):dtype())
  end)

  it("refuse bad arguments", function()
    local x = st.ones{2, 5}
    helpers.raises(function() signal.convolve(x, {1}, {mode = "wrap"}) end, "mode must be 'full', 'same' or 'valid'")
    helpers.raises(function() signal.convolve(x, st.ones{0}) end, "must each have a sample")
    helpers.raises(function() signal.correlate(x, st.ones{3, 2}) end, "correlate: 3 lines of taps do not match 2")
    helpers.raises(function() signal.convolve(x[1], x) end, "the taps must be a vector")
  end)
end)

describe("st.signal.resample", function()
  it("is a low-pass filter between adding zeros and dropping samples", function()
    for _, case in ipairs{{2, 1, 300}, {1, 3, 1000}, {3, 2, 1}, {147, 160, 40}, {5, 7, 2000}} do
      local up, down, length = table.unpack(case)
      local half, x = 10 * math.max(up, down), noise{length}
      local angles = st.range(-half, half) * (10 * math.pi / half)
      local taps = st.where(angles:eq(0), 1, angles:sin() / angles)
        * signal.window("kaiser", #angles, {symmetric = true, beta = 5})
      local spread = st.zeros{length * up}
      spread[{{1, -1, up}}] = x
      local expected = signal.convolve(spread, taps * (up / taps:sum()), {mode = "same"})[{{1, -1, down}}]
      assert.tensor_close(expected, signal.resample(x, 3 * up, 3 * down), CLOSE)
    end
  end)

  it("keeps a tone, and removes one that the new rate cannot hold", function()
    local y = signal.resample(support.tone(4800, 0.02) + support.tone(4800, 0.4), 1, 3)
    assert.tensor_close(support.tone(1600, 0.06)[{{20, -20}}], y[{{20, -20}}], {rtol = 0, atol = 0.005})
  end)

  it("copies at a ratio of 1, and refuses a ratio that it cannot use", function()
    assert.tensor_equal(st.tensor{1.0, 2.0}, signal.resample(st.tensor{1, 2}, 5, 5))
    assert.same({2, 0}, signal.resample(st.ones{2, 0}, 3, 2):shape())
    helpers.raises(function() signal.resample(st.ones{4}, 0, 1) end, "up must be 1 or more")
    helpers.raises(function() signal.resample(st.ones{4}, 1, 1.5) end, "down must be an integer")
    helpers.raises(function() signal.resample(st.ones{4}, 1, 1e9) end, "none above 2^24")
  end)
end)
