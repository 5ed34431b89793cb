---@meta _
-- luacheck: no unused

---@alias striate.Arch "plain"|"sse2"|"avx2"|"avx512"|"neon"

---@class striate.packet
local packet = {}

---The architectures that this processor runs.
---@return striate.Arch[]
function packet.archs() end

---The architecture in use, which the other functions take by default.
---@return striate.Arch
function packet.arch() end

---Selects one of `archs()` for the operations that follow.
---@param arch striate.Arch
function packet.set_arch(arch) end

---The number of elements in one packet, which is a SIMD vector.
---@param dtype striate.Dtype
---@param arch? striate.Arch
---@return integer
function packet.lanes(dtype, arch) end

---The alignment of a packet, in bytes.
---@param arch? striate.Arch
---@return integer
function packet.align_bytes(arch) end

---An element count, rounded up to a packet's alignment.
---@param count integer
---@param dtype striate.Dtype
---@param arch? striate.Arch
---@return integer
function packet.upper_align(count, dtype, arch) end

---An element count, rounded down to a packet's alignment.
---@param count integer
---@param dtype striate.Dtype
---@param arch? striate.Arch
---@return integer
function packet.lower_align(count, dtype, arch) end

---Whether the start of every row of a tensor, or a byte count, has a packet's alignment.
---@param subject striate.Tensor|integer
---@param arch? striate.Arch
---@return boolean
function packet.check_align(subject, arch) end
