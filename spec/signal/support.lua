-- What the specs of st.signal share.
local st = require "striate"

local support = {}

function support.noise(shape, dtype, seed)
  return st.random(seed or 1):normal(shape):astype(dtype or "float64")
end

-- A sine of `frequency` cycles a sample.
function support.tone(length, frequency)
  return (st.range(0, length - 1) * (2 * math.pi * frequency)):sin()
end

function support.impulse(length)
  return st.range(1, length):eq(1):astype "float64"
end

-- The size of a polynomial in 1 / z, at `frequency` cycles a sample.
function support.gain(coefficients, frequency)
  local phases = st.range(0, #coefficients - 1) * (2 * math.pi * frequency)
  return math.sqrt((coefficients * phases:cos()):sum() ^ 2 + (coefficients * phases:sin()):sum() ^ 2)
end

return support
