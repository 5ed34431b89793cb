-- A cached plan must never outlive what it assumed. Each spec repeats a call after a change.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local function counting(shape, dtype, device)
  local size = 1
  for _, length in ipairs(shape) do size = size * length end
  return st.range(1, size):astype(dtype or "float32"):reshape(shape):to(device or "cpu")
end

-- Applies `body` to the elements of tensors of one shape, in Lua.
local function by_hand(body, a, b)
  local left, right, values = a:to "cpu":copy():flatten():totable(), b:to "cpu":copy():flatten():totable(), {}
  for i = 1, #left do values[i] = body(left[i], right[i]) end
  return st.tensor(values, a:dtype()):reshape(a:shape())
end

local function add(a, b) return a + b end

-- Lanes decide the order of a sum. Any one of these rows may round to the same sum in two orders,
-- but not all of them.
local UNEVEN_ROWS = "require 'striate'.random(1):uniform({64, 999}, {dtype = 'float32'})"

describe("a repeated call", function()
  it("follows a change of architecture #math", function()
    local source = ("io.write((%s):sum(2):tobytes())"):format(UNEVEN_ROWS)
    local values, seen, distinct = load("return " .. UNEVEN_ROWS)(), {}, 0
    local tiny = counting{3}
    for _ = 1, 2 do
      helpers.each_arch(function(arch)
        local sums = values:sum(2):tobytes()
        if not seen[sums] then seen[sums], distinct = true, distinct + 1 end
        assert.same({2, 4, 6}, (tiny + tiny):totable())
        if os.getenv "STRIATE_EXPECTED_ARCHS" then return end -- an emulator starts no process
        local _, fresh = helpers.run_lua(source, "STRIATE_ARCH=" .. arch)
        assert.equal(fresh, sums)
      end)
    end
    assert.is_true(distinct > 1 or #st.packet.archs() == 1)
  end)

  it("is not planned for the architecture that a finalizer chose during an earlier call", function()
    local ok, output = helpers.run_lua("local values = " .. UNEVEN_ROWS .. [[
      local st = require "striate"
      local arch, sum = st.packet.arch(), st.sum
      -- Another shape has another plan.
      local expected = values:reshape{1, 64, 999}:sum(3):tobytes()
      -- Each allocation now runs a whole collection.
      collectgarbage("incremental", 1, 1000, 40)
      collectgarbage()
      setmetatable({}, {__gc = function() st.packet.set_arch "plain" end})
      sum(values, 2)
      assert(st.packet.arch() == "plain")
      st.packet.set_arch(arch)
      assert(sum(values, 2):tobytes() == expected)
    ]])
    assert(ok, output)
  end)

  it("gives a large sum the same bits, whether or not an earlier call's inputs shared memory", function()
    local function total(x, y) return ((x - y):abs():sqrt() * x):sum(2) end
    local rng, shape, settings = st.random(4), {64, 32 * 1024}, {dtype = "float32"}
    local a, b = rng:uniform(shape, settings), rng:uniform(shape, settings)
    local used = st.fuse(total)
    used(a, a)
    assert.tensor_equal(st.fuse(total)(a, b), used(a, b))
  end)

  it("follows a change of the thread count #threads", function()
    local a, row = counting({700, 300}, "int64"), counting({300}, "int64")
    for _, count in ipairs{1, 4, 2, 1, 3} do
      helpers.with_threads(count, function()
        assert.equal(210000 * 210001 / 2 + 700 * 300 * 301 / 2, (a + row):sum())
        assert.equal(210000 * 210001, (a + a):transpose():copy():sum())
        assert.equal(210000, a:max(1)[300])
      end)
    end
  end)

  it("starts threads only once the count allows it", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local t = st.ones{2000, 2000}
      for _, count in ipairs{1, 3} do
        st.set_threads(count)
        t:exp()
        io.write(io.open "/proc/self/status":read "*a":match "Threads:%s*(%d+)")
      end
    ]], "STRIATE_THREADS=1")
    assert(ok, output)
    if not os.getenv "STRIATE_SANITIZER" then assert.equal("13", output) end
  end)

  it("follows each length of contiguous operands, on both sides of a tile's", function()
    local twice = st.fuse(function(x, y) return (x + y):abs(), x - y end)
    for _, length in ipairs{5, 16385, 1, 262144, 33, 262145, 16384, 0, 7} do
      local a = st.range(1, length)
      local sum, difference = twice(a, a)
      assert.same({{length}, length * (length + 1), 0}, {sum:shape(), sum:sum(), difference:sum()})
      assert.equal(length * (length + 1), (a + a):sum())
      assert.is_true(st.equal(a, a:copy()))
    end
  end)

  it("follows a large copy's target to another alignment", function()
    local source = counting({1536, 1536}, "int32"):transpose()
    local memory = st.zeros({1536 * 1536 + 16}, "int32")
    for _, first in ipairs{1, 4, 17} do
      local target = memory:narrow(1, first, 1536 * 1536):reshape{1536, 1536}
      assert.is_true(st.equal(source, target:assign(source)))
    end
  end)

  it("follows its numbers where they choose the operation", function()
    local bytes, floats = st.tensor({1, 200}, "uint8"), st.tensor{3.0, 4.0}
    for _ = 1, 2 do
      assert.same({true, false}, bytes:lt(100):totable())
      assert.same({true, true}, bytes:lt(256):totable())
      assert.same({false, false}, bytes:lt(-1):totable())
      assert.same({true, false}, bytes:lt(1.5):totable())
      assert.same({2, 144}, bytes:shl(1):totable())
      assert.same({0, 100}, bytes:shl(-1):totable())
      assert.same({9, 16}, (floats ^ 2):totable())
      assert.same({27, 64}, (floats ^ 3):totable())
      assert.same({3, 3}, floats:clamp(3, 3):totable())
      assert.same({3, 4}, floats:clamp(1, 5):totable())
      assert.same({0, 66}, bytes:idiv(3):totable())
      helpers.raises(function() bytes:idiv(0) end, "division by the number 0")
      assert.same({2, 201}, (bytes + 1):totable())
      helpers.raises(function() return bytes + 256 end, "uint8 cannot hold 256")
    end
  end)

  it("sees that an operand has been freed, or that an out is read-only", function()
    for _, shape in ipairs{{3}, {8, 12}} do
      local a, b = counting(shape), counting(shape) + 0
      st.add(a, b, {out = a + b})
      helpers.raises(function() st.add(a, b, {out = st.ones({1}, "float32"):broadcast_to(shape)}) end, "read-only")
      for _, freed in ipairs{b, a} do
        assert.tensor_equal(a * 2, a + a)
        freed:free()
        helpers.raises(function() return freed + freed end, "has been freed")
      end
    end
  end)

  it("survives finalizers that push its plan out of the cache", function()
    local ok, output = helpers.run_lua [[
      local st = require "striate"
      collectgarbage("incremental", 100, 400)
      local wide, rounds = st.ones{2, 700}, 0
      local function arm()
        setmetatable({}, {__gc = function()
          for length = 1, 700 do local _ = wide:narrow(2, 1, length) + 1 end
          rounds = rounds + 1
          if rounds < 40 then arm() end
        end})
      end
      arm()
      local both = st.fuse(function(x, y) return x + y, x:gt(y) end)
      local tiny, row, rows = st.tensor{1, 2}, st.ones{40}, st.ones{3, 40}
      while rounds < 40 do
        local sum, is_greater = both(rows, row)
        assert(sum:sum() == 240 and not is_greater:any())
        assert((tiny + tiny)[2] == 4 and (rows + row):sum(2)[3] == 80)
      end
    ]]
    assert(ok, output)
  end)

  it("keeps its general plan from a finalizer that borrows it", function()
    local ok, output = helpers.run_lua [[
      local st = require "striate"
      collectgarbage("incremental", 100, 400)
      local wide, length = st.ones{3, 3000}, 0
      local function arm()
        setmetatable({}, {__gc = function()
          length = length % 3000 + 1
          wide:narrow(2, 1, length):sum(2)
          arm()
        end})
      end
      arm()
      local tall = st.ones{3000, 5}
      for rows = 1, 3000 do assert(tall:narrow(1, 1, rows):sum(2):sum() == 5 * rows) end
      assert(length > 0)
    ]]
    assert(ok, output)
  end)

  it("keeps a bounded number of plans", function()
    local ok, output = helpers.run_lua [[
      local st = require "striate"
      local function resident() return tonumber(io.open "/proc/self/status":read "*a":match "VmRSS:%s*(%d+)") end
      local row = st.ones{1}
      local function run(first, last)
        for length = first, last do row:broadcast_to{length, 0}:sum() end
        collectgarbage()
        return resident()
      end
      local before = run(1, 2000)
      print(run(2001, 22000) - before)
    ]]
    assert(ok, output)
    -- A sanitizer holds on to freed memory.
    if not os.getenv "STRIATE_SANITIZER" then assert.is_true(tonumber(output) < 8000, output) end
  end)
