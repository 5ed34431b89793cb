---@meta _
-- luacheck: no unused

---Storage with a dtype, a shape and strides. Brackets take a row number, a list of slices, a mask
---or a tensor of indices; they give a Lua value if every axis is dropped, and can be assigned to.
---@class striate.Tensor: striate.Operations
---@field [integer] striate.TensorOrValue
---@field [table] striate.TensorOrValue
---@field [striate.Tensor] striate.TensorOrValue
---@operator add(striate.Operand): striate.Tensor
---@operator sub(striate.Operand): striate.Tensor
---@operator mul(striate.Operand): striate.Tensor
---@operator div(striate.Operand): striate.Tensor
---@operator idiv(striate.Operand): striate.Tensor
---@operator mod(striate.Operand): striate.Tensor
---@operator pow(striate.Operand): striate.Tensor
---@operator band(striate.Operand): striate.Tensor
---@operator bor(striate.Operand): striate.Tensor
---@operator bxor(striate.Operand): striate.Tensor
---@operator shl(striate.Operand): striate.Tensor
---@operator shr(striate.Operand): striate.Tensor
---@operator unm: striate.Tensor
---@operator bnot: striate.Tensor
---@operator concat(string|number): string
---@operator len: integer

---@class striate.HomeSettings
---@field dtype? striate.Dtype
---@field device? striate.Device

---@alias striate.Home striate.HomeSettings|striate.Dtype

---@class striate.FillSettings: striate.HomeSettings
---@field pitched? boolean Start every row on a 64-byte boundary.

---@class striate.BytesSettings
---@field strides? integer[] In bytes, at any alignment. Contiguous by default.
---@field offset? integer Bytes before the first element.

---@class striate.CopyPlan
---@field packet_size integer Bytes in the contiguous run of the last axes.
---@field first_strided_dim? integer The axis just before that run.

---@class striate
local striate = {}

---Copies a nested table, a number, a boolean or a tensor. The values choose the default dtype:
---bool, int64 or float64.
---@param data any[]|striate.Operand
---@param settings? striate.Home
---@return striate.Tensor
function striate.tensor(data, settings) end

---A tensor whose values are unspecified, float64 by default.
---@param shape integer[]|integer
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function striate.empty(shape, settings) end

---A tensor of zeros, float64 by default.
---@param shape integer[]|integer
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function striate.zeros(shape, settings) end

---A tensor of ones, float64 by default.
---@param shape integer[]|integer
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function striate.ones(shape, settings) end

---A tensor of one value. By default bool, int64 or float64, to suit that value.
---@param shape integer[]|integer
---@param value striate.Element
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function striate.full(shape, value, settings) end

---@class striate.Operations
local operations = {}

---Unspecified values with the shape, dtype and device of `t`.
---@param t striate.Tensor
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function operations.empty_like(t, settings) end

---Zeros with the shape, dtype and device of `t`.
---@param t striate.Tensor
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function operations.zeros_like(t, settings) end

---Ones with the shape, dtype and device of `t`.
---@param t striate.Tensor
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function operations.ones_like(t, settings) end

---One value with the shape, dtype and device of `t`.
---@param t striate.Tensor
---@param value striate.Element
---@param settings? striate.FillSettings|striate.Dtype
---@return striate.Tensor
function operations.full_like(t, value, settings) end

---From `first` up to and including `last`, by `step` (default 1).
---@param first number
---@param last number
---@param step? number
---@param settings? striate.Home
---@return striate.Tensor
---@overload fun(first: number, last: number, settings: striate.Home): striate.Tensor
function striate.range(first, last, step, settings) end

---`count` evenly spaced values, both ends included.
---@param first number
---@param last number
---@param count integer
---@param settings? striate.Home
---@return striate.Tensor
function striate.linspace(first, last, count, settings) end

---An identity matrix.
---@param length integer
---@param settings? striate.Home
---@return striate.Tensor
function striate.eye(length, settings) end

---Copies elements out of a string. A layout that reaches outside it is an error.
---@param bytes string
---@param dtype striate.Dtype
---@param shape integer[]|integer
---@param settings? striate.BytesSettings
---@return striate.Tensor
function striate.frombytes(bytes, dtype, shape, settings) end

---Whether a value is a tensor.
---@param value any
---@return boolean
function striate.is_tensor(value) end

---Whether both use the same storage, even if they share no element.
---@param a striate.Tensor
---@param b striate.Tensor
---@return boolean
function operations.shares_storage(a, b) end

---@class striate.Tensor
local Tensor = {}

---The length of each axis, in a new table.
---@return integer[]
function Tensor:shape() end

---The distance between neighbours on each axis, in elements. Nil for a chained view.
---@return integer[]?
function Tensor:strides() end

---The number of axes.
---@return integer
function Tensor:ndim() end

---The number of elements, or the length of one axis.
---@param axis? integer
---@return integer
function Tensor:size(axis) end

---The name of the element type.
---@return striate.Dtype
function Tensor:dtype() end

---Bytes in one element.
---@return integer
function Tensor:itemsize() end

---Bytes that a contiguous copy would take.
---@return integer
function Tensor:nbytes() end

---The distance between rows, in bytes. Nil for a chained view.
---@return integer?
function Tensor:pitch() end

---`"cpu"`, or the id of an OpenCL device.
---@return string
function Tensor:device() end

---Whether the elements are adjacent in memory, in row-major order.
---@return boolean
function Tensor:is_contiguous() end

---False for chained views, views whose elements may share memory, and read-only storage.
---@return boolean
function Tensor:is_writable() end

---One element, by an index for each axis.
---@param ... integer
---@return any
function Tensor:get(...) end

---Writes one element: an index for each axis, and then the value.
---@param ... integer|striate.Element
function Tensor:set(...) end

---The only element.
---@return any
function Tensor:item() end

---The elements as nested tables, or a single value if the rank is 0.
---@return any
function Tensor:totable() end

---Frees this tensor now, as `<close>` does. Other views of the storage stay valid.
function Tensor:free() end

---A contiguous row-major copy.
---@param settings? striate.OutSettings
---@return striate.Tensor
function Tensor:copy(settings) end

---The tensor itself if it is contiguous, else a copy.
---@return striate.Tensor
function Tensor:contiguous() end

---A converted copy. Floats truncate and saturate to integers, NaN to 0; integers wrap.
---@param dtype striate.Dtype
---@param settings? striate.OutSettings
---@return striate.Tensor
function Tensor:astype(dtype, settings) end

---A copy on that device, or the tensor itself if it is there already and has no `out`.
---@param device striate.Device
---@param settings? striate.OutSettings
---@return striate.Tensor
function Tensor:to(device, settings) end

---Overwrites the elements. `source` broadcasts, and converts within a kind or toward float.
---@param source striate.Operand|table
---@return striate.Tensor self
function Tensor:assign(source) end

---Sets every element.
---@param value striate.Element
---@return striate.Tensor self
function Tensor:fill(value) end

---The bytes in row-major order, at most `limit` of them.
---@param limit? integer
---@return string
function Tensor:tobytes(limit) end

---Copies raw bytes into a contiguous tensor, until that is full or `limit` bytes are copied.
---@param destination striate.Tensor
---@param limit? integer
---@return integer written
---@return integer left
function Tensor:copy_to(destination, limit) end

---How a copy would read this layout.
---@return striate.CopyPlan
function Tensor:copy_plan() end
