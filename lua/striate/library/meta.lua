---@meta _
-- luacheck: no unused
-- The table that each file in this folder receives as `...`. src/bind/library implements it.

---@class striate.Definition
---@field name string
---@field group? string The table of the module that it goes in, such as "packet".
---@field method? boolean Whether it is also a method. Without `operands`, its first argument must then be a tensor.
---@field converts? boolean Whether a method's body also takes a first argument that is no tensor.
---@field arguments? integer How many come before the settings. If nil, any number do, and the body gets a list of them.
---@field operands? boolean Whether each of those must be a tensor, a number or a boolean.
---@field settings? string[] The names of its settings.
---@field body function Gets the arguments, and then a table of the settings if there are any, which it must not change.

---@class striate.Library
---@field st striate A copy of the module that no script can change.
---@field check striate.Checks
---@field filters striate.Filters
---@field vision striate.Vision
---@field import fun(file: string): any Runs a file in `deferred`, once, and gives its result. Set by contents.lua.
---@field unique_slices function Set by contents.lua, for C to call.
---@field plot_layer function Set by contents.lua, for C to call.
---@field plot_script function Set by contents.lua, for C to call.
---@field chart function Set by chart.lua, for C to call.
local library = {}

---Adds a function to the module. If `out` is among its settings and is given, `out` receives the
---body's result and is returned. Every other tensor that the body makes is freed as it ends, unless
---the body returns it, alone or as a value in a table.
---@param definition striate.Definition
function library.define(definition) end

---Adds a function that a file in the folder `deferred` defines. Its first call loads that file.
---@param file string
---@param name string
---@param is_method boolean
---@param group? string The table of the module that it goes in.
function library.defer(file, name, is_method, group) end

---A file in the folder `deferred`, named as "signal.bands" is, as a function. `library.import` runs one.
---@param file string
---@return function
function library.compile(file) end

---The name of a value's type, as Lua's `type` gives it.
---@param value any
---@return string
function library.type(value) end

---The characters of a string in UTF-8, each as a string. It raises an error, about `what`, for any other value.
---@param text any
---@param what string
---@return string[]
function library.characters(text, what) end

---Raises an error if the host asks for an interrupt. A long loop calls it.
function library.poll() end

---Whether a value is a stand-in of `st.fuse`.
---@param value any
---@return boolean
function library.is_traced(value) end

---Says that the values of `t` decide the shape of the result. It raises an error if `t` is traced.
---@param t striate.Tensor
function library.shapes_result(t) end

---A string that differs whenever the subscripts do, or the dtypes or shapes of some entries of a list. It raises an
---error unless those are tensors.
---@param subscripts any
---@param list any[]
---@param first integer
---@param last integer
---@return string
function library.signature(subscripts, list, first, last) end

---A view of one diagonal of each matrix in `t`, along the last axis.
---@param t striate.Tensor
---@param offset any The setting of that name.
---@return striate.Tensor
function library.diagonals(t, offset) end

---A bool view in the shape of the matrices in `t`, which is true on one diagonal and to one side of it. It is nil if
---`t` is empty.
---@param t striate.Tensor
---@param offset any The setting of that name.
---@param is_upper boolean
---@param device string
---@return striate.Tensor?
function library.triangle(t, offset, is_upper, device) end

---A copy of `t` in which each slice along an axis comes `count` times. It is nil if `t` is traced, or `count` is no
---number.
---@param t striate.Tensor
---@param count any
---@param axis any The setting of that name.
---@return striate.Tensor?
function library.repeat_each(t, count, axis) end

---The logarithm of softmax, or nil unless a primitive suits the device and the shape.
---@param t any
---@param axis any The setting of that name.
---@return striate.Tensor?
function library.try_log_softmax(t, axis) end

---Raises an error. Each `%s` in the message shows the next value: `1.5`, `'abc'` or `{2, 3}`.
---@param message string
---@param ... any
function library.raise(message, ...) end

---A dense tensor on the device of `input`, for the body to fill and return. It shares the memory of
---`out` if that is dense, has this shape and dtype, and does not overlap `input`.
---@param input striate.Tensor
---@param shape integer[]
---@param dtype? striate.Dtype That of `input` by default.
---@param out? striate.Tensor
---@return striate.Tensor
function library.new_result(input, shape, dtype, out) end

---Whether the device of an operand can compute in float64. A number or a boolean is on the CPU.
---@param operand striate.Operand
---@return boolean
function library.has_float64(operand) end

---The number of bytes in an element. It raises an error unless `dtype` is a dtype's name.
---@param dtype any
---@return integer
function library.itemsize(dtype) end

---Rounds down to an integer, as `math.floor` does.
---@param number number
---@return integer
function library.round_down(number) end

---The primitives that filter a checked picture. src/backend/filter_job.h says what they compute. Each takes the picture
---and any `out`, and then its own arguments. A linear one takes a window, a border, the working dtype and the result's.
---@class striate.Filters
---@field correlate function Then it takes a kernel, or the weights down and across.
---@field average function
---@field erode function Takes a window and any footprint, as `dilate` does.
---@field dilate function
---@field median function Takes a window.
---@field integral function Takes the result's dtype.
---@field canny function Takes the two thresholds.

---The primitives that warp and measure a checked picture. src/ops/image/vision.h says what they compute.
---@class striate.Vision
---@field sample function Takes the picture, tensors of rows and of columns, and the settings.
---@field warp function Takes the picture, nine entries in row-major order, two lengths in a list, and the settings.
---@field convert function Takes the picture, an `st_conversion` and any `out`.
---@field clahe function Takes the picture, two counts of tiles in a list, the clip and any `out`.
---@field best_split function Takes the counts that `histogram` gave on the CPU.
---@field label function Takes the mask and whether corners touch. Gives the labels and their count.
---@field regions function Takes the labels and their count. Gives the areas, centroids and boxes.
---@field distance function Takes the mask, the dtype and any `out`.

---Each check returns its value in a normal form, or raises the error that a C function would.
---`what` is what that error calls the value.
---@class striate.Checks
local check = {}

---A finite number, as a float.
---@param value any
---@param what string
---@return number
function check.finite(value, what) end

---A number that is 0 or more, as a float.
---@param value any
---@param what string
---@return number
function check.nonnegative(value, what) end

---An integer that is 0 or more.
---@param value any
---@param what string
---@return integer
function check.count(value, what) end

---A boolean, which is false for nil.
---@param value any
---@param what string
---@return boolean
function check.boolean(value, what) end

---An axis of `t`, counted from the first, and its length.
---@param value any
---@param t striate.Tensor
---@param default integer The axis that nil stands for: 1 for the first, or -1 for the last.
---@return integer axis
---@return integer length
function check.axis(value, t, default) end

---The axes of `t` that a number or a list names, counted from the first and in the given order. Nil names them all.
---@param value any
---@param t striate.Tensor
---@return integer[]
function check.axes(value, t) end

---An integer.
---@param value any
---@param what string
---@return integer
function check.integer(value, what) end

---A copy of a list of at most 16 integers.
---@param value any
---@param what string
---@return integer[]
function check.integers(value, what) end

---A copy of a list, which is read with no metamethods.
---@param value any
---@param what string
---@return any[]
function check.list(value, what) end

---A tensor.
---@param value any
---@param what string
---@return striate.Tensor
function check.tensor(value, what) end

---A real tensor of rows × columns, with or without a last axis of channels.
---@param value any
---@return striate.Dtype
---@return integer? channels The length of that axis.
---@return boolean is_on_cpu False for a stand-in of `st.fuse`.
function check.picture(value) end
