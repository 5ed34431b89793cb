---@meta _
-- luacheck: no unused

---@class striate.FloatInfo
---@field dtype striate.Dtype For a complex dtype, that of its parts.
---@field bits integer
---@field eps number The distance from 1 to the next value.
---@field min number The least finite value.
---@field max number The greatest finite value.
---@field smallest_normal number

---@class striate.IntegerInfo
---@field dtype striate.Dtype
---@field bits integer
---@field min integer
---@field max integer For uint64, the bit pattern -1.

---@alias striate.KindName "signed integer"|"unsigned integer"|"integral"|"real floating"|"complex floating"|"numeric"
---@alias striate.Kind striate.Dtype|striate.KindName

---@class striate
local striate = {}

---The limits of a float dtype.
---@param dtype striate.Dtype|striate.Tensor
---@return striate.FloatInfo
function striate.finfo(dtype) end

---The limits of an integer dtype.
---@param dtype striate.Dtype|striate.Tensor
---@return striate.IntegerInfo
function striate.iinfo(dtype) end

---The dtype that dtypes, tensors and Lua values promote to.
---@param ... striate.Dtype|striate.Operand
---@return striate.Dtype
function striate.result_type(...) end

---Whether `from` promotes to `to`.
---@param from striate.Dtype|striate.Tensor
---@param to striate.Dtype
---@return boolean
function striate.can_cast(from, to) end

---Whether a dtype is of a kind, or of one in a list.
---@param dtype striate.Dtype|striate.Tensor
---@param kind striate.Kind|striate.Kind[]
---@return boolean
function striate.isdtype(dtype, kind) end
