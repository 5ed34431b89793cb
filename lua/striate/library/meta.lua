---@meta _
-- luacheck: no unused
-- The table that each file in this folder receives as `...`. src/bind/library implements it.

---@class striate.Definition
---@field name string
---@field method? boolean Whether it is also a method. Its first argument must then be a tensor.
---@field arguments integer How many arguments come before the settings.
---@field settings? string[] The names of its settings.
---@field body function Gets the arguments, and then a new table of the settings if there are any.

---@class striate.Library
---@field st striate A copy of the module that no script can change.
---@field check striate.Checks
local library = {}

---Adds a function to the module. If `out` is among its settings and is given, `out` receives the
---body's result and is returned. Every other tensor that the body makes is freed as it ends, unless
---the body returns it, alone or as a value in a table.
---@param definition striate.Definition
function library.define(definition) end

---Raises an error. Each `%s` in the message shows the next value: `1.5`, `'abc'` or `{2, 3}`.
---@param message string
---@param ... any
function library.raise(message, ...) end

---A dense tensor on the device of `input`, for the body to fill and return. It shares the memory of
---`out` if that is dense, has this shape and dtype, and does not overlap `input`.
---@param input striate.Tensor
---@param shape integer[]
---@param dtype striate.Dtype
---@param out? striate.Tensor
---@return striate.Tensor
function library.new_result(input, shape, dtype, out) end

---Whether the device of `t` can compute in float64.
---@param t striate.Tensor
---@return boolean
function library.has_float64(t) end

---Each check returns its value in a normal form, or raises the error that a C function would.
---`what` is what that error calls the value.
---@class striate.Checks
local check = {}

---A finite number, as a float.
---@param value any
---@param what string
---@return number
function check.finite(value, what) end
