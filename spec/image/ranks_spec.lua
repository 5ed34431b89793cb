-- Morphology, medians and Canny's edges.
require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.image.filter_support"
local image, noise = st.image, support.noise

local function check_extremes(picture, argument, footprint)
  local windows = support.windows(picture, footprint:size(1), footprint:size(2), "edge")
  windows = windows:take(footprint:flatten():nonzero():flatten(), {axis = -1})
  local least, greatest = windows:min(-1), windows:max(-1)
  helpers.each_arch(function()
    assert.tensor_equal(least, image.erode(picture, argument))
    assert.tensor_equal(greatest, image.dilate(picture, argument))
  end)
end

describe("st.image.erode and dilate", function()
  it("give the extremes of rectangles #math", function()
    for i, shape in ipairs(support.shapes) do
      for _, size in ipairs(shape[2] > 100 and {{2, 9}} or {{1, 1}, {3, 3}, {2, 7}, {8, 5}, {9, 8}, {13, 37}}) do
        check_extremes(noise(i, shape, "uint8"), size, st.ones(size, "bool"))
      end
    end
    check_extremes(st.random(1):uniform{2, 400}, {1, 150}, st.ones({1, 150}, "bool"))
  end)

  it("give the extremes under a footprint", function()
    for i, shape in ipairs(support.shapes) do
      for _, size in ipairs(shape[2] > 100 and {{2, 9}} or {{3, 3}, {6, 11}, {3, 45}}) do
        local footprint = st.random(i):uniform(size):lt(0.9)
        check_extremes(noise(i, shape, "int16"), footprint, footprint)
      end
    end
    assert.same({{1, 1, 2}}, image.dilate(st.tensor{{1, 2, 3}}, {{true, false, false}}):totable())
  end)

  it("take every dtype, and spread NaN", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local picture = noise(1, {4, 40}, dtype)
      if dtype:find "float" then picture:set(2, 20, 0 / 0) end
      check_extremes(picture, {2, 3}, st.ones({2, 3}, "bool"))
    end
  end)

  it("take a rectangle of any size", function()
    local picture = noise(1, {5, 6}, "int32")
    assert.tensor_equal(st.full_like(picture, picture:max()), image.dilate(picture, 2 ^ 50))
  end)

  it("refuse a bad size or footprint", function()
    local picture = st.ones{3, 3}
    helpers.raises(function() image.erode(picture, 0) end, "the size must be 1 or more, got 0")
    helpers.raises(function() image.erode(picture, 2.5) end, "the size must be an integer")
    helpers.raises(function() image.erode(picture, picture) end, "a matrix of bools, got float64 of shape {3, 3}")
    helpers.raises(function() image.erode(picture, {{false}}) end, "the footprint has no true element")
    for _, name in ipairs{"erode", "dilate"} do
      helpers.raises(function() st.fuse(function(x) return image[name](x, x:eq(0)) end)(picture) end,
        name .. ": the footprint has no true element")
    end
    helpers.raises(function() st.fuse(image.erode)(picture, picture:eq(0)) end, "the footprint has no true element")
  end)
end)

describe("st.image.open and close", function()
  it("are an erosion and a dilation, in either order", function()
    local picture = noise(1, {20, 30, 3}, "uint8")
    assert.tensor_equal(image.dilate(image.erode(picture, {3, 5}), {3, 5}), image.open(picture, {3, 5}))
    assert.tensor_equal(image.erode(image.dilate(picture, {3, 5}), {3, 5}), image.close(picture, {3, 5}))
  end)

  it("leave a shape in its place, though the window has no centre", function()
    for _, shape in ipairs{st.ones({2, 4}, "bool"), st.tensor{{true, true, true}, {true, false, false}}} do
      local mask, window = shape:pad(5), shape:all() and shape:shape() or shape
      assert.tensor_equal(mask, image.open(mask, window))
      assert.tensor_equal(mask:bnot(), image.close(mask:bnot(), window))
    end
  end)
end)