end)

devices.describe_each("a repeated call", function(device)
  it("follows its operands to other offsets and alignments", function()
    local memory = counting({200}, "float32", device)
    for _, first in ipairs{1, 2, 5, 1} do
      local a = memory:narrow(1, first, 96):reshape{8, 12}
      local row = memory:narrow(1, 100 + first, 12)
      assert.tensor_equal(by_hand(add, a, a), (a + a):to "cpu")
      assert.tensor_equal(by_hand(add, a, row:broadcast_to{8, 12}), (a + row):to "cpu")
      assert.equal(96 * (2 * first + 95) / 2, a:sum())
      assert.equal(first + 1, a:transpose():copy():get(2, 1))
    end
  end)

  it("follows its out from apart, to in place, to a shifted overlap", function()
    local pair = st.fuse(function(x, y) return x + y, x - y end)
    for _, first in ipairs{41, 1, 2, 41, 1} do
      local memory = counting({120}, "float32", device)
      local a, b, out = memory:narrow(1, 1, 40), memory:narrow(1, 81, 40), memory:narrow(1, first, 40)
      local sum = by_hand(add, a, b)
      assert.tensor_equal(sum, st.add(a, b, {out = out}):to "cpu")
      local reversed = a:flip(1):to "cpu":copy()
      assert.tensor_equal(reversed, out:assign(a:flip(1)):to "cpu")
      sum = by_hand(add, a, b)
      local difference = by_hand(function(x, y) return x - y end, a, b)
      pair(a, b, {out = {out, b}})
      assert.tensor_equal(st.stack{sum, difference}, st.stack{out, b}:to "cpu")
    end
  end)

  it("follows its out from an input that it never reads to one that it does", function()
    local pair = st.fuse(function(x, y, _) return x + y, x - y end)
    for _, replaced in ipairs{3, 1, 2} do
      local a, b = counting({40}, "float32", device), counting({40}, "float32", device) * 3
      local inputs, expected, other = {a, b, a:copy()}, st.stack{a * 4, a * -2}:to "cpu", a:copy()
      pair(a, b, inputs[3], {out = {inputs[replaced], other}})
      assert.tensor_equal(expected, st.stack{inputs[replaced], other}:to "cpu")
    end
  end)

  it("follows shapes that change too often to have plans of their own", function()
    local empty = st.ones{0}
    for length = 1, 300 do empty:broadcast_to{length, 0}:sum() end
    local memory, means = counting({1000}, "float32", device), st.zeros({9}, "float64"):to(device)
    for rows = 0, 8 do
      for columns = 2, 5 do
        local a = memory:narrow(1, 1, rows * columns):reshape{rows, columns}
        local row, out = memory:narrow(1, 1, columns), means:narrow(1, 1, rows)
        local middle = (columns + 1) / 2 + (rows - 1) * columns
        helpers.raises(function() return a + memory:narrow(1, 1, columns + 1) end, "do not broadcast")
        assert.equal(a:sum() + rows * row:sum(), (a + row):sum())
        if rows ~= 1 then helpers.raises(function() a:mean{axis = 2, out = means} end, "broadcast") end
        a:mean{axis = 2, out = out}
        if rows > 0 then
          assert.same({middle, middle}, {out:get(rows), a:mean(2):get(rows)})
          assert.same({rows * columns, rows * columns}, {a:max(2):get(rows), a:max(1):get(columns)})
        else
          helpers.raises(function() a:max(1) end, "no elements")
        end
        assert.equal(rows * row:sum(), a:copy():assign(row):sum())
      end
    end
  end)

  it("follows its padding", function()
    local a = counting({3}, "float32", device)
    for _, value in ipairs{7, 9} do
      assert.same({value + 1, 2, 3, 4}, (a:pad({{1, 0}}, {value = value}) + 1):totable())
      assert.same({2, 3, 4, value + 1}, (a:pad({{0, 1}}, {value = value}) + 1):totable())
    end
  end)
end)
