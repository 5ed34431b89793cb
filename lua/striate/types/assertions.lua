---@meta _
-- luacheck: no unused

---@class striate.ToleranceSettings
---@field rtol? number 1e-5 by default.
---@field atol? number 1e-8 by default.

---What `require "striate.assertions"` adds to busted's `assert`.
---@class luassert
local luassert = {}

---Fails unless the shapes and elements are equal, and the dtypes too if `expected` is a tensor.
---@param expected striate.Operand|table
---@param actual striate.Tensor
---@param message? string
function luassert.tensor_equal(expected, actual, message) end

---As `tensor_equal`, but an element may be off by `atol + rtol * abs(expected)`, and two floats' dtypes may differ.
---@param expected striate.Operand|table
---@param actual striate.Tensor|number|striate.Complex
---@param settings? striate.ToleranceSettings
---@param message? string
function luassert.tensor_close(expected, actual, settings, message) end
