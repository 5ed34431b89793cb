---Adds `assert.tensor_equal` and `assert.tensor_close` to busted.
local assert = require "luassert"
local say = require "say"
local st = require "striate"

local DIFFERENCES_SHOWN = 5

---@param list integer[]
---@return string
local function braces(list)
  return "{" .. table.concat(list, ", ") .. "}"
end

---Every digit that tells two values apart.
---@param value any
---@param dtype striate.Dtype
---@return string
local function format(value, dtype)
  if type(value) == "userdata" then
    local part = dtype == "complex64" and "float32" or "float64"
    local im = format(value.im, part)
    return format(value.re, part) .. (im:find "^%-" and "" or "+") .. im .. "i"
  end
  if type(value) ~= "number" or tonumber(tostring(value)) == value then return tostring(value) end
  return (dtype == "float64" and "%.17g" or "%.9g"):format(value)
end

---A Lua number cannot hold every integer element, but a tensor's text can.
---@param t striate.Tensor
---@param index integer[]
---@return string
local function format_element(t, index)
  if not t:dtype():find "int" then return format(t[index], t:dtype()) end
  for _, place in ipairs(index) do t = t:select(1, place) end
  return tostring(t):match "\n(.*)"
end

---The index of the element at a place in row-major order.
---@param place integer
---@param shape integer[]
---@return integer[]
local function index_at(place, shape)
  local index, rest = {}, place - 1
  for axis = #shape, 1, -1 do
    index[axis], rest = rest % shape[axis] + 1, math.floor(rest / shape[axis])
  end
  return index
end

---A table's numbers are rounded to a float tensor's dtype, as storing them would. Against integers
---they stay as they are, so that 1.5 or 256 differs from every uint8.
---@param expected any
---@param dtype striate.Dtype
---@return striate.Tensor
local function to_tensor(expected, dtype)
  if st.is_tensor(expected) then return expected:to "cpu" end
  local tensor = st.tensor(expected)
  local is_exact = dtype == "uint64" and tensor:dtype() == "int64"
  local is_rounded = dtype:find "complex" or dtype:find "float" and not tensor:dtype():find "complex"
  return (is_exact or is_rounded) and tensor:astype(dtype) or tensor
end

---@param a striate.Tensor
---@param b striate.Tensor
---@return striate.Tensor
local function same_or_both_nan(a, b)
  return a:eq(b):bor(a:isnan():band(b:isnan()))
end

---@param expected striate.Tensor
---@param actual striate.Tensor
---@param tolerance? {rtol: number, atol: number}
---@return striate.Tensor
local function agreement(expected, actual, tolerance)
  local is_complex = (expected:dtype() .. actual:dtype()):find "complex"
  local agrees = same_or_both_nan(expected:real(), actual:real())
  if is_complex then agrees = agrees:band(same_or_both_nan(expected:imag(), actual:imag())) end
  if not tolerance then return agrees end
  local wide = is_complex and "complex128" or "float64"
  local target = expected:astype(wide)
  local distance = (actual:astype(wide) - target):abs()
  local is_near = distance:le(tolerance.atol + tolerance.rtol * target:abs())
  return agrees:bor(is_near:band(target:isfinite()))
end

---@param expected striate.Tensor
---@param actual striate.Tensor
---@param agrees striate.Tensor
---@return string
local function list_differences(expected, actual, agrees)
  local differs, shape = agrees:bnot():flatten(), actual:shape()
  local count = differs:sum() --[[@as integer]]
  local lines = {("%d of %d elements differ, in shape %s:"):format(count, #differs, braces(shape))}
  for _ = 1, math.min(count, DIFFERENCES_SHOWN) do
    local place = differs:argmax() --[[@as integer]]
    local index = index_at(place, shape)
    differs[place] = false
    lines[#lines + 1] = ("  at %s: expected %s, got %s"):format(braces(index),
      format_element(expected, index), format_element(actual, index))
  end
  if count > DIFFERENCES_SHOWN then lines[#lines + 1] = "  ..." end
  return table.concat(lines, "\n")
end

---@param value any
---@return boolean
local function is_number(value)
  return type(value) == "number" or getmetatable(value) == "striate.complex"
end

---@param t striate.Tensor
---@return string? kind "float" or "complex", or nil for any other dtype
local function float_kind(t)
  return t:dtype():match "float" or t:dtype():match "complex"
end

---How two values differ, or nil if they do not.
---@param expected any
---@param actual any
---@param tolerance? {rtol: number, atol: number}
---@return string?
local function find_difference(expected, actual, tolerance)
  if tolerance and is_number(actual) then actual = st.tensor(actual, type(actual) == "number" and "float64" or nil) end
  if not st.is_tensor(actual) then return "expected a tensor, got " .. tostring(actual) end
  local wanted, got = to_tensor(expected, actual:dtype()), actual:to "cpu"
  local wanted_shape, got_shape = braces(wanted:shape()), braces(got:shape())
  if wanted_shape ~= got_shape then
    return ("expected shape %s, got %s"):format(wanted_shape, got_shape)
  end
  local may_differ = tolerance and float_kind(wanted) and float_kind(wanted) == float_kind(got)
  if st.is_tensor(expected) and wanted:dtype() ~= got:dtype() and not may_differ then
    return ("expected dtype %s, got %s"):format(wanted:dtype(), got:dtype())
  end
  local agrees = agreement(wanted, got, tolerance)
  if not agrees:all() then return list_differences(wanted, got, agrees) end
end

---@param settings any
---@return {rtol: number, atol: number}
local function read_tolerance(settings)
  local tolerance = {rtol = 1e-5, atol = 1e-8}
  for key, value in pairs(type(settings) == "table" and settings or {}) do
    if not tolerance[key] then
      error(("tensor_close: unknown setting '%s' (known: rtol, atol)"):format(key), 4)
    end
    if type(value) ~= "number" or value < 0 or value ~= value then
      error(("tensor_close: %s must be 0 or more, got %s"):format(key, value), 4)
    end
    tolerance[key] = value
  end
  return tolerance
end

---As with luassert's own assertions, a last string is a message to show with a failure.
---@param name string
---@param has_tolerance boolean
local function register(name, has_tolerance)
  local function check(_, arguments)
    local count = arguments.n
    local label = count > 2 and type(arguments[count]) == "string" and arguments[count]
    local extra = label and count - 1 or count
    local is_tolerance = has_tolerance and type(arguments[3]) == "table"
    if extra > 2 and arguments[3] ~= nil and not is_tolerance then
      error(("%s: unexpected third argument %s"):format(name, arguments[3]), 3)
    end
    local tolerance = has_tolerance and read_tolerance(arguments[3]) or nil
    local difference = find_difference(arguments[1], arguments[2], tolerance)
    arguments[1] = (label and label .. ": " or "") .. (difference or "they do not differ")
    arguments.n, arguments.nofmt = 1, {true}
    return difference == nil
  end
  assert:register("assertion", name, check,
    "assertion.tensors.positive", "assertion.tensors.negative")
end

say:set("assertion.tensors.positive", "Expected tensors to match.\n%s")
say:set("assertion.tensors.negative", "Expected tensors to differ.\n%s")
register("tensor_equal", false)
register("tensor_close", true)
