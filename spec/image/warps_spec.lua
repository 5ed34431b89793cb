-- Sampling, warps and turns.
require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.image.filter_support"
local image, noise = st.image, support.noise

local MARGIN = 12

-- Each gives the weights of pixels at some signed distances from a place.
local KERNELS = {
  nearest = function(apart) return apart:gt(-0.5):band(apart:le(0.5)) end,
  linear = function(apart) return (1 - apart:abs()):maximum(0) end,
  cubic = function(apart)
    local x = apart:abs():minimum(2)
    return st.where(x:lt(1), 1.25 * x ^ 3 - 2.25 * x ^ 2 + 1, -0.75 * (x ^ 3 - 5 * x ^ 2 + 8 * x - 4))
  end,
}

-- Weighs every pixel of a padded picture, for vectors of places.
local function model(picture, rows, columns, settings)
  local padded = picture:astype "float64":pad({{MARGIN, MARGIN}, {MARGIN, MARGIN}, {0, 0}},
    {mode = settings.border, value = settings.value})
  local function weights(places, axis)
    local apart = st.range(1, padded:size(axis)) - MARGIN - places:unsqueeze(2)
    return KERNELS[settings.mode](apart):astype "float64"
  end
  return (st.tensordot(weights(rows, 1), padded, {axes = 1}) * weights(columns, 2):unsqueeze(3)):sum(2)
end

describe("an affine warp", function()
  it("leaves blank just what sampling its places does, whichever way its rows cross the picture", function()
    local picture = noise(1, {9, 14, 3}, "uint16")
    local row, column = st.range(1, 12):astype "float64":unsqueeze(2), st.range(1, 300):astype "float64"
    local steps = {0, 2 ^ -60, 1 / 16, -1 / 16, 1, -3, 2 ^ 70}
    for mode in pairs(KERNELS) do
      for i, down in ipairs(steps) do
        for _, across in ipairs(steps) do
          local m = {{1.5, down, -3 - 250 * down}, {-0.5, across, 4 - 250 * across}}
          local function places(axis) return row * m[axis][1] + m[axis][3] + column * m[axis][2] end
          local settings = {mode = mode, value = i % 2 * 300}
          assert.tensor_equal(image.sample(picture, places(1), places(2), settings),
            image.warp(picture, m, {12, 300}, settings))
        end
      end
    end
  end)
end)

describe("st.image.sample", function()
  for mode in pairs(KERNELS) do
    it("reads inside and past every border in mode " .. mode .. " #math", function()
      for i, shape in ipairs{{1, 1, 1}, {2, 3, 2}, {4, 4, 3}, {30, 41, 1}, {25, 31, 3}, {20, 22, 4}, {9, 12, 7}} do
        local rng = st.random(i)
        local rows, columns = rng:uniform{300} * (shape[1] + 8) - 4, rng:uniform{300} * (shape[2] + 8) - 4
        for dtype, atol in pairs{uint8 = 0.501, int16 = 0.501, uint16 = 0.501, float32 = 1e-3, float64 = 1e-10} do
          for _, border in ipairs(support.borders) do
            local settings = {mode = mode, border = border, value = border == "constant" and 7 or nil}
            local picture = noise(i, shape, dtype)
            local expected = model(picture, rows, columns, settings)
            if dtype:find "^u" then expected = expected:clamp(0, st.iinfo(dtype).max) end
            helpers.each_arch(function()
              local result = image.sample(picture, rows, columns, settings)
              assert.equal(dtype, result:dtype())
              assert.tensor_close(expected, result:astype "float64", {atol = atol, rtol = 0})
            end)
          end
        end
      end
    end)
  end

  it("broadcasts its places, which may be tables and numbers", function()
    local picture = st.tensor{{1, 2}, {3, 4.0}}
    assert.equal(2.5, image.sample(picture, 1.5, 1.5))
    assert.same({{1, 1.5, 2}, {3, 3.5, 4}}, image.sample(picture, {{1}, {2}}, {1, 1.5, 2}):totable())
    helpers.raises(function() image.sample(picture, {1, 2}, {1, 2, 3}) end, "{2}", "{3}")
  end)

  it("gives the border's value for NaN, and takes any place", function()
    local picture, places = st.full({6, 6}, 3.0), {0 / 0, 1 / 0, -1e300, 2 ^ 31, -2 ^ 63}
    for mode in pairs(KERNELS) do
      assert.same({9, 9, 9, 9, 9}, image.sample(picture, places, 3, {mode = mode, value = 9}):totable())
      for _, border in ipairs{"edge", "reflect", "wrap"} do
        assert.same({0, 3, 3, 3, 3}, image.sample(picture, 3, places, {mode = mode, border = border}):totable())
      end
    end
  end)

  it("refuses a picture with no pixel, and bad settings", function()
    local picture = st.ones({2, 2}, "uint8")
    helpers.raises(function() image.sample(st.ones{0, 2}, 1, 1) end, "has no pixel to read")
    helpers.raises(function() image.sample(picture, 1, 1, {mode = "area"}) end, "mode", "'area'")
    helpers.raises(function() image.sample(picture, 1, 1, {border = "edge", value = 1}) end, "takes no value")
    helpers.raises(function() image.sample(picture, 1, 1, {value = 256}) end, "256", "uint8")
  end)
end)

