---Selecting along an axis, membership, and the distinct values and slices of a tensor.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

---The key in which `indices` select along an axis, and each other axis keeps its own places.
---@param t striate.Tensor
---@param given any
---@param given_axis any
---@return striate.Tensor[]
local function key_along(t, given, given_axis)
  local axis, indices = check.axis(given_axis, t, -1), common.tensor_like(given, "the indices", t)
  local shape, lengths, key = t:shape(), indices:shape(), {}
  if indices:dtype() == "bool" then library.raise("indices must be integers, got bool") end
  local matches = #lengths == #shape
  for i = 1, #shape do
    matches = matches and (i == axis or shape[i] == lengths[i] or shape[i] == 1 or lengths[i] == 1)
  end
  if not matches then
    library.raise("indices of shape %s do not match shape %s on the axes other than %s", lengths, shape, axis)
  end
  for i = 1, #shape do
    key[i] = i == axis and indices or common.along(st.range(1, shape[i], {device = t:device()}), i, #shape)
  end
  return key
end

define{
  name = "take_along_axis", method = true, arguments = 2, settings = {"axis", "out"},
  body = function(t, indices, settings) return t[key_along(t, indices, settings.axis)] end,
}

define{
  name = "put_along_axis", method = true, arguments = 3, settings = {"axis", "combine"},
  body = function(t, indices, values, settings)
    library.put_at(t, key_along(t, indices, settings.axis), values, settings.combine)
    return t
  end,
}

-- Up to this many values, a comparison with each is quicker than a search.
local FEW_VALUES = 32
local LEVELS = {uint8 = 256, uint16 = 65536}

local equals_any = st.fuse(function(t, values)
  if #values > FEW_VALUES then return t:unsqueeze(-1):eq(values):any(-1) end
  local found = st.zeros_like(t, "bool")
  for i = 1, #values do found = found:bor(t:eq(values:slice(i))) end
  return found
end)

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
