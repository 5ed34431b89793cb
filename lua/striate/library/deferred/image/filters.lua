---The linear filters of st.image.
---@type striate.Library
local library = ...
local st, check, define, filters = library.st, library.check, library.define, library.filters
local common = library.import "common" ---@type striate.Common
local checks = library.import "image.checks" ---@type striate.ImageChecks
local windows = library.import "image.windows" ---@type striate.ImageWindows

-- Up to these, the composed forms add in the order of the primitives.
local MOST_FUSED_WEIGHTS, MOST_FUSED_BOX = 16, 7

local FITS_FLOAT32 = {
  bool = true, int8 = true, uint8 = true, int16 = true, uint16 = true, float16 = true, bfloat16 = true, float32 = true,
}

---A checked call of a linear filter.
---@class striate.Filtering
---@field picture striate.Tensor
---@field out? striate.Tensor
---@field border string
---@field working striate.Dtype That of the sums.
---@field dtype striate.Dtype That which they are rounded to. Bools are rounded as bytes first.
---@field is_mask boolean Whether the result is bools.

---@param picture any
---@param settings table
---@return striate.Filtering
local function read_call(picture, settings)
  local given = check.picture(picture)
  local dtype = checks.dtype(settings.dtype, given)
  local is_narrow = FITS_FLOAT32[given] and FITS_FLOAT32[dtype] or not library.has_float64(picture)
  return {
    picture = picture,
    out = dtype ~= "bool" and settings.out or nil,
    border = checks.border(settings.border, "reflect"),
    working = is_narrow and "float32" or "float64",
    dtype = dtype == "bool" and "uint8" or dtype,
    is_mask = dtype == "bool",
  }
end

---@param call striate.Filtering
---@param result striate.Tensor
---@return striate.Tensor
local function finish(call, result)
  return call.is_mask and result:ne(0) or result
end

---Reads a tensor or a nested table of weights, as a tensor in the working dtype.
---@param value any
---@param ndim 1|2
---@param what string
---@param call striate.Filtering
---@return striate.Tensor
local function read_weights(value, ndim, what, call)
  if library.type(value) == "table" then
    value = st.tensor(value, {dtype = call.working, device = call.picture:device()})
  elseif not st.is_tensor(value) then
    library.raise(what .. " must be a tensor or a table, got %s", value)
  end
  common.refuse_complex(value, what)
  if value:ndim() ~= ndim or value:size() == 0 then
    library.raise(what .. " must be a " .. (ndim == 1 and "vector" or "matrix") .. " of weights, got shape %s",
      value:shape())
  end
  return common.in_dtype(value, call.working)
end

