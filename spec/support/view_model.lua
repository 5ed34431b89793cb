-- A naive model of views, and random chains of them. A model is a shape and a function from an
-- index to a value; it knows nothing of strides.
local model = {}

local random = math.random

local function copy(list)
  return table.move(list, 1, #list, 1, {})
end

-- `list` with `items` in place of `removed` entries from `first` on.
local function splice(list, first, removed, items)
  local result = table.move(list, 1, first - 1, 1, {})
  table.move(items, 1, #items, first, result)
  return table.move(list, first + removed, #list, #result + 1, result)
end

function model.size(shape)
  local size = 1
  for _, length in ipairs(shape) do size = size * length end
  return size
end

local function ravel(index, shape)
  local place = 0
  for axis, length in ipairs(shape) do place = place * length + index[axis] - 1 end
  return place
end

local function unravel(place, shape)
  local index = {}
  for axis = #shape, 1, -1 do index[axis], place = place % shape[axis] + 1, math.floor(place / shape[axis]) end
  return index
end

-- The numbers from 1 on, in row-major order.
function model.counting(shape)
  return {shape = shape, at = function(index) return ravel(index, shape) + 1 end}
end

function model.values(view)
  local values = {}
  for place = 1, model.size(view.shape) do values[place] = view.at(unravel(place - 1, view.shape)) end
  return values
end

local function derive(source, shape, to_source)
  return {shape = shape, at = function(index) return source.at(to_source(index)) end}
end

local function embedded(source, axis, lengths, coefficients, offset)
  return derive(source, splice(source.shape, axis, 1, lengths), function(index)
    local place = 1 + offset
    for k = 1, #lengths do place = place + (index[axis + k - 1] - 1) * coefficients[k] end
    return splice(index, axis, #lengths, {place})
  end)
end

local function permuted(source, order)
  local shape = {}
  for axis, old in ipairs(order) do shape[axis] = source.shape[old] end
  return derive(source, shape, function(index)
    local result = {}
    for axis, old in ipairs(order) do result[old] = index[axis] end
    return result
  end)
end

local function reshaped(source, shape)
  return derive(source, shape, function(index) return unravel(ravel(index, shape), source.shape) end)
end

local function identity(count)
  local order = {}
  for axis = 1, count do order[axis] = axis end
  return order
end

-- Half the time, the same place counted from the end.
local function spell(place, length)
  return random(2) == 1 and place or place - length - 1
end

local PAD_RULES = {
  constant = function() return nil end,
  edge = function(place, length) return math.max(1, math.min(place, length)) end,
  wrap = function(place, length) return (place - 1) % length + 1 end,
  reflect = function(place, length)
    while length > 1 and (place < 1 or place > length) do
      place = place < 1 and 2 - place or 2 * length - place
    end
    return length == 1 and 1 or place
  end,
}

-- Each takes a tensor, its model and an axis, and returns both after one random view, or nothing.
local steps = {}

function steps.select(tensor, source, axis)
  local length = source.shape[axis]
  if length == 0 then return end
  local place = random(length)
  return tensor:select(spell(axis, #source.shape), spell(place, length)),
    embedded(source, axis, {}, {}, place - 1)
end

function steps.slice(tensor, source, axis)
  local length = source.shape[axis]
  if length == 0 then return end
  local first, last, step = random(length), random(length), random(3)
  if (first > last) == (random(12) > 1) then step = -step end
  local ranges = {}
  for before = 1, axis - 1 do ranges[before] = {} end
  ranges[axis] = {spell(first, length), spell(last, length), step}
  return random(2) == 1 and tensor[ranges] or tensor:slice(table.unpack(ranges)),
    embedded(source, axis, {math.max(math.floor((last - first) / step) + 1, 0)}, {step}, first - 1)
end

function steps.narrow(tensor, source, axis)
  local length = source.shape[axis]
  if length == 0 then return end
  local first = random(math.floor((length + 1) / 2))
  local count = random(math.floor((length - first) / 2) + 1, length - first + 1)
  return tensor:narrow(axis, spell(first, length), count), embedded(source, axis, {count}, {1}, first - 1)
end

function steps.flip(tensor, source, axis)
  local length = source.shape[axis]
  return tensor:flip(axis), embedded(source, axis, {length}, {-1}, length - 1)
end

function steps.transpose(tensor, source, axis)
  local order, other = identity(#source.shape), random(#source.shape)
  order[axis], order[other] = other, axis
  return tensor:transpose(axis, other), permuted(source, order)
end

function steps.permute(tensor, source)
  local order = identity(#source.shape)
  for last = #order, 2, -1 do
    local other = random(last)
    order[last], order[other] = order[other], order[last]
  end
  return tensor:permute(order), permuted(source, order)
end

function steps.diagonal(tensor, source)
  local shape = source.shape
  if #shape < 2 then return end
  local result = splice(shape, 1, 2, {})
  result[#result + 1] = math.min(shape[1], shape[2])
  return tensor:diagonal(), derive(source, result, function(index)
    return splice(splice(index, #index, 1, {}), 1, 0, {index[#index], index[#index]})
  end)
end

function steps.squeeze(tensor, source)
  local shape = {}
  for _, length in ipairs(source.shape) do
    if length ~= 1 then shape[#shape + 1] = length end
  end
  return tensor:squeeze(), reshaped(source, shape)
end

function steps.broadcast(tensor, source, axis)
  local shape = splice(source.shape, axis, 0, {random(3)})
  return tensor:unsqueeze(axis):broadcast_to(shape),
    derive(source, shape, function(index) return splice(index, axis, 1, {}) end)
end

function steps.reshape(tensor, source)
  local rest, shape = model.size(source.shape), {}
  for _ = 1, random(0, 6) do
    local length = random(5)
    if rest % length == 0 and #shape < 3 then shape[#shape + 1], rest = length, math.floor(rest / length) end
  end
  local place = random(#shape + 1)
  return tensor:reshape(splice(shape, place, 0, {-1})), reshaped(source, splice(shape, place, 0, {rest}))
end

function steps.embed(tensor, source, axis)
  local lengths, coefficients, low, high = {}, {}, 0, 0
  for k = 1, random(2) do
    lengths[k], coefficients[k] = random(4), random(-2, 3)
    local span = (lengths[k] - 1) * coefficients[k]
    low, high = low + math.min(span, 0), high + math.max(span, 0)
  end
  if high - low >= source.shape[axis] then return end
  local offset = random(-low, source.shape[axis] - 1 - high)
  return tensor:embed(axis, lengths, coefficients, offset),
    embedded(source, axis, lengths, coefficients, offset)
end

function steps.unfold(tensor, source, axis)
  local size, step, dilation = random(3), random(2), random(2)
  local room = source.shape[axis] - (size - 1) * dilation
  if room < 1 then return end
  local windows = embedded(source, axis, {math.floor((room - 1) / step) + 1, size}, {step, dilation}, 0)
  local order = splice(identity(#windows.shape), axis + 1, 1, {})
  order[#order + 1] = axis + 1
  return tensor:unfold(axis, size, step, dilation), permuted(windows, order)
end

function steps.pad(tensor, source)
  local mode = ({"constant", "edge", "reflect", "wrap"})[random(4)]
  if model.size(source.shape) == 0 then mode = "constant" end
  local value = mode == "constant" and random(0, 1) or nil
  local widths, shape = {}, {}
  for axis, length in ipairs(source.shape) do
    local most = ({0, 1, 2, 7})[random(4)]
    widths[axis] = {random(0, most), random(0, most)}
    shape[axis] = widths[axis][1] + length + widths[axis][2]
  end
  local function at(index)
    local inner = {}
    for axis, length in ipairs(source.shape) do
      local place = index[axis] - widths[axis][1]
      inner[axis] = place >= 1 and place <= length and place or PAD_RULES[mode](place, length)
      if not inner[axis] then return value end
    end
    return source.at(inner)
  end
  return tensor:pad(widths, {mode = mode, value = value}), {shape = shape, at = at}
end

function steps.merge(tensor, source, axis)
  local last = random(axis, #source.shape)
  local merged = model.size(table.move(source.shape, axis, last, 1, {}))
  return tensor:merge(axis, last), reshaped(source, splice(source.shape, axis, last - axis + 1, {merged}))
end

local STEP_NAMES = {"pad", "merge"} -- twice as often as the rest
for name in pairs(steps) do STEP_NAMES[#STEP_NAMES + 1] = name end
table.sort(STEP_NAMES)

-- Mostly short axes, and now and then one that is longer than a packet or a short row.
function model.random_shape()
  local shape = {}
  for axis = 1, random(4) do shape[axis] = random(40) == 1 and 0 or random(5) end
  if random(2) == 1 then shape[random(#shape)] = random(30, #shape < 3 and 200 or 40) end
  return shape
end

-- Applies up to `count` random views to both. Also returns their names.
function model.random_chain(tensor, source, count)
  local names = {}
  for _ = 1, count do
    if #source.shape == 0 then break end
    local name = STEP_NAMES[random(#STEP_NAMES)]
    local view, derived = steps[name](tensor, source, random(#source.shape))
    if view and #derived.shape <= 6 and model.size(derived.shape) <= 3000 then
      tensor, source, names[#names + 1] = view, derived, name
    end
  end
  return tensor, {shape = copy(source.shape), at = source.at}, table.concat(names, " ")
end

return model
