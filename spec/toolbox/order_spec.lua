local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local model = require "spec.support.model"
local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints

local nan, inf = 0 / 0, math.huge

-- The indices that put `line` in stable order, with NaN last.
local function ranking(line, descending)
  local order = {}
  for i = 1, #line do order[i] = i end
  table.sort(order, function(i, j)
    local a, b = line[i], line[j]
    if a == b or (a ~= a and b ~= b) then return i < j end
    if a ~= a or b ~= b then return b ~= b end
    return (a < b) ~= descending
  end)
  return order
end

local function argsorted(t, axis, descending)
  local numbers = t:dtype() == "bool" and t:astype "int8" or t
  return model.along(numbers, axis, t:size(axis), "int64", function(line)
    return ranking(line, descending)
  end)
end

-- Lines that lead a radix sort down each of its ways.
local function awkward_lines(length)
  local spread = model.scrambled({length}, "int64", -two_to(29), two_to(29))
  local clustered = spread % 5 * two_to(50) + spread % 1000
  local special = st.tensor{nan, -inf, inf, 0.0, -0.0, 5e-324, -1.5, -nan}[spread % 8 + 1]
  local outlier = spread % 3
  outlier[1] = -2 ^ 63
  return {
    spread:astype "int32", (spread / 7):astype "float32", clustered, special, outlier,
    special:astype "float32", (spread / 2 ^ 22):exp(), st.range(length, 1, -1), st.ones{length},
  }
end

