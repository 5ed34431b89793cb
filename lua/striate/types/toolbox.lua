---@meta _
-- luacheck: no unused

---Counted from 1, or from the end if negative.
---@alias striate.Indices striate.Tensor|integer|table

---@class striate.PutSettings
---@field axis? integer
---@field combine? striate.Combine Update by this operator, so `"+"` sums the values of a repeated index.

---@class striate.SortSettings: striate.AxisSettings
---@field descending? boolean

---@class striate.TopSettings
---@field axis? integer

---@class striate.SearchSettings: striate.OutSettings
---@field side? "left"|"right" Before equal elements, the default, or after them.

---@class striate.BincountSettings: striate.OutSettings
---@field weights? striate.Tensor Each bin gets the sum of its values' weights instead of their count.
---@field length? integer How many bins. By default the greatest value.

---@class striate.ProductSettings: striate.OutSettings
---@field combine? striate.Combine Update `out` by this operator instead of overwriting it.

---@class striate.ConvolutionSettings: striate.OutSettings
---@field stride? integer|integer[] One number, or `{height, width}`. 1 by default.
---@field padding? integer|integer[]|"same" Zeros on each side, given like `stride`, or as many as keep the size.
---@field groups? integer How many equal shares the channels and the filters are cut into. 1 by default.
---@field dilation? integer|integer[] The spacing of a window's elements, given like `stride`. 1 by default.
---@field bias? striate.Tensor One value for each filter.

---@class striate.ResizeSettings: striate.OutSettings
---@field mode? "linear"|"nearest"|"nearest_centre"|"area"|"cubic"|"lanczos" Linear between pixel centres by default.

---@class striate.Operations
local operations = {}

---The elements at `indices` along an axis, 1 by default. The shape of `indices` replaces that axis.
---@param t striate.Tensor
---@param indices striate.Indices
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function operations.take(t, indices, settings) end

---Writes `values` to the elements that `take` would read.
---@param t striate.Tensor
---@param indices striate.Indices
---@param values striate.Operand|table
---@param settings? striate.PutSettings|integer
---@return striate.Tensor t
function operations.put(t, indices, values, settings) end

---`entries[v + 1]` for each unsigned value `v`.
---@param entries striate.Tensor
---@param values striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function operations.lookup(entries, values, settings) end

---The index of each non-zero element, one per row.
---@param t striate.Tensor
---@return striate.Tensor
function operations.nonzero(t) end

---@class striate
local striate = {}

---Joins tensors along an existing axis, 1 by default.
---@param list striate.Tensor[]
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function striate.concat(list, settings) end

---Joins tensors of one shape along a new axis, 1 by default.
---@param list striate.Tensor[]
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function striate.stack(list, settings) end

---Shifts along axis 1 by default. Elements that leave one end enter at the other.
---@param t striate.Tensor
---@param shift integer
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function operations.roll(t, shift, settings) end

---Repeats the whole tensor along its trailing axes.
---@param t striate.Tensor
---@param repeats integer|integer[]
---@param settings? striate.OutSettings
---@return striate.Tensor
function operations.tile(t, repeats, settings) end

---A sorted copy, along the last axis by default. Stable, with NaN last.
---@param t striate.Tensor
---@param settings? striate.SortSettings|integer
---@return striate.Tensor
function operations.sort(t, settings) end

---The indices of the elements in sorted order.
---@param t striate.Tensor
---@param settings? striate.SortSettings|integer
---@return striate.Tensor
function operations.argsort(t, settings) end

---The `k` greatest elements in descending order, along the last axis by default.
---@param t striate.Tensor
---@param k integer
---@param settings? striate.TopSettings|integer
---@return striate.Tensor values
---@return striate.Tensor indices
function operations.topk(t, k, settings) end

---Each element minus the one before it, along the last axis by default.
---@param t striate.Tensor
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function operations.diff(t, settings) end

---The index at which each value would be inserted to keep the order. For a number, it is a number.
---@param sorted striate.Tensor
---@param values striate.Operand|table
---@param settings? striate.SearchSettings
---@return striate.TensorOrValue
function operations.searchsorted(sorted, values, settings) end

---The distinct values in order, each element's index among them, and how often each occurs.
---With `axis`, the slices along it take the place of the elements.
---@param t striate.Tensor
---@param settings? striate.AlongSettings|integer
---@return striate.Tensor values
---@return striate.Tensor inverse
---@return striate.Tensor counts
function operations.unique(t, settings) end

---How often each of the integers 1, 2, … occurs: `v` counts in bin `v`.
---@param t striate.Tensor
---@param settings? striate.BincountSettings
---@return striate.Tensor
function operations.bincount(t, settings) end

---The matrix product. Leading axes broadcast, and two vectors give a Lua number.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.ProductSettings
---@return striate.TensorOrValue
function operations.matmul(a, b, settings) end

---Sums products over the last axis of `a` and the rows of `b`. Two vectors give a Lua number.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.ProductSettings
---@return striate.TensorOrValue
function operations.dot(a, b, settings) end

---Exponentials that sum to 1, along the last axis by default.
---@param t striate.Tensor
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function operations.softmax(t, settings) end

---Cross-correlates `{[batch,] in, height, width}` images with `{out, in / groups, height, width}` weights.
---@param images striate.Tensor
---@param weights striate.Tensor
---@param settings? striate.ConvolutionSettings
---@return striate.Tensor
function operations.conv2d(images, weights, settings) end

---Resamples a `{height, width [, channels]}` image to a new `{height, width}`.
---@param image striate.Tensor
---@param size integer[]
---@param settings? striate.ResizeSettings
---@return striate.Tensor
function operations.resize(image, size, settings) end
