-- What the specs of st.linalg share.
local st = require "striate"
require "striate.assertions"
local luassert = require "luassert"

local support = {dtypes = {"float32", "float64", "complex64", "complex128"}}

function support.random(rng, shape, dtype)
  local real = rng:normal(shape)
  return (dtype:find "complex" and st.complex(real, rng:normal(shape)) or real):astype(dtype)
end

function support.adjoint(a)
  return a:conj():transpose()
end

-- Compares values to within a few thousand roundings of the actual dtype, relative to the greatest.
function support.close(expected, actual)
  expected, actual = st.tensor(expected), st.tensor(actual)
  local scale = expected:size() > 0 and expected:abs():max() or 0
  luassert.tensor_close(expected:astype(actual:dtype()), actual,
    {rtol = 0, atol = 4096 * st.finfo(actual:dtype()).eps * scale})
end

function support.is_identity(product)
  support.close(st.eye(product:size(-1)):broadcast_to(product:shape()), product)
end

-- Well-conditioned matrices whose rows need exchanging.
function support.regular(rng, shape, dtype)
  local order = shape[#shape]
  return support.random(rng, shape, dtype) + st.eye(order, dtype):roll(1) * (3 * order ^ 0.5 + 4)
end

return support
