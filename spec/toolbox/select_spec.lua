local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local model = require "spec.support.model"
local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints

local function taken(t, indices, axis)
  return model.along(t, axis, #indices, t:dtype(), function(line)
    local result = {}
    for i, index in ipairs(indices) do
      result[i] = line[index > 0 and index or #line + 1 + index]
    end
    return result
  end)
end

describe("take", function()
  it("follows indices along each axis, in every dtype and layout", function()
    local indices = {3, 1, -1, 3, -3}
    for _, dtype in ipairs(helpers.dtypes) do
      local t = model.scrambled({3, 4, 5}, dtype, 0, dtype == "bool" and 1 or 100)
      for axis = 1, 3 do
        local expected = taken(t, indices, axis)
        for _, view in ipairs(model.layouts(t)) do
          assert.tensor_equal(expected, view:take(ints(indices), axis))
        end
      end
    end
  end)

  it("copies rows of every length, also ones that are cut into strips", function()
    for _, width in ipairs{1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33, 64, 65, 70000} do
      local t = st.range(1, 3 * width):mod(251):astype("uint8"):reshape{3, width}
      local result = t:take{3, 1, 3}
      for row, index in ipairs{3, 1, 3} do assert.tensor_equal(t[index], result[row]) end
    end
  end)

  it("takes indices of any integer dtype, shape and layout, on each architecture", function()
    local t = st.range(101, 200)
    helpers.each_arch(function()
      for _, dtype in ipairs(helpers.integer_dtypes) do
        local indices = model.scrambled({3, 700}, dtype, 1, 100)
        for _, view in ipairs(model.layouts(indices)) do
          assert.tensor_equal(indices:astype "int64" + 100, t[view])
        end
      end
    end)
    assert.same({}, t:take(2):shape())
    assert.equal(102, t[ints(2)])
    assert.same({0, 2}, st.zeros{0, 2}:take{}:shape())
  end)

  it("writes to out, even over its own operands", function()
    local t = ints{2, 3, 1}
    assert.equal(t, t:take(t, {out = t}))
    assert.tensor_equal({3, 1, 2}, t)
    assert.tensor_equal(st.tensor{2.0, 3.0}, t:take({3, 1}, {out = st.zeros{2}}))
  end)

  it("names a bad index and leaves out alone", function()
    local t, out = st.range(1, 5), st.zeros({3000}, "int64")
    helpers.each_arch(function()
      for _, bad in ipairs{0, 6, -6, math.maxinteger, math.mininteger} do
        local indices = st.ones({3000}, "int64")
        indices[2999] = bad
        local message = ("index %d is out of range for axis 1, of length 5"):format(bad)
        raises(function() t:take(indices) end, "take: " .. message)
        raises(function() t:take(indices, {out = out}) end, message)
      end
    end)
    assert.is_false(out:any())
    raises(function() t:take(st.tensor({-1}, "uint64")) end, "index 18446744073709551615")
    raises(function() st.zeros{0}:take{1} end, "of length 0")
    raises(function() st.zeros{2, 0}:take{3} end, "index 3")
    raises(function() return t[st.tensor{1.0}] end, "indices must be integers, got float64")
    raises(function() return st.tensor(1)[t] end, "rank 0")
    raises(function() t:take({1}, 2) end, "axis 2 is out of range")
  end)
end)

describe("a mask of any density", function()
  it("gives its places and elements, at every length of tail, on each architecture #math", function()
    for i, shape in ipairs{{63}, {64}, {65}, {1089}, {40, 3}, {7, 150}, {5, 1, 70}, {3, 4, 5, 9}, {17000}} do
      for _, share in ipairs{0, 0.02, 0.07, 0.5, 1} do
        local rng = st.random(i)
        local bytes = st.where(rng:uniform(shape):lt(share), rng:integers(1, 255, shape), 0):astype "uint8"
        local places = {}
        for place, byte in ipairs(bytes:flatten():totable()) do
          if byte ~= 0 then places[#places + 1] = place end
        end
        places = st.tensor(places, "int64")
        local mask, numbers = bytes:bitcast "bool", st.range(1, bytes:size()):reshape(shape)
        helpers.each_arch(function()
          assert.tensor_equal(places, numbers[mask])
          local indices, step = mask:nonzero(), bytes:size()
          for axis, length in ipairs(shape) do
            step = math.floor(step / length)
            assert.tensor_equal((places - 1):idiv(step) % length + 1, indices:select(2, axis))
          end
        end)
      end
    end
  end)
end)

describe("lookup", function()
  it("takes 16-bit values into tables of any length and entries of any size, and checks each", function()
    for _, length in ipairs{1, 300, 5000, 65536} do
      local values = st.random(length):integers(0, length - 1, {6001}, "uint16")
      for bytes = 1, 9 do
        local entries = st.random(bytes):integers(0, 255, {length, bytes}, "uint8")
        assert.tensor_equal(entries[values:astype "int64" + 1], entries:lookup(values))
      end
      if length < 65536 then
        values[6001] = length
        local entries, out = st.ones({length, 3}, "uint8"), st.zeros({6001, 3}, "uint8")
        raises(function() entries:lookup(values) end, tostring(length))
        raises(function() entries:lookup(values, {out = out}) end, tostring(length))
      end
    end
  end)

  it("maps every byte, at every length of tail, on each architecture #math", function()
    local entries = model.scrambled({256}, "uint8", 0, 255)
    helpers.each_arch(function()
      for _, count in ipairs{1, 31, 32, 33, 256, 2500} do
        local values = (st.range(1, count) * 7 % 256)
        local expected = taken(entries, (values + 1):totable(), 1)
        assert.tensor_equal(expected, entries:lookup(values:astype "uint8"))
      end
    end)
  end)

  it("maps bytes to entries of each small size, in dense and stepped tables", function()
    for _, dtype in ipairs{"uint8", "int16", "float32", "float64"} do
      for width = 1, 5 do
        for _, entries in ipairs(model.layouts(model.scrambled({256, width}, dtype, 0, 255))) do
          for _, count in ipairs{1, 9, 1025} do
            local values = st.range(1, count) * 255 % 256
            assert.tensor_equal(entries[values + 1], entries:lookup(values:astype "uint8"))
          end
        end
      end
    end
  end)

  it("reads rows of a table, by values of any unsigned dtype", function()
    local palette = st.tensor{{0.5, 1}, {2, 3}}
    for _, dtype in ipairs{"uint8", "uint16", "uint32", "uint64"} do
      assert.tensor_equal({{{2, 3}, {0.5, 1}}}, st.lookup(palette, st.tensor({{1, 0}}, dtype)))
    end
  end)

  it("refuses values beyond the table, and signed ones", function()
    raises(function() st.zeros({255}, "uint8"):lookup(st.tensor({3, 255}, "uint8")) end,
      "value 255 is out of range for a table of length 255")
    raises(function() st.zeros{2}:lookup(st.tensor({-1}, "uint64")) end, "18446744073709551615")
    raises(function() st.zeros{2}:lookup(ints{1}) end, "must be unsigned, got int64")
    raises(function() st.tensor(1):lookup(st.tensor({0}, "uint8")) end, "must have an axis")
  end)
end)

describe("put", function()
  it("writes and combines in the order of the indices", function()
    local indices = {2, -1, 2, 1}
    local savers = {[false] = "assign", ["+"] = "add_", ["-"] = "sub_", ["*"] = "mul_"}
    for _, dtype in ipairs{"int8", "uint16", "int32", "int64", "float16", "float32", "float64"} do
      for combine, saver in pairs(savers) do
        for _, width in ipairs{2, 1030} do
          local t = model.scrambled({2, 3, width}, dtype, 1, 9)
          local values, expected = model.scrambled({4, width}, dtype, 1, 9, 2), t:copy()
          for i, index in ipairs(indices) do t[saver](expected:select(2, index), values[i]) end
          for _, view in ipairs{table.unpack(model.layouts(t), 1, 3)} do
            assert.equal(view, view:put(indices, values, {axis = 2, combine = combine or nil}))
            assert.tensor_equal(expected, view)
          end
        end
      end
    end
  end)

  it("takes numbers, tables and brackets, and reads its operands first", function()
    local t = ints{2, 3, 1}
    t[t] = t * 10
    assert.tensor_equal({10, 20, 30}, t)
    t:put({3, 2, 1}, t)
    assert.tensor_equal({30, 20, 10}, t)
    t[ints{1, 2}] = {7, 8}
    assert.tensor_equal({9, 8, 10}, t:put({1, 1}, 1, {combine = "+"}))
    assert.tensor_equal({2, 8}, st.tensor{8.0, 8.0}:put({1, 1}, 2, {combine = "/"}))
  end)

  it("changes nothing when it refuses", function()
    local t = st.tensor({1, 2, 3}, "uint8")
    raises(function() t:put({1, 4}, 9) end, "put: index 4")
    raises(function() t:put({1}, 256) end, "256")
    raises(function() t:put({1}, st.tensor{0.5}) end, "astype")
    raises(function() t:put({1, 2}, ints{1, 2, 3}) end, "{3}", "{2}")
    raises(function() t:put({1}, 2, {combine = "/"}) end, "div", "uint8")
    raises(function() t:put({1}, "2") end, "the values must be")
    raises(function() t:broadcast_to{2, 3}:put({1}, 2) end, "read-only")
    assert.tensor_equal({1, 2, 3}, t)
  end)
end)

describe("masks", function()
  it("select what nonzero lists, at any density and in any layout #integers", function()
    local t = st.range(1, 3 * 70 * 50):reshape{3, 70, 50}
    for _, rarity in ipairs{0, 1, 200} do
      local mask = model.scrambled(t:shape(), "int64", 0, rarity):eq(0)
      local values, places = {}, {}
      for i, flag in ipairs(model.flat(mask)) do
        if flag then
          values[#values + 1] = i
          places[#values] = {math.floor((i - 1) / 3500) + 1, math.floor((i - 1) / 50) % 70 + 1, (i - 1) % 50 + 1}
        end
      end
      values, places = st.tensor(values), st.tensor(places)
      for i, view in ipairs(model.layouts(t)) do
        assert.tensor_equal(values, view[model.layouts(mask)[5 - i]])
      end
      helpers.each_arch(function() assert.tensor_equal(places, mask:nonzero()) end)
    end
  end)

  it("cover leading axes, and may select nothing", function()
    local t = st.tensor{{1, 2}, {3, 4}, {5, 6}}
    assert.tensor_equal({{1, 2}, {5, 6}}, t[st.tensor({7, 0, 128}, "uint8"):bitcast "bool"])
    assert.same({0}, t[t:gt(9)]:shape())
    assert.same({0, 2}, st.zeros{0, 3}:nonzero():shape())
    assert.same({1, 0}, st.tensor(5):nonzero():shape())
    assert.tensor_equal({{2}, {4}}, st.tensor{0, 0 / 0, -0.0, 0.5}:nonzero())
    raises(function() return t[st.tensor{true, false}] end, "mask of shape {2}", "{3, 2}")
  end)

  it("take a number, a row or one value each", function()
    local t = ints{{1, 2}, {3, 4}, {5, 6}}
    t[t:gt(4)] = 0
    assert.tensor_equal({{1, 2}, {3, 4}, {0, 0}}, t)
    t[st.tensor{true, false, true}] = {8, 9}
    assert.tensor_equal({{8, 9}, {3, 4}, {8, 9}}, t)
    local turned = t:transpose()
    turned[turned:gt(4)] = ints{10, 20, 30, 40}
    t[st.tensor{false, true, false}] = ints(7)
    raises(function() t[t:gt(7)] = ints{1, 2, 3} end, "{3}", "{4}")
    raises(function() t[t:gt(7)] = 0.5 end, "0.5")
    assert.tensor_equal({{10, 30}, {7, 7}, {20, 40}}, t)
  end)
end)

describe("bincount", function()
  it("counts value v in bin v, or sums its weights", function()
    local t = st.tensor({{3, 1}, {3, 4}}, "uint8")
    assert.tensor_equal(ints{1, 0, 2, 1}, t:bincount())
    assert.tensor_equal(st.tensor{2, 0, 4.5, 4, 0},
      t:bincount{weights = st.tensor{{1.5, 2}, {3, 4}}, length = 5})
    assert.same({0}, st.zeros({0}, "int32"):bincount():shape())
  end)

  it("refuses values that have no bin", function()
    raises(function() ints{1, 0}:bincount() end, "value 0 has no bin (bins count from 1)")
    raises(function() ints{1, 3}:bincount{length = 2} end, "value 3", "length is 2")
    raises(function() st.tensor{1.0}:bincount() end, "must be integers")
    raises(function() ints{two_to(50)}:bincount() end, "not enough memory")
    raises(function() ints{1}:bincount{weights = st.ones{2}} end, "{2}", "{1}")
  end)
end)

describe("selecting #threads", function()
  it("gives the same with any number of threads", function()
    local t = st.range(1, 600000)
    helpers.with_threads(3, function()
      assert.tensor_equal(t:flip(1), t[-t])
      assert.tensor_equal(t:slice{3, -1, 3}, t[(t % 3):eq(0)])
      local bytes = t:astype "uint8"
      assert.tensor_equal(bytes:bnot(), st.range(255, 0, -1, "uint8"):lookup(bytes))
      local rows = t:reshape{2, -1}
      assert.tensor_equal(rows:sum{axis = 1, keepdims = true},
        st.zeros({1, 300000}, "int64"):put({1, 1}, rows, {combine = "+"}))
    end)
  end)
end)
