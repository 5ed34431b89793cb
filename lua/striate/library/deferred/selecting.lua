---Membership, and the distinct values and slices of a tensor.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

-- Up to this many values, a comparison with each is quicker than a search.
local FEW_VALUES = 32
local LEVELS = {uint8 = 256, uint16 = 65536}

local equals_any = st.fuse(function(t, values)
  if #values > FEW_VALUES then return t:unsqueeze(-1):eq(values):any(-1) end
  local found = st.zeros_like(t, "bool")
  for i = 1, #values do found = found:bor(t:eq(values:slice(i))) end
  return found
end)

-- Below this many elements, a search is over before a table of the values could be made.
local FEW_ELEMENTS = 2048
local FITS_INT64 = {int8 = true, int16 = true, int32 = true, int64 = true, uint8 = true, uint16 = true, uint32 = true}

local places_in_table = st.fuse(function(t, below, above, dtype)
  return (t:astype "int64":clamp(below, above) - below):astype(dtype)
end, {static = {4}})

---Looks integers up in a table that has a flag for each from the least value to the greatest. Gives nil for other
---dtypes, and where that table would be larger than the scratch of a search.
---@param t striate.Tensor
---@param values striate.Tensor
---@return striate.Tensor?
local function look_up_integers(t, values)
  if not FITS_INT64[t:dtype()] or not FITS_INT64[values:dtype()] or t:size() < FEW_ELEMENTS then return nil end
  if library.is_traced(t) or library.is_traced(values) or t:device() ~= "cpu" then return nil end
  local reals = values:astype "float64"
  local least, greatest = reals:min(), reals:max()
  if least < -2 ^ 52 or greatest > 2 ^ 52 or greatest - least > 4 * t:size() or greatest - least > 2 ^ 31 then
    return nil
  end
  local below, above = library.round_down(least) - 1, library.round_down(greatest) + 1
  local flags = st.zeros({above - below + 1}, "bool"):put(st.sub(values, below - 1, "int64"), true)
  return flags:lookup(places_in_table(t, below, above, #flags <= 65536 and "uint16" or "uint32"))
end

---@param t striate.Tensor
---@param values striate.Tensor A vector.
---@return striate.Tensor
local function is_among(t, values)
  local levels = LEVELS[t:dtype()]
  if #values <= FEW_VALUES or common.kinds[common.promote(t:dtype(), values:dtype())] == "complex" then
    return equals_any(t, values)
  elseif levels and t:size() > levels then
    return is_among(st.range(0, levels - 1, {dtype = t:dtype(), device = t:device()}), values):lookup(t)
  end
  local found = look_up_integers(t, values)
  if found then return found end
  local sorted = values:sort()
  return sorted:take(sorted:narrow(1, 1, #sorted - 1):searchsorted(t)):eq(t)
end

define{
  name = "isin", method = true, arguments = 2, converts = true, settings = {"out"},
  body = function(t, values)
    t = common.tensor_like(t, "the first argument", values)
    return is_among(t, common.tensor_like(values, "the values", t):flatten())
  end,
}

---The first place in row-major order where each of `count` codes occurs.
---@param codes striate.Tensor
---@param count integer
---@return striate.Tensor
local function first_places(codes, count)
  local on = {device = codes:device()}
  return st.full({count}, codes:size(), on):put(codes:flatten(), st.range(1, codes:size(), on), {combine = "min"})
end

define{
  name = "unique_all", method = true, arguments = 1,
  body = function(t)
    local values, inverse, counts = t:unique()
    return values, first_places(inverse, #values), inverse, counts
  end,
}

---Packs the neighbouring codes in each row into one integer, as the digits of a number, which keeps their order.
---@param codes striate.Tensor A matrix of codes from 1 to `count`.
---@param count integer
---@return striate.Tensor
local function pack_columns(codes, count)
  local digits, power = 1, count
  while digits < codes:size(2) and power < 2 ^ 62 / count do digits, power = digits + 1, power * count end
  if digits == 1 then library.raise("%s distinct values are too many to compare by slices", count) end
  local weights = {[digits] = 1}
  for i = digits - 1, 1, -1 do weights[i] = weights[i + 1] * count end
  local groups = codes:pad{{0, 0}, {0, -codes:size(2) % digits}}:unfold(2, digits, digits)
  return common.sum_products(groups, st.tensor(weights, {device = codes:device()}), -1)
end

---Does `unique` for the slices along an axis. The ranks of the elements are packed and ranked again, until each slice
---has one.
---@param t striate.Tensor
---@param given_axis any
---@return striate.Tensor slices
---@return striate.Tensor inverse
---@return striate.Tensor counts
local function unique_slices(t, given_axis)
  local axis, length = check.axis(given_axis, t, 1)
  local rows = t:size() == 0 and st.zeros({length, 1}, {dtype = "int8", device = t:device()})
    or t:permute(common.moved_order(t:ndim(), {axis}, {1})):reshape{length, -1}
  local distinct, codes, counts = rows:unique()
  while codes:size(2) > 1 do distinct, codes, counts = pack_columns(codes, #distinct):unique() end
  return t:take(first_places(codes, #distinct), axis), codes:flatten(), counts
end

return {unique_slices = unique_slices}
