---@meta _
-- luacheck: no unused

---@class striate.TraceSettings: striate.OffsetSettings
---@field dtype? striate.Dtype The dtype to sum in.

---@class striate.TensordotSettings: striate.OutSettings
---@field axes? integer|table How many last axes of `a` meet the first of `b`, 2 by default; or the axes of each.

---@class striate.OverSettings: striate.OutSettings
---@field axis? integer|integer[] All of them by default.
---@field keepdims? boolean Keep the reduced axes, with length 1.

---@class striate.AverageSettings: striate.OverSettings
---@field weights? striate.TensorLike Shaped like the tensor, or like its axes in `axis`.

---@class striate.WideSettings: striate.OutSettings
---@field dtype? striate.Dtype The dtype to compute in. By default, the widest that the device has.

---@class striate.CovarianceSettings: striate.WideSettings
---@field ddof? number The divisor is the count of rows minus this. 1 by default.

---@class striate.JointHistogramSettings
---@field bins? integer|table A count, 10 by default; or a count or edges for each column.
---@field range? number[][] `{low, high}` for each column.
---@field weights? striate.TensorLike One for each point.

---@class striate.GroupSettings: striate.OutSettings
---@field skipnan? boolean Leave NaN out; otherwise it propagates.
---@field length? integer How many groups. By default the greatest code.

---@class striate.GradientSettings: striate.AxisSettings
---@field spacing? striate.TensorLike The distance between samples, 1 by default; or the coordinate of each.

---@class striate.TrapezoidSettings: striate.AxisSettings
---@field x? striate.TensorLike The coordinate of each sample. They are 1 apart by default.

---@class striate.Operations
local operations = {}

---The matrix of each element of `a` times each element of `b`.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function operations.outer(a, b, settings) end

---The Kronecker product: a block of `b` times each element of `a`.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function operations.kron(a, b, settings) end

---The sum of a diagonal of the last two axes. One matrix gives a Lua value.
---@param t striate.Tensor
---@param settings? striate.TraceSettings|striate.Dtype
---@return striate.TensorOrValue
function operations.trace(t, settings) end

---Inner products along an axis, the last by default, with `a` conjugated. Two vectors give a Lua value.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.AxisSettings|integer
---@return striate.TensorOrValue
function operations.vecdot(a, b, settings) end

---Sums products over pairs of axes. The other axes of `a` come before those of `b`.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.TensordotSettings
---@return striate.TensorOrValue
function operations.tensordot(a, b, settings) end

---How many elements are not zero.
---@param t striate.Tensor
---@param settings? striate.OverSettings|integer
---@return striate.TensorOrValue
function operations.count_nonzero(t, settings) end

---The logarithm of the sum of the exponentials, with no overflow on the way.
---@param t striate.Tensor
---@param settings? striate.OverSettings|integer
---@return striate.TensorOrValue
function operations.logsumexp(t, settings) end

---The weighted mean.
---@param t striate.Tensor
---@param settings? striate.AverageSettings|integer
---@return striate.TensorOrValue
function operations.average(t, settings) end

---The covariance of each pair of columns. A vector gives a Lua value.
---@param t striate.Tensor
---@param settings? striate.CovarianceSettings|striate.Dtype
---@return striate.TensorOrValue
function operations.cov(t, settings) end

---Pearson's correlation of each pair of columns.
---@param t striate.Tensor
---@param settings? striate.WideSettings|striate.Dtype
---@return striate.TensorOrValue
function operations.corrcoef(t, settings) end

---Counts the rows of a matrix, as points, in a grid of bins.
---@param points striate.Tensor
---@param settings? striate.JointHistogramSettings
---@return striate.Tensor counts
---@return striate.Tensor[] edges
function operations.histogramdd(points, settings) end

---Reduces the rows that have each code. Codes count from 1.
---@param values striate.Tensor
---@param codes striate.Tensor
---@param reduction "sum"|"mean"|"min"|"max"|"count"
---@param settings? striate.GroupSettings
---@return striate.Tensor
function operations.reduce_by(values, codes, reduction, settings) end

---Interpolates linearly between samples `ys` at increasing `xs`. A number gives a Lua value.
---@param x striate.TensorLike
---@param xs striate.TensorLike
---@param ys striate.TensorLike
---@param settings? striate.WideSettings|striate.Dtype
---@return striate.TensorOrValue
function operations.interp(x, xs, ys, settings) end

---The derivative along an axis, the last by default, by central differences.
---@param t striate.Tensor
---@param settings? striate.GradientSettings|integer
---@return striate.Tensor
function operations.gradient(t, settings) end

---The integral along an axis, the last by default, by the trapezoid rule. A vector gives a Lua value.
---@param y striate.Tensor
---@param settings? striate.TrapezoidSettings|integer
---@return striate.TensorOrValue
function operations.trapezoid(y, settings) end

---The coefficients of the polynomial that fits samples by least squares. The highest power comes first.
---@param x striate.TensorLike
---@param y striate.TensorLike A vector, or a matrix with a set of samples in each column.
---@param degree integer
---@param settings? striate.WideSettings|striate.Dtype
---@return striate.Tensor
function operations.polyfit(x, y, degree, settings) end

---A polynomial at `x`. The highest power comes first, and a number gives a Lua value.
---@param coefficients striate.TensorLike
---@param x striate.TensorLike
---@param settings? striate.OutSettings
---@return striate.TensorOrValue
function operations.polyval(coefficients, x, settings) end

---@class striate
local striate = {}

---Sums products over the subscripts that the result lacks, as in `"ij,jk->ik"`. `{out}` may follow the operands.
---@param subscripts string
---@param ... striate.Tensor|striate.OutSettings
---@return striate.TensorOrValue
function striate.einsum(subscripts, ...) end

---A code from 1 for each string, and the distinct strings in order of appearance.
---@param strings string[]
---@return striate.Tensor codes
---@return string[] distinct
function striate.factorize(strings) end
