---The products that are composed of multiplication and `matmul`.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

define{
  name = "outer", method = true, arguments = 2, settings = {"out"},
  body = function(a, b, settings)
    return st.mul(a:reshape{a:size(), 1}, check.tensor(b, "the second argument"):flatten(), settings)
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
---@return striate.Tensor
local function with_axis_last(t, axis)
  return axis == t:ndim() and t or t:permute(common.moved_order(t:ndim(), {axis}, {t:ndim()}))
end

define{
  name = "vecdot", method = true, arguments = 2, settings = {"axis", "out"},
  body = function(a, b, settings)
    local a_axis, a_length = check.axis(settings.axis, a, -1)
    local b_axis, b_length = check.axis(settings.axis, check.tensor(b, "the second argument"), -1)
    if a_length ~= b_length then
      library.raise("shapes %s and %s have vectors of lengths %s and %s", a:shape(), b:shape(), a_length, b_length)
    end
    local is_value = a:ndim() == 1 and b:ndim() == 1 and not settings.out
    a, b = common.conjugate(with_axis_last(a, a_axis)), with_axis_last(b, b_axis)
    return common.sum_products(a, b, not is_value and -1 or nil)
  end,
}

---Reads the setting `axes`, and returns the axes of each factor that are summed over.
---@param given any
---@param a striate.Tensor
---@param b striate.Tensor
---@return integer[]
---@return integer[]
local function summed_axes(given, a, b)
  if library.type(given) == "table" then
    local pair = check.list(given, "axes")
    if #pair ~= 2 then library.raise("axes must be a count, or a list of the axes of each factor") end
    return check.axes(pair[1], a), check.axes(pair[2], b)
  end
  local count, left, right = given == nil and 2 or check.count(given, "axes"), {}, {}
  if count > a:ndim() or count > b:ndim() then
    library.raise("shapes %s and %s do not both have %s axes to sum over", a:shape(), b:shape(), count)
  end
  for i = 1, count do left[i], right[i] = a:ndim() - count + i, i end
  return left, right
end

---Returns `t` as a matrix whose rows, or else columns, run over the `summed` axes. Its other lengths go on the end of
---`shape`.
---@param t striate.Tensor
---@param summed integer[]
---@param sums_rows boolean
---@param shape integer[]
---@return striate.Tensor
local function as_matrix(t, summed, sums_rows, shape)
  local lengths, places, depth, width = t:shape(), {}, 1, 1
  for i = 1, #summed do places[i] = sums_rows and i or #lengths - #summed + i end
  local order = common.moved_order(#lengths, summed, places)
  for place = 1, #order do
    local length = lengths[order[place]]
    if sums_rows and place <= #summed or not sums_rows and place > #order - #summed then
      depth = depth * length
    else
      width, shape[#shape + 1] = width * length, length
    end
  end
  return t:permute(order):reshape(sums_rows and {depth, width} or {width, depth})
end

define{
  name = "tensordot", method = true, arguments = 2, settings = {"axes", "out"},
  body = function(a, b, settings)
    local left, right = summed_axes(settings.axes, a, check.tensor(b, "the second argument"))
    local matches, shape = #left == #right, {}
    for i = 1, #left do matches = matches and a:size(left[i]) == b:size(right[i]) end
    if not matches then
      library.raise("axes %s of shape %s do not match axes %s of shape %s", left, a:shape(), right, b:shape())
    end
    local rows = as_matrix(a, left, false, shape)
    local columns = as_matrix(b, right, true, shape)
    return common.result((#left == 0 and rows * columns or rows:matmul(columns)):reshape(shape), settings.out)
  end,
}
