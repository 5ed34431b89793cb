---@meta _
-- luacheck: no unused

---@class striate.QuantileSettings: striate.OutSettings
---@field axis? integer|integer[] Without this, `keepdims` and `out`, the result is a Lua value.
---@field keepdims? boolean Keep the reduced axes, with length 1.
---@field dtype? striate.Dtype
---@field skipnan? boolean Leave NaN out; otherwise it propagates.

---@class striate.ReduceSettings: striate.QuantileSettings
---@field combine? striate.Combine Update `out` by this operator instead of overwriting it.

---@class striate.SpreadSettings: striate.ReduceSettings
---@field ddof? number The divisor is the element count minus this. 0 by default.

---@class striate.ScanSettings: striate.AxisSettings
---@field dtype? striate.Dtype The dtype to compute in.

---@class striate.CloseSettings
---@field rtol? number 1e-5 by default.
---@field atol? number 1e-8 by default.
---@field equal_nan? boolean Let NaN match NaN.

---@alias striate.Reduce striate.ReduceSettings|integer|striate.Dtype
---@alias striate.Reduction fun(t: striate.Tensor, settings?: striate.Reduce): striate.TensorOrValue

---@class striate.Operations
---@field sum striate.Reduction # The sum: 64-bit for integers and bools, and pairwise for floats.
---@field prod striate.Reduction # The product: 64-bit for integers and bools.
---@field mean striate.Reduction # The mean: float64 for integers and bools.
---@field min striate.Reduction # The least element.
---@field max striate.Reduction # The greatest element.
---@field argmin striate.Reduction # The index of the first minimum over the reduced axes.
---@field argmax striate.Reduction # The index of the first maximum over the reduced axes.
---@field any striate.Reduction # Whether some element is not zero.
---@field all striate.Reduction # Whether no element is zero.
local operations = {}

---The variance.
---@param t striate.Tensor
---@param settings? striate.SpreadSettings|integer|striate.Dtype
---@return striate.TensorOrValue
function operations.var(t, settings) end

---The standard deviation.
---@param t striate.Tensor
---@param settings? striate.SpreadSettings|integer|striate.Dtype
---@return striate.TensorOrValue
function operations.std(t, settings) end

---The middle value, or the mean of the middle two.
---@param t striate.Tensor
---@param settings? striate.QuantileSettings|integer|striate.Dtype
---@return striate.TensorOrValue
function operations.median(t, settings) end

---The value below which a fraction `q` of the elements lie, interpolated linearly. The axes of `q`
---come first in the result.
---@param t striate.Tensor
---@param q number|table|striate.Tensor
---@param settings? striate.QuantileSettings|integer|striate.Dtype
---@return striate.TensorOrValue
function operations.quantile(t, q, settings) end

---Running sums, along axis 1 by default.
---@param t striate.Tensor
---@param settings? striate.ScanSettings|integer|striate.Dtype
---@return striate.Tensor
function operations.cumsum(t, settings) end

---Running products, along axis 1 by default.
---@param t striate.Tensor
---@param settings? striate.ScanSettings|integer|striate.Dtype
---@return striate.Tensor
function operations.cumprod(t, settings) end

---The least element so far, along axis 1 by default. NaN propagates.
---@param t striate.Tensor
---@param settings? striate.ScanSettings|integer|striate.Dtype
---@return striate.Tensor
function operations.cummin(t, settings) end

---The greatest element so far, along axis 1 by default. NaN propagates.
---@param t striate.Tensor
---@param settings? striate.ScanSettings|integer|striate.Dtype
---@return striate.Tensor
function operations.cummax(t, settings) end

---Whether the shapes and all elements are equal.
---@param a striate.Operand
---@param b striate.Operand
---@return boolean
function operations.equal(a, b) end

---Whether every element of `a` is within `atol + rtol * abs(b)` of `b`.
---@param a striate.Operand
---@param b striate.Operand
---@param settings? striate.CloseSettings
---@return boolean
function operations.allclose(a, b, settings) end
