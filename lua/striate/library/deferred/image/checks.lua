---The checks of arguments that the files of st.image share.
---@type striate.Library
local library = ...
local st, check = library.st, library.check
local common = library.import "common" ---@type striate.Common

---@class striate.ImageChecks
local checks = {}

---Returns a real tensor of rows × columns.
---@param value any
---@param what? string "the picture" by default.
---@return striate.Tensor
function checks.plane(value, what)
  what = what or "the picture"
  if check.tensor(value, what):ndim() ~= 2 then
    library.raise(what .. " must be rows x columns, with no axis of channels, got shape %s", value:shape())
  end
  common.refuse_complex(value, what)
  return value
end

---Reads `{rows, columns}`, or one number that stands for both.
---@param value any
---@param what string
---@param read fun(value: any, what: string): number Checks each of the two, as `check.finite` does.
---@return any rows
---@return any columns
function checks.pair(value, what, read)
  if library.type(value) ~= "table" then
    local both = read(value, what)
    return both, both
  end
  local list = check.list(value, what)
  if #list ~= 2 then library.raise(what .. " must be a number or {rows, columns}, got a list of %s", #list) end
  return read(list[1], what), read(list[2], what)
end

---An integer that is 1 or more.
---@param value any
---@param what string
---@return integer
function checks.positive(value, what)
  local integer = check.integer(value, what)
  if integer < 1 then library.raise(what .. " must be 1 or more, got %s", integer) end
  return integer
end

local BORDERS = {constant = true, edge = true, reflect = true, wrap = true}

---Reads the setting `border`, which is one of the modes of `pad`.
---@param value any
---@param default string
---@return string
function checks.border(value, default)
  if value == nil then return default end
  if not BORDERS[value] then
    library.raise("border must be 'constant', 'edge', 'reflect' or 'wrap', got %s", value)
  end
  return value
end

---Reads the setting `dtype`, which must be real.
---@param value any
---@param default striate.Dtype
---@return striate.Dtype
function checks.dtype(value, default)
  if value == nil then return default end
  library.itemsize(value)
  if common.kinds[value] == "complex" then library.raise("the dtype must be real, got %s", value) end
  return value
end

---Floats in another dtype. For integers they are rounded, with ties to even, and saturated.
---@param values striate.Tensor
---@param dtype striate.Dtype
---@return striate.Tensor
function checks.rounded(values, dtype)
  return common.in_dtype(common.is_inexact(dtype) and values or st.round(values), dtype)
end

return checks
