-- The modes of st.resize that smooth, and the one that picks by centres.
require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local noise = require("spec.image.filter_support").noise

local function sinc(x) return x == 0 and 1 or math.sin(math.pi * x) / (math.pi * x) end

-- Each gives the weight of an old pixel, whose centre is `apart` from that of a new pixel of length `scale`.
local KERNELS = {
  area = function(apart, scale) return math.max(math.min((scale + 1) / 2 - apart, scale, 1), 0) end,
  cubic = function(apart, scale)
    local x = apart / math.max(scale, 1)
    return x < 1 and 1.5 * x ^ 3 - 2.5 * x ^ 2 + 1 or x < 2 and -0.5 * x ^ 3 + 2.5 * x ^ 2 - 4 * x + 2 or 0
  end,
  lanczos = function(apart, scale)
    local x = apart / math.max(scale, 1)
    return x < 3 and sinc(x) * sinc(x / 3) or 0
  end,
}

-- Resamples the first axis as a product with a matrix of weights.
local function along_rows(picture, length, mode)
  local scale, rows = #picture / length, {}
  for new = 1, length do
    rows[new] = {}
    for old = 1, #picture do rows[new][old] = KERNELS[mode](math.abs(old - 0.5 - (new - 0.5) * scale), scale) end
  end
  local weights = st.tensor(rows, "float64")
  return st.tensordot(weights / weights:sum{axis = 2, keepdims = true}, picture:astype "float64", {axes = 1})
end

local function model(picture, size, mode)
  local function along(axis, t) return along_rows(t:moveaxis(axis, 1), size[axis], mode):moveaxis(1, axis) end
  -- Pillow chooses the first axis so, and rounds and saturates bytes halfway.
  local first = picture:size(1) - size[1] > 2 * math.max(picture:size(2) - size[2], 0) and 1 or 2
  local halfway = along(first, picture)
  if picture:dtype() == "uint8" and mode ~= "area" then halfway = (halfway + 0.5):astype "uint8" end
  return along(3 - first, halfway)
end

local RESIZES = {
  {{1, 1}, {3, 2}}, {{2, 3, 2}, {1, 1}}, {{7, 9}, {7, 4}}, {{7, 9, 5}, {20, 9}}, {{12, 70, 3}, {6, 35}},
  {{150, 90}, {70, 31}}, {{9, 40, 3}, {70, 101}}, {{3, 300, 4}, {8, 7}}, {{40, 2}, {3, 90}},
}

describe("st.resize", function()
  for mode in pairs(KERNELS) do
    it("weighs by the kernel of mode " .. mode .. " #math", function()
      for i, case in ipairs(RESIZES) do
        -- A tie halfway may round either way, which adds a level to the last rounding.
        local of_bytes = mode == "area" and 0.501 or 1.5
        for dtype, atol in pairs{uint8 = of_bytes, uint16 = 0.501, float32 = 1e-4, float64 = 1e-11} do
          local picture = noise(i, case[1], dtype)
          local expected = model(picture, case[2], mode)
          if dtype:find "int" then expected = expected:clamp(0, st.iinfo(dtype).max) end
          helpers.each_arch(function()
            local result = picture:resize(case[2], {mode = mode})
            assert.equal(dtype, result:dtype())
            assert.tensor_close(expected, result:astype "float64", {atol = atol, rtol = 0})
          end)
        end
      end
    end)
  end

  it("blends linearly to the same bits on every architecture, at any scale #math", function()
    for _, dtype in ipairs{"uint8", "uint16", "int16", "float32", "float64"} do
      for channels = 1, 4 do
        local picture = st.random(channels):integers(-30000, 30000, {4, 90, channels}):astype(dtype)
        for _, size in ipairs{{2, 45}, {2, 7}, {1, 30}, {3, 47}, {2, 63}, {5, 117}} do
          local first
          helpers.each_arch(function()
            first = first or picture:resize(size)
            assert.tensor_equal(first, picture:resize(size))
          end)
          assert.tensor_close(picture:astype "float64":resize(size), first:astype "float64", {atol = 0.52, rtol = 0})
        end
      end
    end
  end)

  it("halves a grey picture to the bits that it gives one of two channels #math", function()
    for _, dtype in ipairs{"uint8", "uint16", "int16", "float32", "float64"} do
      local values = (st.random(1):normal{7, 140, 2} * (dtype == "uint8" and 100 or 9000)):astype(dtype)
      helpers.each_arch(function()
        for _, size in ipairs{{6, 3}, {6, 4}, {7, 8}, {6, 17}, {7, 32}, {6, 33}, {7, 70}} do
          local picture, half = values[{{1, size[1]}, {1, 2 * size[2]}}], {3, size[2]}
          assert.tensor_equal(picture:resize(half):select(3, 1), picture:select(3, 1):resize(half))
        end
      end)
    end
  end)

  it("keeps a constant exactly, in every mode and dtype", function()
    for _, mode in ipairs{"linear", "nearest", "nearest_centre", "area", "cubic", "lanczos"} do
      for _, dtype in ipairs(helpers.dtypes) do
        for _, value in ipairs(dtype:find "float" and {0.1, 1 / 0, st.finfo(dtype).max} or {dtype == "bool" or 127}) do
          for _, case in ipairs{{{7, 50}, {19, 33}}, {{30, 14, 3}, {4, 41, 3}}, {{6, 8, 2}, {3, 4, 2}}} do
            local result = st.full(case[1], value, dtype):resize({case[2][1], case[2][2]}, {mode = mode})
            assert.tensor_equal(st.full(case[2], value, dtype), result)
          end
        end
      end
    end
  end)

  it("lets a NaN spoil only the windows that hold it", function()
    local picture = st.ones({9, 9}, "float32")
    picture:set(5, 5, 0 / 0)
    assert.same({{2, 2}}, picture:resize({3, 3}, {mode = "area"}):isnan():nonzero():totable())
  end)

  it("saturates where a kernel overshoots", function()
    local step = st.tensor({{-128, -128, 127, 127}}, "int8"):resize({1, 16}, {mode = "lanczos"})
    assert.is_true(step[{1, {1, 8}}]:lt(0):all() and step[{1, {9, 16}}]:gt(0):all())
    assert.same({-128, 127}, {step:min(), step:max()})
  end)

  it("picks the pixel under each centre, so that a flip commutes", function()
    local row = st.range(1, 9):unsqueeze(1)
    assert.same({{2, 5, 8}}, row:resize({1, 3}, {mode = "nearest_centre"}):totable())
    local picture, settings = noise(1, {9, 71, 3}, "uint8"), {mode = "nearest_centre"}
    assert.tensor_equal(picture:resize({13, 25}, settings):flip(2), picture:flip(2):resize({13, 25}, settings))
  end)
end)
