-- Plain Lua stand-ins for tensors, and tensors in awkward layouts, for the toolbox's specs.
local congruential = require "spec.support.congruential"
local st = require "striate"

local model = {}

-- The elements in row-major order.
function model.flat(t)
  return t:copy():reshape{t:size()}:totable()
end

-- A tensor of that shape and dtype whose elements, in row-major order, are those of `list`.
function model.tensor(list, shape, dtype)
  return st.tensor(list, dtype):reshape(shape)
end

-- Whole numbers from `low` to `high`, the same for each seed.
function model.scrambled(shape, dtype, low, high, seed)
  local count, draw, list = 1, congruential(seed or 1), {}
  for _, length in ipairs(shape) do count = count * length end
  for i = 1, count do list[i] = low + draw(33, high - low + 1) end
  return model.tensor(list, shape, "int64"):astype(dtype)
end

-- Tensors equal to `t`: dense, column-major, reversed in memory, and chained.
function model.layouts(t)
  local reversed, widths = {}, {}
  for axis = 1, t:ndim() do
    reversed[axis], widths[axis] = t:ndim() + 1 - axis, {axis == 1 and 1 or 0, 0}
  end
  return {
    t:copy(),
    t:permute(reversed):copy():permute(reversed),
    t:flip(-1):copy():flip(-1),
    t:pad(widths):narrow(1, 2, #t),
  }
end

-- Applies `change(list)` to each line of `t` along `axis`; it returns a list of `length` values.
function model.along(t, axis, length, dtype, change)
  local moved = t:transpose(axis, -1)
  local values, shape, result = model.flat(moved), moved:shape(), {}
  local width = shape[#shape]
  for start = 1, #values, width do
    table.move(change(table.move(values, start, start + width - 1, 1, {})), 1, length, #result + 1,
      result)
  end
  shape[#shape] = length
  return model.tensor(result, shape, dtype):transpose(axis, -1)
end

return model
