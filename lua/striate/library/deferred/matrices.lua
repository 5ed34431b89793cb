---Diagonals and triangles.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

---Returns the setting `offset`, moved no further than just off the matrices of `t`, and their lengths.
---@param t striate.Tensor
---@param given any
---@return integer offset
---@return integer rows
---@return integer columns
local function read_offset(t, given)
  local offset = given == nil and 0 or check.integer(given, "offset")
  local rows, columns = common.check_matrices(t):size(-2), t:size(-1)
  return offset > columns and columns or offset < -rows and -rows or offset, rows, columns
end

---A view of one diagonal of each matrix, along the last axis.
---@param t striate.Tensor
---@param given any
---@return striate.Tensor
local function diagonals(t, given)
  local offset, rows, columns = read_offset(t, given)
  if offset > 0 then t = t:narrow(-1, offset + 1, columns - offset) end
  if offset < 0 then t = t:narrow(-2, 1 - offset, rows + offset) end
  local ndim = t:ndim()
  return (ndim > 2 and t:permute(common.moved_order(ndim, {ndim - 1, ndim}, {1, 2})) or t):diagonal()
end

local keep_where = st.fuse(function(t, rows, columns, comparison)
  return st.where(st[comparison](rows, columns), t, false)
end, {static = {4}})

---Zeroes each element whose row fails `comparison` with its column less the offset.
---@param t striate.Tensor
---@param settings table
---@param comparison "le"|"ge"
---@return striate.Tensor
local function band(t, settings, comparison)
  local offset, rows, columns = read_offset(t, settings.offset)
  if t:size() == 0 then return t:copy() end
  local on = {device = t:device(), dtype = rows + columns < 2 ^ 31 and "int32" or "int64"}
  local row, column = st.range(1, rows, on):unsqueeze(2), st.range(1 - offset, columns - offset, on)
  return keep_where(t, row, column, comparison, {out = settings.out})
end

define{
  name = "tril", method = true, arguments = 1, settings = {"offset", "out"},
  body = function(t, settings) return band(t, settings, "ge") end,
}

define{
  name = "triu", method = true, arguments = 1, settings = {"offset", "out"},
  body = function(t, settings) return band(t, settings, "le") end,
}

define{
  name = "diag", method = true, arguments = 1, settings = {"offset", "out"},
  body = function(t, settings)
    if t:ndim() == 2 then return diagonals(t, settings.offset):copy{out = settings.out} end
    if t:ndim() ~= 1 then library.raise("expected a vector or a matrix, got shape %s", t:shape()) end
    local offset = settings.offset == nil and 0 or check.integer(settings.offset, "offset")
    if offset > 2 ^ 31 or offset < -2 ^ 31 then library.raise("the offset %s is too large", offset) end
    local length = #t + (offset < 0 and -offset or offset)
    local matrix = library.new_result(t, {length, length}, nil, settings.out):fill(false)
    diagonals(matrix, offset):assign(t)
    return matrix
  end,
}

define{
  name = "trace", method = true, arguments = 1, settings = {"offset", "dtype", "out"},
  body = function(t, settings)
    local lines = diagonals(t, settings.offset)
    return lines:sum{axis = (t:ndim() > 2 or settings.out) and -1 or nil, dtype = settings.dtype, out = settings.out}
  end,
}

return {diagonals = diagonals}
