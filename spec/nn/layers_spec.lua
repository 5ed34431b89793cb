-- The layers of st.nn, against their definitions. `make conformance-networks` compares them with PyTorch.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local model = require "spec.support.model"
local st = require "striate"
local nn, raises = require "striate.nn", helpers.raises

local INFINITY, NAN = math.huge, 0 / 0

local function noise(shape, dtype) return st.random(1):normal(shape):astype(dtype or "float64") end

describe("pooling", function()
  -- One shifted slice for each place in the window, stacked along a first axis.
  local function places(x, size, stride, padding, border)
    local padded = x:pad({{0, 0}, {padding[1], padding[1]}, {padding[2], padding[2]}}, {value = border})
    local slices = {}
    for i = 1, size[1] do
      for j = 1, size[2] do
        slices[#slices + 1] = padded:slice({}, {i, i - size[1] - 1, stride[1]}, {j, j - size[2] - 1, stride[2]})
      end
    end
    return st.stack(slices)
  end

  it("takes windows side by side, and leaves out those that would cross the edge", function()
    local x = st.range(1, 15):reshape{3, 5}
    assert.tensor_equal({{7, 9}}, nn.max_pool2d(x, 2))
    assert.tensor_equal({{4, 6}}, nn.avg_pool2d(x, 2))
  end)

  it("follows any size, stride and padding", function()
    local rng = st.random(3)
    for case = 1, 60 do
      local size, stride = rng:integers(1, case % 4 == 0 and 8 or 3, {2}):totable(), rng:integers(1, 3, {2}):totable()
      local padding = {rng:integers(0, math.floor(size[1] / 2), {1})[1], case % math.floor(size[2] / 2 + 1)}
      local x = noise({case % 3 + 1, size[1] + case % 7, size[2] + case}, case % 2 == 0 and "float32" or "float64") - 3
      local settings = {stride = stride, padding = padding}
      assert.tensor_equal(places(x, size, stride, padding, -INFINITY):max(1), nn.max_pool2d(x, size, settings))
      assert.tensor_close(places(x, size, stride, padding, 0):mean(1), nn.avg_pool2d(x, size, settings), {atol = 1e-5})
    end
  end)

  it("never lets padding win, and passes NaN on", function()
    for dtype, lowest in pairs{int8 = -128, int32 = -2 ^ 31, uint8 = 0, float16 = -INFINITY, bool = false} do
      local x = st.full({2, 2}, lowest, dtype)
      assert.tensor_equal(x, nn.max_pool2d(x, 2, {padding = 1}))
    end
    assert.tensor_equal({{NAN, 8}}, nn.max_pool2d(st.tensor{{1, 2, 3, 4}, {NAN, 6, 7, 8}}, 2))
  end)
end)

describe("layer_norm", function()
  it("normalises the last axis, or those of its weight or its bias", function()
    local x = st.tensor{{1, 3}, {5, 15}}
    assert.tensor_close({{-1, 1}, {-1, 1}}, nn.layer_norm(x, {epsilon = 0}))
    assert.tensor_close({{9, 22}, {8.75, 22.5}}, nn.layer_norm(st.tensor{{0, 8}, {0, 1e9}},
      {epsilon = 9, weight = st.tensor{1.25, 2.5}, bias = st.tensor{10, 20}}))
    assert.tensor_close((x - 6) / (29 + 1e-5) ^ 0.5 + x, nn.layer_norm(x, {bias = x}), {rtol = 1e-12})
  end)

  it("keeps a small spread about a large mean, and gives 0 for a constant", function()
    assert.tensor_close({-1, 1, -1, 1}, nn.layer_norm(st.tensor({0, 2, 0, 2}, "float32") + 1e6), {atol = 1e-4})
    assert.tensor_equal({0, 0, 0}, nn.layer_norm(st.full({3}, 60000, "float16")))
  end)
end)

describe("log_softmax", function()
  it("is the logarithm of softmax, and stays finite where that underflows", function()
    local x = noise{3, 40, 5}
    assert.tensor_close(x:softmax():log(), nn.log_softmax(x), {atol = 1e-12})
    assert.tensor_close(x:softmax(2):log(), nn.log_softmax(x, 2), {atol = 1e-12})
    assert.tensor_equal({0, -2000, -INFINITY}, nn.log_softmax(st.tensor({1000, -1000, -INFINITY}, "float32")))
  end)

  it("is the same for long lines, across or down, as inside st.fuse", function()
    local x = noise({70, 19, 83}, "float32") * 300
    x[{1, 2, 3}], x[{4, 5, 6}], x[{7, 8, 9}] = -INFINITY, INFINITY, 0 / 0
    for axis = 1, 3 do
      local function layer(t) return nn.log_softmax(t, axis) end
      local below = x - x:max{axis = axis, keepdims = true}
      assert.tensor_close(below - below:exp():sum{axis = axis, keepdims = true}:log(), layer(x), {atol = 1e-5})
      assert.tensor_equal(layer(x), st.fuse(layer)(x))
    end
  end)
end)

describe("gelu", function()
  it("weighs each value by the normal distribution function", function()
    assert.tensor_close({0, -0.15865525393145707, 0, 1.9544997361036416, 1e308, INFINITY},
      nn.gelu(st.tensor{-40, -1, 0, 2, 1e308, INFINITY}), {rtol = 1e-14})
  end)
end)

local LAYERS = {
  max_pool2d = function(x, out) return nn.max_pool2d(x, 3, {stride = 1, padding = 1, out = out}) end,
  avg_pool2d = function(x, out) return nn.avg_pool2d(x, 3, {stride = 1, padding = 1, out = out}) end,
  layer_norm = function(x, out) return nn.layer_norm(x, {out = out}) end,
  log_softmax = function(x, out) return nn.log_softmax(x, {out = out}) end,
  gelu = function(x, out) return nn.gelu(x, {out = out}) end,
  attention = function(x, out) return nn.attention(x, x, x, {causal = true, out = out}) end,
}

for name, layer in pairs(LAYERS) do
  describe("st.nn." .. name, function()
    local x = noise({2, 5, 19}, "float32")

    it("reads any view, writes over its input, and works inside st.fuse", function()
      for _, view in ipairs(model.layouts(x)) do assert.tensor_close(layer(x), layer(view), {atol = 1e-5}) end
      local copy = x:copy()
      assert.equal(copy, layer(copy, copy))
      assert.tensor_equal(layer(x), copy)
      local function steps(t) return layer(t * 2) + t end
      assert.tensor_close(steps(x), st.fuse(steps)(x), {atol = 1e-5})
    end)

    it("rounds 16-bit floats once, takes integers and empty batches, and refuses complex values", function()
      local halves, bytes = x:astype "float16", (x * 3):astype "int8"
      assert.tensor_equal(layer(halves:astype "float32"):astype "float16", layer(halves))
      assert.equal(name == "max_pool2d" and "int8" or "float64", layer(bytes):dtype())
      assert.tensor_close(layer(bytes:astype "float64"), layer(bytes):astype "float64", {atol = 1e-12})
      assert.same({0, 3, 4}, layer(st.zeros{0, 3, 4}):shape())
      raises(function() layer(x:astype "complex64") end, name .. ": ", "must be real")
      raises(function() layer{{1}} end, "must be a tensor")
    end)
  end)
end

describe("the layers", function()
  it("refuse settings that do not fit", function()
    local x = st.zeros{2, 4}
    for message, call in pairs{
      ["must end in height x width"] = function() nn.max_pool2d(x[1], 1) end,
      ["the size must be at least 1"] = function() nn.max_pool2d(x, {1, 0}) end,
      ["stride must be {height, width}"] = function() nn.avg_pool2d(x, 1, {stride = {1}}) end,
      ["at most half the size"] = function() nn.avg_pool2d(x, 3, {padding = 2}) end,
      ["a window of {3, 3} does not fit in shape {2, 4}"] = function() nn.max_pool2d(x, 3) end,
      ["weight has shape {2}"] = function() nn.layer_norm(x, {weight = st.ones{2}}) end,
      ["bias has shape {2, 4}"] = function() nn.layer_norm(x, {weight = x[1], bias = x}) end,
      ["epsilon must"] = function() nn.layer_norm(x, {epsilon = -1}) end,
      ["must have an axis"] = function() nn.layer_norm(st.tensor(1)) end,
      ["axis 3"] = function() nn.log_softmax(x, 3) end,
    } do
      raises(call, message)
    end
  end)
end)

devices.describe_device("the layers", function(device)
  it("run there", function()
    devices.assert_agrees(device, {atol = 1e-5}, LAYERS.layer_norm, noise({2, 5, 19}, "float32"))
  end)

  it("all run there #slow", function()
    local x = noise({3, 70, 33}, "float32")
    for _, layer in pairs(LAYERS) do devices.assert_agrees(device, {atol = 1e-5}, layer, x) end
  end)
end)
