---Counts, weighted means, covariances and histograms of several variables.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

local count_nonzero = st.fuse(function(t, axes, keepdims)
  return t:ne(false):sum{axis = axes, keepdims = keepdims}
end, {static = {2}})

define{
  name = "count_nonzero", method = true, arguments = 1, settings = {"axis", "keepdims", "out"},
  body = function(t, settings)
    local axes, keepdims = common.reduction(t, settings)
    if t:dtype() == "bool" then return t:sum{axis = axes, keepdims = keepdims} end
    return count_nonzero(t, axes, keepdims)
  end,
}

---Finishes a reduction whose axes have been kept so far.
---@param kept striate.Tensor
---@param axes integer[]?
---@param keepdims boolean
---@return striate.TensorOrValue
local function drop_axes(kept, axes, keepdims)
  if keepdims then return kept end
  if not axes then return common.result(kept:reshape{}) end
  local shape, rest = kept:shape(), {}
  for i = 1, #axes do shape[axes[i]] = -1 end
  for axis = 1, #shape do rest[#rest + 1] = shape[axis] >= 0 and shape[axis] or nil end
  return kept:reshape(rest)
end

-- The greatest element is taken out first, so that no power overflows.
local log_sum_exp = st.fuse(function(t, axes, keepdims)
  local dtype, over = common.inexact_dtype(t:dtype()), {axis = axes, keepdims = true}
  local x = t:astype(common.working_dtype(dtype))
  if t:size() == 0 then return drop_axes(x:sum(over):log():astype(dtype), axes, keepdims) end
  local peak = x:max(over)
  peak = st.where(peak:isfinite(), peak, 0)
  return drop_axes(((x - peak):exp():sum(over):log() + peak):astype(dtype), axes, keepdims)
end, {static = {2}})

define{
  name = "logsumexp", method = true, arguments = 1, settings = {"axis", "keepdims", "out"},
  body = function(t, settings)
    common.refuse_complex(t, "the values")
    return log_sum_exp(t, common.reduction(t, settings))
  end,
}

