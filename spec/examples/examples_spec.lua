local st = require "striate"
local helpers = require "spec.support.helpers"
local devices = require "spec.support.devices"
require "striate.assertions"

local function run(script, arguments, environment)
  for i, argument in ipairs(arguments) do arguments[i] = helpers.quote(argument) end
  return helpers.shell(("%s %s examples/%s %s"):format(environment or "", helpers.lua, script,
    table.concat(arguments, " ")))
end

local NO_DEVICE = "OCL_ICD_VENDORS=/nonexistent"

describe("examples/photo.lua", function()
  it("succeeds with no image and no device, and says so", function()
    helpers.with_folder(function(folder)
      local ok, output = run("photo.lua", {"", folder}, NO_DEVICE)
      assert.is_true(ok, output)
      assert.matches("packets: " .. st.packet.arch() .. "\ndevice: none found", output)
      assert.matches("pass +shape.*equalize.*pad.*enhance +%d+%.%d+ ms", output)
      assert.same({640, 480}, st.load(folder .. "/photo.png"):shape())
    end)
  end)

  it("equalises, sharpens and transposes each kind of picture", function()
    local grey = st.tensor({{10, 10, 20, 20, 30, 30}}, "uint8"):broadcast_to{2, 6}
    -- Equalised to 0, 128 and 255; at each step, 1.5 times the distance from the mean of three.
    local expected = st.tensor{0, 0, 192, 64.5, 255, 255}:unsqueeze(2):broadcast_to{6, 2}
    local function coloured(picture) return picture:unsqueeze(3):broadcast_to{picture:size(1), picture:size(2), 3} end
    helpers.with_folder(function(folder)
      for name, case in pairs{
        ["a.pgm"] = {grey, expected}, ["b.ppm"] = {coloured(grey), coloured(expected)},
        ["c.png"] = {grey:astype "uint16":shl(8), expected},
      } do
        st.save(folder .. "/" .. name, case[1])
        assert(run("photo.lua", {folder .. "/" .. name, folder}, NO_DEVICE))
        assert.tensor_close(case[2], st.load(folder .. "/photo.png"):astype "float64", {atol = 0.5}, name)
      end
      st.save(folder .. "/d.jpg", coloured(grey))
      assert(run("photo.lua", {folder .. "/d.jpg", folder}, NO_DEVICE))
      assert.same({6, 2, 3}, st.load(folder .. "/photo.png"):shape())
    end)
  end)

  it("names a bad file and the cause in one line", function()
    helpers.with_folder(function(folder)
      helpers.write_file(folder .. "/short.pgm", "P5 4 4 255\nabc")
      helpers.write_file(folder .. "/text.ppm", "Dear reader")
      st.save(folder .. "/numbers.npy", st.ones{3})
      for name, cause in pairs{
        ["absent.pgm"] = "No such file", ["short.pgm"] = "truncated", ["text.ppm"] = "not a",
        ["numbers.npy"] = "not a picture",
      } do
        local ok, output = run("photo.lua", {folder .. "/" .. name, folder})
        assert.is_false(ok)
        assert.matches("^photo.lua: [^\n]*" .. name .. "[^\n]*" .. cause .. "[^\n]*\n$", output)
      end
    end)
  end)
end)

devices.describe_device("examples/photo.lua", function(device)
  it("repeats the whole pipeline there", function()
    helpers.with_folder(function(folder)
      local ok, output = run("photo.lua", {"", folder})
      assert.is_true(ok, output)
      assert.matches("device: " .. device .. ".*equal the CPU's", output)
      assert.matches("upload.*histogram on device.*enhance on device.*download", output)
    end)
  end)
end)

describe("examples/im2col.lua", function()
  it("finds an edge through views alone", function()
    local ok, output = run("im2col.lua", {})
    assert.is_true(ok, output)
    assert.matches("{12, 9}.*storage: true.*{{ 0, 36, 36,  0},", output)
  end)
end)

describe("an example that is given no arguments", function()
  it("writes to the current folder, and spares a user's readings", function()
    helpers.with_folder(function(folder)
      helpers.write_file(folder .. "/readings.csv", "mine")
      for _, script in ipairs{"sensors.lua", "terrain.lua"} do
        assert(helpers.shell(('cd %s && %s "$OLDPWD/examples/%s"'):format(folder, helpers.lua, script)))
      end
      assert.equal("greenhouse-readings.csv\ngreenhouse-rolling.csv\nreadings.csv\nterrain.png\n",
        select(2, helpers.shell("ls " .. folder)))
      assert.equal("mine", helpers.read_file(folder .. "/readings.csv"))
    end)
  end)
end)

describe("examples/heat.lua", function()
  it("spreads the heat, keeps all of it, and saves a picture", function()
    helpers.with_folder(function(folder)
      local ok, output = run("heat.lua", {folder})
      assert.is_true(ok, output)
      assert.matches("hottest cell is at 9%d%.%d, and 100.0%% of the heat", output)
      assert.same({256, 256, 3}, st.load(folder .. "/heat.png"):shape())
    end)
  end)
end)
