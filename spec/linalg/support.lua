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

-- Checks the SVD of a matrix or a row of matrices, by default and in both modes.
function support.check_svd(a)
  local m, n = a:size(-2), a:size(-1)
  local k = math.min(m, n)
  local function batched(...)
    return a:ndim() == 3 and {a:size(1), ...} or {...}
  end
  for _, mode in ipairs{{}, {options = {full_matrices = true}}, {options = {full_matrices = false}}} do
    local is_full = not mode.options or mode.options.full_matrices
    local u, s, vh = st.linalg.svd(a, mode.options)
    luassert.same({batched(m, is_full and m or k), batched(k), batched(is_full and n or k, n)},
      {u:shape(), s:shape(), vh:shape()})
    support.is_identity(support.adjoint(u):matmul(u))
    support.is_identity(vh:matmul(support.adjoint(vh)))
    luassert.tensor_equal(s:abs():sort{descending = true}, s)
    support.close(a, (u:narrow(-1, 1, k) * s:unsqueeze(-2)):matmul(vh:narrow(-2, 1, k)))
    support.close(s, st.linalg.svdvals(a))
  end
end

-- Well-conditioned matrices whose rows need exchanging.
function support.regular(rng, shape, dtype)
  local order = shape[#shape]
  return support.random(rng, shape, dtype) + st.eye(order, dtype):roll(1) * (3 * order ^ 0.5 + 4)
end

return support
