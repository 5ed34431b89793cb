-- What holds for every function of st.signal that works on lines: views, axes, `out`, threads, st.fuse and devices.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"
local signal, noise = st.signal, require "spec.signal.support".noise

local SECTIONS, TAPS = signal.butter(3, 0.3):totable(), {0.5, -1, 0.25}
local CLOSE = {rtol = 1e-9, atol = 1e-9}

local CALLS = {
  convolve = function(x, settings) return signal.convolve(x, TAPS, settings) end,
  correlate = function(x, settings) return signal.correlate(x, TAPS, settings) end,
  sosfilt = function(x, settings) return signal.sosfilt(SECTIONS, x, settings) end,
  lfilter = function(x, settings) return signal.lfilter(TAPS, {1, 0.5}, x, settings) end,
  sosfiltfilt = function(x, settings) return signal.sosfiltfilt(SECTIONS, x, settings) end,
  resample = function(x, settings) return signal.resample(x, 3, 2, settings) end,
  stft = function(x, settings) return signal.stft(x, 8, settings) end,
  welch = function(x, settings) return (select(2, signal.welch(x, 8, settings))) end,
}

describe("st.signal", function()
  it("is also a module", function()
    assert.equal(signal, require "striate.signal")
  end)

  for name, call in pairs(CALLS) do
    it(name .. " reads any view, along any axis", function()
      local whole = noise{3, 60}
      for _, view in ipairs{whole:flip(2), whole[{{}, {2, -1, 2}}], whole:pad(1), whole[1]:broadcast_to{2, 60}} do
        assert.tensor_close(call(view:copy()), call(view), CLOSE)
      end
      assert.tensor_close(call(whole):moveaxis(1, -1), call(whole:transpose():copy(), {axis = 1}), CLOSE)
      assert.tensor_close(call(whole)[2], call(whole[2]), CLOSE)
      assert.equal(0, #call(st.ones{0, 60}))
      helpers.raises(function() call{1, 2} end, name .. ": the signal must be a tensor")
      helpers.raises(function() call(whole, {axis = 3}) end, name .. ": ", "axis")
    end)

    it(name .. " gives the same inside st.fuse, and in any out", function()
      local x = noise{2, 40}
      local expected = call(x * 2)
      assert.tensor_close(expected, st.fuse(function(t) return call(t * 2) end)(x), CLOSE)
      if name == "welch" then return end
      local out = st.zeros_like(expected):flip(2)
      assert.equal(out, call(x * 2, {out = out}))
      assert.tensor_equal(expected, out)
    end)

    it(name .. " gives the same on any number of threads #threads", function()
      local x = noise{12, 9000}
      local function run() return call(x) end
      assert.tensor_close(helpers.with_threads(1, run), helpers.with_threads(3, run), CLOSE)
    end)
  end
end)

devices.describe_device("st.signal", function(device)
  it("convolves, resamples and takes spectra there #slow", function()
    for _, name in ipairs{"convolve", "correlate", "resample", "stft", "welch"} do
      devices.assert_agrees(device, {atol = 1e-4}, function(x) return CALLS[name](x) end, noise({2, 40}, "float32"))
    end
  end)

  it("says that recursive filters and peaks need the CPU", function()
    local x = st.zeros({40}, {dtype = "float32", device = device})
    for _, call in ipairs{CALLS.sosfilt, CALLS.lfilter, CALLS.sosfiltfilt, signal.find_peaks} do
      helpers.raises(function() call(x) end, "not available on " .. device)
    end
  end)
end)
