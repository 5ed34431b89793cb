local helpers = require "spec.support.helpers"
local st = require "striate"

describe("examples/count_objects.lua", function()
  local function run(photo, output)
    return helpers.shell(("%s examples/count_objects.lua '%s' %s"):format(helpers.lua, photo, output))
  end

  it("finds the area and the centre of each of its discs", function()
    helpers.with_folder(function(folder)
      local ok, output = run("", folder .. "/objects.ppm")
      assert(ok, output)
      local count = 0
      for area, row, column in output:gmatch "%d+ +(%d+) +(%d+%.%d) +(%d+%.%d)\n" do
        local down, across = math.floor(row / 120), math.floor(column / 120)
        assert.near(120 * down + 61, tonumber(row), 0.5)
        assert.near(120 * across + 61, tonumber(column), 0.5)
        assert.near(20 + 10 * down + 3 * across, math.sqrt(area / math.pi), 0.3)
        count = count + 1
      end
      assert.equal(12, count)
      assert.same({360, 480, 3}, st.load(folder .. "/objects.ppm"):shape())
    end)
  end)

  it("finds dark or bright objects in a user's photo, whatever its channels and depth", function()
    local grey = st.full({40, 50}, 220, "uint8")
    grey[{{11, 21}, {11, 31}}] = 30
    helpers.with_folder(function(folder)
      for name, photo in pairs{
        ["a.pgm"] = 255 - grey, ["b.ppm"] = st.stack({grey, grey, grey}, {axis = 3}):astype "uint16" * 257,
        ["c.png"] = st.stack({grey, st.ones_like(grey)}, {axis = 3}),
      } do
        st.save(folder .. "/" .. name, photo)
        assert.matches("^1 objects\n.* 219 +16.0 +21.0\n", select(2, run(folder .. "/" .. name, folder .. "/o.ppm")))
      end
      st.save(folder .. "/blank.pgm", st.ones_like(grey))
      assert.matches("^0 objects\n.*saved", select(2, run(folder .. "/blank.pgm", folder .. "/o.ppm")))
    end)
  end)
end)
