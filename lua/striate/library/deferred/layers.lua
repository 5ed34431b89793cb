---The layers of st.nn that are one fused function each: pooling, normalising and activations. Each checks its tensors
---as it is traced, so that later calls with the same dtypes and shapes cost no checks.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

local INFINITY = 1 / 0

---Returns `t` in the floats that it is computed in, and the dtype of a result.
---@param t striate.Tensor
---@return striate.Tensor
---@return striate.Dtype
local function in_floats(t)
  common.refuse_complex(t, "the input")
  local dtype = common.inexact_dtype(t:dtype())
  return common.in_dtype(t, common.working_dtype(dtype)), dtype
end

---Reads `{height, width}`, or one number that stands for both.
---@param value any
---@param what string
---@param least integer
---@return integer height
---@return integer width
local function check_pair(value, what, least)
  local height, width
  if library.type(value) == "table" then
    local pair = check.integers(value, what)
    if #pair ~= 2 then library.raise(what .. " must be {height, width}, got %s", pair) end
    height, width = pair[1], pair[2]
  else
    height = check.integer(value, what)
    width = height
  end
  if height < least or width < least then library.raise(what .. " must be at least %s, got %s", least, value) end
  return height, width
end

---@param x striate.Tensor
---@param geometry integer[] The height and the width of the size, then of the stride, and then of the padding.
---@param border number|boolean
---@param fold fun(windows: striate.Tensor, settings: table): striate.Tensor
---@return striate.Tensor
local function fold_windows(x, geometry, border, fold)
  local size, padding = {geometry[1], geometry[2]}, {geometry[5], geometry[6]}
  local ndim, widths = x:ndim(), {}
  if ndim < 2 then library.raise("the input must end in height x width, got shape %s", x:shape()) end
  for side = 1, 2 do
    local length = x:size(side - 3)
    if padding[side] > size[side] / 2 then
      library.raise("padding %s must be at most half the size %s", padding, size)
    elseif length == 0 or size[side] - 2 * padding[side] > length then
      library.raise("a window of %s does not fit in shape %s with padding %s", size, x:shape(), padding)
    end
  end
  for axis = 1, ndim do widths[axis] = {padding[axis - ndim + 2] or 0, padding[axis - ndim + 2] or 0} end
  if padding[1] + padding[2] > 0 then x = x:pad(widths, {value = border}) end
  local columns = x:unfold(ndim - 1, size[1], geometry[3])
  -- Windows that overlap much share the folds of their columns.
  if size[2] > 2 * geometry[4] then
    return fold(fold(columns, {axis = -1}):unfold(ndim, size[2], geometry[4]), {axis = -1})
  end
  return fold(columns:unfold(ndim, size[2], geometry[4]), {axis = {-2, -1}})
end

---@param name string
---@param pool function Takes the input and the geometry of its windows.
local function define_pooling(name, pool)
  local fused = st.fuse(pool, {static = {2}})
  define{
    name = name, group = "nn", arguments = 2, settings = {"stride", "padding", "out"},
    body = function(x, size, settings)
      check.tensor(x, "the input")
      local height, width = check_pair(size, "the size", 1)
      local geometry = {height, width, height, width, 0, 0}
      if settings.stride ~= nil then geometry[3], geometry[4] = check_pair(settings.stride, "stride", 1) end
      if settings.padding ~= nil then geometry[5], geometry[6] = check_pair(settings.padding, "padding", 0) end
      return fused(x, geometry)
    end,
  }
end

define_pooling("max_pool2d", function(x, geometry)
  common.refuse_complex(x, "the input")
  local dtype = x:dtype()
  local lowest = dtype ~= "bool" and (common.is_inexact(dtype) and -INFINITY or st.iinfo(dtype).min)
  return fold_windows(x, geometry, lowest, st.max)
end)

define_pooling("avg_pool2d", function(given, geometry)
  local x, dtype = in_floats(given)
  return common.in_dtype(fold_windows(x, geometry, 0, st.mean), dtype)
end)

---Checks a weight or a bias against the last `count` axes of `x`, or against as many as it has.
---@param t striate.Tensor
---@param what string
---@param x striate.Tensor
---@param count? integer
---@return integer count
local function check_last_axes(t, what, x, count)
  common.refuse_complex(t, what)
  local own, shape, last = t:shape(), x:shape(), {}
  count = count or (#own > 0 and #own or 1)
  for axis = 1, count do last[axis] = shape[#shape - count + axis] end
  if count > #shape or not common.same_list(own, last) then
    library.raise(what .. " has shape %s, which does not match the last %s of the input's axes, %s", own, count, shape)
  end
  return count
end

local normalize = st.fuse(function(given, weight, bias, epsilon)
  common.refuse_complex(given, "the input")
  if given:ndim() == 0 then library.raise("the input must have an axis") end
  local dtype, count = common.inexact_dtype(given:dtype()), nil
  if weight then dtype, count = common.promote(dtype, weight:dtype()), check_last_axes(weight, "weight", given) end
  if bias then dtype, count = common.promote(dtype, bias:dtype()), check_last_axes(bias, "bias", given, count) end
  local x, over = common.in_dtype(given, common.working_dtype(dtype)), {axis = {}, keepdims = true}
  for i = 1, count or 1 do over.axis[i] = -i end
  local centred = x - x:mean(over)
  local y = centred * (centred:square():mean(over) + epsilon):rsqrt()
  if weight then y = y * weight end
  return common.in_dtype(bias and y + bias or y, dtype)
end)

define{
  name = "layer_norm", group = "nn", arguments = 1, settings = {"weight", "bias", "epsilon", "out"},
  body = function(x, settings)
    local weight, bias, epsilon = settings.weight, settings.bias, settings.epsilon
    return normalize(check.tensor(x, "the input"), weight ~= nil and check.tensor(weight, "weight"),
      bias ~= nil and check.tensor(bias, "bias"), epsilon == nil and 1e-5 or check.nonnegative(epsilon, "epsilon"))
  end,
}

local log_softmax = st.fuse(function(given, axis)
  local x, dtype = in_floats(given)
  local along = {axis = axis, keepdims = true}
  if x:size() == 0 then return given:astype(dtype) end
  local below = x - x:max(along)
  return common.in_dtype(below - below:exp():sum(along):log(), dtype)
end, {static = {2}})

define{
  name = "log_softmax", group = "nn", arguments = 1, settings = {"axis", "out"},
  body = function(x, settings)
    return library.try_log_softmax(x, settings.axis) or log_softmax(x, (check.axis(settings.axis, x, -1)))
  end,
}

local gelu = st.fuse(function(given)
  local x, dtype = in_floats(given)
  return common.in_dtype(((x * 0.5 ^ 0.5):erf() + 1) * 0.5 * x, dtype)
end)

define{
  name = "gelu", group = "nn", arguments = 1, settings = {"out"},
  body = function(x) return gelu(check.tensor(x, "the input")) end,
}
