-- einsum, and the other products that are built on matmul.
local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local raises, T = helpers.raises, helpers.tensor

-- Sums one product for each combination of the letters' values.
local function einsum_by_loops(terms, output, operands, lengths)
  local function pick(letters, from)
    local list = {}
    for letter in letters:gmatch "." do list[#list + 1] = from[letter] end
    return list
  end
  local result, at, letters = st.zeros(pick(output, lengths), "int64"), {}, table.concat(terms)
  local function visit(place)
    local letter = letters:sub(place, place)
    if letter == "" then
      local product = 1
      for i, term in ipairs(terms) do product = product * operands[i]:get(table.unpack(pick(term, at))) end
      result[pick(output, at)] = result[pick(output, at)] + product
    elseif at[letter] then
      visit(place + 1)
    else
      for value = 1, lengths[letter] do
        at[letter] = value
        visit(place + 1)
      end
      at[letter] = nil
    end
  end
  visit(1)
  return #output == 0 and result:item() or result
end

describe("einsum", function()
  it("takes a diagonal before it sums", function()
    assert.tensor_equal(T{3, 30}, st.einsum("iij->i", st.range(0, 11):reshape{2, 2, 3}))
  end)

  it("agrees with loops for random subscripts, with letters that repeat", function()
    math.randomseed(1)
    local rng = st.random(1)
    for _ = 1, 200 do
      local lengths, terms, operands, output = {}, {}, {}, ""
      for letter in ("abcd"):gmatch "." do lengths[letter] = ({0, 1, 2, 2, 2, 3, 3, 3, 3})[math.random(9)] end
      for i = 1, ({1, 2, 2, 3, 4, 7})[math.random(6)] do
        local shape = {}
        terms[i] = ""
        for axis = 1, math.random(0, 4) do
          local letter = string.char(96 + math.random(4))
          terms[i], shape[axis] = terms[i] .. letter, lengths[letter]
          if not output:find(letter) and math.random(4) == 1 then
            output = math.random(2) == 1 and output .. letter or letter .. output
          end
        end
        operands[i] = rng:integers(-3, 3, shape)
      end
      local text = table.concat(terms, ",") .. "->" .. output
      local expected = einsum_by_loops(terms, output, operands, lengths)
      local actual = st.einsum(text, table.unpack(operands))
      assert(st.is_tensor(expected) == st.is_tensor(actual) and st.equal(expected, actual), text)
    end
  end)

  it("broadcasts an ellipsis and axes of length 1, and orders an implicit result", function()
    local a, b = st.range(1, 12):reshape{2, 1, 2, 3}, st.range(1, 24):reshape{4, 3, 2}
    assert.tensor_equal(a:matmul(b), st.einsum("...ij,...jk", a, b))
    assert.tensor_equal(a:matmul(b):moveaxis(3, 1), st.einsum(" ...ij, ...jk -> i...k", a, b))
    assert.tensor_equal(b:permute{2, 3, 1}, st.einsum("bZa", b))
    assert.tensor_equal(2 * b[1]:sum(2), st.einsum("ij,j", b[1], T{2}))
  end)

  it("promotes all its operands first, and writes to out", function()
    local bytes, out = T({100, 100}, "int8"), st.zeros{}
    assert.equal(40000, st.einsum("i,j,", bytes, bytes, T(1, "float32")):sum())
    assert.equal(out, st.einsum("i,j,->", bytes, bytes, T(1.0), {out = out}))
    assert.equal(40000, out:item())
    assert.is_true(st.einsum("i,i", T{true, true}, T{true, true}))
  end)

  it("multiplies in an order that keeps its temporaries small", function()
    local tall, v = st.ones{2000, 2}, st.ones{2000}
    local wide = tall:transpose()
    helpers.within_memory(2 ^ 20, function()
      assert.equal(4000, st.einsum("ij,jk,k->i", tall, wide, v)[1])
      assert.equal(4000 ^ 3, st.einsum("ab,cd,ef,bc,de,fg,g->a", tall, tall, tall, wide, wide, wide, v)[1])
    end)
  end)

  it("plans again for other shapes", function()
    for length = 1, 3 do assert.equal(length, st.einsum("i,i", st.ones{length}, st.ones{length})) end
  end)

  it("explains bad subscripts", function()
    local m = st.ones{2, 3}
    for text, message in pairs{
      ["ij"] = "are for 1 operands, got 2", ["ij,jk"] = "the subscript 'j' has length 2 in operand 2, but 3 before it",
      ["ii,jk"] = "operand 1 has the subscript 'i' for lengths 2 and 3", ["i,jk"] = "operand 1 has shape {2, 3}",
      ["ijk...,ij"] = "operand 1 has shape {2, 3}", ["ij,ij->k"] = "'k' is in no operand", ["ij,ij->ii"] = "twice",
      ["i...,i...->i"] = "needs '...'", ["i1,ij"] = "cannot have '1' at place 2", ["i..,ij"] = "cannot have '.'",
      ["ij,ij->i,j"] = "cannot have ','",
    } do
      raises(function() st.einsum(text, m, m) end, "einsum: ", message)
    end
    raises(function() st.einsum(m, m) end, "the subscripts must be a string")
    raises(function() st.einsum("i", 1) end, "each operand must be a tensor")
  end)
end)

describe("the other products", function()
  local a, b = st.range(1, 24):reshape{2, 3, 4}, st.range(1, 24):reshape{4, 3, 2}

  it("agree with einsum", function()
    assert.tensor_equal(st.einsum("i,j", a:flatten(), b[1]:flatten()), a:outer(b[1]))
    assert.tensor_equal(st.einsum("hij,kl->hikjl", a, b[1]):reshape{2, 9, 8}, a:kron(b[1]))
    assert.tensor_equal(st.einsum("ijk,jk->ij", a, a[1]), a:vecdot(a[1]))
    assert.tensor_equal(st.einsum("ijk,jk->ik", a, a[1]), a:vecdot(a[1], -2))
    assert.tensor_equal(st.einsum("ijk,klm", a, b), a:tensordot(b, {axes = 1}))
    assert.tensor_equal(st.einsum("ijk,kli->jl", a, b), a:tensordot(b, {axes = {{3, 1}, {1, -1}}}))
    assert.tensor_equal(st.einsum("ijk,lm", a, b[1]), a:tensordot(b[1], {axes = 0}))
    assert.tensor_equal(st.einsum("hii->h", a:narrow(3, 2, 3)), a:trace{offset = 1})
  end)

  it("give a Lua value where no axis is left", function()
    assert.same({650, 30, 18, 0}, {a[1]:tensordot(a[1]), a[1][1]:vecdot(a[1][1]), a[1]:trace(), a[1]:trace{offset = 9}})
  end)

  it("sum 16-bit floats in float32", function()
    local ones = st.ones({1, 4096}, "float16")
    assert.tensor_equal(T({4096}, "float16"), ones:vecdot(ones))
  end)

  it("refuse lengths that differ", function()
    raises(function() a:vecdot(T{1}) end, "vecdot: shapes {2, 3, 4} and {1} have vectors of lengths 4 and 1")
    raises(function() a:tensordot(b) end, "tensordot: axes {2, 3} of shape {2, 3, 4} do not match axes {1, 2}")
    raises(function() a:tensordot(b, {axes = 4}) end, "do not both have 4 axes")
    raises(function() a:tensordot(b, {axes = {1}}) end, "axes must be a count, or a list")
  end)
end)

describe("matmul with combine", function()
  it("updates out, which may be a factor #integers", function()
    local m = T{{1.0, 2}, {3, 4}}
    assert.tensor_equal(T{{8.0, 12}, {18, 26}}, m:matmul(m, {out = m, combine = "+"}))
    assert.tensor_equal(T(-4), T{1, 2}:dot(T{1, 2}, {out = T(1), combine = "-"}))
    raises(function() m:matmul(m, {combine = "+"}) end, "matmul: combine needs an out")
    raises(function() m:matmul(m, {out = st.zeros{3}, combine = "+"}) end, "matmul: ")
    raises(function() m:matmul(m, {out = st.zeros({2, 2}, "int64"), combine = "+"}) end, "astype")
  end)
end)