-- Checks a sort in linear time: the indices are a permutation, and both they and the values rise.
local function assert_sorts(t, descending)
  local settings = {descending = descending}
  local order, sorted = t:argsort(settings), t:sort(settings)
  assert.tensor_equal(st.ones({#t}, "int64"), order:bincount())
  assert.tensor_equal(t[order], sorted)
  assert.tensor_equal(1 / t[order], 1 / sorted)
  local a, b = sorted:slice{1, -2}, sorted:slice{2, -1}
  local ties = a:eq(b):bor(a:ne(a):band(b:ne(b)))
  local rises = (descending and a:gt(b) or a:lt(b)):bor(b:ne(b))
  assert.is_true(st.where(ties, order:diff():gt(0), rises):all())
end

describe("sort and argsort", function()
  it("put NaN last, in both directions", function()
    assert.tensor_equal({1, nan}, st.tensor{nan, 1}:sort())
    assert.tensor_equal({inf, 1, nan}, st.tensor{nan, 1, inf}:sort{descending = true})
  end)

  it("agree with Lua along each axis, in every dtype and layout", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local t = model.scrambled({3, 30, 2}, dtype, dtype:find "^u" and 0 or -20, 20)
      for axis = 1, 3 do
        local settings = {axis = axis, descending = axis == 2}
        local order = argsorted(t, axis, settings.descending)
        local sorted = model.along(t, axis, t:size(axis), dtype, function(line)
          table.sort(line, function(a, b)
            if axis == 2 then a, b = b, a end
            if dtype == "bool" then return b and not a end
            return a < b
          end)
          return line
        end)
        for _, view in ipairs(model.layouts(t)) do
          assert.tensor_equal(order, view:argsort(settings))
          assert.tensor_equal(sorted, view:sort(settings))
        end
      end
    end
  end)

  it("are stable on awkward lines, on each architecture #math #integers", function()
    for _, length in ipairs{2, 24, 25, 1500} do
      for _, t in ipairs(awkward_lines(length)) do
        local order = argsorted(t, 1, false)
        helpers.each_arch(function()
          assert.tensor_equal(order, t:argsort())
          assert_sorts(t, false)
          assert_sorts(t, true)
        end)
      end
    end
  end)

  it("are stable around each size of the sorting network, on each architecture #math", function()
    for _, length in ipairs{3, 10, 11, 32, 33, 63, 64, 65, 128, 129, 300, 1024, 1025, 4096, 4097, 9000} do
      local lines = awkward_lines(length)
      lines[#lines + 1] = st.where(lines[1]:gt(-500000000), lines[1] % 600, lines[1])
      lines[#lines + 1] = lines[1]:bor(1):astype "uint32" * two_to(30) - (lines[1] % 2):astype "uint32"
      helpers.each_arch(function()
        for i, t in ipairs(lines) do assert_sorts(t, (i + length) % 2 == 0) end
      end)
    end
  end)

  it("keep the zeros of each short line, when many are sorted together", function()
    for _, dtype in ipairs{"float32", "float64"} do
      local t = st.tensor({-0.0, 0.0, 1, -2, nan}, dtype)[st.random(3):integers(1, 5, {400, 7})]
      local order = argsorted(t, 2, false)
      assert.tensor_equal(order, t:argsort())
      local places = order + st.range(0, 399):unsqueeze(2) * 7
      assert.tensor_equal(1 / t:flatten()[places], 1 / t:sort())
    end
  end)

  it("split lines that outgrow the cache #threads", function()
    for i, t in ipairs(awkward_lines(210000)) do
      helpers.with_threads(1 + i % 3, function() assert_sorts(t, i % 2 == 0) end)
    end
    local rows = st.range(140000, 1, -1):reshape{2, -1}
    assert.tensor_equal(rows:flip(2), rows:sort())
  end)

  it("order the ends of the 64-bit ranges #integers", function()
    local t = st.tensor{math.maxinteger, -1, math.mininteger, 0}
    assert.tensor_equal({3, 2, 4, 1}, t:argsort())
    assert.tensor_equal({4, 1, 3, 2}, t:bitcast "uint64":argsort())
  end)

  it("write to out, also in place, and take empty tensors", function()
    local t = st.tensor{{3, 1}, {2, 0}}
    assert.equal(t, t:sort{axis = 1, out = t})
    assert.tensor_equal({{2, 0}, {3, 1}}, t)
    assert.same({0, 3}, st.zeros{0, 3}:sort():shape())
    assert.same({3, 0}, st.zeros{3, 0}:argsort():shape())
    raises(function() st.tensor(1):sort() end, "sort: axis -1 is out of range for rank 0")
    raises(function() t:sort{reverse = true} end, "unknown setting 'reverse'")
    raises(function() t:sort{out = st.zeros{3}} end, "{2, 2}", "{3}")
  end)
end)

describe("topk", function()
  it("gives the start of a descending sort", function()
    for length, ks in pairs{[700] = {0, 1, 12, 13, 300, 700}, [40000] = {32768, 32769}} do
      for _, t in ipairs(awkward_lines(length)) do
        local order = t:argsort{descending = true}
        for _, k in ipairs(ks) do
          local values, indices = t:topk(k)
          assert.tensor_equal(order:slice{1, k}, indices)
          assert.tensor_equal(t[indices], values)
        end
      end
    end
  end)

  it("keeps the first of equal values, also of the greatest that a dtype has #integers", function()
    for _, length in ipairs{5, 63, 64, 65, 200} do
      local t = math.maxinteger - st.random(length):integers(0, 2, {6, length})
      for _, k in ipairs{1, 5, math.min(length, 33), length - 1} do
        assert.tensor_equal(argsorted(t, 2, true):narrow(2, 1, k), select(2, t:topk(k)))
      end
    end
  end)

  it("works along any axis, and refuses a k out of range", function()
    local t = st.tensor({{1, 9}, {5, 2}, {5, 7}}, "uint8")
    local values, indices = t:topk(2, 1)
    assert.tensor_equal(st.tensor({{5, 9}, {5, 7}}, "uint8"), values)
    assert.tensor_equal({{2, 1}, {3, 3}}, indices)
    raises(function() t:topk(3) end, "k must be from 0 to 2", "got 3")
    raises(function() t:topk(-1) end, "got -1")
  end)
end)

describe("diff", function()
  it("subtracts neighbours, and compares bools", function()
    assert.tensor_equal({{3, -2}}, st.tensor{{1, 4, 2}}:diff())
    assert.same({0, 3}, st.tensor{{1, 4, 2}}:diff(1):shape())
    assert.same({0}, st.zeros{0}:diff():shape())
    assert.tensor_equal({false, true}, st.tensor{true, true, false}:diff())
  end)
end)

describe("searchsorted", function()
  it("counts the values that go in front, for every length", function()
    for _, dtype in ipairs{"int8", "int64", "float32", "float64"} do
      local values = model.scrambled({2, 40}, dtype, -7, 7, 5)
      for length = 0, 18 do
        local sorted = model.scrambled({length}, dtype, -5, 5):sort()
        local pairs_of = values:unsqueeze(3)
        assert.tensor_equal(sorted:lt(pairs_of):sum(3) + 1, sorted:searchsorted(values))
        assert.tensor_equal(sorted:le(pairs_of):sum(3) + 1,
          sorted:searchsorted(values, {side = "right"}))
      end
    end
  end)

  it("finds many values in lines that are shorter and longer than its tree, in any view", function()
    for _, length in ipairs{1, 100, 2047, 2048, 5000} do
      local evens, values = st.range(1, length) * 2, st.range(0, 10002)
      local views = {evens, evens:astype "int16", evens:flip(1):copy():flip(1), evens:pad{{0, 0}}}
      for _, sorted in ipairs(views) do
        assert.tensor_equal((values + 1):idiv(2):clamp(1, length + 1), sorted:searchsorted(values))
        assert.tensor_equal((values:idiv(2) + 1):clamp(1, length + 1),
          sorted:searchsorted(values, {side = "right"}))
      end
    end
  end)

  it("promotes, takes a number, and has NaN last", function()
    local bytes = st.tensor({1, 2, 255}, "uint8")
    assert.same({1, 2, 4},
      {bytes:searchsorted(-1), bytes:searchsorted(1.5), bytes:searchsorted(300)})
    assert.tensor_equal({3, 2, 1}, st.tensor{0.0, inf, nan}:searchsorted{nan, inf, -0.0})
    raises(function() st.zeros{2, 2}:searchsorted(1) end, "must have one axis")
    raises(function() bytes:searchsorted(1, {side = "up"}) end, "unknown side 'up'")
  end)
end)

describe("unique", function()
  it("gives values, inverse and counts", function()
    local values, inverse, counts = st.tensor({{5, nan, -1}, {nan, 5, 5}}, "float16"):unique()
    assert.tensor_equal(st.tensor({-1, 5, nan}, "float16"), values)
    assert.tensor_equal(ints{{2, 3, 1}, {3, 2, 2}}, inverse)
    assert.tensor_equal(ints{1, 3, 2}, counts)
    assert.same({0}, st.zeros{2, 0}:unique():shape())
    assert.tensor_equal({true}, (st.tensor(true):unique()))
  end)

  it("gives the same for values that are close enough to count, and for others #integers", function()
    for _, span in ipairs{1, 7, 69999, 70000, 70001} do
      local offsets = st.random(span):integers(0, span - 1, {70000}):put({1, -1}, ints{0, span - 1})
      local far, far_inverse, far_counts = (offsets * 100000):unique()
      for _, lowest in ipairs{-3, math.mininteger, math.maxinteger - span + 1} do
        local values, inverse, counts = (offsets + lowest):unique()
        assert.tensor_equal(far:idiv(100000) + lowest, values)
        assert.tensor_equal(far_inverse, inverse)
        assert.tensor_equal(far_counts, counts)
      end
    end
    local values, _, counts = st.tensor{5e-324, -0.0, 0.0, -5e-324, 0.0}:unique()
    assert.tensor_equal({-5e-324, 0, 5e-324}, values)
    assert.tensor_equal({1, 3, 1}, counts)
  end)

  it("rebuilds long tensors", function()
    for _, t in ipairs(awkward_lines(70000)) do
      local values, inverse, counts = t:unique()
      assert.tensor_equal(t, values[inverse])
      assert.tensor_equal(inverse:bincount(), counts)
      assert.is_false(values:slice{2, -1}:le(values:slice{1, -2}):any())
    end
  end)
end)

describe("median and quantile", function()
  local function quantile_of(sorted, q)
    local place = q * (#sorted - 1)
    local low = sorted[math.floor(place) + 1] + 0.0
    local high, part = sorted[math.ceil(place) + 1] + 0.0, place % 1
    return low == high and low or low * (1 - part) + high * part
  end

  it("interpolate between ranks, by selection and by sorting #integers", function()
    local shares = {0, 0.001, 0.25, 0.5, 0.6, 0.61, 0.999, 1}
    for _, length in ipairs{1, 2, 24, 25, 26, 1000, 9000} do
      for _, t in ipairs(awkward_lines(length)) do
        local sorted, expected = t[t:eq(t)]:sort(), {}
        local settings = {skipnan = true, dtype = "float64"}
        for i, q in ipairs(shares) do
          expected[i] = #sorted > 0 and quantile_of(sorted, q) or nan
          assert.tensor_close({expected[i]}, t:quantile({q}, settings), {rtol = 1e-12, atol = 1e-6})
        end
        assert.tensor_close(expected, t:quantile(shares, settings), {rtol = 1e-12, atol = 1e-6})
      end
    end
  end)

  it("reduce as the other reductions do", function()
    local t = st.tensor{{{1, 7}, {3, 2}}, {{10, 4}, {8, 6}}}
    assert.equal(5.0, t:median())
    assert.equal(10.0, t:quantile(1))
    for _, view in ipairs(model.layouts(t)) do
      assert.tensor_equal(st.tensor{5.5, 4.5}, view:median{axis = {1, 3}})
      assert.tensor_equal({{{2, 4.5}}, {{9, 5}}}, view:median{axis = 2, keepdims = true})
    end
    assert.same({3, 2, 2}, t:quantile({0, 0.5, 1}, 3):shape())
    assert.equal("float32", t:astype "float32":median(1):dtype())
    local out = st.zeros{2}
    assert.equal(out, t:quantile({0, 1}, {out = out}))
    assert.tensor_equal({1, 10}, out)
  end)

  it("pass NaN on, and do not overflow", function()
    assert.tensor_equal({nan, 2}, st.tensor{{1, nan}, {1, 3}}:median(2))
    assert.tensor_equal({nan, nan}, st.zeros{2, 0}:median(2))
    assert.equal(0.0, st.tensor{-1.5e308, 1.5e308}:median())
    assert.equal(1.25e308, st.tensor{1e308, 1.5e308}:median())
    assert.equal(2.0 ^ 64, st.tensor({-1}, "uint64"):median())
  end)

  it("share lines between threads #threads", function()
    local t = st.range(1, 400 * 1001):reshape{400, 1001}
    helpers.with_threads(3, function()
      assert.tensor_equal(t:select(2, 501):astype "float64", t:median(2))
      assert.tensor_equal(t:flip(2):slice({}, {1, 3}), (t:topk(3)))
      assert.tensor_equal(t, t:flip(2):sort())
      assert.tensor_equal(t, t:flatten():searchsorted(t))
    end)
  end)

  it("refuse a q outside 0 to 1", function()
    for _, q in ipairs{-0.1, 50, nan} do
      raises(function() st.ones{3}:quantile(q) end, "quantile: q must be from 0 to 1")
    end
    raises(function() st.ones{3}:quantile() end, "q must be", "got nil")
    raises(function() st.ones{3}:median "int32" end, "must be a float")
  end)
end)
