-- Thresholds, local contrast, labels, regions and distances.
require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local noise = require("spec.image.filter_support").noise
local image = st.image

local function each_mask(visit)
  for i, shape in ipairs{{1, 1}, {1, 70}, {9, 1}, {5, 64}, {70, 19}, {12, 200}} do
    for _, share in ipairs{0.1, 0.5, 0.65, 0.98} do visit(st.random(i):uniform(shape):lt(share)) end
  end
end

describe("st.image.otsu", function()
  it("leaves the least variance within the classes", function()
    for seed = 1, 5 do
      local picture, best, least = noise(seed, {6, 9}, "uint8"), nil, math.huge
      for level = picture:min(), picture:max() - 1 do
        local dark, light = picture[picture:le(level)], picture[picture:gt(level)]
        local spread = dark:var() * #dark + light:var() * #light
        if spread < least then best, least = level, spread end
      end
      assert.equal(best, image.otsu(picture))
      assert.equal(best, st.fuse(function(x) return image.otsu(x) end)(picture))
      assert.equal(best * 200, image.otsu(picture:astype "uint16" * 200))
      assert.equal(best - 1000, image.otsu(picture:astype "int32" - 1000))
    end
  end)

  it("splits floats and wide integers at one of their values", function()
    assert.equal(0.25, image.otsu(st.tensor{{0.1, 0.25, 0.9, 1, 0 / 0, 1 / 0, -1 / 0}}))
    assert.equal(-1e308, image.otsu(st.tensor{{-1.5e308, -1e308, 1.5e308}}))
    assert.equal(-1 / 0, image.otsu(st.tensor{{0 / 0, 1 / 0}}))
    assert.equal(2 ^ 30, image.otsu(st.tensor({{0, 2 ^ 30, 2 ^ 40}}, "int64")))
  end)

  it("calls a picture of one level dark, and refuses one with none", function()
    for _, dtype in ipairs{"uint8", "int8", "float32"} do assert.equal(7, image.otsu(st.full({2, 2}, 7, dtype))) end
    helpers.raises(function() image.otsu(st.ones{0, 2}) end, "has no elements")
    helpers.raises(function() image.otsu(st.ones({2, 2}, "bool")) end, "got bool")
  end)
end)

describe("st.image.clahe", function()
  local function equalised(values, tile, top)
    return values:unsqueeze(3):ge(tile:flatten()):sum(3) * (top / tile:size())
  end

  it("blends the equalisations of the nearest tiles", function()
    for dtype, top in pairs{uint8 = 255, uint16 = 65535} do
      local picture, within = noise(1, {3, 600}, dtype), {atol = 1, rtol = 0}
      local right = ((st.range(0, 599) - 150) / 300):clamp(0, 1)
      local expected = equalised(picture, picture:narrow(2, 1, 300), top) * (1 - right)
        + equalised(picture, picture:narrow(2, 301, 300), top) * right
      helpers.each_arch(function()
        assert.tensor_close(expected, image.clahe(picture, {clip = 0, tiles = {1, 2}}):astype "float64", within)
        local down = image.clahe(picture:transpose(), {clip = 0, tiles = {2, 1}})
        assert.tensor_close(expected, down:transpose():astype "float64", within)
      end)
    end
  end)

  it("stretches levels by no more than the clip allows", function()
    local picture = st.random(1):integers(100, 109, {128, 128}, "uint8")
    for _, clip in ipairs{1, 4} do
      local result = image.clahe(picture, {clip = clip, tiles = 1})
      assert.near(9 * (clip + 1 - 10 * clip / 256), result:max() - result:min(), 1)
    end
  end)

  it("takes each channel alone, and more tiles than pixels", function()
    local picture = noise(1, {3, 5, 2}, "uint8")
    assert.tensor_equal(image.clahe(picture:select(3, 2)), image.clahe(picture):select(3, 2))
  end)

  it("refuses other dtypes and bad settings", function()
    local picture = st.ones({2, 2}, "uint8")
    helpers.raises(function() image.clahe(st.ones{2, 2}) end, "must be uint8 or uint16, got float64")
    helpers.raises(function() image.clahe(picture, {tiles = 0}) end, "tiles must be 1 or more")
    helpers.raises(function() image.clahe(picture, {clip = -1}) end, "clip", "-1")
    helpers.raises(function() image.clahe(picture, {tiles = 2 ^ 20}) end, "not enough memory")
  end)
end)

