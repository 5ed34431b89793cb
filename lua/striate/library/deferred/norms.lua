---The norms of st.linalg.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

local INFINITY = 1 / 0

-- The dtype of a norm, where that is not float64.
local NORM_DTYPES = {float16 = "float16", bfloat16 = "bfloat16", float32 = "float32", complex64 = "float32"}

-- A norm of at least this has lost nothing that matters to the underflow of its squares.
local LEAST_SOUND = {float32 = 2 ^ -40, float64 = 2 ^ -450}

---@param t striate.Tensor
---@return striate.Dtype
local function norm_dtype(t)
  return NORM_DTYPES[t:dtype()] or "float64"
end

---@param t striate.Tensor
---@return striate.Dtype
local function working_dtype(t)
  return NORM_DTYPES[t:dtype()] and "float32" or "float64"
end

---@param t striate.Tensor
---@return striate.Tensor
local function magnitudes(t)
  return common.kinds[t:dtype()] == "complex" and t:abs() or t:astype(working_dtype(t)):abs()
end

---@param t striate.Tensor
---@param keepdims boolean|nil
---@param axes? integer[]
---@return striate.Tensor
local function sum_squares(t, keepdims, axes)
  local is_complex = common.kinds[t:dtype()] == "complex"
  local squares = is_complex and t:real():square() + t:imag():square() or t:astype(working_dtype(t)):square()
  return squares:sum{axis = axes, keepdims = keepdims}
end

---@param norms striate.Tensor
---@return striate.Tensor
local function is_sound(norms)
  return norms:ge(LEAST_SOUND[norms:dtype()]):band(norms:lt(INFINITY))
end

local root_of_all_squares = st.fuse(function(t) return sum_squares(t, true):sqrt() end)

local roots_and_soundness = st.fuse(function(t, keepdims, axes)
  local norms = sum_squares(t, keepdims, axes):sqrt()
  return norms, is_sound(norms):all()
end, {static = {3}})

-- With no static argument, this starts sooner.
local of_matrices = st.fuse(function(t, keepdims) return roots_and_soundness(t, keepdims, {-2, -1}) end)

local fold_magnitudes = st.fuse(function(t, fold, axes)
  return st[fold](magnitudes(t), {axis = axes, keepdims = true})
end, {static = {2, 3}})

local sum_powers = st.fuse(function(t, scale, power, axes)
  return ((magnitudes(t) / scale) ^ power):sum{axis = axes, keepdims = true}
end, {static = {4}})

---Divides by the magnitude that weighs most, so that the greatest term is 1. The result keeps the reduced axes.
---@param t striate.Tensor
---@param power number
---@param axes integer[]
---@return striate.Tensor
local function scaled_norm(t, power, axes)
  local extreme = fold_magnitudes(t, power > 0 and "max" or "min", axes)
  local is_ordinary = extreme:gt(0):band(extreme:lt(INFINITY))
  local scale = st.where(is_ordinary, extreme, 1)
  return st.where(is_ordinary, sum_powers(t, scale, power, axes) ^ (1 / power) * scale, extreme)
end

---Scaling takes a second pass, so it is done only where the `plain` norms have overflowed or underflowed.
---@param t striate.Tensor
---@param axes integer[]
---@param plain striate.Tensor
---@param are_sound boolean
---@return striate.Tensor
local function mend_euclidean(t, axes, plain, are_sound)
  if are_sound or t:size() == 0 then return plain end
  return st.where(is_sound(plain), plain, scaled_norm(t, 2, axes):reshape(plain:shape()))
end

---The Euclidean norm of all the elements.
---@param t striate.Tensor
---@return number
local function whole_norm(t)
  local dtype = norm_dtype(t)
  local least = LEAST_SOUND[dtype]
  local value = least and root_of_all_squares(t):item()
  if least and value >= least and value < INFINITY then return value --[[@as number]] end
  local axes = check.axes(nil, t)
  return common.in_dtype(mend_euclidean(t, axes, roots_and_soundness(t, true, axes)), dtype):item() --[[@as number]]