describe("st.image.warp", function()
  it("samples where its matrix says #math", function()
    local rows, columns = st.range(1, 37):unsqueeze(2), st.range(1, 300)
    local pi = math.pi -- It keeps the places off the ties between two nearest pixels.
    for _, m in ipairs{
      {{0.91, 0.113, -pi}, {-0.27, 1.07, pi}}, {{1.013, 0.1, pi}, {-0.1, 0.97, pi}, {0.003, -0.001, 1.1}},
    } do
      local function place(row) return rows * row[1] + columns * row[2] + row[3] end
      local depth = m[3] and place(m[3]) or 1
      for mode in pairs(KERNELS) do
        for _, picture in ipairs{noise(1, {60, 290, 3}, "float32"), noise(1, {60, 290}, "float64")} do
          local expected = image.sample(picture, place(m[1]) / depth, place(m[2]) / depth, {mode = mode})
          helpers.each_arch(function()
            local result = image.warp(picture, m, {37, 300}, {mode = mode})
            assert.tensor_close(expected, result, {atol = picture:dtype() == "float32" and 1e-3 or 1e-9})
          end)
        end
      end
    end
  end)

  it("gives the border at a perspective's horizon", function()
    local result = image.warp(st.ones{4, 4}, {{1, 0, 0}, {0, 1, 0}, {1, 0, -1}}, {2, 2}, {value = 5})
    assert.same({{5, 5}, {1, 1}}, result:totable())
  end)

  it("refuses a bad matrix or shape", function()
    local picture = st.ones{2, 2}
    helpers.raises(function() image.warp(picture, st.eye(2), 2) end, "must be 2 x 3 or 3 x 3, got shape {2, 2}")
    helpers.raises(function() image.warp(picture, st.eye(3) / 0, 2) end, "each entry of the matrix must be finite")
    helpers.raises(function() image.warp(picture, st.eye(3), {2, -1}) end, "the shape", "-1")
    helpers.raises(function() image.warp(picture, st.eye(3), 2 ^ 24) end, "not enough memory")
  end)
end)

describe("st.image.rotate", function()
  it("makes exact quarter turns, with no dark edge", function()
    for _, dtype in ipairs(helpers.dtypes) do
      for _, shape in ipairs{{4, 4}, {5, 5, 3}, {70, 70}} do
        local picture = noise(1, shape, dtype)
        if dtype:find "float" then picture[{2, 2}], picture[{3, 1}] = 0 / 0, 1 / 0 end
        local turned = picture:transpose(1, 2):flip(1)
        for mode in pairs(KERNELS) do
          assert.tensor_equal(turned, image.rotate(picture, 90, {mode = mode}))
          assert.tensor_equal(picture, image.rotate(turned, 270 - 720, {mode = mode}))
        end
      end
    end
  end)

  it("turns anticlockwise about the centre", function()
    local picture = st.zeros{41, 61}
    picture:set(21, 41, 1)
    assert.same({{15, 39}}, image.rotate(picture, math.deg(math.asin(0.6))):gt(0.99):nonzero():totable())
    helpers.raises(function() image.rotate(picture, 0 / 0) end, "the angle must be finite")
  end)
end)
