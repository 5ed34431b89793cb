---@meta _
-- luacheck: no unused

---Each function treats a contiguous tensor as an `n1` by `n2` matrix, by default of its own shape.
---@class striate.inplace
local inplace = {}

---Transposes within the storage, and returns an `n2` by `n1` view. `t` keeps its shape.
---@param t striate.Tensor
---@param n1? integer
---@param n2? integer
---@return striate.Tensor
function inplace.transpose(t, n1, n2) end

---Transposes the leading `n1` by `n1` block, whose rows are `n2` apart, and leaves the rest.
---@param t striate.Tensor
---@param n1? integer
---@param n2? integer
---@return striate.Tensor t
function inplace.transpose_square(t, n1, n2) end

---Moves the right half below the left, and returns a `2 * n1` by `n2 / 2` view.
---@param t striate.Tensor
---@param n1? integer
---@param n2? integer
---@return striate.Tensor
function inplace.permute_to_half_width(t, n1, n2) end

---Moves the lower half to the right of the upper, and returns an `n1 / 2` by `2 * n2` view.
---@param t striate.Tensor
---@param n1? integer
---@param n2? integer
---@return striate.Tensor
function inplace.permute_to_double_width(t, n1, n2) end