describe("st.image.label", function()
  local function flooded(mask, connectivity)
    local given, labels, count = mask:totable(), st.zeros(mask:shape(), "int32"):totable(), 0
    local function flood(row, column)
      if not (given[row] and given[row][column]) or labels[row][column] > 0 then return end
      labels[row][column] = count
      for down = -1, 1 do
        for across = -1, 1 do
          if connectivity == 8 or down * across == 0 then flood(row + down, column + across) end
        end
      end
    end
    for row = 1, #given do
      for column = 1, #given[1] do
        if given[row][column] and labels[row][column] == 0 then count = count + 1 flood(row, column) end
      end
    end
    return st.tensor(labels, "int32"), count
  end

  it("numbers what a flood fill reaches #math", function()
    each_mask(function(mask)
      for _, connectivity in ipairs{4, 8} do
        local expected, expected_count = flooded(mask, connectivity)
        helpers.each_arch(function()
          local labels, count = image.label(mask, {connectivity = connectivity})
          assert.tensor_equal(expected, labels)
          assert.equal(expected_count, count)
        end)
      end
    end)
  end)

  it("counts more regions than 16 bits hold", function()
    local dots = st.tensor{{true, false}, {false, false}}:tile{300, 300}
    local labels, count = image.label(dots)
    assert.equal(90000, count)
    assert.tensor_equal(st.range(1, 90000, "int32"), labels[dots])
  end)

  it("takes anything but 0 as true, and refuses channels and other connectivities", function()
    assert.same({{1, 1, 0, 2}}, image.label(st.tensor{{0.5, -2, 0, 256}}):totable())
    helpers.raises(function() image.label(st.ones{2, 2, 3}) end, "with no axis of channels, got shape {2, 2, 3}")
    helpers.raises(function() image.label(st.ones{2, 2}, {connectivity = 6}) end, "must be 4 or 8, got 6")
  end)
end)

describe("a histogram of a picture's levels", function()
  it("has the counts of its own edges, wherever the range ends", function()
    for _, dtype in ipairs{"uint8", "int8", "int16", "uint16"} do
      local least, most = st.iinfo(dtype).min, st.iinfo(dtype).max
      local picture = st.concat{st.range(least, most), st.range(most - 9, most)}:astype(dtype)
      for _, range in ipairs{{least, most + 1}, {most - 64, most}, {most - 60, most + 4}, {most + 1, most + 65}} do
        local counts, edges = picture:histogram{bins = 32, range = range}
        assert.tensor_equal(picture:astype "float64":histogram{bins = edges}, counts)
      end
    end
  end)
end)

describe("st.image.regions", function()
  it("measures the pixels of each label", function()
    each_mask(function(mask)
      local labels, count = image.label(mask)
      local found = image.regions(labels, count)
      assert.equal(count, #found.area)
      for label = 1, math.min(count, 10) do
        local places = labels:eq(label):nonzero()
        assert.equal(#places, found.area[label])
        assert.tensor_close(places:mean(1), found.centroid[label])
        assert.tensor_equal(st.concat{places:min(1), places:max(1)}, found.box[label])
      end
    end)
  end)

  it("gives a row to a label with no pixel, and none to the background", function()
    local found = image.regions(st.tensor({{2, 0, 2}}, "uint8"), 3)
    assert.same({0, 2, 0}, found.area:totable())
    assert.tensor_equal(st.tensor{{0 / 0, 0 / 0}, {1, 2}, {0 / 0, 0 / 0}}, found.centroid)
    assert.same({{0, 0, 0, 0}, {1, 1, 1, 3}, {0, 0, 0, 0}}, found.box:totable())
    assert.same({0, 4}, image.regions(image.label(st.zeros{0, 3})).box:shape())
  end)

  it("touches no memory before it finds that a huge label needs too much", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local function peak() return 1024 * io.open "/proc/self/status":read "*a":match "VmHWM:%s*(%d+)" end
      st.set_memory_limit(5e8)
      local before = peak()
      local _, message = pcall(st.image.regions, st.tensor({{2e7}}, "int32"))
      assert(message:find "not enough memory", message)
      assert(peak() - before < 2e8, peak() - before)]])
    assert(ok, output)
  end)

  it("refuses what is no label", function()
    helpers.raises(function() image.regions(st.ones{2, 2}) end, "must be integers, got float64")
    helpers.raises(function() image.regions(st.tensor({{-1}}, "int8")) end, "from 0 to 2^31 - 1, got -1")
    helpers.raises(function() image.regions(st.tensor({{2 ^ 31}}, "int64")) end, "got 2147483648")
    helpers.raises(function() image.regions(st.tensor({{3}}, "int8"), 2) end, "label 3 is more than the count, 2")
  end)
end)

describe("st.image.distance", function()
  local function check(mask)
    local holes = mask:bnot():nonzero()
    local down = st.range(1, mask:size(1)):reshape{-1, 1, 1} - holes:select(2, 1)
    local across = st.range(1, mask:size(2)):reshape{1, -1, 1} - holes:select(2, 2)
    local expected = (down * down + across * across):min(3):sqrt()
    helpers.each_arch(function()
      assert.tensor_equal(expected, image.distance(mask, "float64"))
      assert.tensor_equal(expected:astype "float32", image.distance(mask))
    end)
  end

  it("is the least over every false #math", function()
    each_mask(function(mask)
      mask:set(1, 1, false)
      check(mask)
    end)
    check(st.random(1):uniform{90, 700}:gt(0.0002))
  end)

  it("is infinite with no false, and refuses an integer dtype", function()
    assert.same({{1 / 0, 1 / 0}}, image.distance(st.ones{1, 2}):totable())
    helpers.raises(function() image.distance(st.ones{1, 2}, "int32") end, "must be a float's, got 'int32'")
  end)
end)
