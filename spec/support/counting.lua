-- What the specs of distributions, histograms and equalisation share.
local congruential = require "spec.support.congruential"
local helpers = require "spec.support.helpers"
local st = require "striate"

local counting = {}

-- Calls `body` on each architecture of the CPU, or once on a device.
function counting.each_kernel(device, body)
  if device == "cpu" then helpers.each_arch(body) else body(device) end
end

-- The same integers from `low` to `high` in every run, with stretches of one value among them.
function counting.integers(count, low, high)
  local list, draw = {}, congruential(count)
  for i = 1, count do
    local value = low + draw(8, high - low + 1)
    list[i] = i % 500 > 350 and list[i - 1] or value
  end
  return list
end

function counting.values_of(tensor)
  return tensor:to "cpu":flatten():totable()
end

function counting.zeros(count)
  local list = {}
  for i = 1, count do list[i] = 0 end
  return list
end

-- Functions that each make one kind of view of a 2-D tensor of at least 40 x 140.
counting.views = {
  whole = function(t) return t end,
  transposed = function(t) return t:transpose() end,
  cropped = function(t) return t[{{2, -2}, {4, -3}}] end,
  flipped = function(t) return t:flip(1):flip(2) end,
  stepped = function(t) return t[{{1, -1, 2}, {2, -1, 3}}] end,
  narrow = function(t) return t[{{}, {2, 4}}] end,
  column = function(t) return t:select(2, 5) end,
  element = function(t) return t:slice(3, 4) end,
  empty = function(t) return t:narrow(2, 1, 0) end,
  repeated_rows = function(t) return t[2]:broadcast_to{3, 2, t:size(2)} end,
  repeated_columns = function(t) return t[{{}, {7, 7}}]:broadcast_to{#t, 50} end,
  windows = function(t) return t[{{1, 12}}]:unfold(1, 3, 2):unfold(2, 5, 4) end,
  padded = function(t) return t:pad({{1, 2}, {3, 1}}, {value = 7}) end,
  reflected = function(t) return t:pad({{2, 0}, {0, 9}}, {mode = "reflect"}):transpose() end,
  merged = function(t) return t:transpose():merge(1, 2) end,
  repeated_padding = function(t) return t[1]:pad{{2, 2}}:broadcast_to{3, t:size(2) + 4} end,
}

function counting.matrix(rows, columns, low, high, dtype)
  local values = st.tensor(counting.integers(rows * columns, low, high), "int64")
  return values:astype(dtype):reshape{rows, columns}
end

return counting
