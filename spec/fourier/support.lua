-- The definition of the transform, and the checks that the specs of st.fft share.
local assert = require "luassert"
local st = require "striate"

local support = {}

support.precisions = {{real = "float32", complex = "complex64"}, {real = "float64", complex = "complex128"}}

-- Values that every dtype holds exactly.
function support.random(shape, dtype)
  local rng = st.random(shape[#shape] or 0)
  local function part() return rng:integers(-1000, 1000, shape) / 256 end
  return (dtype:find "complex" and st.complex(part(), part()) or part()):astype(dtype)
end

local turns = {}

-- Some bins of the transform along the last axis, as plain sums. They count from 0, and are all by default.
function support.sums(x, bins)
  local n = x:size(-1)
  turns[n] = turns[n] or st.exp(st.range(0, n - 1) * st.complex(0, -2 * math.pi / n))
  local places = st.outer(bins or st.range(0, n - 1), st.range(0, n - 1)) % n + 1
  return (x:astype "complex128":unsqueeze(-2) * turns[n]:take(places)):sum(-1)
end

-- Fails unless the error is a few roundings of the root-mean-square value.
function support.close(expected, actual, label)
  assert.same(expected:shape(), actual:shape(), label)
  local epsilon = st.finfo(actual:dtype()).eps
  local error = st.linalg.vector_norm(actual:to "cpu" - expected)
  if error <= 12 * epsilon * st.linalg.vector_norm(expected) then return end
  assert(false, ("%s: the error is %g for %s"):format(label or "transform", error, actual:dtype()))
end

-- Checks the four transforms of lines of one length, in a batch, against the definition.
function support.line_checker(count, n, precision)
  local z, x = support.random({count, n}, precision.complex), support.random({count, n}, precision.real)
  local bins, real_bins = support.sums(z), support.sums(x)
  local half = real_bins:narrow(2, 1, math.floor(n / 2) + 1)
  local cases = {
    {"fft", z, bins}, {"fft", x, real_bins}, {"rfft", x, half},
    {"ifft", bins:astype(precision.complex), z}, {"irfft", half:astype(precision.complex), x},
  }
  return function(device, axis)
    for _, case in ipairs(cases) do
      local name, input, expected = case[1], case[2], case[3]
      if axis == 1 then input, expected = input:transpose():copy(), expected:transpose() end
      support.close(expected, st.fft[name](input:to(device), {n = n, axis = axis}),
        ("%s of %d lines of %d along axis %d, with %s"):format(name, count, n, axis, st.packet.arch()))
    end
  end
end

return support
