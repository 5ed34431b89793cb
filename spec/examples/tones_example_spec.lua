local helpers = require "spec.support.helpers"

describe("examples/tones.lua", function()
  it("finds the drift, the tones and the noise that its signal is made of", function()
    local ok, output = helpers.shell(helpers.lua .. " examples/tones.lua")
    assert(ok, output)
    local frequencies, amplitudes = {}, {1, 0.6, 0.4}
    for frequency, amplitude in output:gmatch "tone at (%S+) Hz, of amplitude (%S+)" do
      frequencies[#frequencies + 1] = tonumber(frequency)
      assert.near(amplitudes[#frequencies], tonumber(amplitude), 0.1)
    end
    assert.same({50, 123.5, 310.25}, frequencies)
    local start, slope = output:match "drift: (%S+) %+ (%S+) t"
    assert.near(2, tonumber(start), 0.15)
    assert.near(0.5, tonumber(slope), 0.06)
    assert.near(1.5, tonumber(output:match "noise: (%S+)"), 0.05)
  end)
end)
