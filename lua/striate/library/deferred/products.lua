---The products that are composed of multiplication and `matmul`.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

define{
  name = "outer", method = true, arguments = 2, settings = {"out"},
  body = function(a, b, settings)
    local column = (a:ndim() == 1 and a or a:flatten()):unsqueeze(2)
    return st.mul(column, check.tensor(b, "the second argument"):flatten(), settings.out and settings)
  end,
}

define{
  name = "kron", method = true, arguments = 2, settings = {"out"},
  body = function(a, b)
    local a_shape, b_shape = a:shape(), check.tensor(b, "the second argument"):shape()
    local ndim = #a_shape > #b_shape and #a_shape or #b_shape
    -- The axes of the two take turns. Those of length 1 are left out, to stay within the limit on rank.
    local left, right, shape = {}, {}, {}
    for axis = 1, ndim do
      local blocks, length = a_shape[axis - ndim + #a_shape] or 1, b_shape[axis - ndim + #b_shape] or 1
      if blocks ~= 1 then left[#left + 1], right[#right + 1] = blocks, 1 end
      if length ~= 1 then left[#left + 1], right[#right + 1] = 1, length end
      shape[axis] = blocks * length
    end
    return (a:reshape(left) * b:reshape(right)):reshape(shape)
  end,
}

---@param t striate.Tensor
---@param axis integer
---@param ndim integer
---@return striate.Tensor
local function with_axis_last(t, axis, ndim)
  return axis == ndim and t or t:permute(common.moved_order(ndim, {axis}, {ndim}))
end

local dot_rows = st.fuse(function(a, b) return common.sum_products(a, b, -1) end)
local dot_vectors = st.fuse(function(a, b) return common.sum_products(a, b, nil) end)

define{
  name = "vecdot", method = true, arguments = 2, settings = {"axis", "out"},
  body = function(a, b, settings)
    local a_axis, a_length = check.axis(settings.axis, a, -1)
    local b_axis, b_length = check.axis(settings.axis, check.tensor(b, "the second argument"), -1)
    if a_length ~= b_length then
      library.raise("shapes %s and %s have vectors of lengths %s and %s", a:shape(), b:shape(), a_length, b_length)
    end
    local a_rank, b_rank = a:ndim(), b:ndim()
    if a_rank == 1 and b_rank == 1 and not settings.out then return dot_vectors(common.conjugate(a), b) end
    return dot_rows(common.conjugate(with_axis_last(a, a_axis, a_rank)), with_axis_last(b, b_axis, b_rank))
  end,
}

---@param lengths integer[]
---@param first integer
---@param last integer
---@return integer
local function product(lengths, first, last)
  local size = 1
  for axis = first, last do size = size * lengths[axis] end
  return size
end

---@param a striate.Tensor
---@param left integer[]
---@param b striate.Tensor
---@param right integer[]
local function check_summed_axes(a, left, b, right)
  local matches = #left == #right
  for i = 1, #left do matches = matches and a:size(left[i]) == b:size(right[i]) end
  if not matches then
    library.raise("axes %s of shape %s do not match axes %s of shape %s", left, a:shape(), right, b:shape())
  end
end

---The last `count` of `ndim` axes, and the first `count` axes.
---@param ndim integer
---@param count integer
---@return integer[]
---@return integer[]
local function meeting_axes(ndim, count)
  local last, first = {}, {}
  for i = 1, count do last[i], first[i] = ndim - count + i, i end
  return last, first
end

---Reads the setting `axes`. Returns the factors with the summed axes last in `a` and first in `b`, and their count.
---@param given any
---@param a striate.Tensor
---@param b striate.Tensor
---@return striate.Tensor
---@return striate.Tensor
---@return integer
local function line_up(given, a, b)
  if library.type(given) ~= "table" then return a, b, given == nil and 2 or check.count(given, "axes") end
  local pair = check.list(given, "axes")
  if #pair ~= 2 then library.raise("axes must be a count, or a list of the axes of each factor") end
  local left, right = check.axes(pair[1], a), check.axes(pair[2], b)
  check_summed_axes(a, left, b, right)
  local last, first = meeting_axes(a:ndim(), #left)
  a, b = a:permute(common.moved_order(a:ndim(), left, last)), b:permute(common.moved_order(b:ndim(), right, first))
  return a, b, #left
end

define{
  name = "tensordot", method = true, arguments = 2, settings = {"axes", "out"},
  body = function(left, right, settings)
    local a, b, count = line_up(settings.axes, left, check.tensor(right, "the second argument"))
    local shape, b_shape = a:shape(), b:shape()
    local kept = #shape - count
    if kept < 0 or count > #b_shape then
      library.raise("shapes %s and %s do not both have %s axes to sum over", shape, b_shape, count)
    end
    for i = 1, count do
      if shape[kept + i] ~= b_shape[i] then
        local last, first = meeting_axes(#shape, count)
        check_summed_axes(a, last, b, first)
      end
    end
    if kept == 1 and count == 1 and #b_shape == 2 then return a:matmul(b) end
    local depth = product(b_shape, 1, count)
    local rows = a:reshape{product(shape, 1, kept), depth}
    local columns = b:reshape{depth, product(b_shape, count + 1, #b_shape)}
    for i = 1, #shape + #b_shape do shape[kept + i] = b_shape[count + i] end
    return common.result((count == 0 and rows * columns or rows:matmul(columns)):reshape(shape), settings.out)
  end,
}
