-- solve, inv, det, slogdet, cholesky and matrix_power, on our own loops and on LAPACK.
local st = require "striate"
local helpers = require "spec.support.helpers"
local support = require "spec.linalg.support"

local ints = helpers.ints
local linalg, close, random, regular = st.linalg, support.close, support.random, support.regular

local ORDERS = {1, 2, 3, 4, 5, 8, 9, 40}

local function for_each_kind(check)
  local rng = st.random(1)
  for _, dtype in ipairs(support.dtypes) do
    for _, order in ipairs(ORDERS) do check(rng, order, dtype) end
  end
end

describe("solve and inv", function()
  it("undo a product, for vectors, matrices and batches that broadcast", function()
    for_each_kind(function(rng, n, dtype)
      local a, v, x = regular(rng, {2, 1, n, n}, dtype), random(rng, {n}, dtype), random(rng, {3, n, 2}, dtype)
      local solved = linalg.solve(a, a:matmul(x))
      assert.equal(dtype, solved:dtype())
      close(x:broadcast_to{2, 3, n, 2}, solved)
      close(v, linalg.solve(a[1][1], a[1][1]:matmul(v)))
      assert.same({2, 1, n}, linalg.solve(a, v):shape())
      support.is_identity(linalg.inv(a):matmul(a))
    end)
  end)

  it("give the same bits for every layout and thread count #threads", function()
    local threads = st.threads()
    finally(function() st.set_threads(threads) end)
    for _, n in ipairs{3, 12} do
      local a = regular(st.random(2), {500, n, n}, "float64")
      st.set_threads(1)
      local expected = linalg.inv(a)
      st.set_threads(4)
      for _, view in ipairs{a, a:transpose():copy():transpose(), a:flip(3):copy():flip(3),
        a:pad(1):slice({2, -2}, {2, -2}, {2, -2})} do
        assert.tensor_equal(expected, linalg.inv(view))
      end
    end
  end)

  it("give each matrix of a batch the bits that it has alone, as det does", function()
    for _, dtype in ipairs{"float32", "float64"} do
      for n = 2, 4 do
        local rng = st.random(n)
        local a, b = random(rng, {2, 9, n, n}, dtype), random(rng, {9, n, 2}, dtype)
        a[{1, 4, 1}] = a[{1, 4, 1}] * 1e-30
        a[{2, 7}] = a[{2, 7}] * (st.finfo(dtype).max / 64)
        local solutions, inverses, determinants = linalg.solve(a, b), linalg.inv(a), linalg.det(a)
        local signs, logarithms = linalg.slogdet(a)
        for i = 1, 2 do
          for j = 1, 9 do
            assert.same({linalg.slogdet(a[i][j])}, {signs[i][j], logarithms[i][j]})
            assert.tensor_equal(linalg.solve(a[i][j], b[j]), solutions[i][j])
            assert.tensor_equal(linalg.inv(a[i][j]), inverses[i][j])
            assert.equal(linalg.det(a[i][j]), determinants[i][j])
          end
        end
      end
    end
  end)

  it("refuse the matrix of 1 to 9, and any other that rounding alone makes regular", function()
    helpers.raises(function() linalg.solve(st.range(1, 9):reshape{3, 3}, st.ones{3}) end,
      "solve: the matrix is singular to working precision")
    for_each_kind(function(rng, n, dtype)
      local wide = dtype:find "complex" and "complex128" or "float64"
      local thin = (random(rng, {n, n - 1}, wide) * 8):round():matmul((random(rng, {n - 1, n}, wide) * 8):round())
      for _, a in ipairs{thin:astype(dtype), (thin * 0.1):astype(dtype), st.zeros({n, n}, dtype)} do
        helpers.raises(function() linalg.solve(a, st.ones({n}, dtype)) end, "singular")
        helpers.raises(function() linalg.inv(a) end, "singular")
      end
    end)
  end)

  it("take a matrix whose rows and columns are only in very different units", function()
    for_each_kind(function(rng, n, dtype)
      local real = st.zeros({}, dtype):real():dtype()
      local span = real == "float32" and 12 or 120
      local a, x = regular(rng, {n, n}, dtype), random(rng, {n}, dtype)
      local units = (10 ^ st.linspace(-span, span, n)):astype(real)
      close(x, linalg.solve(a * units:unsqueeze(2), a:matmul(x) * units))
      close(x, linalg.solve(a * units, a:matmul(x)) * units)
      close(linalg.inv(a), linalg.inv(a * units) * units:unsqueeze(2))
      local edge = st.finfo(dtype)
      for _, scale in ipairs{edge.max / 32, edge.smallest_normal / 64} do
        close(x / 8, linalg.solve(a * scale, a:matmul(x / 8) * scale))
      end
    end)
  end)

  it("name the first matrix that fails, and leave out as it was", function()
    for _, n in ipairs{2, 10} do
      local a = st.eye(n):broadcast_to{30, 40, n, n}:copy()
      a[{29, 1}], a[{2, 7}] = 0, 1
      local out = st.zeros(a:shape())
      helpers.raises(function() linalg.inv(a, {out = out}) end, "the matrix at {2, 7} of the batch is singular")
      assert.is_false(out:any())
    end
  end)

  it("say what is wrong with the right-hand side", function()
    helpers.raises(function() linalg.solve(st.eye(3), st.ones{2}) end, "needs a vector of 3")
    helpers.raises(function() linalg.solve(st.ones{5, 3, 3}, st.ones{5, 3}) end, "unsqueeze(-1)")
    helpers.raises(function() linalg.solve(st.ones{5, 3, 3}, st.ones{4, 3, 1}) end, "do not broadcast")
    helpers.raises(function() linalg.solve(st.eye(3), {1, 2, 3}) end, "the second argument must be a tensor")
  end)

  it("may write over an operand", function()
    local a, b = st.tensor{{2.0, 0}, {0, 4}}, st.tensor{2.0, 2}
    assert.equal(b, linalg.solve(a, b, {out = b}))
    assert.same({1, 0.5}, b:totable())
    assert.same({{0.5, 0}, {0, 0.25}}, linalg.inv(a, {out = a}):totable())
  end)
end)