end

---The result keeps the reduced axes.
---@param t striate.Tensor
---@param power number Any but 2.
---@param axes integer[]
---@return striate.Tensor
local function norm_over(t, power, axes)
  if power == 0 then return t:ne(0):sum{axis = axes, keepdims = true}:astype(working_dtype(t)) end
  if power == 1 or power > 0 and t:size() == 0 then return fold_magnitudes(t, "sum", axes) end
  if t:size() == 0 then return fold_magnitudes(t, "sum", axes) + INFINITY end
  if power == INFINITY or power == -INFINITY then return fold_magnitudes(t, power > 0 and "max" or "min", axes) end
  -- These powers only bring a magnitude nearer to 1.
  if power > -1 and power < 1 then return sum_powers(t, 1, power, axes) ^ (1 / power) end
  return scaled_norm(t, power, axes)
end

---Gives norms, which may still have the reduced `axes`, the dtype and the shape of a result.
---@param norms striate.Tensor
---@param t striate.Tensor
---@param axes integer[]
---@param settings table
---@param may_be_value boolean
---@return striate.TensorOrValue
local function finish(norms, t, axes, settings, may_be_value)
  norms = common.in_dtype(norms, norm_dtype(t))
  if settings.keepdims then return norms end
  local rank = t:ndim() - #axes
  if rank == 0 and may_be_value and not settings.out then return norms:item() end
  if norms:ndim() == rank then return norms end
  local lengths, is_reduced, shape = t:shape(), {}, {}
  for i = 1, #axes do is_reduced[axes[i]] = true end
  for axis = 1, #lengths do
    if not is_reduced[axis] then shape[#shape + 1] = lengths[axis] end
  end
  return norms:reshape(shape)
end

define{
  name = "vector_norm", group = "linalg", arguments = 1, settings = {"ord", "axis", "keepdims", "out"},
  body = function(t, settings)
    local power = settings.ord == nil and 2 or settings.ord
    if library.type(power) ~= "number" or power ~= power then library.raise("ord must be a number, got %s", power) end
    local axes, keepdims = common.reduction(check.tensor(t, "the first argument"), settings)
    if not axes and power == 2 then return whole_norm(t) end
    axes = axes or check.axes(nil, t)
    local norms = power == 2 and mend_euclidean(t, axes, roots_and_soundness(t, keepdims, axes))
      or norm_over(t, power, axes)
    return finish(norms, t, axes, settings, settings.axis == nil)
  end,
}

-- Each of these is a vector norm of the singular values, or of the sums along an axis.
local OF_SINGULAR_VALUES = {nuc = 1, [2] = INFINITY, [-2] = -INFINITY}
local SUMMED_AXES = {[1] = -2, [-1] = -2, [INFINITY] = -1, [-INFINITY] = -1}

define{
  name = "matrix_norm", group = "linalg", arguments = 1, settings = {"ord", "keepdims", "out"},
  body = function(a, settings)
    local ndim, ord = common.check_matrices(a):ndim(), settings.ord == nil and "fro" or settings.ord
    local axes, norms = {ndim - 1, ndim}, nil
    local keepdims = check.boolean(settings.keepdims, "keepdims")
    if ord == "fro" then
      if ndim == 2 and not keepdims and not settings.out then return whole_norm(a) end
      return common.in_dtype(mend_euclidean(a, axes, of_matrices(a, keepdims)), norm_dtype(a))
    elseif OF_SINGULAR_VALUES[ord] then
      norms = norm_over(st.linalg.svdvals(a):unsqueeze(-1), OF_SINGULAR_VALUES[ord], axes)
    elseif SUMMED_AXES[ord] then
      norms = norm_over(fold_magnitudes(a, "sum", SUMMED_AXES[ord]), ord * INFINITY, axes)
    else
      library.raise("ord must be 'fro', 'nuc', or 1, 2 or infinity with either sign, got %s", ord)
    end
    ---@cast norms striate.Tensor
    return finish(norms, a, axes, settings, true)
  end,
}
