---@meta _
-- luacheck: no unused

---@alias striate.Combine "+"|"-"|"*"|"/"|"min"|"max"

---@class striate.MathSettings: striate.OutSettings
---@field dtype? striate.Dtype The dtype to compute in.
---@field combine? striate.Combine Update `out` by this operator instead of overwriting it.

---@alias striate.Math striate.MathSettings|striate.Dtype
---@alias striate.Unary fun(x: striate.Operand, settings?: striate.Math): striate.Tensor
---@alias striate.Binary
---| fun(a: striate.Operand, b: striate.Operand, settings?: striate.Math): striate.Tensor

---@class striate.Operations
---@field add striate.Binary # `a + b`. Integers wrap.
---@field sub striate.Binary # `a - b`. Integers wrap.
---@field mul striate.Binary # `a * b`. Integers wrap.
---@field div striate.Binary # `a / b`, always as floats.
---@field idiv striate.Binary # `a // b`, which floors. For integers, a zero element of `b` gives 0.
---@field mod striate.Binary # `a % b`, with the sign of `b`.
---@field pow striate.Binary # `a ^ b`, always as floats.
---@field band striate.Binary # `a & b`, on bits or bools.
---@field bor striate.Binary # `a | b`, on bits or bools.
---@field bxor striate.Binary # `a ~ b`, on bits or bools.
---@field shl striate.Binary # `a << b`. A negative count shifts right, and the dtype's width or more gives 0.
---@field shr striate.Binary # `a >> b`, which shifts zeros in. A negative count shifts left.
---@field sar striate.Binary # Shifts right and keeps the sign. A negative count shifts left.
---@field minimum striate.Binary # The lesser of each pair. NaN propagates.
---@field maximum striate.Binary # The greater of each pair. NaN propagates.
---@field atan2 striate.Binary # The angle of the point with y = `a` and x = `b`, in radians.
---@field hypot striate.Binary # `sqrt(a^2 + b^2)`, with no overflow on the way.
---@field copysign striate.Binary # The magnitude of `a` with the sign of `b`.
---@field nextafter striate.Binary # The next float after `a` in the direction of `b`.
---@field logaddexp striate.Binary # `log(exp(a) + exp(b))`, with no overflow on the way.
---@field eq striate.Binary # A mask of where `a` equals `b`.
---@field ne striate.Binary # A mask of where `a` differs from `b`.
---@field lt striate.Binary # A mask of where `a < b`.
---@field le striate.Binary # A mask of where `a <= b`.
---@field gt striate.Binary # A mask of where `a > b`.
---@field ge striate.Binary # A mask of where `a >= b`.
---@field neg striate.Unary # `-x`.
---@field bnot striate.Unary # `~x`, on bits or bools.
---@field abs striate.Unary # The magnitude.
---@field sign striate.Unary # -1, 0 or 1; NaN for NaN.
---@field square striate.Unary # `x * x`, in the dtype of `x`.
---@field sqrt striate.Unary # The square root.
---@field rsqrt striate.Unary # The reciprocal of the square root.
---@field cbrt striate.Unary # The cube root.
---@field floor striate.Unary # Rounds down.
---@field ceil striate.Unary # Rounds up.
---@field trunc striate.Unary # Rounds toward zero.
---@field round striate.Unary # Rounds to the nearest whole number, and halves to even.
---@field exp striate.Unary # `e ^ x`.
---@field exp2 striate.Unary # `2 ^ x`.
---@field expm1 striate.Unary # `exp(x) - 1`, accurate near 0.
---@field log striate.Unary # The natural logarithm.
---@field log2 striate.Unary # The logarithm to base 2.
---@field log10 striate.Unary # The logarithm to base 10.
---@field log1p striate.Unary # `log(1 + x)`, accurate near 0.
---@field sin striate.Unary # The sine of radians.
---@field cos striate.Unary # The cosine of radians.
---@field tan striate.Unary # The tangent of radians.
---@field asin striate.Unary # The inverse sine, in radians.
---@field acos striate.Unary # The inverse cosine, in radians.
---@field atan striate.Unary # The inverse tangent, in radians.
---@field sinh striate.Unary # The hyperbolic sine.
---@field cosh striate.Unary # The hyperbolic cosine.
---@field tanh striate.Unary # The hyperbolic tangent.
---@field asinh striate.Unary # The inverse hyperbolic sine.
---@field acosh striate.Unary # The inverse hyperbolic cosine.
---@field atanh striate.Unary # The inverse hyperbolic tangent.
---@field erf striate.Unary # The error function.
---@field erfc striate.Unary # `1 - erf(x)`, accurate for large `x`.
---@field lgamma striate.Unary # The logarithm of the gamma function's magnitude.
---@field reciprocal striate.Unary # `1 / x`, always as floats.
---@field deg striate.Unary # Radians as degrees.
---@field rad striate.Unary # Degrees as radians.
---@field signbit striate.Unary # A mask of the elements whose sign is negative, -0.0 among them.
---@field sigmoid striate.Unary # `1 / (1 + exp(-x))`.
---@field isnan striate.Unary # A mask of the NaNs.
---@field isinf striate.Unary # A mask of the infinities.
---@field isfinite striate.Unary # A mask of the elements that are neither NaN nor infinite.
local operations = {}

