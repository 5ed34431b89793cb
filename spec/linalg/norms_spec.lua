-- The norms, the cross product, and the views and products of st.linalg.
local st = require "striate"
local helpers = require "spec.support.helpers"
local support = require "spec.linalg.support"
local linalg, close, INF = st.linalg, support.close, math.huge

describe("vector_norm", function()
  local NORMS = {[2] = 5, [1] = 7, [INF] = 4, [-INF] = 3, [3] = 91 ^ (1 / 3), [-1] = 12 / 7, [0.5] = (3 ^ 0.5 + 2) ^ 2}

  it("neither overflows nor underflows, for any order and dtype", function()
    for _, dtype in ipairs(support.dtypes) do
      local edge = st.finfo(dtype)
      local unit = dtype:find "complex" and st.complex(0.6, -0.8) or -1
      local scales = st.tensor{1, 0, edge.max / 16, edge.smallest_normal * 4, edge.max ^ 0.5, edge.max ^ -0.5}
      local t = (scales:outer(st.tensor{3, 4}) * unit):astype(dtype)
      for ord, norm in pairs(NORMS) do
        local norms = linalg.vector_norm(t, {ord = ord, axis = 2})
        assert.tensor_close((scales * norm):astype(t:real():dtype()), norms, {rtol = 64 * edge.eps, atol = 0})
        for i = 1, #t do assert.near(norms[i], linalg.vector_norm(t[i], {ord = ord}), 4 * edge.eps * norms[i]) end
      end
    end
  end)

  it("takes axes as a reduction does", function()
    local t = st.ones({2, 4, 2}, "int8")
    assert.equal(4.0, linalg.vector_norm(t))
    assert.tensor_equal(st.full({4}, 2.0), linalg.vector_norm(t, {axis = {1, -1}}))
    assert.tensor_equal(st.full({2, 1, 2}, 2.0), linalg.vector_norm(t, {axis = 2, keepdims = true}))
    assert.equal(2.0, linalg.vector_norm(st.tensor{0, -128, 3}, {ord = 0}))
    assert.equal(128.0, linalg.vector_norm(st.tensor({-128}, "int8"), {ord = 1}))
    assert.equal(500.0, linalg.vector_norm(st.tensor({300, 400}, "float16")))
    helpers.raises(function() linalg.vector_norm(t, {ord = "fro"}) end, "ord must be a number")
  end)

  it("passes on infinity and NaN, and is 0 for no elements", function()
    for _, ord in ipairs{0.5, 1, 2, 3, INF} do
      assert.equal(INF, linalg.vector_norm(st.tensor{1, -INF}, {ord = ord}))
      assert.is_true(st.isnan(linalg.vector_norm(st.tensor{INF, 0 / 0}, {ord = ord})):item())
      assert.same({0, 0}, linalg.vector_norm(st.zeros{2, 0}, {ord = ord, axis = 2}):totable())
    end
  end)
end)

describe("matrix_norm", function()
  it("has each order of the standard, at any scale", function()
    local a = st.tensor{{3.0, 0}, {-4, 5}}
    for ord, norm in pairs{fro = 50 ^ 0.5, nuc = 80 ^ 0.5, [2] = 45 ^ 0.5, [-2] = 5 ^ 0.5, [1] = 7, [-1] = 5, [INF] = 9,
      [-INF] = 3} do
      for _, scale in ipairs{1, 1e300, 1e-300} do close(norm * scale, linalg.matrix_norm(a * scale, {ord = ord})) end
      close({{{norm}}, {{2 * norm}}}, linalg.matrix_norm(st.stack{a, 2 * a}, {ord = ord, keepdims = true}))
    end
    close({50 ^ 0.5}, linalg.matrix_norm(a:unsqueeze(1)))
    helpers.raises(function() linalg.matrix_norm(a, {ord = 3}) end, "ord must be 'fro'")
  end)
end)

describe("cross", function()
  it("broadcasts, along any axis", function()
    local x, basis = st.tensor{1, 0, 0}, st.eye(3)
    local expected = st.tensor{{0.0, 0, 0}, {0, 0, 1}, {0, -1, 0}}
    close(expected, linalg.cross(x, basis))
    close(expected:transpose(), linalg.cross(x:unsqueeze(2), basis, {axis = 1}))
    assert.same({-3, 6, -3}, linalg.cross(st.tensor({1, 2, 3}, "uint8"), st.tensor({4, 5, 6}, "uint8")):totable())
    helpers.raises(function() linalg.cross(st.ones{2}, x) end, "vectors of length 3")
  end)
end)

describe("the views and products of st.linalg", function()
  it("work on the last two axes", function()
    local t = st.range(1, 12):reshape{2, 2, 3}
    assert.same({{2, 6}, {8, 12}}, linalg.diagonal(t, {offset = 1}):totable())
    assert.same({6, 18}, linalg.trace(t):totable())
    assert.same({2, 3, 2}, linalg.matrix_transpose(t):shape())
    assert.same({{1, 2, 3}, {2, 4, 6}, {3, 6, 9}}, linalg.outer(t[1][1], t[1][1]):totable())
    helpers.raises(function() linalg.outer(t, t) end, "expected two vectors")
  end)
end)
