---@meta _
-- luacheck: no unused

---@class striate.WrapSettings
---@field strides? integer[] In elements. Row-major by default.
---@field readonly? boolean
---@field owner? any A value that stays alive for as long as any view of the tensor does.

---What `require "striate.unsafe"` gives.
---@class striate.Unsafe
local unsafe = {}

---The address of a strided CPU tensor's first element. It is valid until `t` is collected.
---@param t striate.Tensor
---@return lightuserdata
function unsafe.pointer(t) end

---A tensor over memory that Striate does not own. Nothing can check that the memory is there.
---@param address lightuserdata|integer
---@param dtype striate.Dtype
---@param shape integer[]|integer
---@param settings? striate.WrapSettings
---@return striate.Tensor
function unsafe.wrap(address, dtype, shape, settings) end
