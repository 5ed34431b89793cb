---Reductions over the groups that codes name.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

---A tensor with a row for each of `length` groups, which starts as `start` and is combined with their values.
---@param values striate.Tensor
---@param codes striate.Tensor
---@param length integer
---@param dtype striate.Dtype
---@param start number|striate.Tensor
---@param combine striate.Combine
---@return striate.Tensor
local function fold_groups(values, codes, length, dtype, start, combine)
  local shape = values:shape()
  shape[1] = length
  return library.new_result(values, shape, dtype):assign(start):put(codes, values, {combine = combine})
end

---How many values each group has, in a shape that broadcasts with the groups' rows.
---@param values striate.Tensor
---@param codes striate.Tensor
---@param length any The setting of that name.
---@param is_gap striate.Tensor|false
---@return striate.Tensor
local function count_members(values, codes, length, is_gap)
  local counts, ndim = codes:bincount{length = length}, values:ndim()
  if is_gap then return fold_groups(is_gap:bnot(), codes, #counts, "int64", 0, "+") end
  return ndim == 1 and counts or common.along(counts, 1, ndim)
end

local bounds = st.fuse(function(codes) return codes:min(), codes:max() end)

---How many groups there are. A code that has none is left to `bincount`, which has the errors.
---@param codes striate.Tensor
---@param length any The setting of that name.
---@return integer
local function count_groups(codes, length)
  length = length ~= nil and check.count(length, "length") or nil
  if #codes > 0 then
    local least, greatest = bounds(codes)
    if least >= 1 and greatest >= least and greatest <= (length or greatest) then return length or greatest end
  end
  return #codes:bincount{length = length}
end

---@param values striate.Tensor
---@param codes striate.Tensor
---@param given_length any
---@param is_gap striate.Tensor|false
---@param how "min"|"max"
---@return striate.Tensor
local function extremes(values, codes, given_length, is_gap, how)
  local dtype, length = values:dtype(), count_groups(codes, given_length)
  common.refuse_complex(values, "the values")
  if dtype == "bool" then
    return fold_groups(values, codes, length, "uint8", how == "min" and 1 or 0, how):astype "bool"
  end
  local start = how == "min" and 1 / 0 or -1 / 0
  if not common.is_inexact(dtype) then
    -- The infinity saturates, to a value that a Lua number may not hold.
    return fold_groups(values, codes, length, dtype, st.full({}, start):astype(dtype):to(values:device()), how)
  end
  local found = fold_groups(is_gap and st.where(is_gap, start, values) or values, codes, length, dtype, start, how)
  -- Only a group that is still at the start can be empty.
  if not found:eq(start):any() then return found end
  return st.where(count_members(values, codes, length, is_gap):eq(0), 0 / 0, found)
end

---Floats are summed in the widest dtype that the device has, since each group's are added in order.
---@param values striate.Tensor
---@param codes striate.Tensor
---@param given_length any
---@param is_gap striate.Tensor|false
---@param how "sum"|"mean"
---@return striate.Tensor
local function totals(values, codes, given_length, is_gap, how)
  local counts = how == "mean" and count_members(values, codes, given_length, is_gap)
  local dtype, length = values:dtype(), counts and #counts or count_groups(codes, given_length)
  if not counts and not common.is_inexact(dtype) then
    return fold_groups(values, codes, length, common.kinds[dtype] == "unsigned" and "uint64" or "int64", 0, "+")
  end
  local wide = common.wide_dtype(nil, values)
  local sums = fold_groups(is_gap and st.where(is_gap, 0, values) or values, codes, length, wide, 0, "+")
  return common.in_dtype(counts and st.div(sums, counts, wide) or sums, common.inexact_dtype(dtype))
end

local REDUCERS = {sum = totals, mean = totals, min = extremes, max = extremes}

define{
  name = "reduce_by", method = true, arguments = 3, settings = {"skipnan", "length", "out"},
  body = function(values, codes, how, settings)
    if not REDUCERS[how] and how ~= "count" then
      library.raise("the reduction must be 'sum', 'mean', 'min', 'max' or 'count', got %s", how)
    end
    if check.tensor(codes, "the codes"):ndim() ~= 1 or values:ndim() == 0 or #codes ~= #values then
      library.raise("expected a code for each row of shape %s, got shape %s", values:shape(), codes:shape())
    end
    local kind = common.kinds[codes:dtype()]
    if kind ~= "signed" and kind ~= "unsigned" then
      library.raise("the codes must be integers, got " .. codes:dtype())
    end
    local is_gap = check.boolean(settings.skipnan, "skipnan") and common.is_inexact(values:dtype()) and values:isnan()
    if REDUCERS[how] then return REDUCERS[how](values, codes, settings.length, is_gap, how) end
    local counts = count_members(values, codes, settings.length, is_gap)
    local shape = values:shape()
    shape[1] = #counts
    return counts:broadcast_to(shape):copy()
  end,
}
