---What several deferred files share.
---@type striate.Library
local library = ...
local st, check = library.st, library.check

---@class striate.Common
local common = {}

---@type table<string, "bool"|"signed"|"unsigned"|"float"|"complex">
local KINDS = {
  bool = "bool",
  int8 = "signed", int16 = "signed", int32 = "signed", int64 = "signed",
  uint8 = "unsigned", uint16 = "unsigned", uint32 = "unsigned", uint64 = "unsigned",
  float16 = "float", bfloat16 = "float", float32 = "float", float64 = "float",
  complex64 = "complex", complex128 = "complex",
}
common.kinds = KINDS

---@param dtype string
---@return boolean
function common.is_inexact(dtype)
  return KINDS[dtype] == "float" or KINDS[dtype] == "complex"
end

---The dtype that a function which gives floats has for `dtype`.
---@param dtype striate.Dtype
---@return striate.Dtype
function common.inexact_dtype(dtype)
  return common.is_inexact(dtype) and dtype or "float64"
end

---The dtype that arithmetic on `dtype` is carried out in.
---@param dtype striate.Dtype
---@return striate.Dtype
function common.working_dtype(dtype)
  return (dtype == "float16" or dtype == "bfloat16") and "float32" or dtype
end

local promotions = {}

---The dtype in which tensors of two dtypes are combined.
---@param a striate.Dtype
---@param b striate.Dtype
---@return striate.Dtype
function common.promote(a, b)
  if a == b then return a end
  promotions[a] = promotions[a] or {}
  promotions[a][b] = promotions[a][b] or st.mul(st.empty({0}, a), st.empty({0}, b)):dtype()
  return promotions[a][b]
end

---Reads the setting `dtype` of a function that works by default in the widest floats that the device of `t` has.
---@param setting any
---@param t striate.Tensor Complex values need a complex dtype.
---@return striate.Dtype
function common.wide_dtype(setting, t)
  local is_complex = KINDS[t:dtype()] == "complex"
  if setting == nil and library.has_float64(t) then return is_complex and "complex128" or "float64" end
  if setting == nil then return is_complex and "complex64" or "float32" end
  library.itemsize(setting)
  if KINDS[setting] ~= "complex" and (is_complex or KINDS[setting] ~= "float") then
    library.raise(is_complex and "the dtype must be complex, got %s" or "the dtype must be a float's, got %s", setting)
  end
  return setting
end

---`t` in a dtype, with no copy if it has that dtype.
---@param t striate.Tensor
---@param dtype striate.Dtype
---@return striate.Tensor
function common.in_dtype(t, dtype)
  return t:dtype() == dtype and t or t:astype(dtype)
end

---@param t striate.Tensor
---@return striate.Tensor
function common.conjugate(t)
  return KINDS[t:dtype()] == "complex" and t:conj() or t
end

---@param t striate.Tensor
---@param what string
function common.refuse_complex(t, what)
  if KINDS[t:dtype()] == "complex" then library.raise(what .. " must be real, got " .. t:dtype()) end
end

---Returns a function's first argument, which must be a matrix or a stack of them.
---@param t any
---@return striate.Tensor
function common.check_matrices(t)
  if check.tensor(t, "the first argument"):ndim() < 2 then
    library.raise("expected a matrix or a stack of them, got shape %s", t:shape())
  end
  return t
end

---A tensor as it is, or a number or a nested table as a new tensor on the device of `beside`.
---@param value any
---@param what string
---@param beside? any
---@return striate.Tensor
function common.tensor_like(value, what, beside)
  if st.is_tensor(value) then return value end
  local kind = library.type(value)
  if kind ~= "table" and kind ~= "number" and kind ~= "boolean" and kind ~= "userdata" then
    library.raise(what .. " must be a tensor, a number or a nested table, got %s", value)
  end
  -- Only arithmetic makes a tensor of a number that is being traced.
  local t = kind == "userdata" and st.mul(value, true) or st.tensor(value)
  return st.is_tensor(beside) and t:to(beside:device()) or t
end

---A result as a function returns it: one of rank 0 is a Lua value, unless it is bound for `out`. A reduction reads it,
---since that can be traced.
---@param t striate.Tensor
---@param out any
---@return striate.TensorOrValue
function common.result(t, out)
  if out or t:ndim() > 0 then return t end
  if t:dtype() == "bool" then return t:any() end
  return KINDS[t:dtype()] == "complex" and t:sum() or t:max()
end

---Reads the settings `axis`, `keepdims` and `out` of a reduction. The axes are nil if the result is a Lua value.
---@param t striate.Tensor
---@param settings table
---@return integer[]? axes
---@return boolean keepdims
function common.reduction(t, settings)
  local keepdims = check.boolean(settings.keepdims, "keepdims")
  if settings.axis == nil and not keepdims and not settings.out then return nil, false end
  return check.axes(settings.axis, t), keepdims
end

---The order of `ndim` axes in which the axes `from` come to the places `to`, and the others keep their order.
---@param ndim integer
---@param from integer[]
---@param to integer[]
---@return integer[]
function common.moved_order(ndim, from, to)
  local order, is_moved, place = {}, {}, 1
  for i = 1, #from do order[to[i]], is_moved[from[i]] = from[i], true end
  for axis = 1, ndim do
    while order[place] do place = place + 1 end
    if not is_moved[axis] then order[place] = axis end
  end
  return order
end

---A vector as a view of `ndim` axes that lies along `axis`.
---@param vector striate.Tensor
---@param axis integer
---@param ndim integer
---@return striate.Tensor
function common.along(vector, axis, ndim)
  local shape = {}
  for i = 1, ndim do shape[i] = i == axis and vector:size() or 1 end
  return vector:reshape(shape)
end

---@param a integer[]
---@param b integer[]
---@return boolean
function common.same_list(a, b)
  for i = 1, #a do
    if a[i] ~= b[i] then return false end
  end
  return #a == #b
end

---Sums `a * b` over some axes, or to a Lua value over all, in the dtype of the products as `matmul` does.
common.sum_products = st.fuse(function(a, b, axes)
  local dtype = common.promote(a:dtype(), b:dtype())
  if dtype == "bool" then return (a * b):any{axis = axes} end
  local working = common.working_dtype(dtype)
  local total = st.mul(a, b, working):sum{axis = axes, dtype = working}
  return axes and working ~= dtype and total:astype(dtype) or total
end, {static = {3}})

return common
