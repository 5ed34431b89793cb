-- The linear filters of st.image.
require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.image.filter_support"
local image, noise = st.image, support.noise

-- Asserts that a result is the exact one, as nearly as its dtype allows.
local function assert_rounds(exact, actual, dtype)
  assert.equal(dtype, actual:dtype())
  local atol = dtype:find "int" and 0.501 or ({float64 = 1e-11, float32 = 1e-3, float16 = 0.2, bfloat16 = 1})[dtype]
  if dtype:find "int" then
    exact = exact:clamp(st.iinfo(dtype).min, dtype == "uint64" and 1e19 or st.iinfo(dtype).max)
  end
  assert.tensor_close(exact, actual:astype "float64", {rtol = 0, atol = atol})
end

-- Asserts that `filter` correlates with `kernel`, and gives the same bits on every architecture.
local function check(picture, kernel, border, filter)
  local result = filter(picture, {border = border})
  assert_rounds(support.correlate(picture, kernel, border), result, picture:dtype())
  helpers.each_arch(function() assert.tensor_equal(result, filter(picture, {border = border})) end)
end

local function each_picture(visit)
  for i, shape in ipairs(support.shapes) do
    for j, border in ipairs(support.borders) do
      visit(noise(i, shape, (i + j) % 2 == 0 and "uint8" or "float32"), border, st.random(4 * i + j))
    end
  end
end

describe("st.image.filter", function()
  it("correlates, without turning the kernel around", function()
    local result = image.filter(st.ones({1, 1}, "int8"):pad(1), {{1, 2, 3}, {4, 5, 6}}, {border = "constant"})
    assert.same({{0, 0, 0}, {6, 5, 4}, {3, 2, 1}}, result:totable())
  end)

  it("matches its model at every border and on every architecture #math", function()
    each_picture(function(picture, border, rng)
      local kernel = rng:normal{rng:integers(1, 5, {}):item(), rng:integers(1, 4, {}):item()} / 4
      check(picture, kernel, border, function(x, settings) return image.filter(x, kernel, settings) end)
    end)
  end)

  it("goes from any dtype to any other", function()
    local kernel = st.tensor{{0.5, -0.7, 1.5}}
    for _, from in ipairs(helpers.dtypes) do
      local picture = noise(1, {2, 300}, from)
      local exact = support.correlate(picture, kernel, "reflect")
      for i = 2, #helpers.dtypes do
        assert_rounds(exact, image.filter(picture, kernel, helpers.dtypes[i]), helpers.dtypes[i])
      end
    end
  end)

  it("rounds ties to even, saturates, and makes NaN 0 #math", function()
    local values = st.tensor({{0.5, 1.5, 2.5, 254.5, -7, 1e30, 1 / 0, 0 / 0}}, "float32"):tile{1, 40}
    helpers.each_arch(function()
      assert.tensor_equal(st.tensor({{0, 2, 2, 254, 0, 255, 255, 0}}, "uint8"):tile{1, 40},
        image.filter(values, {{1}}, "uint8"))
    end)
    assert.same({{false, false, true}}, image.filter(st.tensor{{-3, 0.4, 0.6}}, {{1}}, "bool"):totable())
  end)

  it("leaves out a pixel whose weight is 0", function()
    local picture = st.tensor{{1, 0 / 0, 3}, {4, 5, 1 / 0}}
    local function sideways(x) return image.filter(x, {{1, 0, 1}}) end
    assert.same({4, 1 / 0}, sideways(picture):select(2, 2):totable())
    assert.tensor_equal(sideways(picture), st.fuse(sideways)(picture))
    assert.tensor_equal(sideways(picture), st.fuse(image.filter)(picture, st.tensor{{1, 0, 1}}))
    assert.tensor_equal(st.zeros{2, 2}, image.filter(st.ones{2, 2}, {{0, 0}}))
  end)

  it("gives zeros for weights that are all 0, whatever the pixels are", function()
    local picture = st.tensor({{1, 0 / 0, 3}, {4, 5, 1 / 0}}, "float32"):tile{2, 30}
    for _, dtype in ipairs{"uint8", "float32", "float64"} do
      assert.tensor_equal(st.zeros({4, 90}, dtype), image.filter(picture, {{0, 0}}, dtype))
      assert.tensor_equal(st.zeros({4, 90}, dtype), image.filter_separable(picture, {0}, {1, 2}, dtype))
      assert.tensor_equal(st.zeros({4, 90}, dtype), image.filter_separable(picture, {1, 2}, {0, 0, 0}, dtype))
    end
  end)

  it("refuses a kernel that is not a real matrix", function()
    local picture = st.ones{3, 3}
    helpers.raises(function() image.filter(picture, {1, 2}) end, "kernel must be a matrix of weights, got shape {2}")
    helpers.raises(function() image.filter(picture, st.ones{0, 3}) end, "got shape {0, 3}")
    helpers.raises(function() image.filter(picture, 3) end, "the kernel must be a tensor or a table, got 3")
    helpers.raises(function() image.filter(picture, st.ones({1, 1}, "complex64")) end, "the kernel must be real")
    helpers.raises(function() image.filter_separable(picture, {1}, picture) end, "across must be a vector")
  end)
end)

describe("st.image.filter_separable", function()
  it("correlates with the outer product #math", function()
    each_picture(function(picture, border, rng)
      local down, across = rng:normal{rng:integers(1, 6, {}):item()} / 2, rng:normal{rng:integers(1, 4, {}):item()} / 2
      check(picture, st.outer(down, across), border, function(x, settings)
        return image.filter_separable(x, down, across, settings)
      end)
    end)
  end)
end)