---Weights in a shape that broadcasts to that of `t`. They have that shape, or else the lengths of `axes`.
---@param weights striate.Tensor
---@param t striate.Tensor
---@param axes integer[]?
---@return striate.Tensor
local function align_weights(weights, t, axes)
  local shape, lengths, places = t:shape(), {}, {}
  if common.same_list(weights:shape(), shape) then return weights end
  for i = 1, axes and #axes or 0 do lengths[i], places[i] = t:size(axes and axes[i]), i end
  if not axes or not common.same_list(weights:shape(), lengths) then
    library.raise("the weights must have shape %s, or the lengths of the axes in the setting axis, got shape %s", shape,
      weights:shape())
  end
  for axis = #lengths + 1, #shape do lengths[axis] = 1 end
  return weights:reshape(lengths):permute(common.moved_order(#shape, places, axes or {}))
end

local weighted_mean = st.fuse(function(t, weights, axes, keepdims)
  local dtype = common.promote(common.inexact_dtype(t:dtype()), weights:dtype())
  local working = common.working_dtype(dtype)
  local over = {axis = axes, keepdims = true, dtype = working}
  return drop_axes((st.mul(t, weights, working):sum(over) / weights:sum(over)):astype(dtype), axes, keepdims)
end, {static = {3}})

define{
  name = "average", method = true, arguments = 1, settings = {"weights", "axis", "keepdims", "out"},
  body = function(t, settings)
    local axes, keepdims = common.reduction(t, settings)
    if settings.weights == nil then return t:mean{axis = axes, keepdims = keepdims} end
    local weights = common.tensor_like(settings.weights, "the weights", t)
    return weighted_mean(t, align_weights(weights, t, axes), axes, keepdims)
  end,
}

-- Measured from the first row, the mean of a constant column is exactly that constant.
local column_means = st.fuse(function(t, dtype)
  if #t == 0 then return t:mean{axis = 1, dtype = dtype} end
  local first = t:select(1, 1):astype(dtype)
  return first + st.sub(t, first, dtype):mean(1)
end, {static = {2}})

---The sums of products of the columns' deviations from their means.
---@param t striate.Tensor
---@param dtype striate.Dtype
---@return striate.Tensor
local function scatter_matrix(t, dtype)
  if t:ndim() < 1 or t:ndim() > 2 then
    library.raise("expected a vector, or a matrix with a variable in each column, got shape %s", t:shape())
  end
  local columns, working = t:ndim() == 1 and t:unsqueeze(2) or t, common.working_dtype(dtype)
  local deviations = st.sub(columns, column_means(columns, working), working)
  return deviations:transpose():matmul(common.conjugate(deviations))
end

define{
  name = "cov", method = true, arguments = 1, settings = {"ddof", "dtype", "out"},
  body = function(t, settings)
    local ddof = settings.ddof == nil and 1 or check.nonnegative(settings.ddof, "ddof")
    local dtype = common.wide_dtype(settings.dtype, t)
    local matrix = common.in_dtype(scatter_matrix(t, dtype) / (#t > ddof and #t - ddof or 0), dtype)
    return t:ndim() == 1 and common.result(matrix:reshape{}, settings.out) or matrix
  end,
}

define{
  name = "corrcoef", method = true, arguments = 1, settings = {"dtype", "out"},
  body = function(t, settings)
    local dtype = common.wide_dtype(settings.dtype, t)
    local matrix = scatter_matrix(t, dtype)
    local spreads = matrix:diagonal():abs():sqrt()
    spreads = st.where(spreads:gt(0):band(spreads:isfinite()), spreads, 0 / 0)
    matrix = matrix / spreads:unsqueeze(2) / spreads
    matrix = common.in_dtype(common.kinds[dtype] == "complex" and matrix or matrix:clamp(-1, 1), dtype)
    return t:ndim() == 1 and common.result(matrix:reshape{}, settings.out) or matrix
  end,
}

---Reads a setting that has an entry for each variable.
---@param given any
---@param count integer
---@param name string
---@return any[]
local function one_each(given, count, name)
  local list = check.list(given, name)
  if #list ~= count then library.raise(name .. " must have an entry for each of %s columns, got %s", count, #list) end
  return list
end

-- Cells count from 1 in row-major order. A point outside the edges gets a cell below 1, and stays below 1.
local refine_cells = st.fuse(function(cells, bins, x, edges)
  local is_inside = x:ge(edges:slice(1)):band(x:le(edges:slice(-1)))
  return st.where(is_inside, (cells - 1) * (#edges - 1) + bins, 0)
end)

define{
  name = "histogramdd", method = true, arguments = 1, settings = {"bins", "range", "weights"},
  body = function(points, settings)
    if points:ndim() ~= 2 or points:size(2) < 1 or points:size(2) > 16 then
      library.raise("expected a matrix with a point in each row, of 1 to 16 columns, got shape %s", points:shape())
    end
    local count = points:size(2)
    local bins = library.type(settings.bins) == "table" and one_each(settings.bins, count, "bins")
    local ranges = settings.range ~= nil and one_each(settings.range, count, "range") or {}
    local all_edges, shape, total, cells = {}, {}, 1, 1
    for i = 1, count do
      local x, wanted = points:select(2, i):contiguous(), settings.bins
      if bins then wanted = bins[i] end
      if library.type(wanted) == "table" then wanted = common.tensor_like(wanted, "the edges", points) end
      local needs_values = ranges[i] == nil and not st.is_tensor(wanted)
      local _, edges = (needs_values and x or x:narrow(1, 1, 0)):histogram{bins = wanted, range = ranges[i]}
      all_edges[i], shape[i] = edges, #edges - 1
      if total > 2 ^ 60 / shape[i] then library.raise("the bins %s are too many", shape) end
      total = total * shape[i]
      cells = refine_cells(cells, edges:narrow(1, 2, shape[i] - 1):searchsorted(x, {side = "right"}), x, edges)
    end
    local weights = settings.weights ~= nil and common.tensor_like(settings.weights, "the weights", points) or nil
    local counts = st.where(st.lt(cells, 1), total + 1, cells):bincount{length = total + 1, weights = weights}
    return counts:narrow(1, 1, total):reshape(shape), all_edges
  end,
}
