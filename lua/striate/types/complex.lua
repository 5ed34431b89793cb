---@meta _
-- luacheck: no unused

---What a complex element is in Lua. It cannot be changed, and is weak as a number is. `==` compares
---two of them by value.
---@class striate.Complex
---@field re number
---@field im number
---@operator add(striate.Complex|number): striate.Complex
---@operator sub(striate.Complex|number): striate.Complex
---@operator mul(striate.Complex|number): striate.Complex
---@operator div(striate.Complex|number): striate.Complex
---@operator pow(striate.Complex|number): striate.Complex
---@operator unm: striate.Complex
local Complex = {}

---@return number
function Complex:real() end

---@return number
function Complex:imag() end

---@return striate.Complex
function Complex:conj() end

---@return number
function Complex:abs() end

---In radians, from -π to π.
---@return number
function Complex:angle() end

---@alias striate.Part fun(x: striate.Operand): striate.Tensor

---@class striate.Operations
---@field real striate.Part # A writable view of the real parts.
---@field imag striate.Part # A writable view of the imaginary parts. A real tensor has read-only zeros.
---@field conj striate.Unary # The complex conjugate.
---@field angle striate.Unary # The angle in the complex plane, in radians from -π to π.

---@class striate
local striate = {}

---Makes a complex tensor from its parts, or a complex value from two numbers with no settings.
---@param re striate.Operand
---@param im striate.Operand
---@param settings? striate.Math
---@return striate.TensorOrValue
function striate.complex(re, im, settings) end