describe("st.image.median", function()
  local function check(picture, rows, columns)
    local middle = math.floor(rows * columns / 2) + 1
    local expected = support.windows(picture, rows, columns, "edge"):sort():select(-1, middle)
    helpers.each_arch(function() assert.tensor_equal(expected, image.median(picture, {rows, columns})) end)
  end

  it("gives the middle of each window of bytes, or the greater of two #math", function()
    for i, shape in ipairs(support.shapes) do
      for _, size in ipairs(shape[2] > 100 and {{3, 3}} or {{1, 1}, {3, 3}, {5, 5}, {2, 3}, {7, 7}, {12, 13}}) do
        check(noise(i, shape, "uint8"), size[1], size[2])
      end
    end
    check(noise(1, {2, 700}, "int8"), 3, 45)
    check(st.range(0, 599):reshape{2, 300}:mod(256):astype "uint8", 1, 131)
  end)

  it("counts more than 65,535 bytes", function()
    check(noise(1, {2, 2}, "uint8"), 257, 257)
  end)

  it("takes every dtype #integers", function()
    for _, dtype in ipairs(helpers.dtypes) do
      for _, size in ipairs{3, 4, 5} do check(noise(size, {6, 45}, dtype), size, size) end
    end
    for _, dtype in ipairs(helpers.integer_dtypes) do
      local extremes = st.where(noise(1, {5, 9}, "bool"), st.full({}, st.iinfo(dtype).max, dtype), st.iinfo(dtype).min)
      for _, size in ipairs{3, 4} do check(extremes, size, size) end
    end
  end)

  it("is right for squares of zeros and ones, which test a network hardest", function()
    for _, size in ipairs{3, 5} do
      local bits = noise(size, {300, 1000}, "bool"):astype "uint8"
      assert.tensor_equal(image.box(bits, size, {border = "edge"}), image.median(bits, size))
    end
  end)

  it("counts NaN as the greatest, so that a lone one goes", function()
    local picture = st.ones({5, 5}, "float32")
    picture:set(3, 3, 0 / 0)
    for _, size in ipairs{3, 5, 7} do assert.tensor_equal(st.ones_like(picture), image.median(picture, size)) end
    assert.same({{false, true, true}}, image.median(st.tensor{{1, 0 / 0, 0 / 0}}, 3):isnan():totable())
  end)

  it("refuses a window that is too large", function()
    helpers.raises(function() image.median(st.ones{2, 2}, 257) end, "at most 65535 pixels of float64, got {257, 257}")
    helpers.raises(function() image.median(st.ones({2, 2}, "uint8"), 2 ^ 17) end, "at most 4294967295 pixels")
  end)
end)

describe("st.image.canny", function()
  -- The textbook's steps, with OpenCV's ties.
  local function model(picture, low, high)
    local down, across = image.sobel(picture:reshape{picture:size(1), picture:size(2), -1}, {border = "edge"})
    local best = (down:abs() + across:abs()):argmax{axis = 3, keepdims = true}
    down, across = down:take_along_axis(best):squeeze(3), across:take_along_axis(best):squeeze(3)
    local strength, angle = down:abs() + across:abs(), st.atan2(down:abs(), across:abs()):deg()
    local function beside(y, x) return strength:pad(1)[{{2 + y, y - 2}, {2 + x, x - 2}}] end
    local function beats(y, x, compare) return strength:gt(beside(-y, -x)):band(compare(strength, beside(y, x))) end
    local slanted = st.where((down * across):lt(0), beats(1, -1, st.gt), beats(1, 1, st.gt))
    local peaks = st.where(angle:lt(22.5), beats(0, 1, st.ge), st.where(angle:gt(67.5), beats(1, 0, st.ge), slanted))
    local weak, edges = peaks:band(strength:gt(low)), peaks:band(strength:gt(high))
    repeat
      local before = edges
      edges = image.dilate(edges, 3):band(weak)
    until st.equal(before, edges)
    return edges
  end

  it("matches its model #math", function()
    for i, shape in ipairs(support.shapes) do
      local picture = image.box(noise(i, shape, "uint8"), 3)
      local expected = model(picture, 100, 260.5)
      assert(shape[2] < 10 or expected:any())
      helpers.each_arch(function() assert.tensor_equal(expected, image.canny(picture, 100, 260.5)) end)
      assert.tensor_equal(expected, image.canny(picture:astype "float64" / 256, 100 / 256, 260.5 / 256))
    end
  end)

  it("follows a long weak edge from one strong end, and drops it without", function()
    local picture = st.zeros({3000, 8}, "uint8")
    picture:narrow(2, 5, 1):fill(10)
    picture:narrow(2, 6, 3):fill(20)
    assert.equal(0, image.canny(picture, 50, 100):sum())
    picture[{{-2, -1}, {6, 8}}]:fill(30)
    assert.is_true(image.canny(picture, 50, 100)[{{1, -5}, 5}]:all())
  end)

  it("refuses bad thresholds, and a picture with no channel", function()
    helpers.raises(function() image.canny(st.ones{3, 3}, 2, 1) end, "low must not exceed high")
    helpers.raises(function() image.canny(st.ones{3, 3}, 0 / 0, 1) end, "low must be 0 or more")
    helpers.raises(function() image.canny(st.ones{3, 3, 0}, 1, 2) end, "must have a channel")
  end)
end)
