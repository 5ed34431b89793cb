-- Pipelines in plain array style, each one function of tensors for `st.fuse`. bench/pipelines.py has the
-- peers' forms, under the same kinds.
local st = require "striate"

---@class bench.Pipeline
---@field name string
---@field kind string the name of the class in pipelines.py
---@field inputs fun(): striate.Tensor[]
---@field body fun(...: striate.Tensor): striate.Tensor
---@field rtol? number
---@field atol? number
---@field outliers? number the share of the elements that may differ from a peer's by more than that

local HEIGHT, WIDTH = 1080, 1920
local INNER, BEFORE, AFTER = {2, -2}, {1, -3}, {3, -1}
local BINOMIAL = st.tensor({1, 4, 6, 4, 1}, "float32") / 16
local LUMA = st.tensor({0.299, 0.587, 0.114}, "float32")

---@param ... integer[] shapes
---@return fun(): striate.Tensor[] inputs float32 values between 0 and 1
local function floats(...)
  local shapes = {...}
  return function()
    local rng, inputs = st.random(1), {}
    for i, shape in ipairs(shapes) do inputs[i] = rng:uniform(shape, "float32") end
    return inputs
  end
end

---@param shape integer[]
---@param highest integer
---@return fun(): striate.Tensor[]
local function bytes(shape, highest)
  return function() return {st.random(1):integers(0, highest, shape, "uint8")} end
end

---Sobel's gradients, which lack the picture's outermost pixels.
---@param grey striate.Tensor
---@return striate.Tensor down
---@return striate.Tensor across
local function gradients(grey)
  local down = grey[{AFTER}] - grey[{BEFORE}]
  local across = grey[{{}, AFTER}] - grey[{{}, BEFORE}]
  return down[{{}, BEFORE}] + 2 * down[{{}, INNER}] + down[{{}, AFTER}],
    across[{BEFORE}] + 2 * across[{INNER}] + across[{AFTER}]
end

