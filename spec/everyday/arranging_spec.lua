-- Grids, pieces, triangles, membership and distinct slices.
local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local raises, T = helpers.raises, helpers.tensor

describe("the functions that give views", function()
  local t = st.range(1, 24):reshape{2, 3, 4}

  it("move axes", function()
    assert.tensor_equal(t:permute{2, 3, 1}, t:moveaxis(1, -1))
    assert.tensor_equal(t:permute{3, 2, 1}, t:moveaxis({1, 3}, {3, 1}))
    raises(function() t:moveaxis({1, 2}, 1) end, "moveaxis: the axes {1, 2} and their new places {1} differ")
    raises(function() t:moveaxis({1, 1}, {1, 2}) end, "moveaxis: ")
    raises(function() t:moveaxis(1) end, "moveaxis: expected the axes")
  end)

  it("cut along an axis, into pieces that share the storage", function()
    assert.tensor_equal(t, st.stack(t:unstack(2), 2))
    assert.tensor_equal(t, st.concat(t:split({1, 0, 3}, -1), -1))
    assert.same({2, 3, 1}, t:split(3, 3)[2]:shape())
    assert.is_true(st.shares_storage(t, t:unstack()[2]) and st.shares_storage(t, t:split(1)[2]))
    assert.same({}, st.zeros{0, 2}:unstack())
    raises(function() t:split{1, 2} end, "split: the lengths add up to more than the 2 of axis 1")
    raises(function() t:split{1} end, "split: the lengths add up to 1")
    raises(function() t:split{3, -1} end, "split: ")
    raises(function() t:split(0) end, "1 or more")
    raises(function() st.ones{1}:broadcast_to{2 ^ 40}:unstack() end, "unstack: the result would be more than")
  end)

  it("broadcast", function()
    assert.same({2, 0, 4}, st.broadcast_shapes{{2, 1, 1}, {0, 1}, {4}, {}})
    assert.same({}, st.broadcast_shapes{})
    assert.tensor_equal(T{{1, 1}, {2, 2}}, st.broadcast_tensors{T{{1}, {2}}, T{0.5, 0.5}}[1])
    raises(function() st.broadcast_shapes{{2, 3}, {1}, {2}} end, "shapes {2, 3} and {2} do not broadcast")
    raises(function() st.broadcast_shapes{{-1}} end, "negative")
    raises(function() st.broadcast_tensors{t, 1} end, "each entry of the list must be a tensor, got 1")
  end)

  it("span grids", function()
    local x, y, z = T{1, 2}, T{1.5, 2.5, 3.5}, T{true}
    assert.same({3, 2, 1}, st.meshgrid{x, y, z}[3]:shape())
    assert.tensor_equal(T{{1, 1, 1}, {2, 2, 2}}, st.meshgrid({x, y}, {indexing = "ij"})[1])
    assert.tensor_equal(x, st.meshgrid{x}[1])
    raises(function() st.meshgrid({x}, {indexing = "yx"}) end, "indexing must be 'xy' or 'ij', got 'yx'")
  end)

  it("read a list without its metamethods", function()
    local list = setmetatable({t}, {__index = error, __len = error})
    assert.equal(1, #st.broadcast_tensors(list))
  end)
end)

describe("repeat_interleave", function()
  it("repeats by one count, or by one for each slice", function()
    local t = T{{1, 2}, {3, 4}}
    assert.tensor_equal(T{{1, 1, 2, 2}, {3, 3, 4, 4}}, t:repeat_interleave(2, 2))
    assert.tensor_equal(T{{3, 4}, {3, 4}}, t:repeat_interleave(T({0, 2}, "uint8")))
    assert.tensor_equal(T{1, 1, 4}, T{1, 2, 3, 4, 5}:repeat_interleave{2, 0, 0, 1, 0})
    assert.same({0, 2}, t:repeat_interleave{0}:shape())
    assert.is_false(st.shares_storage(t, t:repeat_interleave(1)))
  end)

  it("refuses bad counts #integers", function()
    for message, counts in pairs{
      ["0 or more, got -1"] = {1, -1}, ["must be integers"] = {1.5, 1}, ["got shape {3}"] = {1, 1, 1},
      ["too large"] = {math.maxinteger, math.maxinteger},
    } do
      raises(function() T{1, 2}:repeat_interleave(counts) end, "repeat_interleave: ", message)
    end
  end)
end)

describe("diagonals and triangles", function()
  it("part each matrix in two, at any offset #integers", function()
    local t = st.range(1, 24):reshape{2, 3, 4}
    for _, offset in ipairs{-9, -2, 0, 1, 4, math.maxinteger - 1, math.mininteger} do
      assert.tensor_equal(t, t:tril{offset = offset} + t:triu{offset = offset + 1})
    end
    assert.tensor_equal(T{{1, 2, 0, 0}, {5, 6, 7, 0}, {9, 10, 11, 12}}, t:tril{offset = 1}[1])
    assert.tensor_equal(T{{1.0, 0}, {1, 1}}, T{{1, 0 / 0}, {1, 1}}:tril())
    raises(function() T{1}:triu() end, "triu: expected a matrix")
  end)

  it("go from a vector to a matrix and back", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local v = T{1, 2, 3}:astype(dtype)
      for offset = -2, 2 do assert.tensor_equal(v, v:diag{offset = offset}:diag{offset = offset}) end
    end
    assert.tensor_equal(T{{0, 0, 0}, {7, 0, 0}, {0, 8, 0}}, T{7, 8}:diag{offset = -1})
    assert.same({0}, st.eye(2):diag{offset = 5}:shape())
    raises(function() st.ones{1, 1, 1}:diag() end, "diag: expected a vector or a matrix")
  end)
end)

describe("isin", function()
  it("agrees with comparing every pair, for few values and for many", function()
    local rng = st.random(1)
    for _, dtype in ipairs{"uint8", "int16", "uint64", "float32"} do
      for _, count in ipairs{0, 1, 32, 33, 200} do
        local t, values = rng:integers(0, 255, {20, 20}):astype(dtype), rng:integers(-50, 300, {count})
        assert.tensor_equal(t:unsqueeze(3):eq(values):any(3), t:isin(values))
      end
    end
  end)

  it("finds no NaN, and compares large integers exactly #integers", function()
    for _, others in ipairs{1, 50} do
      assert.tensor_equal(T{false, true}, T{0 / 0, -0.0}:isin(st.concat{T{0 / 0}, st.zeros{others}}))
      local values = st.full({others}, math.maxinteger)
      assert.tensor_equal(T{false, true}, T({math.maxinteger - 1, math.maxinteger}, "uint64"):isin(values))
    end
  end)
end)

describe("distinct values", function()
  it("come with their first places", function()
    local values, first, inverse, counts = T{{5, 3}, {3, 9}}:unique_all()
    assert.same({{3, 5, 9}, {2, 1, 4}, {{2, 1}, {1, 3}}, {2, 1, 1}},
      {values:totable(), first:totable(), inverse:totable(), counts:totable()})
    assert.equal(0, #select(2, st.zeros{0}:unique_all()))
  end)

  it("may be slices, which are in dictionary order however long they are", function()
    local rng = st.random(2)
    for _, width in ipairs{1, 3, 70} do
      local rows = rng:integers(0, 9, {12, width})
      rows[{{1, 6}, {1, width - 1}}] = 0
      rows = rows[rng:integers(1, 12, {40})]
      local distinct, inverse, counts = rows:unique(1)
      assert.tensor_equal(rows, distinct[inverse])
      assert.tensor_equal(inverse:bincount(), counts)
      for i = 2, #distinct do
        assert.is_true(table.concat(distinct[i - 1]:totable()) < table.concat(distinct[i]:totable()))
      end
      assert.tensor_equal(distinct:transpose(), (rows:transpose():unique{axis = -1}))
    end
    assert.same({1, 0}, st.zeros{3, 0}:unique(1):shape())
    assert.same({0, 3}, st.zeros{0, 3}:unique(1):shape())
    raises(function() T{1}:unique(2) end, "unique: ")
  end)
end)

describe("repeat_interleave inside st.fuse", function()
  it("computes its input as it repeats it", function()
    local fused = st.fuse(function(x) return (x * 2):repeat_interleave(2):sum() end)
    local x = st.ones{100, 100}
    assert.equal(40000, fused(x))
    assert.equal(2, #st.explain(fused, x))
  end)
end)
