---Codes for strings, and reductions over the groups that codes name.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

define{
  name = "factorize", arguments = 1,
  body = function(strings)
    local codes, distinct, code_of = check.list(strings, "the strings"), {}, {}
    for i = 1, #codes do
      local text = codes[i]
      if not code_of[text] then
        if library.type(text) ~= "string" then library.raise("entry %s of the list is not a string", i) end
        distinct[#distinct + 1] = text
        code_of[text] = #distinct
      end
      codes[i] = code_of[text]
    end
    return st.tensor(codes, "int64"), distinct
  end,
}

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

---@param values striate.Tensor
---@param codes striate.Tensor
---@param counts striate.Tensor
---@param is_gap striate.Tensor|false
---@param how "min"|"max"
---@return striate.Tensor
local function extremes(values, codes, counts, is_gap, how)
  common.refuse_complex(values, "the values")
  local dtype = values:dtype()
  if dtype == "bool" then
    return fold_groups(values, codes, #counts, "uint8", how == "min" and 1 or 0, how):astype "bool"
  end
  local start = how == "min" and 1 / 0 or -1 / 0
  if not common.is_inexact(dtype) then
    -- The infinity saturates, to a value that a Lua number may not hold.
    return fold_groups(values, codes, #counts, dtype, st.full({}, start):astype(dtype):to(values:device()), how)
  end
  local found = fold_groups(is_gap and st.where(is_gap, start, values) or values, codes, #counts, dtype, start, how)
  return st.where(counts:eq(0), 0 / 0, found)
end

---Floats are summed in the widest dtype that the device has, since each group's are added in order.
---@param values striate.Tensor
---@param codes striate.Tensor
---@param counts striate.Tensor
---@param is_gap striate.Tensor|false
---@param how "sum"|"mean"
---@return striate.Tensor
local function totals(values, codes, counts, is_gap, how)
  local dtype = values:dtype()
  if how == "sum" and not common.is_inexact(dtype) then
    return fold_groups(values, codes, #counts, common.kinds[dtype] == "unsigned" and "uint64" or "int64", 0, "+")
  end
  local wide = common.wide_dtype(nil, values)
  local sums = fold_groups(is_gap and st.where(is_gap, 0, values) or values, codes, #counts, wide, 0, "+")
  return common.in_dtype(how == "mean" and st.div(sums, counts, wide) or sums, common.inexact_dtype(dtype))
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
    if not st.isdtype(codes, "integral") then library.raise("the codes must be integers, got " .. codes:dtype()) end
    local is_gap = check.boolean(settings.skipnan, "skipnan") and common.is_inexact(values:dtype()) and values:isnan()
    local counts = codes:bincount{length = settings.length}
    if is_gap then
      counts = fold_groups(is_gap:bnot(), codes, #counts, "int64", 0, "+")
    else
      counts = common.along(counts, 1, values:ndim())
    end
    if how ~= "count" then return REDUCERS[how](values, codes, counts, is_gap, how) end
    local shape = values:shape()
    shape[1] = #counts
    return counts:broadcast_to(shape):copy()
  end,
}