---@type bench.Pipeline[]
return {
  {
    name = "unsharp mask, 1080 × 1920 × 3 uint8", kind = "Unsharp", atol = 1, inputs = bytes({HEIGHT, WIDTH, 3}, 255),
    body = function(rgb)
      local sharp = rgb:astype "float32"
      local soft = sharp:pad({{2, 2}, {2, 2}, {0, 0}}, {mode = "edge"})
      for axis = 1, 2 do soft = (soft:unfold(axis, 5) * BINOMIAL):sum(4) end
      return (sharp + 1.5 * (sharp - soft)):round():clamp(0, 255):astype "uint8"
    end,
  },
  {
    name = "Harris corners, 1080 × 1920", kind = "Harris", rtol = 1e-4, inputs = floats{HEIGHT, WIDTH},
    body = function(grey)
      local function window_sum(t) return t:unfold(1, 3):unfold(2, 3):sum{axis = {3, 4}} end
      local dy, dx = gradients(grey / 12)
      local xx, yy, xy = window_sum(dx * dx), window_sum(dy * dy), window_sum(dx * dy)
      return xx * yy - xy * xy - 0.04 * (xx + yy) ^ 2
    end,
  },
  {
    name = "Sobel edges over their maximum, 1080 × 1920 uint8", kind = "Edges", atol = 1,
    inputs = bytes({HEIGHT, WIDTH}, 255),
    body = function(grey)
      local dy, dx = gradients(grey:astype "float32":pad({{1, 1}, {1, 1}}, {mode = "reflect"}))
      local strength = (dx * dx + dy * dy):sqrt()
      return (strength * (255 / strength:max())):astype "uint8"
    end,
  },
  {
    name = "4 diffusion steps, 1080 × 1920", kind = "Diffusion", inputs = floats{HEIGHT, WIDTH},
    body = function(u)
      for _ = 1, 4 do
        local p = u:pad({{1, 1}, {1, 1}}, {mode = "edge"})
        u = u + 0.2 * (p[{BEFORE, INNER}] + p[{AFTER, INNER}] + p[{INNER, BEFORE}] + p[{INNER, AFTER}] - 4 * u)
      end
      return u
    end,
  },
  {
    -- OpenCV rounds the grey and the halved picture to bytes.
    name = "grey, halve and standardise, 1080 × 1920 × 3 uint8", kind = "Standardise", atol = 0.05,
    inputs = bytes({HEIGHT, WIDTH, 3}, 255),
    body = function(rgb)
      local grey = (rgb:astype "float32" * LUMA):sum(3)
      local half = grey:unfold(1, 2, 2):unfold(2, 2, 2):mean{axis = {3, 4}}
      return (half - half:mean()) / half:std()
    end,
  },
  {
    name = "Laplacian, 128³", kind = "Laplacian", atol = 1e-5, inputs = floats{128, 128, 128},
    body = function(u)
      local p = u:pad{{1, 1}, {1, 1}, {1, 1}}
      return p[{BEFORE, INNER, INNER}] + p[{AFTER, INNER, INNER}] + p[{INNER, BEFORE, INNER}]
        + p[{INNER, AFTER, INNER}] + p[{INNER, INNER, BEFORE}] + p[{INNER, INNER, AFTER}] - 6 * u
    end,
  },
  {
    name = "a step of Life, 2000² uint8", kind = "Life", inputs = bytes({2000, 2000}, 1),
    body = function(cells)
      local columns = cells + cells:roll(1, 1) + cells:roll(-1, 1)
      local around = columns + columns:roll(1, 2) + columns:roll(-1, 2) - cells
      return around:eq(3):bor(cells:eq(1):band(around:eq(2))):astype "uint8"
    end,
  },
  {
    name = "layer norm, 8192 × 768", kind = "LayerNorm", atol = 1e-5, inputs = floats({8192, 768}, {768}, {768}),
    body = function(x, weight, bias)
      local rows = {axis = 2, keepdims = true}
      return (x - x:mean(rows)) / (x:var(rows) + 1e-5):sqrt() * weight + bias
    end,
  },
  {
    name = "log-softmax, 8192 × 768", kind = "LogSoftmax", inputs = floats{8192, 768},
    body = function(x)
      local rows = {axis = 2, keepdims = true}
      local shifted = x - x:max(rows)
      return shifted - shifted:exp():sum(rows):log()
    end,
  },
  {
    name = "forces among 2,000 bodies", kind = "Forces", rtol = 1e-4, atol = 0.02, inputs = floats({3, 2000}, {2000}),
    body = function(position, mass)
      local apart = position:unsqueeze(2) - position:unsqueeze(3)
      local squared = (apart * apart):sum(1) + 0.01
      return (apart * (mass / (squared * squared:sqrt()))):sum(3)
    end,
  },
  {
    name = "nearest of 16 centres, 100,000 × 3", kind = "Nearest",
    -- Whole coordinates give exact distances, so every peer breaks ties alike.
    inputs = function()
      local rng = st.random(1)
      return {rng:integers(0, 255, {100000, 3}):astype "float32", rng:integers(0, 255, {16, 3}):astype "float32"}
    end,
    body = function(points, centres)
      return ((points:unsqueeze(2) - centres) ^ 2):sum(3):argmin(2)
    end,
  },
  {
    -- A peer that contracts a multiply and an add counts differently at a few points.
    name = "24 Mandelbrot steps, 1000²", kind = "Mandelbrot", outliers = 1e-3,
    inputs = function()
      return {st.linspace(-2, 1, 1000, "float32"), st.linspace(-1.5, 1.5, 1000, "float32"):unsqueeze(2)}
    end,
    body = function(cx, cy)
      local x = (cx + cy):zeros_like()
      local y, steps = x, x:zeros_like "int32"
      for _ = 1, 24 do
        local inside = (x * x + y * y):lt(4)
        x, y = st.where(inside, x * x - y * y + cx, x), st.where(inside, 2 * x * y + cy, y)
        steps = steps + inside
      end
      return steps
    end,
  },
}
