---Interpolation, derivatives and integrals of samples, and polynomials.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

---@param value any
---@param what string
---@param beside any
---@return striate.Tensor
local function vector_like(value, what, beside)
  local t = common.tensor_like(value, what, beside)
  if t:ndim() ~= 1 then library.raise(what .. " must be a vector, got shape %s", t:shape()) end
  return t
end

-- This many samples are copied in the time that one is picked out of a view.
local COPIES_PER_PICK = 16

---`after` is the index of the first sample beyond x. Outside the samples, both neighbours are the one at that end.
---@param after striate.Tensor
---@param count integer
---@return striate.Tensor lower from 0
---@return striate.Tensor upper
local function neighbours(after, count)
  local index = count < 2 ^ 32 and "uint32" or "uint64"
  return (after - 2):maximum(0):astype(index), (after - 1):minimum(count - 1):astype(index)
end

-- An infinite sample makes the line from one neighbour NaN, and then the line from the other is used.
local blend = st.fuse(function(x, is_outside, x0, x1, y0, y1, dtype)
  local working = common.working_dtype(dtype)
  x0, x1, y0, y1 = x0:astype(x:dtype()), x1:astype(x:dtype()), y0:astype(working), y1:astype(working)
  local slope = (y1 - y0) / (x1 - x0)
  local from_left = slope * (x - x0) + y0
  local line = st.where(from_left:isnan(), slope * (x - x1) + y1, from_left)
  local is_flat = x:eq(x0):bor(y0:eq(y1)):bor(is_outside):band(x:eq(x))
  return st.where(is_flat, y0, line):astype(dtype)
end, {static = {7}})

