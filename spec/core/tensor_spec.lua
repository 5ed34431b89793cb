-- Making, reading and printing tensors.
local st = require "striate"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints

describe("require", function()
  it("sets no global, starts no thread and loads no optional library", function()
    local ok, output = helpers.run_lua [[
      local function threads() return io.open "/proc/self/status":read "a":match "Threads:%s*(%d+)" end
      local before = threads()
      setmetatable(_G, {__newindex = function(_, name) error("set " .. name) end})
      require "striate"
      local maps = io.open "/proc/self/maps":read "a"
      io.write(threads() - before, " ", tostring(maps:find "OpenCL" or maps:find "blas"))]]
    assert.same({true, "0 nil"}, {ok, output})
  end)
end)

describe("st.tensor", function()
  it("picks bool, int64 or float64 #integers", function()
    for dtype, data in pairs{bool = {true, false}, int64 = {{1}, {true}}, float64 = {1, 2.0}} do
      assert.equal(dtype, st.tensor(data):dtype())
    end
    assert.same({{}, {0}, {2, 0}}, {st.tensor(1):shape(), st.tensor{}:shape(), st.tensor{{}, {}}:shape()})
    assert.equal("float64", st.tensor{}:dtype())
  end)

  it("round-trips every dtype, as booleans, integers or floats #integers", function()
    for _, dtype in ipairs(helpers.dtypes) do
      for _, rows in ipairs{1, 100} do
        local data = {}
        for row = 1, rows do data[row] = {1, 0} end
        local tensor = st.tensor(data, dtype)
        local one = dtype == "bool" or dtype:find "float" and 1.0 or 1
        assert.equal(tostring(one), tostring(tensor:totable()[rows][1]))
        assert.equal(tostring(one), tostring(tensor:get(-1, 1)))
        assert.equal(rows * 2 * tensor:itemsize(), tensor:nbytes())
      end
    end
    assert.same({-1, math.mininteger}, st.tensor({-1, 2 ^ 63}, "uint64"):totable())
  end)

  it("copies a tensor", function()
    local source = st.tensor{1, 2}
    assert.is_false(st.shares_storage(source, st.tensor(source)))
    assert.tensor_equal(st.tensor({1, 2}, "int8"), st.tensor(source, "int8"))
  end)

  it("refuses ragged, self-referring and foreign data", function()
    local loop, late_loop = {}, {{1, 2}}
    loop[1], late_loop[2] = loop, late_loop
    raises(function() st.tensor{{1, 2}, {3}} end, "tensor: ", "ragged: entry {2} has length 1, not 2")
    raises(function() st.tensor{{1, 2}, 3} end, "ragged", "entry {2} is 3")
    raises(function() st.tensor{1, {2}} end, "ragged")
    raises(function() st.tensor(loop) end, "refers to itself")
    raises(function() st.tensor(late_loop) end, "refers to itself")
    raises(function() st.tensor{1, "2"} end, "entry {2} must be a number or a boolean, got '2'")
    raises(function() st.tensor{1, 2, dtype = "int8"} end, "has the key 'dtype'")
    local gapped = {1, nil, 3}
    raises(function() st.tensor(gapped) end, #gapped == 3 and "got nil" or "has the key 3")
    raises(function() st.tensor{st.ones{1}} end, "stack")
    raises(function() st.tensor(setmetatable({}, {__len = print})) end, "plain list")
    raises(function() st.tensor "1" end, "the data must be")
    raises(function() st.tensor({1, 256}, "uint8") end, "entry {2}: uint8 cannot hold 256")
    raises(function() st.tensor({1.5}, "int32") end, "cannot hold 1.5")
    raises(function() st.tensor({1}, "float") end, "unknown dtype 'float'", "float32")
    raises(function() st.tensor({1}, {type = "int8"}) end, "unknown setting 'type' (known: dtype, device)")
    raises(function() st.tensor({1}, {device = "gpu"}) end, "unknown device 'gpu'")
  end)

  it("refuses at once a few shared tables that claim a huge size", function()
    for _, leaf in ipairs{1, {}} do
      local nested = leaf
      for _ = 1, 15 do
        local rows = {}
        for row = 1, 16 do rows[row] = nested end
        nested = rows
      end
      raises(function() st.tensor(nested) end, "not enough memory")
    end
  end)
end)

describe("constructors", function()
  it("fill a shape", function()
    assert.tensor_equal(st.tensor{{0.0, 0.0}}, st.zeros{1, 2})
    assert.tensor_equal(st.tensor({1, 1}, "int8"), st.ones({2}, "int8"))
    assert.tensor_equal(st.tensor{7, 7}, st.full({2}, 7))
    assert.tensor_equal(st.tensor(true), st.full({}, true))
    assert.same({3, 2}, st.empty{3, 2}:shape())
    assert.equal(0, st.zeros{4, 0}:size())
  end)

  it("follow a model's shape and dtype", function()
    local model = st.ones({2, 3}, "int16"):transpose()
    assert.tensor_equal(st.zeros({3, 2}, "int16"), st.zeros_like(model))
    assert.tensor_equal(st.ones({3, 2}, "float32"), model:ones_like "float32")
    assert.tensor_equal(st.full({3, 2}, 5, "int16"), st.full_like(model, 5))
    assert.is_true(st.empty_like(model):is_contiguous())
  end)

  it("refuse bad shapes", function()
    raises(function() st.zeros "3" end, "zeros: the shape must be a table, got '3'")
    raises(function() st.zeros{2, -1} end, "negative length")
    raises(function() st.zeros{2.5} end, "entry 1 is 2.5")
    raises(function() st.zeros{two_to(32), two_to(32)} end, "overflows")
    raises(function() st.zeros{two_to(61)} end, "overflows")
    raises(function() st.zeros{0, two_to(40), two_to(40)} end, "overflows")
    raises(function() st.zeros{two_to(50)} end, "not enough memory")
    raises(function() st.zeros{string.byte(("\1"):rep(17), 1, -1)} end, "limit of 16")
    raises(function() st.full({1}, 256, "uint8") end, "cannot hold 256")
  end)

  it("count exactly on either side of the limits of int32 #integers", function()
    for _, first in ipairs{2147483600, 2147483630, -2147483600, -2147483630, 0} do
      for _, step in ipairs{1, -1, 53687091, -53687092, 2147483647} do
        local expected = {}
        for k = 0, 40 do expected[k + 1] = first + k * step end
        assert.same(expected, st.range(first, expected[41], step):totable())
        assert.same(expected, st.range(first, expected[41], step, "float64"):totable())
      end
    end
    assert.tensor_equal({5}, st.range(5, 6, math.maxinteger))
  end)

  it("count in ranges that include both ends #integers", function()
    assert.tensor_equal(ints{1, 2, 3}, st.range(1, 3))
    assert.tensor_equal(ints{10, 7, 4}, st.range(10, 2, -3))
    assert.tensor_equal(st.tensor{0, 0.25, 0.5}, st.range(0, 0.6, 0.25))
    assert.tensor_equal(st.tensor({254, 255}, "uint8"), st.range(254, 255, "uint8"))
    assert.tensor_equal({math.mininteger, -1, math.maxinteger - 1},
      st.range(math.mininteger, math.maxinteger, math.maxinteger))
    assert.same({0}, st.range(3, 2):shape())
    raises(function() st.range(1, 2, 0) end, "step must not be 0")
    raises(function() st.range(1, math.huge) end, "last must be finite")
    raises(function() st.range(0, 256, "uint8") end, "cannot hold 256")
    raises(function() st.range(0, 1, 0.5, "int8") end, "steps of 0.5")
    raises(function() st.range(math.mininteger, math.maxinteger) end, "too many")
  end)

  it("space values evenly, and hit the last exactly", function()
    assert.tensor_equal({0, 0.25, 0.5, 0.75, 1}, st.linspace(0, 1, 5))
    assert.equal(0.3, st.linspace(-0.1, 0.3, 50)[50])
    assert.tensor_equal({-1e308, 0, 1e308}, st.linspace(-1e308, 1e308, 3))
    assert.tensor_equal({2}, st.linspace(2, 3, 1))
    assert.tensor_equal({-2, -1, 1}, st.linspace(-2, 1, 3, "int8"))
    assert.same({0}, st.linspace(2, 3, 0):shape())
    assert.tensor_equal(st.tensor({{1, 0}, {0, 1}}, "int32"), st.eye(2, "int32"))
  end)
end)

describe("accessors", function()
  it("describe the layout", function()
    local t = st.zeros({2, 3, 4}, "float32"):transpose()
    assert.same({{2, 4, 3}, {12, 1, 4}, 3, 24, 3, 2}, {t:shape(), t:strides(), t:ndim(), t:size(), t:size(-1), #t})
    assert.same({"float32", 4, 96, "cpu"}, {t:dtype(), t:itemsize(), t:nbytes(), t:device()})
    assert.is_true(t:is_writable() and not t:is_contiguous() and t:transpose():is_contiguous())
    assert.is_true(st.is_tensor(t) and not st.is_tensor{} and not st.is_tensor(io.stdout))
    raises(function() return #st.tensor(1) end, "rank 0")
    raises(function() t.shape() end, "shape: the first argument must be a tensor, got nil")
  end)

  it("get and set one element without allocating", function()
    local t = st.zeros({2, 3}, "int32")
    local function touch()
      for i = 1, 100 do t:set(2, -1, t:get(2, 3) + i) end
      return collectgarbage "count"
    end
    collectgarbage "stop"
    local before, after = touch(), touch()
    collectgarbage "restart"
    assert.equal(before, after)
    assert.equal(10100, t:slice(2, 3):item())
    raises(function() t:get(1) end, "get: shape {2, 3} has rank 2, got 1 index")
    raises(function() t:set(1, 4, 0) end, "index 4 is out of range for axis 2")
    raises(function() t:item() end, "one element")
  end)

  it("refuse a freed tensor, while its other views live on", function()
    for _, length in ipairs{2, 2000} do
      local t, untouched = st.ones{length}, st.ones{length}
      local view = t:flip(1)
      t:free()
      t:free()
      local close = helpers.closing or untouched.free
      close(untouched)
      for _, use in ipairs{tostring, st.sum, st.neg, t.shape, t.copy, t.flatten, function(x) return x[1] end} do
        raises(function() use(t) end, "has been freed")
        raises(function() use(untouched) end, "has been freed")
      end
      assert.equal(length, view:sum())
    end
  end)
end)

describe("brackets", function()
  local function matrix() return st.range(1, 12):reshape{3, 4} end

  it("give rows, elements and slices #integers", function()
    local t = matrix()
    assert.tensor_equal({9, 10, 11, 12}, t[-1])
    assert.same({2, 2, 7}, {t[1][2], t[{1, 2}], t[{2.0, -2}]})
    assert.tensor_equal({{1, 2, 3, 4}, {5, 6, 7, 8}}, t[{{1, 2}}])
    assert.tensor_equal({12, 8, 4}, t[{{-1, 1, -1}, 4}])
    assert.tensor_equal({{1, 4}}, t:slice({1, 3, math.maxinteger}, {1, -1, 3}))
    assert.tensor_equal(st.tensor(2), t:slice(1, 2))
    assert.equal(5, st.tensor(5)[{}])
    assert.is_nil(t.no_such_method)
  end)

  it("allow any empty range, and no other outside the axis #integers", function()
    local t = matrix()
    for _, range in ipairs{{3, 2}, {1, 0}, {99, 5}, {1, 3, -1}, {1, -4}} do
      assert.same({0, 4}, t[{range}]:shape())
    end
    assert.same({0}, st.zeros{0}[{{1, -1}}]:shape())
    for _, range in ipairs{{0, 2}, {2, 4}, {-4, 1}, {math.mininteger, math.maxinteger}} do
      raises(function() return t[{range}] end, "out of range for axis 1, of length 3")
    end
    raises(function() return t[{{1, 2, 0}}] end, "must not be 0")
    raises(function() return t[{{1}}] end, "a range must be")
  end)

  it("stop ipairs one past the end, and refuse other indices #lua53", function()
    local t, sums = matrix(), {}
    for i, row in ipairs(t) do sums[i] = row:sum() end
    assert.same({10, 26, 42}, sums)
    assert.is_nil(t[4])
    raises(function() return t[5] end, "index 5 is out of range")
    raises(function() return t[0] end, "count from 1")
    raises(function() return t[math.mininteger] end, "out of range")
    raises(function() return t[1.999] end, "must be an integer, got 1.999")
    raises(function() return t[{1, 1, 1}] end, "rank 2, got 3 indices")
    raises(function() return t[true] end, "the key must be")
    raises(function() t[4] = 0 end, "out of range")
    raises(function() t.name = 0 end, "the key must be")
  end)

  it("assign numbers, nested tables and tensors, with broadcasting", function()
    local t = matrix()
    t[1] = 0
    t[{2, 2}] = -1.0
    t[{{2, 3}, {3, 4}}] = {70, 80}
    t[{{}, 1}] = st.tensor({true, false, true})
    assert.tensor_equal({{1, 0, 0, 0}, {0, -1, 70, 80}, {1, 10, 70, 80}}, t)
  end)

  it("change nothing when an assignment is refused", function()
    local bytes = st.tensor({1, 2, 3}, "uint8")
    raises(function() bytes[1] = 256 end, "uint8 cannot hold 256")
    raises(function() bytes[{}] = {4, 5, 256} end, "cannot hold 256")
    raises(function() bytes[{}] = 0.5 end, "astype")
    raises(function() bytes[{}] = st.ones{3} end, "float64 does not convert to uint8", "astype")
    raises(function() bytes[{}] = {1, 2} end, "{2} does not broadcast to {3}")
    raises(function() bytes[1] = nil end, "got nil")
    raises(function() st.tensor{true}[1] = 1 end, "astype")
    assert.tensor_equal({1, 2, 3}, bytes)
  end)
end)

describe("tostring", function()
  it("aligns columns under the dtype and shape", function()
    assert.equal("tensor int64 {2, 2}\n{{  1, -20},\n {300,   4}}", tostring(ints{{1, -20}, {300, 4}}))
    assert.equal("tensor float32 {3}\n{0.10, 2.25,  nan}", tostring(st.tensor({0.1, 2.25, 0 / 0}, "float32")))
    assert.equal("tensor float64 {2}\n{1.0e-09, 2.5e+00}", tostring(st.tensor{1e-9, 2.5}))
    assert.equal("tensor bool {2, 1, 1}\n{{{ true}},\n\n {{false}}}", tostring(st.tensor{{{true}}, {{false}}}))
    assert.equal("tensor uint64 {}\n18446744073709551615", tostring(st.tensor(-1, "uint64")))
    assert.equal("tensor float64 {4, 0}\n{}", tostring(st.zeros{4, 0}))
  end)

  it("wraps long rows and elides large tensors", function()
    for line in tostring(st.range(1, 1000)):gmatch "[^\n]+" do assert.is_true(#line <= 80) end
    assert.equal("tensor int64 {1001}\n{   1,    2,    3, ...,  999, 1000, 1001}", tostring(st.range(1, 1001)))
    local vast = st.tensor(1):broadcast_to{string.byte(("\10"):rep(16), 1, -1)}
    assert.is_true(#tostring(vast) < 50000)
  end)
end)
