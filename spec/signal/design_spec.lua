require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.signal.support"
local signal, gain = st.signal, support.gain

local CLOSE = {rtol = 0, atol = 1e-12}

describe("st.signal.window", function()
  it("is periodic, or symmetric if asked", function()
    for name, expected in pairs{
      hann = {0, 0.5, 1, 0.5, 0}, hamming = {0.08, 0.54, 1, 0.54, 0.08}, blackman = {0, 0.34, 1, 0.34, 0},
    } do
      assert.tensor_close(st.tensor(expected), signal.window(name, 5, {symmetric = true}), CLOSE)
      assert.tensor_close(st.tensor(expected):narrow(1, 1, 4), signal.window(name, 4), CLOSE)
      assert.same({{}, {1}}, {signal.window(name, 0):totable(), signal.window(name, 1):totable()})
    end
  end)

  it("gives a Kaiser window the ends 1 / I0(beta)", function()
    for beta, bessel in pairs{[0] = 1, [1] = 1.2660658777520084, [10] = 2815.716628466254} do
      assert.tensor_close(st.tensor{1 / bessel, 1, 1 / bessel},
        signal.window("kaiser", 3, {symmetric = true, beta = beta}), CLOSE)
    end
    assert.near(1, signal.window("kaiser", 8, {beta = 700})[5], 1e-12)
  end)

  it("refuses bad arguments", function()
    helpers.raises(function() signal.window("hanning", 4) end, "window: the window must be 'hann'", "hanning")
    helpers.raises(function() signal.window("hann", -1) end, "the length")
    helpers.raises(function() signal.window("hann", 4, {beta = 1}) end, "only the window 'kaiser' takes beta")
    helpers.raises(function() signal.window("kaiser", 4, {beta = 701}) end, "at most 700")
  end)
end)

describe("st.signal.butter", function()
  local function warped(hertz) return math.tan(math.pi * hertz / 1000) end
  local function in_band(w, low, high) return (w * w - low * high) / (w * (high - low)) end

  it("has the Butterworth response at every order and type", function()
    for kind, case in pairs{
      lowpass = {100, function(w) return w / warped(100) end},
      highpass = {100, function(w) return warped(100) / w end},
      bandpass = {{100, 150}, function(w) return in_band(w, warped(100), warped(150)) end},
      bandstop = {{10, 400}, function(w) return 1 / in_band(w, warped(10), warped(400)) end},
    } do
      for order = 1, 6 do
        local sections = signal.butter(order, case[1], {rate = 1000, type = kind})
        assert.same({kind:find "band" and order or math.ceil(order / 2), 6}, sections:shape())
        for _, hertz in ipairs{5, 100, 130, 450} do
          local total = 1
          for i = 1, #sections do
            local row = sections[i]
            total = total * gain(row[{{1, 3}}], hertz / 1000) / gain(row[{{4, 6}}], hertz / 1000)
            assert.is_true(math.abs(row[6]) < 1)
          end
          assert.near((1 + case[2](warped(hertz)) ^ (2 * order)) ^ -0.5, total, 1e-9)
        end
      end
    end
  end)

  it("stays stable in a narrow band", function()
    local response = signal.sosfilt(signal.butter(5, {1, 2}, {rate = 200, type = "bandpass"}), support.impulse(8000))
    assert.near(0.01073, response:abs():max(), 5e-6)
    assert.near(0, response[{{7000, 8000}}]:abs():max(), 1e-12)
  end)

  it("refuses an order that it cannot reach", function()
    helpers.raises(function() signal.butter(0, 0.5) end, "the order must be 1 or more")
    helpers.raises(function() signal.butter(501, 0.5) end, "at most 500")
    helpers.raises(function() signal.butter(400, 1e-4) end, "float64 cannot hold")
  end)
end)

describe("st.signal.firwin", function()
  it("passes its bands, halves each cutoff and stops the rest, with symmetric taps", function()
    for kind, gains in pairs{
      lowpass = {1, 0.5, 0, 0, 0}, highpass = {0, 0.5, 1, 1, 1},
      bandpass = {0, 0.5, 1, 0.5, 0}, bandstop = {1, 0.5, 0, 0.5, 1},
    } do
      local taps = signal.firwin(101, kind:find "band" and {100, 300} or 100, {rate = 1000, type = kind})
      assert.tensor_close(taps:flip(1), taps, CLOSE)
      for i, expected in ipairs(gains) do assert.near(expected, gain(taps, (i - 1) / 10), 0.005) end
    end
  end)

  it("needs an odd number of taps to pass half the rate", function()
    helpers.raises(function() signal.firwin(8, 0.5, {type = "highpass"}) end, "odd number of taps, got 8")
  end)
end)

describe("a filter's cutoffs", function()
  it("must suit its type and its rate", function()
    for _, design in ipairs{signal.butter, signal.firwin} do
      assert.tensor_equal(design(3, {0.25, 0.5}, {type = "bandpass"}),
        design(3, st.tensor{1, 2}, {type = "bandpass", rate = 8}))
      helpers.raises(function() design(3, 1000) end, "without the setting rate", "1000")
      helpers.raises(function() design(3, 4000, {rate = 8000}) end, "half the rate")
      helpers.raises(function() design(3, {0.1, 0.2}) end, "give the type 'bandpass' or 'bandstop'")
      helpers.raises(function() design(3, 0.1, {type = "bandstop"}) end, "{low, high}")
      helpers.raises(function() design(3, {0.2, 0.1}, {type = "bandpass"}) end, "below the second")
      helpers.raises(function() design(3, 0.1, {type = "low"}) end, "type must be 'lowpass'")
      helpers.raises(function() design(3, 0.1, {rate = 0}) end, "rate must be above 0")
    end
  end)
end)
