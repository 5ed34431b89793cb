---Functions that rearrange axes, and cut or repeat along one.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

-- Each view takes a few hundred bytes that the memory limit does not count.
local MOST_PIECES = 1048576

---@param value any
---@return striate.Tensor[]
local function check_tensors(value)
  local list = check.list(value, "the list")
  for i = 1, #list do check.tensor(list[i], "each entry of the list") end
  return list
end

---@param shapes integer[][]
---@return integer[]
local function common_shape(shapes)
  local result, ndim = {}, 0
  for i = 1, #shapes do ndim = #shapes[i] > ndim and #shapes[i] or ndim end
  for axis = 1, ndim do
    local longest
    for i = 1, #shapes do
      local length = shapes[i][axis - ndim + #shapes[i]] or 1
      if length < 0 then library.raise("shape %s has a negative length", shapes[i]) end
      if length ~= 1 and longest and length ~= result[axis] then
        library.raise("shapes %s and %s do not broadcast", longest, shapes[i])
      end
      if not longest then result[axis], longest = length, length ~= 1 and shapes[i] or nil end
    end
  end
  return result
end

define{
  name = "broadcast_shapes", arguments = 1,
  body = function(list)
    local shapes = check.list(list, "the list")
    for i = 1, #shapes do shapes[i] = check.integers(shapes[i], "each shape") end
    return common_shape(shapes)
  end,
}

define{
  name = "broadcast_tensors", arguments = 1,
  body = function(list)
    local tensors, shapes = check_tensors(list), {}
    for i = 1, #tensors do shapes[i] = tensors[i]:shape() end
    local shape = common_shape(shapes)
    for i = 1, #tensors do tensors[i] = tensors[i]:broadcast_to(shape) end
    return tensors
  end,
}

define{
  name = "meshgrid", arguments = 1, settings = {"indexing"},
  body = function(list, settings)
    local vectors, indexing = check_tensors(list), settings.indexing
    if indexing ~= nil and indexing ~= "xy" and indexing ~= "ij" then
      library.raise("indexing must be 'xy' or 'ij', got %s", indexing)
    end
    local axes, shape = {}, {}
    for i = 1, #vectors do
      axes[i] = indexing ~= "ij" and #vectors > 1 and i <= 2 and 3 - i or i
      shape[axes[i]] = vectors[i]:size()
    end
    for i = 1, #vectors do vectors[i] = common.along(vectors[i], axes[i], #shape):broadcast_to(shape) end
    return vectors
  end,
}

define{
  name = "moveaxis", method = true, arguments = 3,
  body = function(t, from, to)
    if from == nil or to == nil then library.raise("expected the axes to move, and their new places") end
    from, to = check.axes(from, t), check.axes(to, t)
    if #from ~= #to then library.raise("the axes %s and their new places %s differ in number", from, to) end
    return t:permute(common.moved_order(t:ndim(), from, to))
  end,
}

---@param count number
local function check_piece_count(count)
  if count > MOST_PIECES then library.raise("the result would be more than %s views; use a loop", MOST_PIECES) end
end

define{
  name = "unstack", method = true, arguments = 1, settings = {"axis"},
  body = function(t, settings)
    local axis, length = check.axis(settings.axis, t, 1)
    check_piece_count(length)
    local slices = {}
    for i = 1, length do
      if i % 1024 == 0 then library.poll() end
      slices[i] = t:select(axis, i)
    end
    return slices
  end,
}

---@param given any A list of lengths, or one length for all the pieces but the last.
---@param total integer
---@return any[]
local function piece_lengths(given, total)
  if library.type(given) ~= "number" then return check.list(given, "the lengths") end
  local each, lengths = check.integer(given, "the length"), {}
  if each < 1 then library.raise("the length must be 1 or more, got %s", each) end
  check_piece_count(total / each)
  while total > 0 do
    lengths[#lengths + 1] = total < each and total or each
    total = total - each
  end
  return lengths
end

define{
  name = "split", method = true, arguments = 2, settings = {"axis"},
  body = function(t, given, settings)
    local axis, total = check.axis(settings.axis, t, 1)
    local lengths, pieces, left = piece_lengths(given, total), {}, total
    for i = 1, #lengths do
      if i % 1024 == 0 then library.poll() end
      local length = check.count(lengths[i], "each length")
      if length > left then library.raise("the lengths add up to more than the %s of axis %s", total, axis) end
      pieces[i], left = t:narrow(axis, total - left + 1, length), left - length
    end
    if left > 0 then library.raise("the lengths add up to %s, but axis %s has length %s", total - left, axis, total) end
    return pieces
  end,
}

---Each index from 1, as often as its count says.
---@param counts striate.Tensor
---@return striate.Tensor
local function repeated_indices(counts)
  library.shapes_result(counts)
  if counts:size() == 0 then return counts:astype "int64" end
  if not st.isdtype(counts, "integral") then library.raise("the counts must be integers, got " .. counts:dtype()) end
  if counts:min() < 0 then library.raise("the counts must be 0 or more, got %s", counts:min()) end
  local most = counts:max()
  if most < 0 or most > 2 ^ 62 / counts:size() then library.raise("the count %s is too large", most) end
  -- The running count of the runs that start at or before a place is the index there.
  local ends = counts:cumsum{dtype = "int64"}
  local total = ends:get(-1) --[[@as integer]]
  return (ends - counts:astype "int64" + 1):bincount{length = total + 1}:narrow(1, 1, total):cumsum()
end

define{
  name = "repeat_interleave", method = true, arguments = 2, settings = {"axis", "out"},
  body = function(t, counts, settings)
    local repeated = library.repeat_each(t, counts, settings.axis)
    if repeated then return repeated end
    local axis, length = check.axis(settings.axis, t, 1)
    if library.type(counts) == "number" then
      return t:embed(axis, {length, check.count(counts, "the count")}, {1, 0}):copy():merge(axis, axis + 1)
    end
    local given = common.tensor_like(counts, "the counts")
    if given:ndim() > 1 or (given:size() ~= 1 and given:size() ~= length) then
      library.raise("expected one count, or one for each of %s places, got shape %s", length, given:shape())
    end
    local indices = repeated_indices(given:broadcast_to{length})
    return t:take(given == counts and indices or indices:to(t:device()), {axis = axis, out = settings.out})
  end,
}
