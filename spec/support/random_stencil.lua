-- Random chains of stencils on long rows. These are the pipelines that the CPU records and replays by slices,
-- which the small graphs of random_pipeline.lua seldom are.
local helpers = require "spec.support.helpers"
local st = require "striate"

local random, pick = math.random, helpers.pick

local random_stencil = {}

-- Returns the view that lacks `before` and `after` places at the ends of one axis, and takes every `step`th.
local function shifted(t, axis, before, after, step)
  local key = {}
  for i = 1, axis do key[i] = {} end
  key[axis] = {1 + before, -1 - after, step}
  return t[key]
end

local function is_long(t, axis)
  return t:size(axis) > 8
end

-- Each maker returns a step: a function of the running value, an axis, and a plain argument of the input's shape.
local STEPS = {
  function()
    local reach, weight = random(3), random(2, 5)
    return function(t, axis) return shifted(t, axis, 0, reach) * weight + shifted(t, axis, reach, 0) end
  end,
  function()
    local before, after, mode = random(0, 2), random(1, 3), pick{"constant", "edge", "reflect", "wrap"}
    local is_everywhere = random(2) == 1
    return function(t, axis)
      local widths, middle = {}, {}
      for i = 1, t:ndim() do
        widths[i] = (i == axis or is_everywhere and is_long(t, i)) and {before, after} or {0, 0}
        middle[i] = i == axis and {} or {1 + widths[i][1], -1 - widths[i][2]}
      end
      local padded = t:pad(widths, {mode = mode, value = mode == "constant" and 3 or nil})
      local corner = padded
      for i = 1, t:ndim() do corner = shifted(corner, i, widths[i][1] + widths[i][2], 0) end
      return shifted(padded[middle], axis, 0, before + after) - t + corner
    end
  end,
  function()
    local mode = pick{"constant", "edge", "reflect"}
    return function(t) return (t + 1):pad(2, {mode = mode}) end
  end,
  function() return function(t, axis) return t + t:roll(1, axis) - t:roll(-2, axis) end end,
  function()
    local step = random(2, 4)
    return function(t, axis) return shifted(t, axis, 0, 1, step) - shifted(t, axis, 1, 0, step) end
  end,
  function()
    return function(t, axis)
      local a, b = shifted(t, axis, 0, 1), shifted(t, axis, 1, 0)
      local is_less, product = a:lt(b), a * b
      return st.where(shifted(is_less, axis, 1, 0), shifted(product, axis, 0, 1), shifted(a + b, axis, 1, 0))
    end
  end,
  function()
    return function(t, axis)
      local a = (shifted(t, axis, 0, 1) - shifted(t, axis, 1, 0)):clamp(0, 9)
      local square, product = a * a, a * (a + 1)
      return shifted(square, axis, 0, 1) + shifted(square, axis, 1, 0) + shifted(product, axis, 0, 1)
        - shifted(product, axis, 1, 0)
    end
  end,
  function() return function(t, axis) return (t:astype "float32":tanh() * 9):astype(t:dtype()) + t:flip(axis) end end,
  function()
    return function(t, axis, other)
      for i = 1, t:ndim() do
        other = other:narrow(i, 1, i ~= axis and t:size(i) <= other:size(i) and t:size(i) or 1)
      end
      return t * other
    end
  end,
}

-- These end a chain. The sums are of small whole numbers, so that their order cannot matter.
local ENDINGS = {
  function(t) return t end,
  function(t) return t end,
  function(t) return t, t:gt(2) end,
  function(t, along) return t, t:max(along) end,
  function(t, along) return t:clamp(0, 9):floor():sum(along), t:min(along) end,
  function(t, along) return t:gt(2):sum(along), t:eq(5):any(along), t:clamp(0, 3):floor():mean(along) end,
}

local function random_input(seed, shape, dtype)
  local values = st.random(seed):integers(0, 9, shape):astype(dtype)
  local layout = random(8)
  if layout == 1 then return values:flip(random(2)) end
  if layout == 2 then return values:transpose(1, 2):copy():transpose(1, 2) end
  return layout == 3 and st.stack({values, values, values}, -1):select(-1, 3) or values
end

local function check(seed, rows)
  math.randomseed(seed)
  local width = pick{70, 128, 150, 333, 700}
  local shape = pick{{rows, width}, {rows, width}, {rows, width, 3}, {2, rows, width}, {rows, 10, 140}}
  local dtype, steps = pick{"float32", "float32", "float64", "uint8", "int16"}, {}
  for i = 1, random(2, 5) do steps[i] = {pick(STEPS)(), random(#shape)} end
  local ending, along = pick(ENDINGS), {axis = pick{1, 2, {1, 2}, false} or nil, keepdims = true}
  local function body(t, other)
    t = dtype == "uint8" and seed % 2 == 0 and t:astype "float32" or t
    for _, step in ipairs(steps) do
      if is_long(t, step[2]) then t = step[1](t, step[2], other) end
    end
    return ending(t, along)
  end
  local t, other = random_input(seed, shape, dtype), random_input(seed + 1, shape, dtype)
  helpers.with_arch(pick(st.packet.archs()), function()
    helpers.with_threads(random(3), function()
      local expected = {body(t, other)}
      local settings = #expected == 1 and random(4) == 1
        and {out = random_input(seed, expected[1]:shape(), expected[1]:dtype())} or nil
      for i, actual in ipairs{st.fuse(body)(t, other, settings)} do
        assert(st.equal(expected[i], actual), ("result %d of seed %d differs"):format(i, seed))
      end
    end)
  end)
end

-- Raises an error at the first of `count` seeds whose fused and plain forms differ.
function random_stencil.assert_seeds(first, count, rows)
  for seed = first, first + count - 1 do check(seed, rows) end
end

return random_stencil
