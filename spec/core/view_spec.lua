local st = require "striate"
local helpers = require "spec.support.helpers"
local model = require "spec.support.view_model"
require "striate.assertions"

local raises, two_to = helpers.raises, helpers.two_to

local function counting(shape, dtype)
  return st.range(1, model.size(shape)):astype(dtype or "int64"):reshape(shape)
end

local function flat_list(nested, list)
  if type(nested) ~= "table" then list[#list + 1] = nested return list end
  for _, entry in ipairs(nested) do flat_list(entry, list) end
  return list
end

describe("random chains of views #math", function()
  local FORMATS = {uint8 = "B", int16 = "i2", float32 = "f", int64 = "i8"}
  local DTYPES = {"uint8", "int16", "float32", "int64"}

  local function packed(values, dtype)
    local parts = {}
    for i, value in ipairs(values) do
      parts[i] = string.pack(FORMATS[dtype], dtype == "uint8" and value % 256 or value)
    end
    return table.concat(parts)
  end

  it("read as the naive model does, by element, by copy and by math", function()
    local archs = st.packet.archs()
    for seed = 1, 700 do
      math.randomseed(seed)
      local shape, dtype = model.random_shape(), DTYPES[seed % 4 + 1]
      local view, expected, chain = model.random_chain(counting(shape, dtype), model.counting(shape), 7)
      local label, bytes = ("seed %d: %s"):format(seed, chain), packed(model.values(expected), dtype)
      assert.same(expected.shape, view:shape(), label)
      helpers.with_arch(archs[seed % #archs + 1], function()
        assert(bytes == packed(flat_list(view:totable(), {}), dtype), label)
        assert(bytes == view:copy():tobytes(), label)
        assert(bytes == st.maximum(view, 0):tobytes(), label)
        local limit = math.random(0, #bytes)
        assert(bytes:sub(1, limit) == view:tobytes(limit), label)
        assert.equal(st.frombytes(bytes, dtype, {view:size()}):sum "int64", view:sum "int64", label)
      end)
    end
  end)

  it("write just the elements that the model names, if they are writable", function()
    local written = 0
    for seed = 1, 500 do
      math.randomseed(seed)
      local shape = model.random_shape()
      local base = counting(shape)
      local view, expected, chain = model.random_chain(base, model.counting(shape), 3)
      if not view:is_writable() then
        raises(function() view:fill(0) end, "read-only")
      elseif st.shares_storage(view, base) then
        local wanted = model.values(model.counting(shape))
        for place, value in ipairs(model.values(expected)) do
          assert.is_true(wanted[value] > 0, "a writable view repeats an element")
          wanted[value] = -place
        end
        view:assign(-counting(expected.shape))
        assert.tensor_equal(wanted, base:flatten(), ("seed %d: %s"):format(seed, chain))
        written = written + 1
      end
    end
    assert.is_true(written > 150)
  end)
end)

describe("embed", function()
  it("takes negative and zero coefficients", function()
    assert.tensor_equal({4, 3, 2, 1, 0}, st.range(0, 4):embed(1, {5}, {-1}, 4))
    assert.tensor_equal({{1, 3}, {1, 3}}, st.range(0, 4):embed(1, {2, 2}, {0, 2}, 1))
  end)

  it("cannot reach outside its axis, however the sum wraps #integers", function()
    local ten = st.range(1, 10)
    for _, case in ipairs{
      {{5}, {2}, math.maxinteger - 9999}, {{5}, {2}, 2}, {{2}, {-1}, 0}, {{1}, {1}, -1}, {{}, {}, 10},
      {{5}, {two_to(62)}, 0}, {{2, 2}, {math.maxinteger, math.maxinteger}, 2}, {{2}, {math.mininteger}, 0},
    } do
      raises(function() ten:embed(1, table.unpack(case)) end, "embed: ", "outside axis 1, of length 10")
    end
    raises(function() counting{4, 3}:embed(2, {4}, {1}) end, "outside axis 2")
    raises(function() ten:embed(1, {two_to(40), two_to(40)}, {0, 0}) end, "overflows")
    raises(function() ten:embed(1, {2}, {1, 1}) end, "equally many")
    raises(function() ten:embed(1, {-1}, {1}) end, "negative length")
  end)

  it("lets an empty or single position have any coefficient #integers", function()
    local ten = st.range(1, 10)
    assert.same({0, 5}, ten:embed(1, {0, 5}, {1, math.maxinteger}, two_to(62)):flip(2):copy():shape())
    assert.tensor_equal({{3}}, ten:embed(1, {1, 1}, {math.mininteger, math.maxinteger}, 2):flip(1))
  end)
end)

describe("chained views", function()
  it("make im2col with no copy", function()
    local image = counting{3, 3}
    local columns = image:pad{{1, 1}, {1, 1}}:unfold(1, 2, 2):unfold(2, 2, 2):merge(3, 4):merge(1, 2)
    assert.tensor_equal({{0, 0, 0, 1}, {0, 0, 2, 3}, {0, 4, 0, 7}, {5, 6, 8, 9}}, columns)
    image:set(1, 1, 50)
    assert.equal(50, columns:get(1, 4))
    assert.is_true(st.shares_storage(image, columns))
  end)

  it("pad in four modes", function()
    local line, widths = st.range(1, 3), {{4, 2}}
    assert.tensor_equal({9, 9, 9, 9, 1, 2, 3, 9, 9}, line:pad(widths, {value = 9}))
    assert.tensor_equal({1, 1, 1, 1, 1, 2, 3, 3, 3}, line:pad(widths, {mode = "edge"}))
    assert.tensor_equal({1, 2, 3, 2, 1, 2, 3, 2, 1}, line:pad(widths, {mode = "reflect"}))
    assert.tensor_equal({3, 1, 2, 3, 1, 2, 3, 1, 2}, line:pad(widths, {mode = "wrap"}))
    assert.tensor_equal({7, 7}, st.zeros{0}:pad({{1, 1}}, {value = 7}))
  end)

  it("copy rectangles that cross many segments, as they read single elements #math", function()
    for _, mode in ipairs{"constant", "edge", "reflect", "wrap"} do
      local line = counting({7}, "int16"):pad({{40, 45}}, {mode = mode})
      local plane = counting({5, 9}, "int16"):pad({{12, 13}, {20, 21}}, {mode = mode})
      for _, view in ipairs{
        line:unfold(1, 40), line:unfold(1, 3):flip(1), line:unfold(1, 9, 2, 3):flip(2), plane, plane:transpose(),
        plane:flip(2):merge(1, 2):unfold(1, 7, 11), plane:unfold(1, 3):unfold(2, 3):pad{{1, 0}, {0, 1}, {0, 0}, {0, 0}},
        counting({20, 18, 3}, "uint8"):pad({{2, 2}, {2, 2}, {0, 0}}, {mode = mode}),
      } do
        local function by_elements(part)
          local values = {}
          for i = 1, #part do values[i] = part:ndim() == 1 and part:get(i) or by_elements(part[i]) end
          return values
        end
        assert.same(by_elements(view), view:copy():totable(), mode)
      end
    end
  end)

  it("read a large one's interior by strides, to the same values #math #lua53", function()
    for seed = 1, 30 do
      math.randomseed(seed)
      local function width() return {math.random(0, 3), math.random(0, 3)} end
      local source = counting({math.random(90, 140), math.random(150, 200), math.random(3)}, "int32")
      local mode = ({"constant", "edge", "reflect", "wrap"})[seed % 4 + 1]
      local view = source:flip(2):pad({width(), width(), seed % 5 == 0 and width() or {0, 0}}, {mode = mode})
      if seed % 3 == 0 then view = view:pad{width(), {0, 0}, {0, 0}} end
      if seed % 2 == 0 then view = view:unfold(1, 3, math.random(2)):unfold(2, 2, 1, 2) end
      view = view:flip(math.random(2)):transpose(1, math.random(3))
      -- Each of these parts is too small to split.
      local expected = st.empty_like(view)
      for i, row in ipairs(view) do
        for j, part in ipairs(row) do expected[{i, j}] = part end
      end
      assert.tensor_equal(expected, view:copy(), "seed " .. seed)
      assert.tensor_equal(expected - expected:flip(1), view - view:flip(1), "seed " .. seed)
      assert.tensor_equal(expected:sum(-1), view:sum(-1), "seed " .. seed)
    end
  end)

  it("are read-only and have no strides, but a merge that strides can express is plain", function()
    local matrix = counting{2, 3}
    for _, chained in ipairs{matrix:pad{{0, 0}, {0, 1}}, matrix:transpose():merge(1, 2)} do
      assert.is_nil(chained:strides())
      assert.is_false(chained:is_writable() or chained:is_contiguous())
      raises(function() chained[1] = 0 end, "read-only")
      raises(function() chained:bitcast "uint64" end, "copy it first")
    end
    assert.same({1}, matrix:merge(1, 2):strides())
  end)

  it("chain eight transforms at most", function()
    local view = st.ones{1}
    for _ = 1, 8 do view = view:pad{{1, 0}} end
    assert.tensor_equal({0, 0, 0, 0, 0, 0, 0, 0, 1}, view)
    raises(function() view:pad{{1, 0}} end, "at most 8")
  end)

  it("refuse bad widths and settings #integers", function()
    local bytes = st.zeros({2, 2}, "uint8")
    raises(function() bytes:pad{{1, 1}} end, "each of 2 axes")
    raises(function() bytes:pad{1, 1} end, "must be a table")
    raises(function() bytes:pad{{1, 1}, {1}} end, "widths of axis 2")
    raises(function() bytes:pad{{1, 1}, {-1, 0}} end, "must not be negative")
    raises(function() bytes:pad{{0, 0}, {math.maxinteger, 1}} end, "overflow")
    raises(function() bytes:pad({{0, 0}, {0, 0}}, {value = 256}) end, "cannot hold 256")
    raises(function() bytes:pad({{0, 0}, {0, 0}}, {mode = "mirror"}) end, "unknown mode 'mirror'")
    raises(function() bytes:pad({{0, 0}, {0, 0}}, {mode = "edge", value = 1}) end, "takes no value")
    raises(function() st.zeros{0}:pad({{1, 1}}, {mode = "wrap"}) end, "is empty")
    raises(function() bytes:merge(2, 1) end, "comes after")
  end)
end)

describe("strided views", function()
  it("reshape without a copy where strides allow", function()
    local block = counting{4, 6}:narrow(2, 1, 4)
    assert.same({12, 6, 2, 1}, block:reshape({2, 2, 2, -1}, {copy = false}):strides())
    assert.is_false(st.shares_storage(block, block:flatten()))
    assert.is_false(st.shares_storage(block, block:reshape({4, 4}, {copy = true})))
    raises(function() block:reshape({16}, {copy = false}) end, "without a copy")
    raises(function() block:reshape{5, -1} end, "16 elements, cannot become {5, -1}")
    raises(function() block:reshape{-1, -1} end, "one length of -1")
    raises(function() st.zeros{0}:reshape{0, -1} end, "cannot become")
  end)

  it("bitcast, along a dense last axis if the size changes", function()
    assert.tensor_equal({0x3f800000}, st.ones({1}, "float32"):bitcast "int32")
    local bytes = counting({2, 4}, "uint8")
    assert.tensor_equal({{0x0201, 0x0403}, {0x0605, 0x0807}}, bytes:bitcast "uint16")
    assert.tensor_equal(bytes, bytes:bitcast "uint32":bitcast "uint8")
    raises(function() bytes:transpose():bitcast "uint16" end, "dense last axis")
    raises(function() bytes:bitcast "uint64" end, "does not divide")
    raises(function() bytes:narrow(2, 2, 2):bitcast "uint16" end, "not aligned")
  end)

  it("are read-only where elements may share memory", function()
    local repeated = st.tensor(1):broadcast_to{3}
    raises(function() repeated:fill(2) end, "read-only", "share memory")
    raises(function() repeated[1] = 2 end, "read-only")
    raises(function() repeated:add_(1) end, "read-only")
    assert.is_false(st.range(1, 6):unfold(1, 3, 2):is_writable())
    assert.is_true(st.range(1, 6):unfold(1, 3, 3):is_writable())
    assert.is_true(st.range(1, 6):broadcast_to{1, 6}:flip(2):is_writable())
  end)

  it("refuse bad axes and lengths by name #integers", function()
    local matrix = counting{2, 3}
    raises(function() matrix:flip(3) end, "flip: axis 3 is out of range for rank 2")
    raises(function() matrix:flip(0) end, "count from 1")
    raises(function() matrix:flip(1.5) end, "must be an integer, got 1.5")
    raises(function() matrix:select(1, 3) end, "index 3 is out of range for axis 1, of length 2")
    raises(function() matrix:narrow(2, 2, 3) end, "3 elements from 2")
    raises(function() matrix:permute{1, 1} end, "repeated")
    raises(function() matrix:permute{1} end, "each of the 2 axes")
    raises(function() matrix:transpose(1) end, "two axes, or none")
    raises(function() matrix[1]:transpose() end, "two axes")
    raises(function() matrix[1]:diagonal() end, "two axes")
    raises(function() matrix:squeeze(1) end, "length 2, not 1")
    raises(function() matrix:broadcast_to{3, 3} end, "{2, 3} does not broadcast to {3, 3}")
    raises(function() matrix:broadcast_to{two_to(60), 2, 3} end, "overflows")
    raises(function() matrix:unfold(2, 4) end, "does not fit")
    raises(function() matrix:unfold(2, 2, 0) end, "at least 1")
    raises(function() matrix:unfold(2, 3, 1, math.maxinteger) end, "does not fit")
    for _ = 3, 16 do matrix = matrix:unsqueeze(-1) end
    raises(function() matrix:unsqueeze(1) end, "rank 17")
    raises(function() matrix:unfold(1, 1) end, "rank 17")
  end)
end)

describe("the memory of views", function()
  it("is nothing, for a tensor of 1 GB", function()
    local large = st.empty({two_to(15), two_to(15)}, "uint8")
    collectgarbage()
    local before = st.memory().used
    assert.is_true(before >= two_to(30))
    local views = {large:transpose(), large:pad{{1, 1}, {1, 1}}:unfold(1, 3):merge(1, 2), large[5]}
    assert.equal(before, st.memory().used)
    for _, view in ipairs(views) do view:free() end
    large:free()
  end)

  it("is only the result, for pad, unfold and copy", function()
    local image = st.ones({300, 200}, "float32")
    local columns = helpers.within_memory(300 * 200 * 9 * 4, function()
      return image:pad{{1, 1}, {1, 1}}:unfold(1, 3):unfold(2, 3):copy()
    end)
    assert.equal((3 * 300 - 2) * (3 * 200 - 2), columns:sum())
  end)
end)
