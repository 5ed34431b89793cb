-- The steps of random pipelines that only move elements, so that a slack carries over unchanged. Each takes a
-- graph and a tensor value, and returns the new value.
local Graph = require "spec.support.pipeline_graph"

local chance, pick, list, copy, need = Graph.chance, Graph.pick, Graph.list, Graph.copy, Graph.need
local random = math.random

local views = {}

-- Returns an axis, its length, and the axis as the call will spell it.
local function some_axis(x)
  local axis = random(need(#x.shape > 0) and #x.shape)
  return axis, x.shape[axis], chance(0.2) and axis - #x.shape - 1 or axis
end

local function some_index(length)
  return random(need(length > 0) and length) * pick{1, 1, -1}
end

local function some_range(length)
  if length == 0 or chance(0.3) then return "{}" end
  if chance(0.02) then return "{2, 1}" end
  local margin = chance(0.7) and math.min(2, math.floor((length - 1) / 2)) or math.floor((length - 1) / 2)
  local first, last, step = 1 + random(0, margin), -1 - random(0, margin), pick{1, 1, 1, 1, 2, 3, -1, -2}
  return step == 1 and list{first, last} or step > 0 and list{first, last, step} or list{last, first, step}
end

function views.slice(g, x)
  local slices, keeps_axis = {}, false
  for axis = 1, (some_axis(x)) do
    slices[axis] = chance(0.12) and some_index(x.shape[axis]) or some_range(x.shape[axis])
    keeps_axis = keeps_axis or type(slices[axis]) == "string"
  end
  -- Brackets that drop every axis would read a value.
  return g:step(keeps_axis and chance(0.7) and "%s[{%s}]" or "%s:slice(%s)", x, table.concat(slices, ", "))
end

function views.select(g, x)
  local axis, length, spelled = some_axis(x)
  if axis == 1 and #x.shape > 1 then return g:step("%s[%d]", x, some_index(length)) end
  return g:step("%s:select(%d, %d)", x, spelled, some_index(length))
end

function views.narrow(g, x)
  local _, length, axis = some_axis(x)
  local first = random(need(length > 0) and math.min(length, 3))
  return g:step("%s:narrow(%d, %d, %s:size(%d) - %d)", x, axis, first, x, axis, first - random(0, 1))
end

function views.flip(g, x) return g:step("%s:flip(%d)", x, select(3, some_axis(x))) end

function views.transpose(g, x)
  if chance(0.5) then return g:step("%s:transpose()", x) end
  return g:step("%s:transpose(%d, %d)", x, some_axis(x), (select(3, some_axis(x))))
end

function views.permute(g, x) return g:step("%s:permute%s", x, list(Graph.permutation(#x.shape))) end

function views.squeeze(g, x)
  local _, length, axis = some_axis(x)
  return g:step("%s:squeeze(%s)", x, length == 1 and axis or "")
end

function views.unsqueeze(g, x) return g:step("%s:unsqueeze(%d)", x, random(#x.shape + 1)) end

function views.broadcast_to(g, x)
  local shape = copy(x.shape)
  for axis, length in ipairs(shape) do shape[axis] = length == 1 and random(4) or length end
  if chance(0.5) then table.insert(shape, 1, random(3)) end
  return g:step("%s:broadcast_to%s", x, list(shape))
end

function views.reshape(g, x)
  local shape, left = {}, x.size
  for axis = 1, random(0, 3) do
    local length = chance(0.4) and x.shape[axis] or random(6)
    while length == 0 or left % length ~= 0 do length = length == 0 and 1 or length - 1 end
    shape[axis], left = length, math.floor(left / length)
  end
  table.insert(shape, random(#shape + 1), left > 0 and chance(0.3) and -1 or left)
  return g:step("%s:reshape%s", x, list(x.size == 1 and chance(0.3) and {} or shape))
end

function views.flatten(g, x) return g:step("%s:flatten()", x) end

function views.merge(g, x)
  local first = random(need(#x.shape > 1) and #x.shape - 1)
  return g:step("%s:merge(%d, %d)", x, first, random(first + 1, #x.shape))
end

function views.diagonal(g, x) return g:step("%s:diagonal()", x) end

function views.embed(g, x)
  local _, length, axis = some_axis(x)
  local lengths, coefficients, offset, room = {}, {}, 0, length - 1
  need(room >= 0)
  for i = random(2), 1, -1 do
    local coefficient = random(-2, 3)
    local most = coefficient == 0 and 3 or math.floor(room / math.abs(coefficient)) + 1
    local count = i > 1 and random(math.min(most, 4)) or math.max(1, most - random(0, 2))
    local place, span = random(#lengths + 1), (count - 1) * math.abs(coefficient)
    table.insert(lengths, place, count)
    table.insert(coefficients, place, coefficient)
    room, offset = room - span, offset + (coefficient < 0 and span or 0)
  end
  return g:step("%s:embed(%d, %s, %s, %d)", x, axis, list(lengths), list(coefficients), offset + random(0, room))
end

function views.unfold(g, x, axis)
  axis = axis or some_axis(x)
  local length, dilation = x.shape[axis], pick{1, 1, 1, 2, 3}
  local most = math.floor((length - 1) / dilation) + 1
  local size = math.min(pick{1, 2, 2, 3, 3, 3, 4, 5, random(40)}, most)
  return g:step("%s:unfold(%d, %d, %d, %d)", x, axis, size, pick{1, 1, 1, 2, 3, size}, dilation)
end

function views.pad(g, x)
  local widths, size = {}, 1
  for axis, length in ipairs(x.shape) do
    local most = chance(0.3) and 0 or length < 8 and chance(0.2) and 2 * length + 2 or 2
    local before, after = random(0, most), random(0, most)
    widths[axis], size = list{before, after}, size * (before + length + after)
  end
  need(size <= 2 * g.limit)
  local padded = g:step("%s:pad(%s%s)", x, list(widths), Graph.pad_mode())
  padded.slack = x.slack
  return chance(0.2) and g:attempt(views.pad, padded) or padded
end

function views.copy(g, x) return g:step("%s:%s()", x, pick{"copy", "contiguous"}) end

function views.roll(g, x)
  local _, length, axis = some_axis(x)
  return g:step("%s:roll(%d, %d)", x, chance(0.6) and pick{1, -1} or random(-2 * length, 2 * length), axis)
end

function views.tile(g, x)
  local repeats = {}
  for i = 1, random(#x.shape + 1) do repeats[i] = pick{1, 1, 2, 3} end
  need(x.size * Graph.size(repeats) <= g.limit)
  return g:step("%s:tile%s", x, list(repeats))
end

-- Returns the names of two to four tensors that have the shape of `x` except on `axis`.
local function joinable(g, x, axis)
  local function matches(value)
    for i, length in ipairs(x.shape) do
      if i ~= axis and value.shape[i] ~= length then return false end
    end
    return value.is_tensor and #value.shape == #x.shape and not value.slack
  end
  local names = {x.name}
  for _ = 1, pick{1, 1, 2, 3} do
    local shape = copy(x.shape)
    if axis then shape[axis] = random(0, 3) end
    local other = x.slack and x or chance(0.7) and g:find(matches)
      or g:input(shape, chance(0.7) and x.dtype or Graph.dtype())
    table.insert(names, random(#names + 1), other.name)
  end
  return list(names)
end

function views.concat(g, x)
  local axis, _, spelled = some_axis(x)
  return g:step("st.concat(%s, %d)", joinable(g, x, axis), spelled)
end

function views.stack(g, x) return g:step("st.stack(%s, %d)", joinable(g, x), random(#x.shape + 1)) end

function views.take(g, x)
  local _, length, axis = some_axis(x)
  local source = chance(0.5) and g:find(function(value)
    return value.is_tensor and not value.slack and value.size * x.size <= g.limit * length
  end)
  if source then return g:step('%s:take(%s:astype "int64" %% %d + 1, %d)', x, source, length, axis) end
  local indices = {}
  for i = 1, random(5) do indices[i] = some_index(length) end
  indices = chance(0.5) and list(indices) or g:define("constant", "st.tensor" .. list(indices))
  return g:step("%s:take(%s, %d)", x, indices, axis)
end

return views
