-- What holds for all of the warps, colours and measurements: views, `out`, threads, st.fuse and devices.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"
local image, noise = st.image, require("spec.image.filter_support").noise

local function with(settings, out)
  settings.out = out
  return settings
end

local function mask_of(picture) return picture:select(3, 1):gt(100) end

-- Each takes a picture of three channels, and an `out` if it can.
local CALLS = {
  area = function(x, out) return x:resize({5, 7}, with({mode = "area"}, out)) end,
  cubic = function(x, out) return x:resize({30, 11}, with({mode = "cubic"}, out)) end,
  lanczos = function(x, out) return x:resize({140, 200}, with({mode = "lanczos"}, out)) end,
  nearest_centre = function(x, out) return x:resize({5, 21}, with({mode = "nearest_centre"}, out)) end,
  sample = function(x, out) return image.sample(x, {{0.5}, {2.25}}, {1, 3.5, 40}, with({border = "wrap"}, out)) end,
  warp = function(x, out)
    return image.warp(x, {{1, 0.25, -2}, {0.125, 1, 0}}, {20, 30}, with({mode = "cubic", value = 9}, out))
  end,
  rotate = function(x, out) return image.rotate(x, 30, with({mode = "nearest", border = "reflect"}, out)) end,
  convert = function(x, out) return image.convert(x, "rgb", "ycbcr", with({}, out)) end,
  clahe = function(x, out) return image.clahe(x:select(3, 2), with({clip = 20, tiles = {2, 3}}, out)) end,
  distance = function(x, out) return image.distance(mask_of(x), with({}, out)) end,
  label = function(x) return (image.label(mask_of(x))) end,
  otsu = function(x) return x:gt(image.otsu(x)) end,
}

local function each_call(visit)
  for name, call in pairs(CALLS) do
    local ok, failure = pcall(visit, call, name)
    assert(ok, ("%s: %s"):format(name, tostring(failure)))
  end
end

describe("the warps, colours and measurements of st.image", function()
  it("read any view", function()
    local whole = noise(1, {14, 16, 3}, "uint8")
    each_call(function(call)
      for _, view in ipairs{
        whole[{{3, 12}, {2, 14}}], whole:flip(1), whole:flip(2), whole:flip(3), whole:permute{2, 1, 3},
        whole:pad{{1, 1}, {2, 0}, {0, 0}}, whole[1]:broadcast_to{5, 16, 3},
      } do
        assert.tensor_equal(call(view:copy()), call(view))
      end
    end)
  end)

  it("write to an out that is strided, wider, or the picture itself", function()
    each_call(function(call, name)
      if name == "label" or name == "otsu" then return end
      local picture = noise(1, {9, 30, 3}, "uint8")
      local expected = call(picture)
      local out = st.zeros(expected:shape()):flip(2)
      assert.equal(out, call(picture, out))
      assert.tensor_equal(expected:astype "float64", out)
      if expected:size() == picture:size() then assert.tensor_equal(expected, call(picture, picture)) end
      helpers.raises(function() call(picture, st.zeros{9, 4}) end, "{9, 4}")
    end)
  end)

  it("give an empty result for an empty picture", function()
    for _, name in ipairs{"rotate", "convert", "clahe", "distance", "label"} do
      assert.equal(0, CALLS[name](st.zeros({0, 4, 3}, "uint8")):size())
      assert.equal(0, CALLS[name](st.zeros({4, 0, 3}, "uint8")):size())
    end
  end)

  it("give the same bits on any number of threads #threads", function()
    local picture = noise(1, {300, 700, 3}, "uint8")
    each_call(function(call)
      local function run() return call(picture) end
      assert.tensor_equal(helpers.with_threads(1, run), helpers.with_threads(3, run))
    end)
  end)

  it("give the same bits inside st.fuse", function()
    each_call(function(call)
      local function steps(x) return call(x:shr(1) + 50) * 3 end
      local fused = st.fuse(steps)
      for seed = 1, 2 do
        local picture = noise(seed, {20, 50, 3}, "uint8")
        assert.tensor_equal(steps(picture), fused(picture))
      end
    end)
    local function counted(x) return select(2, image.label(x)) + 1 end
    assert.equal(3, st.fuse(counted)(st.tensor{{true, false, true}}))
    helpers.raises(function() st.fuse(image.regions)(st.ones({2, 2}, "int32")) end, "regions", "fuse")
  end)
end)

devices.describe_device("the warps, colours and measurements of st.image", function(device)
  it("resize and warp there #oclgrind", function()
    for _, name in ipairs{"area", "nearest_centre", "warp", "clahe"} do
      devices.assert_agrees(device, nil, CALLS[name], noise(1, {9, 13, 3}, "uint8"))
    end
  end)

  it("run there #slow", function()
    each_call(function(call, name)
      if name == "label" or name == "distance" then return end
      local picture = noise(1, {21, 34, 3}, "uint8")
      devices.assert_agrees(device, nil, function(x) return call(x:flip(1)) end, picture)
      if name == "clahe" then return devices.assert_agrees(device, nil, call, picture:astype "uint16" * 99) end
      devices.assert_agrees(device, {atol = 1e-3}, call, picture:astype "float32")
    end)
  end)

  it("keep a constant exactly #slow", function()
    local picture = st.full({7, 9}, 0.1, {dtype = "float32", device = device})
    for _, mode in ipairs{"linear", "area", "cubic", "lanczos"} do
      assert.is_true(picture:resize({16, 4}, {mode = mode}):eq(picture:get(1, 1)):all())
    end
  end)

  it("say that labels, regions and distances need the CPU", function()
    local labels = st.ones({3, 3}, {dtype = "int32", device = device})
    for _, name in ipairs{"label", "regions", "distance"} do
      helpers.raises(function() image[name](labels) end, "not available on " .. device, 'to("cpu")')
    end
  end)
end)
