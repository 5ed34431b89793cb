-- qr, svd, the eigenvalues, and what is built on the singular values.
local st = require "striate"
local helpers = require "spec.support.helpers"
local support = require "spec.linalg.support"
local linalg, close, random, adjoint = st.linalg, support.close, support.random, support.adjoint

local SHAPES = {{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 2}, {2, 5}, {1, 4}, {4, 2}, {3, 4}, {40, 33}, {3, 70}}

local function for_each_kind(check)
  local rng = st.random(1)
  for _, dtype in ipairs(support.dtypes) do
    for _, shape in ipairs(SHAPES) do check(random(rng, {2, shape[1], shape[2]}, dtype), shape[1], shape[2]) end
  end
end

local function has_orthonormal_columns(q)
  support.is_identity(adjoint(q):matmul(q))
end

describe("qr", function()
  it("gives orthonormal columns and a triangle, in both modes", function()
    for_each_kind(function(a, m, n)
      for mode, inner in pairs{reduced = math.min(m, n), complete = m} do
        local q, r = linalg.qr(a, {mode = mode})
        assert.same({2, inner, n}, r:shape())
        assert.tensor_equal(r, r:triu())
        has_orthonormal_columns(q)
        close(a, q:matmul(r))
      end
    end)
  end)
end)

describe("svd", function()
  it("gives orthonormal vectors and falling values, full by default", function()
    for_each_kind(support.check_svd)
  end)

  it("gives whole bases for a matrix of low rank, at any scale", function()
    for n = 1, 5 do
      for _, scale in ipairs{0, 1e-305, 1, 1e305} do
        local eye = st.eye(n)
        for _, a in ipairs{st.ones{n, n}, st.range(1, n * n):reshape{n, n}, eye:flip(1), eye:roll(1):triu()} do
          local u, s, vh = linalg.svd(a * scale)
          has_orthonormal_columns(u)
          has_orthonormal_columns(vh)
          close(a * scale, (u * s):matmul(vh))
          local symmetric = (a + a:transpose()) * scale
          local values, vectors = linalg.eigh(symmetric)
          has_orthonormal_columns(vectors)
          close(symmetric, (vectors * values):matmul(vectors:transpose()))
        end
      end
    end
  end)
end)

