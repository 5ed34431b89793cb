---@meta _
-- luacheck: no unused

---@class striate: striate.Operations
---@field nn striate.nn The layers of networks.
---@field version string Such as `"0.1.0"`.
---@field packet striate.packet Packet architectures and alignment.
---@field fft striate.fft Fourier transforms.
---@field linalg striate.linalg Linear algebra on the last two axes.
---@field image striate.image Pictures of rows × columns, with or without channels.
---@field plot striate.plot Figures, drawn by gnuplot.
---@field signal striate.signal Filters, spectra and peaks of samples along an axis.
---@field inplace striate.inplace Transposes that move elements within their own storage.
---@field transform striate.transform Index transforms as values.

---The functions that are both in the module and methods of tensors: `st.sum(t)` is `t:sum()`.
---@class striate.Operations

---@alias striate.Dtype
---| "bool"
---| "int8"
---| "int16"
---| "int32"
---| "int64"
---| "uint8"
---| "uint16"
---| "uint32"
---| "uint64"
---| "float16"
---| "bfloat16"
---| "float32"
---| "float64"
---| "complex64"
---| "complex128"

---`"opencl"` is the first device, or `STRIATE_DEVICE`; `st.devices` lists the other ids.
---@alias striate.Device "cpu"|"opencl"|string

---@alias striate.Element number|boolean|striate.Complex
---@alias striate.Operand striate.Tensor|number|boolean|striate.Complex

---A tensor or a Lua value, depending on the arguments.
---@alias striate.TensorOrValue striate.Tensor|any

---@class striate.OutSettings
---@field out? striate.Tensor Receives the result, and is returned.

---@class striate.AxisSettings: striate.OutSettings
---@field axis? integer

---@class striate.Memory
---@field used integer Bytes that tensors and running operations hold.
---@field peak integer The highest value that `used` has had.
---@field cached integer Bytes of freed buffers that are kept for reuse.
---@field limit integer The most that `used` may be.

---@class striate.ProfileEntry
---@field op string The function's name.
---@field backend string `"cpu"`, or the id of the device that did the work.
---@field calls integer
---@field seconds number Wall time, device time included.
---@field bytes integer How many bytes were read and written.

---@class striate.DeviceFacts
---@field id string Such as `"opencl:1"`.
---@field name string
---@field type "gpu"|"cpu"|"other"
---@field memory integer In bytes.
---@field fp64 boolean Whether it computes in float64.

---@class striate
local striate = {}

---The reference's entry for a function, a group or a topic. With no name, a list of them all.
---@param name? string|function
---@return string
function striate.help(name) end

---Loads each optional library that it can, and says which did.
---@return table<string, boolean>
function striate.features() end

---This Lua state's tensor memory. The smallest tensors count in Lua's own heap instead.
---@return striate.Memory
function striate.memory() end

---Lowers or raises the limit, up to the host's cap. `math.huge` removes it.
---@param bytes number
function striate.set_memory_limit(bytes) end

---How many threads an operation may use, counting the caller's.
---@return integer
function striate.threads() end

---Sets the thread count, up to the host's cap.
---@param count integer
function striate.set_threads(count) end

---Calls `fn(...)`. Returns a printable report, slowest first, and then `fn`'s results.
---@param fn function
---@param ... any
---@return striate.ProfileEntry[] report
---@return any ...
function striate.profile(fn, ...) end

---Wall time in seconds, from an arbitrary start.
---@return number
function striate.clock() end

---The usable OpenCL devices, GPUs first. Empty if there is no loader or driver.
---@return striate.DeviceFacts[]
function striate.devices() end

---Waits for all queued device work.
function striate.synchronize() end
