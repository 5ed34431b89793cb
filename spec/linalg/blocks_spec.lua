-- Matrices that are large enough to be factorised in blocks, which threads share.
local st = require "striate"
local helpers = require "spec.support.helpers"
local support = require "spec.linalg.support"
local linalg, close, random, adjoint = st.linalg, support.close, support.random, support.adjoint

describe("a large matrix", function()
  it("is solved, inverted and factorised, whether or not its last block is full", function()
    local rng = st.random(1)
    for _, dtype in ipairs(support.dtypes) do
      for _, n in ipairs{129, 160} do
        local a, x = support.regular(rng, {n, n}, dtype)[rng:uniform{n}:argsort()], random(rng, {n, 70}, dtype)
        close(x, linalg.solve(a, a:matmul(x)))
        support.is_identity(linalg.inv(a):matmul(a))
        local definite = a:matmul(adjoint(a))
        local lower = linalg.cholesky(definite:tril())
        close(definite, lower:matmul(adjoint(lower)))
        close(adjoint(lower), linalg.cholesky(definite:triu(), {upper = true}))
        close(lower:diagonal():abs():log():sum(), st.tensor(select(2, linalg.slogdet(a)), st.finfo(dtype).dtype))
      end
    end
  end)

  it("has the determinant's sign from the exchanges in every block", function()
    assert.equal(-1, linalg.det(st.eye(150):roll(1)))
    assert.equal(1, linalg.det(st.eye(151):roll(1)))
  end)

  it("has a qr of any shape, in both modes", function()
    for _, dtype in ipairs(support.dtypes) do
      for _, shape in ipairs{{130, 130}, {150, 40}, {40, 150}, {64, 97}, {97, 64}} do
        local a = random(st.random(2), shape, dtype)
        for _, mode in ipairs{"reduced", "complete"} do
          local q, r = linalg.qr(a, {mode = mode})
          assert.tensor_equal(r, r:triu())
          support.is_identity(adjoint(q):matmul(q))
          close(a, q:matmul(r))
        end
      end
    end
  end)

  it("has an svd of any shape, in both modes", function()
    for _, dtype in ipairs(support.dtypes) do
      for _, shape in ipairs{{130, 130}, {130, 171}, {171, 130}, {129, 240}} do
        support.check_svd(random(st.random(5), shape, dtype))
      end
    end
  end)

  it("has an svd at any scale and rank", function()
    local rng = st.random(6)
    for dtype, far in pairs{float32 = 1e33, float64 = 1e303} do
      local low = random(rng, {133, 3}, dtype):matmul(random(rng, {3, 130}, dtype))
      for _, scale in ipairs{0, 1 / far, 1, far} do
        support.check_svd(low * scale)
        support.check_svd(random(rng, {133, 130}, dtype):transpose() * scale)
      end
    end
  end)

  it("is refused for an infinity or NaN in any block", function()
    for _, place in ipairs{{1, 1}, {2, 139}, {139, 2}, {70, 70}, {140, 140}} do
      local a = st.eye(140)
      a[place] = place[1] == 70 and math.huge or 0 / 0
      for _, run in ipairs{linalg.cholesky, linalg.svd, function(t) linalg.cholesky(t, {upper = true}) end} do
        helpers.raises(function() run(a) end, "holds an infinity or NaN")
      end
    end
  end)

  it("is refused for a fault in any block, but not for its units", function()
    for _, place in ipairs{1, 70, 140} do
      local a = support.regular(st.random(3), {140, 140}, "float64")
      a[place] = a[place] * 1e-100
      support.is_identity(linalg.inv(a):matmul(a))
      a[place] = a[2] + a[100]
      helpers.raises(function() linalg.inv(a) end, "singular")
      helpers.raises(function() linalg.solve(a, a[1]) end, "singular")
      local indefinite = st.eye(140)
      indefinite[{place, place}] = -1
      helpers.raises(function() linalg.cholesky(indefinite) end, "not positive definite")
    end
  end)

  it("has the same bits alone and in a batch, on any number of threads #threads", function()
    local threads = st.threads()
    finally(function() st.set_threads(threads) end)
    local a = support.regular(st.random(4), {3, 200, 200}, "float64")
    a = a:matmul(a:transpose())
    local function solve_itself(t) return linalg.solve(t, t) end
    for _, run in ipairs{linalg.inv, linalg.cholesky, linalg.qr, linalg.svd, solve_itself} do
      st.set_threads(1)
      local expected = run(a)
      st.set_threads(4)
      assert.tensor_equal(expected, (run(a)))
      assert.tensor_equal(expected[2], (run(a[2])))
    end
  end)
end)
