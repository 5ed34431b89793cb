---What the files of st.signal share. They work on lines, which lie along the last axis.
---@type striate.Library
local library = ...
local check = library.check
local common = library.import "common" ---@type striate.Common

---@class striate.SignalLines
local lines = {}

---@param value any
---@param what string
---@return integer
function lines.check_positive(value, what)
  value = check.integer(value, what)
  if value < 1 then library.raise(what .. " must be 1 or more, got %s", value) end
  return value
end

---@param value any
---@param default number
---@return number
function lines.check_rate(value, default)
  if value == nil then return default end
  if check.finite(value, "rate") <= 0 then library.raise("rate must be above 0, got %s", value) end
  return value + 0.0
end

---Divides whole numbers, of which the divisor is positive, and rounds down.
---@param a integer
---@param b integer
---@return integer
function lines.quotient(a, b)
  return library.round_down((a - a % b) / b)
end

---@param a integer
---@param b integer
---@return integer
function lines.quotient_up(a, b)
  return -lines.quotient(-a, b)
end

---@generic T: number
---@param a T
---@param b T
---@return T
function lines.least(a, b)
  return a < b and a or b
end

---A view of a signal with the axis that the setting names last, and that axis.
---@param x any
---@param setting any
---@return striate.Tensor
---@return integer axis
function lines.of(x, setting)
  local axis = check.axis(setting, check.tensor(x, "the signal"), -1)
  return axis == x:ndim() and x or x:moveaxis(axis, -1), axis
end

---Undoes `lines.of` for a result, and makes it dense and of `dtype`.
---@param y striate.Tensor
---@param axis integer
---@param dtype striate.Dtype
---@return striate.Tensor
function lines.result(y, axis, dtype)
  return common.in_dtype(axis == y:ndim() and y or y:moveaxis(-1, axis), dtype):contiguous()
end

---The shape of `x`, with these lengths in place of its last.
---@param x striate.Tensor
---@param length integer
---@param another? integer
---@return integer[]
function lines.shape(x, length, another)
  local shape = check.integers(x:shape(), "the shape")
  local last = #shape
  shape[last], shape[last + 1] = length, another
  return shape
end

---A view of `length` samples, after skipping `skipped`, of lines that have zeros before and after them.
---@param x striate.Tensor
---@param skipped integer It may be negative.
---@param length integer
---@return striate.Tensor
function lines.stretch(x, skipped, length)
  local before, after = skipped < 0 and -skipped or 0, skipped + length - x:size(-1)
  if before > 0 or after > 0 then
    local widths = {}
    for axis = 1, x:ndim() - 1 do widths[axis] = {0, 0} end
    widths[x:ndim()] = {before, after > 0 and after or 0}
    x = x:pad(widths)
  end
  return length == x:size(-1) and x or x:narrow(-1, skipped + before + 1, length)
end

return lines
