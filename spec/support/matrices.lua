-- Test data for the transposes.
local congruential = require "spec.support.congruential"
local st = require "striate"

local matrices = {}

-- One dtype of each size, which is all that a move depends on.
matrices.words = {"uint8", "uint16", "uint32", "uint64"}

function matrices.itemsize(dtype)
  return st.empty({0}, dtype):itemsize()
end

local PERIOD = 65521 -- a prime, so that no regular misplacement lands on an equal value
local noise

-- `count` bytes that look random.
function matrices.bytes(count)
  if not noise then
    local pieces, draw = {}, congruential(1)
    for i = 1, PERIOD do pieces[i] = string.char(draw(56, 256)) end
    noise = table.concat(pieces)
  end
  return count <= PERIOD and noise:sub(1, count) or noise:rep(math.floor(count / PERIOD) + 1):sub(1, count)
end

-- A dense tensor of those bytes.
function matrices.noise(shape, dtype, device)
  local count = matrices.itemsize(dtype)
  for _, length in ipairs(shape) do count = count * length end
  return st.frombytes(matrices.bytes(count), dtype, shape):to(device or "cpu")
end

-- Fails with `label` and the first difference, not with two megabytes of text.
function matrices.assert_bytes(expected, tensor, label)
  local actual = tensor:tobytes()
  if actual == expected then return end
  local at = 1
  while expected:byte(at) == actual:byte(at) do at = at + 1 end
  error(("%s: byte %d of %d is %s, not %s"):format(label, at, #expected, actual:byte(at),
    expected:byte(at)), 2)
end

return matrices