describe("st.image.gaussian", function()
  local function bell(sigma, reach)
    local samples = (st.range(-reach, reach, "float64") / sigma):square():mul(-0.5):exp()
    return samples / samples:sum()
  end

  it("reaches three sigmas, or as far as size says", function()
    local picture = noise(1, {12, 15, 3}, "float64")
    for _, case in ipairs{
      {1, nil, bell(1, 3), bell(1, 3)}, {{0.5, 2.1}, nil, bell(0.5, 2), bell(2.1, 7)},
      {2, {3, 5}, bell(2, 1), bell(2, 2)}, {{0, 1}, nil, st.ones{1}, bell(1, 3)},
    } do
      assert_rounds(support.correlate(picture, st.outer(case[3], case[4]), "reflect"),
        image.gaussian(picture, case[1], {size = case[2]}), "float64")
    end
  end)

  it("keeps a constant picture, under a window that is far larger", function()
    local picture = st.full({3, 4}, 200, "uint8")
    assert.tensor_equal(picture, image.gaussian(picture, 2000))
  end)

  it("refuses a bad sigma or size", function()
    local picture = st.ones{3, 3}
    helpers.raises(function() image.gaussian(picture, -1) end, "sigma must be 0 or more")
    helpers.raises(function() image.gaussian(picture, 0 / 0) end, "sigma must be finite")
    helpers.raises(function() image.gaussian(picture, {1, 2, 3}) end, "sigma must be a number or {rows, columns}")
    helpers.raises(function() image.gaussian(picture, 1, {size = 4}) end, "size must be odd, got 4")
    helpers.raises(function() image.gaussian(picture, 1e300) end, "at most 1048576 rows and columns")
  end)
end)

describe("st.image.box", function()
  local function check_box(picture, rows, columns, border)
    check(picture, st.full({rows, columns}, 1 / (rows * columns)), border, function(x, settings)
      return image.box(x, {rows, columns}, settings)
    end)
  end

  it("gives the mean of each window #math", function()
    each_picture(function(picture, border, rng)
      check_box(picture, rng:integers(1, 10, {}):item(), rng:integers(1, picture:size() > 2000 and 3 or 40, {}):item(),
        border)
    end)
    for _, dtype in ipairs{"uint8", "int16", "int64", "float16", "float64"} do
      check_box(noise(1, {21, 9}, dtype), 8, 135, "reflect")
    end
    check_box(noise(1, {2, 9000}, "uint8"), 1, 35, "wrap")
  end)

  it("rounds the mean of bytes exactly, whatever their sum #math", function()
    for _, size in ipairs{3, 25, 127, 129} do
      local ramp = st.range(0, 256 * size - 1):idiv(size):astype "uint8":unsqueeze(1)
      local exact = ramp:pad({{0, 0}, {(size - 1) / 2, (size - 1) / 2}}, {mode = "edge"}):unfold(2, size):mean(3)
      helpers.each_arch(function()
        assert.tensor_equal(exact:round():astype "uint8", image.box(ramp, {1, size}, {border = "edge"}))
      end)
    end
  end)

  it("sums the brightest bytes without overflow", function()
    local white = st.full({4, 300}, 255, "uint8")
    for _, size in ipairs{{1, 257}, {1, 258}, 16, 17, 1001} do assert.tensor_equal(white, image.box(white, size)) end
  end)

  it("keeps a NaN or a huge value to the windows that hold it", function()
    for _, odd in ipairs{0 / 0, 1e30} do
      local picture = st.ones({40, 40}, "float32")
      picture:set(12, 14, odd)
      assert.equal(40 * 40 - 11 * 11, (image.box(picture, 11) - 1):abs():lt(1e-6):sum())
    end
  end)

  it("gives the majority of a mask", function()
    local mask = st.tensor{{false, true, false, true}}
    assert.same({{false, false, true, true}}, image.box(mask, 3, {border = "edge"}):totable())
  end)
end)

describe("st.image.sobel", function()
  it("gives the gradients down and across, as floats", function()
    for given, dtype in pairs{uint8 = "float32", int64 = "float32", float16 = "float32", float64 = "float64"} do
      local picture, kernel = noise(1, {6, 7, 3}, given), st.tensor{{-1, -2, -1}, {0, 0, 0}, {1, 2, 1}}
      local down, across = image.sobel(picture, {border = "edge"})
      assert_rounds(support.correlate(picture, kernel, "edge"), down, dtype)
      assert_rounds(support.correlate(picture, kernel:transpose(), "edge"), across, dtype)
    end
  end)
end)

describe("st.image.integral", function()
  local function check_sums(picture)
    for _, sums in ipairs{"int32", "int64", "float32", "float64", "int16"} do
      assert.tensor_equal(picture:cumsum{axis = 2, dtype = sums}:cumsum{axis = 1, dtype = sums},
        image.integral(picture, sums))
    end
  end

  it("gives the bits of running sums across and then down #math", function()
    for _, shape in ipairs{{1, 1}, {4, 3}, {9, 37}, {4, 19, 2}, {10, 21, 3}, {5, 9, 4}, {6, 3, 5}} do
      for _, dtype in ipairs(helpers.dtypes) do check_sums(noise(1, shape, dtype)) end
      helpers.each_arch(function() check_sums(noise(2, shape, "uint8")) end)
    end
    check_sums(st.full({4, 66000}, 255, "uint8"))
  end)

  it("sums integers in 64 bits, and 16-bit floats in float32", function()
    for given, dtype in pairs{bool = "int64", int8 = "int64", uint8 = "uint64", float16 = "float32"} do
      local sums = image.integral(st.ones({300, 300}, given))
      assert.same({dtype, 90000}, {sums:dtype(), sums:get(300, 300)})
    end
  end)
end)
