---st.eye, st.diff and st.tile.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define

local MAX_NDIM = 16

define{
  name = "eye", arguments = 1, settings = {"dtype", "device"},
  ---@param length any
  ---@param settings striate.FillSettings
  ---@return striate.Tensor
  body = function(length, settings)
    length = check.count(length, "the length")
    local matrix = st.zeros({length, length}, settings)
    matrix:diagonal():fill(true)
    return matrix
  end,
}

define{
  name = "diff", method = true, arguments = 1, settings = {"axis", "out"},
  ---@param t striate.Tensor
  ---@param settings striate.AxisSettings
  ---@return striate.Tensor
  body = function(t, settings)
    local axis, length = check.axis(settings.axis, t, -1)
    local count = length > 0 and length - 1 or 0
    local difference = t:dtype() == "bool" and st.ne or st.sub
    return difference(t:narrow(axis, 2, count), t:narrow(axis, 1, count), settings.out and {out = settings.out})
  end,
}

---Fills `result` with copies of `t`, by a broadcast along a new axis in front of each of its own.
---If that would be too many axes, it pads `t` by wrapping instead.
---@param result striate.Tensor
---@param t striate.Tensor
---@param lengths integer[] The shape of `t`, with as many axes as `result`.
---@param counts integer[] The number of copies along each axis.
local function fill_with_copies(result, t, lengths, counts)
  -- The nils reserve room, since growing a table costs more than copying a small tensor.
  local target, source, ndim = {nil, nil, nil, nil}, {nil, nil, nil, nil}, 0
  for axis = 1, #lengths do
    if counts[axis] > 1 then ndim = ndim + 1; target[ndim], source[ndim] = counts[axis], 1 end
    if lengths[axis] > 1 then ndim = ndim + 1; target[ndim], source[ndim] = lengths[axis], lengths[axis] end
  end
  if ndim <= MAX_NDIM then
    result:reshape(target):assign(t:reshape(source))
    return
  end
  local widths = {}
  for axis = 1, #lengths do widths[axis] = {0, lengths[axis] * (counts[axis] - 1)} end
  result:assign(t:contiguous():reshape(lengths):pad(widths, {mode = "wrap"}))
end

---Gives `list` itself, or if it is shorter than `length`, a copy with ones in front.
---@param list integer[]
---@param length integer
---@return integer[]
local function with_leading_ones(list, length)
  if #list >= length then return list end
  local longer = {}
  for i = 1, length do longer[i] = list[i - length + #list] or 1 end
  return longer
end

define{
  name = "tile", method = true, arguments = 2, settings = {"out"},
  ---@param t striate.Tensor
  ---@param repeats any
  ---@param settings striate.OutSettings
  ---@return striate.Tensor
  body = function(t, repeats, settings)
    repeats = check.integers(repeats, "repeats")
    local given = t:shape()
    local lengths, counts = with_leading_ones(given, #repeats), with_leading_ones(repeats, #given)
    local shape, is_empty = {nil, nil}, false
    for axis = 1, #lengths do
      local length, count = lengths[axis], counts[axis]
      shape[axis] = length * count
      -- A product that overflows either wraps to a negative integer or is above 1e19.
      if count < 0 or shape[axis] < 0 or (length + 0.0) * count > 1e19 then
        library.raise("shape %s cannot be repeated %s times", given, repeats)
      end
      is_empty = is_empty or shape[axis] == 0
    end
    local result = library.new_result(t, shape, nil, settings.out)
    if not is_empty then fill_with_copies(result, t, lengths, counts) end
    return result
  end,
}