describe("eigenvalues", function()
  it("of a Hermitian matrix are real and rise, and come from its lower triangle", function()
    for_each_kind(function(root)
      local a = root:matmul(adjoint(root)) - 1
      local values, vectors = linalg.eigh(a:tril())
      assert.tensor_equal(values:sort(), values)
      has_orthonormal_columns(vectors)
      close(a:matmul(vectors), vectors * values:unsqueeze(2))
      close(values, linalg.eigvalsh(a:tril()))
    end)
  end)

  it("of any matrix are complex, with vectors of length 1", function()
    for_each_kind(function(wide, m, n)
      local k = math.min(m, n)
      local a = wide:narrow(2, 1, k):narrow(3, 1, k)
      local values, vectors = linalg.eig(a)
      assert.equal(a:real():dtype() == "float32" and "complex64" or "complex128", values:dtype())
      close(a:matmul(vectors), vectors * values:unsqueeze(2))
      close(st.ones{2, k}, linalg.vector_norm(vectors, {axis = 2}))
      close(values:abs():sort(), linalg.eigvals(a):abs():sort())
    end)
  end)

  it("of the smallest matrices have their vectors, whether they are real, paired or repeated", function()
    local rng = st.random(4)
    for n = 2, 4 do
      local normal = rng:normal{500, n, n}
      local turn = linalg.qr(normal)
      local defective = turn:matmul(st.eye(n) + st.eye(n):roll(1):tril()):matmul(turn:transpose())
      local whole = rng:integers(-1, 1, {2000, n, n}):astype "float64"
      local skew = normal - normal:transpose()
      for _, a in ipairs{normal, normal * 1e300, normal * 1e-300, skew, turn, defective, whole} do
        local values, vectors = linalg.eig(a)
        close(a:matmul(vectors), vectors * values:unsqueeze(2))
        close(st.ones{#a, n}, linalg.vector_norm(vectors, {axis = 2}))
        assert.tensor_equal(values:imag():sort(), (-values:imag()):sort())
        assert.is_false(vectors:imag():ne(0):band(values:imag():eq(0):unsqueeze(2)):any())
      end
      local values = linalg.eigvals(normal)
      close(linalg.det(normal), values:prod(2))
      close(linalg.trace(normal), values:sum(2))
    end
  end)

  it("of a triangle are its diagonal, and do not depend on a matrix's units", function()
    local triangle = st.tensor{{0.3, 0, 0}, {0.7, 0.3, 0}, {0.9, 0.1, 0.3}}
    assert.tensor_equal(st.full({3}, 0.3, "complex128"), linalg.eigvals(triangle))
    local a, units = st.random(5):normal{3, 3}, st.tensor{1, 1e20, 1e-20}
    close(linalg.eigvals(a):abs():sort(), linalg.eigvals(a * units / units:unsqueeze(2)):abs():sort())
  end)
end)

describe("lstsq, pinv and matrix_rank", function()
  it("give the solution of least norm", function()
    local a, b = st.range(1, 9):reshape{3, 3}, st.tensor{1, 4, 7}
    assert.equal(1, select("#", linalg.lstsq(a, b)))
    close({5 / 6, 1 / 3, -1 / 6}, linalg.lstsq(a, b))
    close({5 / 6, 1 / 3, -1 / 6}, linalg.pinv(a):matmul(b))
    assert.equal(2, linalg.matrix_rank(a))
  end)

  it("agree for tall, wide and deficient matrices", function()
    for_each_kind(function(full, m, n)
      local b = random(st.random(2), {m, 3}, full:dtype())
      local doubled = st.concat({full, full}, {axis = 3})
      for _, a in ipairs{full, doubled, st.concat({doubled, doubled}, {axis = 2}):narrow(2, 1, m)} do
        local inverse = linalg.pinv(a)
        close(a, a:matmul(inverse):matmul(a))
        close(inverse:matmul(b), linalg.lstsq(a, b))
        assert.same({math.min(m, n), math.min(m, n)}, linalg.matrix_rank(a):totable())
      end
    end)
  end)

  it("agree on either side of rtol, at any scale", function()
    local rng = st.random(3)
    for _, shape in ipairs{{12, 6}, {6, 6}, {6, 12}, {4, 3}, {2, 4}} do
      local u, s, vh = linalg.svd(rng:normal(shape), {full_matrices = false})
      local b = rng:normal{shape[1]}
      for _, least in ipairs{0.5, 2e-2, 1.1e-3, 0.9e-3, 1e-5} do
        for _, scale in ipairs{1e-300, 1, 1e300} do
          s:fill(1)[#s] = least
          local a = (u * s):matmul(vh) * scale
          close(linalg.pinv(a, {rtol = 1e-3}):matmul(b), linalg.lstsq(a, b, {rtol = 1e-3}))
        end
      end
    end
  end)

  it("count a singular value that overflows", function()
    assert.equal(1, linalg.matrix_rank(st.full({2, 2}, 1e308)))
    assert.equal(2, linalg.matrix_rank(st.tensor({{3e38, 3e38}, {3e38, 2e38}}, "float32")))
  end)

  it("drop the singular values up to rtol times the greatest", function()
    local a, b = st.tensor{1, 1e-3, 1e-30}:diag(), st.ones{3}
    for rtol, expected in pairs{[0] = {1, 1e3, 1e30}, [1e-6] = {1, 1e3, 0}, [0.1] = {1, 0, 0}, [1] = {0, 0, 0}} do
      close(expected, linalg.lstsq(a, b, {rtol = rtol}))
      close(expected, linalg.pinv(a, {rtol = rtol}):matmul(b))
      assert.equal(st.tensor(expected):count_nonzero(), linalg.matrix_rank(a, {rtol = rtol}))
    end
    assert.same({3, 1}, linalg.matrix_rank(st.stack{a, a}, {rtol = st.tensor{0, 0.1}}):totable())
    helpers.raises(function() linalg.lstsq(a, b, {rtol = -1}) end, "rtol must be 0 or more")
    helpers.raises(function() linalg.pinv(a, {rtol = 0 / 0}) end, "rtol must be 0 or more")
  end)
end)