---@param x striate.Tensor
---@param after striate.Tensor
---@param xs striate.Tensor
---@param ys striate.Tensor
---@param dtype striate.Dtype
---@return striate.Tensor
local function pick_and_blend(x, after, xs, ys, dtype)
  local lower, upper = neighbours(after, #xs)
  return blend(x, lower:eq(upper), xs:lookup(lower), xs:lookup(upper), ys:lookup(lower), ys:lookup(upper), dtype)
end

-- Fused, it makes the samples dense first.
local blend_samples = st.fuse(pick_and_blend, {static = {5}})

define{
  name = "interp", method = true, arguments = 3, converts = true, settings = {"dtype", "out"},
  body = function(given, given_xs, given_ys, settings)
    local beside = st.is_tensor(given) and given or st.is_tensor(given_xs) and given_xs or given_ys
    local x = common.tensor_like(given, "x", beside)
    local xs, ys = vector_like(given_xs, "xs", beside), vector_like(given_ys, "ys", beside)
    if #xs ~= #ys or #xs == 0 then
      library.raise("xs and ys must have one length, of 1 or more, got %s and %s", #xs, #ys)
    end
    common.refuse_complex(x, "x")
    common.refuse_complex(xs, "xs")
    local dtype = common.wide_dtype(settings.dtype, ys)
    local real = common.working_dtype(st.finfo(dtype).dtype)
    local is_few = x:size() * COPIES_PER_PICK < #xs
    x = common.in_dtype(x, real)
    if not is_few or common.promote(xs:dtype(), real) ~= real then xs = common.in_dtype(xs, real) end
    local result = (is_few and pick_and_blend or blend_samples)(x, xs:searchsorted(x, {side = "right"}), xs, ys, dtype)
    return st.is_tensor(given) and result or common.result(result, settings.out)
  end,
}

---The distances between neighbouring coordinates along an axis of `t`, in a shape that broadcasts.
---@param coordinates striate.Tensor
---@param t striate.Tensor
---@param axis integer
---@param working striate.Dtype
---@return striate.Tensor
local function steps_between(coordinates, t, axis, working)
  local x = coordinates:ndim() == 1 and common.along(coordinates, axis, t:ndim()) or coordinates
  if x:ndim() ~= t:ndim() or x:size(axis) ~= t:size(axis) then
    library.raise("coordinates of shape %s do not match axis %s of shape %s", coordinates:shape(), axis, t:shape())
  end
  -- Integers are subtracted first, since large ones that lie close together may round to one float.
  return x:astype(common.is_inexact(x:dtype()) and common.promote(x:dtype(), working) or "int64"):diff(axis)
    :astype(working)
end

-- Inside, this is the slope of the parabola through three samples. At each end it is that of the line through two.
local differentiate = st.fuse(function(t, spacing, axis)
  local dtype, length = common.inexact_dtype(t:dtype()), t:size(axis)
  local y = t:astype(common.working_dtype(dtype))
  local function part(of, first, count) return of:narrow(axis, first, count) end
  if not st.is_tensor(spacing) or spacing:ndim() == 0 then
    local first, last = part(y, 1, 2):diff(axis) / spacing, part(y, length - 1, 2):diff(axis) / spacing
    local inside = (part(y, 3, length - 2) - part(y, 1, length - 2)) / (2 * spacing)
    return st.concat({first, inside, last}, axis):astype(dtype)
  end
  local steps = steps_between(spacing, t, axis, y:dtype())
  local slopes = y:diff(axis) / steps
  local before, after = part(steps, 1, length - 2), part(steps, 2, length - 2)
  local inside = (part(slopes, 1, length - 2) * after + part(slopes, 2, length - 2) * before) / (before + after)
  return st.concat({part(slopes, 1, 1), inside, part(slopes, length - 1, 1)}, axis):astype(dtype)
end, {static = {3}})

define{
  name = "gradient", method = true, arguments = 1, settings = {"axis", "spacing", "out"},
  body = function(t, settings)
    local axis, length = check.axis(settings.axis, t, -1)
    if length < 2 then library.raise("axis %s must have 2 samples or more, got shape %s", axis, t:shape()) end
    local spacing = settings.spacing == nil and 1 or settings.spacing ---@type any
    if library.type(spacing) == "number" then
      spacing = spacing + 0.0
    elseif library.type(spacing) ~= "userdata" then
      spacing = vector_like(spacing, "the spacing", t)
    end
    return differentiate(t, spacing, axis, {out = settings.out})
  end,
}

local integrate = st.fuse(function(t, x, axis)
  local dtype, count = common.inexact_dtype(common.promote(t:dtype(), (x or t):dtype())), t:size(axis) - 1
  local y = t:astype(common.working_dtype(dtype))
  if not x and count > 0 then
    local ends = y:select(axis, 1) / 2 + y:select(axis, -1) / 2
    return (y:narrow(axis, 2, count - 1):sum(axis) + ends):astype(dtype)
  end
  local heights = count > 0 and y:narrow(axis, 1, count) + y:narrow(axis, 2, count) or y:narrow(axis, 1, 0)
  local areas = x and heights * steps_between(x, t, axis, y:dtype()) or heights
  return (areas:sum(axis) / 2):astype(dtype)
end, {static = {3}})

define{
  name = "trapezoid", method = true, arguments = 1, settings = {"x", "axis", "out"},
  body = function(y, settings)
    local axis = check.axis(settings.axis, y, -1)
    local x = settings.x ~= nil and common.tensor_like(settings.x, "x", y) or nil
    return common.result(integrate(y, x, axis), settings.out)
  end,
}

-- A long polynomial is taken this many coefficients at a time, which bounds the size of a trace.
local TERMS_AT_ONCE = 64

local continue_horner = st.fuse(function(total, coefficients, x)
  total = total or st.zeros_like(x * coefficients:slice(1)) + coefficients:slice(1)
  for i = 2, #coefficients do total = total * x + coefficients:slice(i) end
  return total
end)

define{
  name = "polyval", method = true, arguments = 2, converts = true, settings = {"out"},
  body = function(given_coefficients, given, settings)
    local coefficients = vector_like(given_coefficients, "the coefficients", given)
    local x = common.tensor_like(given, "x", coefficients)
    local total = #coefficients == 0 and st.zeros_like(x, common.promote(x:dtype(), coefficients:dtype())) or nil
    -- Each part after the first begins with a coefficient that the total already holds.
    for first = 1, #coefficients - (#coefficients > 1 and 1 or 0), TERMS_AT_ONCE do
      library.poll()
      local last = first + TERMS_AT_ONCE < #coefficients and first + TERMS_AT_ONCE or #coefficients
      total = continue_horner(total, coefficients:slice{first, last}, x)
    end
    return st.is_tensor(given) and total or common.result(total --[[@as striate.Tensor]], settings.out)
  end,
}