local weigh_windows = st.fuse(function(picture, first, second, window, border, dtype, masks)
  local values = picture:astype(first:dtype())
  local function weigh(axes, weights)
    local products = windows.view(values, axes, window, border) * weights
    if masks == 1 then products = st.where(weights:ne(0), products, 0) end
    values = products:sum{axis = #axes == 1 and -1 or {-2, -1}}
  end
  if second then weigh({2}, second) end
  weigh(second and {1} or {1, 2}, first)
  return checks.rounded(values, dtype)
end, {static = {4, 5, 6, 7}})

---Whether a weight may be 0. The answer never waits for a device.
---@param weights? striate.Tensor
---@return boolean
local function may_hold_zero(weights)
  return weights ~= nil and (weights:device() ~= "cpu" or library.is_traced(weights) or not weights:all())
end

---Correlates with a matrix, or with the two vectors whose outer product it would be.
---@param call striate.Filtering
---@param first striate.Tensor
---@param second? striate.Tensor
---@return striate.Tensor
local function correlate(call, first, second)
  local picture, window = call.picture, windows.centred(first:size(1), second and second:size() or first:size(2))
  if not windows.is_composed(picture, first:size() <= MOST_FUSED_WEIGHTS and window[2] <= MOST_FUSED_WEIGHTS) then
    return finish(call, filters.correlate(picture, call.out, window, call.border, call.working, call.dtype, first,
      second))
  end
  -- A weight of 0 leaves its pixel out, even if that is infinite or NaN.
  local masks = common.is_inexact(picture:dtype()) and (may_hold_zero(first) or may_hold_zero(second))
  return finish(call, weigh_windows(picture, first, second or false, window, call.border, call.dtype, masks and 1 or 0))
end

define{
  name = "filter", group = "image", arguments = 2, settings = {"border", "dtype", "out"},
  body = function(picture, kernel, settings)
    local call = read_call(picture, settings)
    return correlate(call, read_weights(kernel, 2, "the kernel", call))
  end,
}

define{
  name = "filter_separable", group = "image", arguments = 3, settings = {"border", "dtype", "out"},
  body = function(picture, down, across, settings)
    local call = read_call(picture, settings)
    return correlate(call, read_weights(down, 1, "down", call), read_weights(across, 1, "across", call))
  end,
}

---@param value any
---@param what string
---@return number
local function read_sigma(value, what)
  return check.nonnegative(check.finite(value, what), what)
end

---@param value any
---@param what string
---@return integer
local function read_odd(value, what)
  local size = checks.positive(value, what)
  if size % 2 == 0 then library.raise(what .. " must be odd, got %s", size) end
  return size
end

---@param sigma number
---@return number
local function default_size(sigma)
  return sigma > 1e15 and 6 * sigma or 1 - 2 * library.round_down(-3 * sigma)
end

---The samples of a Gaussian, which add up to 1.
---@param sigma number
---@param size integer
---@param call striate.Filtering
---@return striate.Tensor
local function bell(sigma, size, call)
  local weights, total = {}, 0
  for i = 1, size do
    local distance = i - (size + 1) / 2
    weights[i] = distance == 0 and 1 or 2.718281828459045 ^ (-0.5 * (distance / sigma) ^ 2)
    total = total + weights[i]
  end
  for i = 1, size do weights[i] = weights[i] / total end
  return st.tensor(weights, {dtype = call.working, device = call.picture:device()})
end

define{
  name = "gaussian", group = "image", arguments = 2, settings = {"size", "border", "dtype", "out"},
  body = function(picture, sigma, settings)
    local call = read_call(picture, settings)
    local tall, wide = checks.pair(sigma, "sigma", read_sigma)
    local rows, columns = default_size(tall), default_size(wide)
    if settings.size ~= nil then rows, columns = checks.pair(settings.size, "size", read_odd) end
    windows.check_size(rows, columns)
    local down = bell(tall, rows, call)
    return correlate(call, down, tall == wide and rows == columns and down or bell(wide, columns, call))
  end,
}

local average_windows = st.fuse(function(picture, window, border, working, dtype)
  local across = windows.view(picture:astype(working), {2}, window, border):sum(-1)
  return checks.rounded(windows.view(across, {1}, window, border):sum(-1) * (1 / (window[1] * window[2])), dtype)
end, {static = {2, 3, 4, 5}})

define{
  name = "box", group = "image", arguments = 2, settings = {"border", "dtype", "out"},
  body = function(picture, size, settings)
    local call, window = read_call(picture, settings), windows.of_size(size)
    if windows.is_composed(picture, window[1] <= MOST_FUSED_BOX and window[2] <= MOST_FUSED_BOX) then
      return finish(call, average_windows(picture, window, call.border, call.working, call.dtype))
    end
    return finish(call, filters.average(picture, call.out, window, call.border, call.working, call.dtype))
  end,
}

define{
  name = "sobel", group = "image", arguments = 1, settings = {"border"},
  body = function(picture, settings)
    local dtype = check.picture(picture) == "float64" and "float64" or "float32"
    local call = read_call(picture, {border = settings.border, dtype = dtype})
    local slope, smooth = read_weights({-1, 0, 1}, 1, "", call), read_weights({1, 2, 1}, 1, "", call)
    return correlate(call, slope, smooth), correlate(call, smooth, slope)
  end,
}

local HAS_PRIMITIVE = {int32 = true, uint32 = true, int64 = true, uint64 = true, float32 = true, float64 = true}
local SUM_DTYPES = {bool = "int64", signed = "int64", unsigned = "uint64"}

define{
  name = "integral", group = "image", arguments = 1, settings = {"dtype", "out"},
  body = function(picture, settings)
    local given = check.picture(picture)
    local dtype = checks.dtype(settings.dtype, SUM_DTYPES[common.kinds[given]] or common.working_dtype(given))
    if HAS_PRIMITIVE[dtype] and picture:device() == "cpu" then return filters.integral(picture, settings.out, dtype) end
    return picture:cumsum{axis = 2, dtype = dtype}:cumsum{axis = 1, dtype = dtype, out = settings.out}
  end,
}