---`a` where the mask is true, and `b` elsewhere.
---@param mask striate.Tensor
---@param a striate.Operand
---@param b striate.Operand
---@param settings? striate.Math
---@return striate.Tensor
function operations.where(mask, a, b, settings) end

---`x`, kept between `low` and `high`. NaN propagates.
---@param x striate.Operand
---@param low striate.Operand
---@param high striate.Operand
---@param settings? striate.Math
---@return striate.Tensor
function operations.clamp(x, low, high, settings) end

---`a * b + c`, rounded once.
---@param a striate.Operand
---@param b striate.Operand
---@param c striate.Operand
---@param settings? striate.Math
---@return striate.Tensor
function operations.fma(a, b, c, settings) end

---@class striate.ClosenessSettings: striate.CloseSettings
---@field out? striate.Tensor

---A mask of where `a` is within `atol + rtol * abs(b)` of `b`.
---@param a striate.Operand
---@param b striate.Operand
---@param settings? striate.ClosenessSettings
---@return striate.Tensor
function operations.isclose(a, b, settings) end

---@class striate.ReplacementSettings: striate.OutSettings
---@field nan? number 0 by default.
---@field posinf? number The dtype's greatest finite value by default.
---@field neginf? number The dtype's least finite value by default.

---A copy with numbers in place of NaN and the infinities.
---@param t striate.Tensor
---@param settings? striate.ReplacementSettings
---@return striate.Tensor
function operations.nan_to_num(t, settings) end

---@class striate.Tensor
local Tensor = {}

---Adds `x` in place.
---@param x striate.Operand
---@return striate.Tensor self
function Tensor:add_(x) end

---Subtracts `x` in place.
---@param x striate.Operand
---@return striate.Tensor self
function Tensor:sub_(x) end

---Multiplies by `x` in place.
---@param x striate.Operand
---@return striate.Tensor self
function Tensor:mul_(x) end

---Divides by `x` in place.
---@param x striate.Operand
---@return striate.Tensor self
function Tensor:div_(x) end

---The settings that a fused function takes after its arguments.
---@class striate.FusedSettings
---@field out? striate.Tensor|striate.Tensor[] A list if there are several results.
---@field combine? striate.Combine Update `out` by this operator instead of overwriting it.

---@alias striate.Fused
---| fun(...: any): ...: striate.TensorOrValue

---@class striate.FuseSettings
---@field static? integer[] The arguments that `fn` gets as they are. Each new value is traced again.

---@class striate.Pass
---@field operations string[] Their names.
---@field shape integer[] What the pass loops over.
---@field read integer Bytes.
---@field written integer Bytes.

---@class striate
local striate = {}

---A printable list of the passes over memory that `fused(...)` would make. Runs none of them.
---@param fused striate.Fused
---@param ... any
---@return striate.Pass[]
function striate.explain(fused, ...) end

---Makes a function that computes `fn` in few passes over memory. `fn` may call any function whose
---results' shapes follow from its arguments' shapes. The new function takes `striate.FusedSettings`
---after its arguments.
---@param fn function
---@param settings? striate.FuseSettings
---@return striate.Fused
function striate.fuse(fn, settings) end
