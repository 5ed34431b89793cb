---@meta _
-- luacheck: no unused

---A tensor, or a number or a nested table that stands for one.
---@alias striate.TensorLike striate.Tensor|number|table

---@class striate.AlongSettings
---@field axis? integer

---@class striate.GridSettings
---@field indexing? "xy"|"ij" With `"xy"`, the default, the first two vectors swap their axes.

---@class striate.OffsetSettings: striate.OutSettings
---@field offset? integer How far above the main diagonal, or below it if negative. 0 by default.

---@class striate.Operations
local operations = {}

---A view with axes moved to new places. The others keep their order.
---@param t striate.Tensor
---@param from integer|integer[]
---@param to integer|integer[]
---@return striate.Tensor
function operations.moveaxis(t, from, to) end

---A view of each slice along an axis, 1 by default.
---@param t striate.Tensor
---@param settings? striate.AlongSettings|integer
---@return striate.Tensor[]
function operations.unstack(t, settings) end

---Views of consecutive pieces along an axis, 1 by default. One number is the length of all pieces but the last.
---@param t striate.Tensor
---@param lengths integer|integer[]
---@param settings? striate.AlongSettings|integer
---@return striate.Tensor[]
function operations.split(t, lengths, settings) end

---Repeats each slice along an axis, 1 by default, by one count or by its own.
---@param t striate.Tensor
---@param counts striate.TensorLike
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function operations.repeat_interleave(t, counts, settings) end

---A matrix with a vector on one diagonal, or a copy of a matrix's diagonal.
---@param t striate.Tensor
---@param settings? striate.OffsetSettings
---@return striate.Tensor
function operations.diag(t, settings) end

---A copy with zeros above a diagonal of the last two axes.
---@param t striate.Tensor
---@param settings? striate.OffsetSettings
---@return striate.Tensor
function operations.tril(t, settings) end

---A copy with zeros below a diagonal of the last two axes.
---@param t striate.Tensor
---@param settings? striate.OffsetSettings
---@return striate.Tensor
function operations.triu(t, settings) end

---For each line along an axis, the last by default, the elements at its own indices.
---@param t striate.Tensor
---@param indices striate.Indices
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function operations.take_along_axis(t, indices, settings) end

---Writes `values` to the elements that `take_along_axis` would read.
---@param t striate.Tensor
---@param indices striate.Indices
---@param values striate.Operand|table
---@param settings? striate.PutSettings|integer
---@return striate.Tensor t
function operations.put_along_axis(t, indices, values, settings) end

---A mask of the elements that equal one of `values`.
---@param t striate.TensorLike
---@param values striate.TensorLike
---@param settings? striate.OutSettings
---@return striate.Tensor
function operations.isin(t, values, settings) end

---The results of `unique`, and the row-major index at which each value first occurs.
---@param t striate.Tensor
---@return striate.Tensor values
---@return striate.Tensor first
---@return striate.Tensor inverse
---@return striate.Tensor counts
function operations.unique_all(t) end

---@class striate
local striate = {}

---Views of vectors, each repeated over the grid that they span.
---@param list striate.Tensor[]
---@param settings? striate.GridSettings
---@return striate.Tensor[]
function striate.meshgrid(list, settings) end

---Views of the tensors in their common shape.
---@param list striate.Tensor[]
---@return striate.Tensor[]
function striate.broadcast_tensors(list) end

---The shape that some shapes broadcast to.
---@param list integer[][]
---@return integer[]
function striate.broadcast_shapes(list) end
