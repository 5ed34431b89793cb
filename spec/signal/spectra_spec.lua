require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.signal.support"
local signal, noise = st.signal, support.noise

local CLOSE = {rtol = 1e-9, atol = 1e-9}

describe("st.signal.stft", function()
  it("gives the spectrum of each whole window", function()
    local x = noise{2, 103}
    local z = signal.stft(x, 16)
    assert.same({2, 22, 9}, z:shape())
    assert.tensor_equal(st.fft.rfft(x[{2, {85, 100}}] * signal.window("hann", 16)), z[{2, 22}])
    assert.tensor_equal(st.fft.rfft(x[{1, {8, 10}}]), signal.stft(x, 3, {hop = 7, window = {1, 1, 1}})[{1, 2}])
    assert.equal("complex64", signal.stft(x:astype "float32", 16):dtype())
  end)

  it("refuses bad arguments", function()
    local x = st.ones{10}
    helpers.raises(function() signal.stft(x, 11) end, "a window of 11 does not fit in 10 samples")
    helpers.raises(function() signal.stft(x, 4, {hop = 0}) end, "hop must be 1 or more")
    helpers.raises(function() signal.stft(x, 4, {window = {1, 1}}) end, "shape {4}, got shape {2}")
    helpers.raises(function() signal.stft(x:astype "complex64", 4) end, "must be real")
  end)
end)

describe("st.signal.istft", function()
  it("undoes stft, along any axis", function()
    for _, case in ipairs{{16, 4}, {15, 4}, {8, 8}, {1, 1}} do
      local size, settings = case[1], {hop = case[2], window = "hamming", axis = 2}
      local x = noise{2, size + 9 * settings.hop, 3}
      assert.tensor_close(x, signal.istft(signal.stft(x, size, settings), size, settings), CLOSE)
    end
  end)

  it("gives 0 where no window counts, and pads or cuts to a length", function()
    local x = noise{42}
    local z, expected = signal.stft(x, 16), x:copy()
    expected[1], expected[{{41, 42}}] = 0, 0
    assert.tensor_close(expected, signal.istft(z, 16, {length = 42}), CLOSE)
    assert.tensor_close(expected[{{1, 5}}], signal.istft(z, 16, {length = 5}), CLOSE)
  end)

  it("refuses spectra of another shape", function()
    helpers.raises(function() signal.istft(st.ones{3, 9}, 8) end, "a size of 8 needs 5 bins, got 9")
    helpers.raises(function() signal.istft(st.ones{5}, 8) end, "frames x bins")
    helpers.raises(function() signal.istft(st.ones{0, 5}, 8) end, "no frames")
    assert.is_true(signal.istft(st.ones{3, 2}, 2, {window = {0 / 0, 1}}):isnan():any())
  end)
end)

describe("st.signal.welch", function()
  it("puts a tone's power at its frequency, and ignores the mean", function()
    local frequencies, power = signal.welch(3 * support.tone(2000, 0.125) + 7, 64, {rate = 640})
    assert.tensor_close(st.range(0, 32, "float64") * 10, frequencies, CLOSE)
    assert.equal(80, frequencies[power:argmax()])
    assert.near(4.5, power:sum() * 10, 1e-9)
  end)

  it("counts the highest bin once only if it is at half the rate", function()
    for size, last in pairs{[8] = 1, [9] = 2} do
      local _, power = signal.welch(noise{50000}, size)
      assert.near(last, power[#power], 0.1)
    end
  end)

  it("shrinks its window to a short signal", function()
    assert.equal(6, #signal.welch(noise{10}, 256))
    helpers.raises(function() signal.welch(st.ones{0}, 4) end, "no samples")
  end)
end)
