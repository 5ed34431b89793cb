local helpers = require "spec.support.helpers"
local st = require "striate"

describe("examples/spectrogram.lua", function()
  local function run(arguments)
    local ok, output = helpers.shell(helpers.lua .. " examples/spectrogram.lua " .. arguments)
    assert(ok, output)
    return tonumber(output:match "([%d.]+)%% of the power")
  end

  it("keeps the whistle of its own recording, and not the hum", function()
    helpers.with_folder(function(folder)
      assert.near(100 * 0.2 ^ 2 / (0.2 ^ 2 + 0.5 ^ 2), run(folder .. "/a.png"), 0.5)
      assert.equal(800, st.load(folder .. "/a.png"):size(2))
    end)
  end)

  it("filters a user's file", function()
    helpers.with_folder(function(folder)
      local phases = st.range(1, 22050) * (2 * math.pi / 44100)
      local tone = 0.3 * (1000 * phases):sin()
      st.save(folder .. "/a.flac", st.stack{tone + 0.3 * (60 * phases):sin(), tone}, {rate = 44100})
      assert.near(200 / 3, run(("%s/a.svg %s/a.flac %s/b.wav"):format(folder, folder, folder)), 0.5)
      local filtered, rate = st.load(folder .. "/b.wav")
      assert.equal(44100, rate)
      assert.near(0, (filtered - tone):abs():mean(), 0.002)
    end)
  end)
end)
