-- Colour spaces.
require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local noise = require("spec.image.filter_support").noise
local convert = st.image.convert

local SPACES = {"hsv", "ycbcr", "lab"}

describe("st.image.convert", function()
  it("gives the known values of red, green, blue, white and black", function()
    local colours = st.tensor({{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}, {0, 0, 0}}}, "float32")
    for space, known in pairs{
      grey = {values = {0.299, 0.587, 0.114, 1, 0}, scale = 255},
      hsv = {values = {{0, 1, 1}, {120, 1, 1}, {240, 1, 1}, {0, 0, 1}, {0, 0, 0}}, scale = {0.5, 255, 255}},
      ycbcr = {values = {{0.299, 0.331, 1}, {0.587, 0.169, 0.081}, {0.114, 1, 0.419}, {1, 0.5, 0.5}, {0, 0.5, 0.5}},
        scale = 255, offset = {0, 0.5, 0.5}},
      lab = {values = {{53.24, 80.09, 67.2}, {87.73, -86.18, 83.18}, {32.3, 79.19, -107.86}, {100, 0, 0}, {0, 0, 0}},
        scale = {2.55, 1, 1}, offset = {0, 128, 128}, atol = 0.02},
    } do
      local floats = st.tensor({known.values}, "float32")
      assert.tensor_close(floats, convert(colours, "rgb", space), {atol = known.atol or 1e-3})
      local bytes = (floats * st.tensor(known.scale) + st.tensor(known.offset or 0)):minimum(255):astype "float64"
      assert.tensor_close(bytes, convert((colours * 255):astype "uint8", "rgb", space):astype "float64", {atol = 0.6})
    end
  end)

  it("comes back to the same floats, also through a third space", function()
    local rgb = st.random(1):uniform{20, 70, 3}
    for i, space in ipairs(SPACES) do
      local other = SPACES[i % 3 + 1]
      assert.tensor_close(rgb, convert(convert(rgb, "rgb", space), space, "rgb"), {atol = 1e-3})
      assert.tensor_close(rgb, convert(convert(convert(rgb, "rgb", space), space, other), other, "rgb"), {atol = 1e-3})
    end
  end)

  it("gives bytes that are the rounded floats #math", function()
    local rgb = noise(1, {40, 101, 3}, "uint8")
    for space, form in pairs{hsv = {{0.5, 255, 255}, 0}, lab = {{2.55, 1, 1}, {0, 128, 128}}} do
      local scale, offset = st.tensor(form[1]), st.tensor(form[2])
      helpers.each_arch(function()
        local bytes = convert(rgb, "rgb", space)
        local apart = (convert(rgb / 255, "rgb", space) * scale + offset - bytes):abs()
        assert.is_true(apart:minimum((apart - 180):abs()):max() < 0.6)
        local back = convert((bytes:astype "float64" - offset) / scale, space, "rgb") * 255
        assert.tensor_close(back, convert(bytes, space, "rgb"):astype "float64", {atol = 0.6, rtol = 0})
      end)
    end
  end)

  it("gives the same values by its primitive as by its formulas, at any length #math", function()
    local formulas = st.fuse(convert, {static = {2, 3}})
    for _, shape in ipairs{{1, 1}, {1, 65}, {2, 33}, {3, 43}, {50, 171}} do
      for _, pair in ipairs{{"rgb", "grey"}, {"rgb", "ycbcr"}, {"rgb", "hsv"}, {"ycbcr", "rgb"}, {"hsv", "rgb"}} do
        for channels = 3, pair[1] == "rgb" and 4 or 3 do
          local bytes = noise(1, {shape[1], shape[2], channels}, "uint8")
          local odd = st.tensor({0 / 0, 1 / 0, -1 / 0, 0, 0, 1, 1, -400.5, 0.25}, "float32")
          local pictures = {bytes, bytes:shr(6), bytes:astype "float32" / 255, odd:take(bytes % 9 + 1)}
          if pair[2] == "grey" then pictures[5] = (bytes:astype "float32" * 401):astype "uint16" end
          for _, picture in ipairs(pictures) do
            local expected = formulas(picture, pair[1], pair[2])
            helpers.each_arch(function() assert.tensor_equal(expected, convert(picture, pair[1], pair[2])) end)
          end
        end
      end
    end
  end)

  it("gives a hue below a full circle", function()
    assert.equal(0, convert(st.tensor({{{255, 0, 1}}}, "uint8"), "rgb", "hsv"):get(1, 1, 1))
  end)

  it("drops alpha, and keeps every grey of any dtype", function()
    local picture = noise(1, {3, 4, 4}, "uint8")
    assert.tensor_equal(convert(picture:narrow(3, 1, 3), "rgb", "hsv"), convert(picture, "rgb", "hsv"))
    assert.tensor_equal(picture:narrow(3, 1, 3), convert(picture, "rgb", "rgb"))
    for _, dtype in ipairs{"bool", "uint8", "int16", "uint16", "int64", "float16"} do
      local grey = noise(1, {30, 40}, dtype)
      assert.tensor_equal(grey, convert(convert(grey:unsqueeze(3), "grey", "rgb"), "rgb", "grey"))
    end
  end)

  it("repeats a grey of any size and layout, also into an out #math", function()
    for _, dtype in ipairs{"uint8", "uint16", "float32", "float64"} do
      for _, shape in ipairs{{0, 3}, {1, 1}, {3, 11}, {50, 171}} do
        local grey = noise(1, shape, dtype):flip(2)
        local expected = st.stack({grey, grey, grey}, {axis = 3})
        helpers.each_arch(function() assert.tensor_equal(expected, convert(grey, "grey", "rgb")) end)
        local out = st.zeros_like(expected):flip(1)
        assert.equal(out, convert(grey, "grey", "rgb", {out = out}))
        assert.tensor_equal(expected, out)
      end
    end
  end)

  it("names a wrong space, dtype or number of channels", function()
    helpers.raises(function() convert(st.ones{2, 2, 3}, "rgb", "gray") end, "must be 'rgb', 'grey'", "'gray'")
    helpers.raises(function() convert(st.ones({2, 2, 3}, "int32"), "rgb", "hsv") end, "uint8 or floats, got int32")
    helpers.raises(function() convert(st.ones{2, 2}, "rgb", "grey") end, "3 or 4 channels, got shape {2, 2}")
    helpers.raises(function() convert(st.ones{2, 2, 3}, "grey", "rgb") end, "one channel")
  end)
end)