describe("det and slogdet", function()
  it("give the product of a triangle's diagonal, with the sign of the row exchanges", function()
    for_each_kind(function(rng, n, dtype)
      local diagonal = random(rng, {n}, dtype) / 8 + 1
      local a = (random(rng, {n, n}, dtype) / n):triu{offset = 1} + diagonal:diag()
      local expected = st.tensor(diagonal:prod() * (-1) ^ (n - 1), dtype):reshape{1}
      a = a:roll(1):unsqueeze(1)
      local sign, logarithm = linalg.slogdet(a)
      close(expected, linalg.det(a))
      close(expected, sign * logarithm:exp())
    end)
  end)

  it("give Lua values for one matrix", function()
    assert.equal(-6.0, linalg.det(st.tensor{{0, 2}, {3, 0}}))
    assert.equal(st.complex(0, 2), linalg.det(st.complex(st.zeros{1, 1}, st.full({1, 1}, 2.0))))
    for _, n in ipairs{3, 10} do
      assert.equal(0, linalg.det(st.ones{n, n}))
      assert.same({0, -math.huge}, {linalg.slogdet(st.ones{n, n})})
    end
  end)

  it("neither overflow nor underflow on the way", function()
    for _, half in ipairs{2, 6} do
      local diagonal = st.tensor{2.0 ^ 1000, 2.0 ^ -1000}:repeat_interleave(half)
      assert.equal(1, linalg.det(diagonal:diag()))
      assert.equal(1, linalg.det(diagonal:flip(1):diag()))
      local sign, logarithm = linalg.slogdet(st.eye(2 * half) * 2.0 ^ -1070)
      assert.equal(1, sign)
      assert.near(-2140 * half * math.log(2), logarithm, 1e-9)
    end
    assert.near(math.log(2) + 2 * math.log(1e308),
      select(2, linalg.slogdet(st.tensor{{1e308, -1e308}, {1e308, 1e308}})), 1e-9)
  end)
end)

describe("cholesky", function()
  it("gives either triangle, and reads only that one", function()
    for_each_kind(function(rng, n, dtype)
      local root = regular(rng, {2, n, n}, dtype)
      local a = root:matmul(support.adjoint(root))
      local lower, upper = linalg.cholesky(a:tril()), linalg.cholesky(a:triu(), {upper = true})
      assert.tensor_equal(lower, lower:tril())
      close(a, lower:matmul(support.adjoint(lower)))
      close(support.adjoint(lower), upper)
    end)
  end)

  it("names a matrix that is not positive definite", function()
    for_each_kind(function(_, n, dtype)
      local a = st.eye(n, dtype):broadcast_to{3, n, n}:copy()
      a[{2, n, n}] = 0
      helpers.raises(function() linalg.cholesky(a) end, "the matrix at {2} of the batch is not positive definite")
    end)
  end)
end)

describe("matrix_power", function()
  it("takes exponents of either sign #integers", function()
    local a = ints{{1, 1}, {1, 0}}
    assert.same({{89, 55}, {55, 34}}, linalg.matrix_power(a, 10):totable())
    assert.same({{-1, 2}, {2, -3}}, linalg.matrix_power(a, -3):totable())
    assert.tensor_equal(st.eye(2):broadcast_to{3, 2, 2}, linalg.matrix_power(st.zeros{3, 2, 2}, 0))
    local turn = st.tensor{{0.0, -1}, {1, 0}}
    assert.same({{0, 1}, {-1, 0}}, linalg.matrix_power(turn, math.maxinteger):totable())
    assert.same({{1, 0}, {0, 1}}, linalg.matrix_power(turn, math.mininteger):totable())
    assert.is_false(linalg.matrix_power(turn, 1):shares_storage(turn))
    helpers.raises(function() linalg.matrix_power(st.ones{2, 2}, -1) end, "matrix_power: the matrix is singular")
    helpers.raises(function() linalg.matrix_power(a, 0.5) end, "the exponent must be an integer")
  end)
end)
