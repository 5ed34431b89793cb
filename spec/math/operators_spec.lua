-- Operators, promotion, broadcasting, out and the savers.
local st = require "striate"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local raises, operator, two_to, ints = helpers.raises, helpers.operator, helpers.two_to, helpers.ints
local NAN = 0 / 0

local function filled(value, dtype)
  return st.full({70}, value, dtype)
end

describe("operators #math", function()
  it("mean what they mean in Lua #integers", function()
    for _, sign in ipairs{"+", "-", "*", "/", "//", "%", "^", "&", "|", "~", "<<", ">>"} do
      local operate = load("local a, b = ... return a " .. sign .. " b")
      for _, pair in ipairs{{-7, 2}, {7, -2}, {5, 3}} do
        local a, b = table.unpack(pair)
        for _, result in ipairs{operate(filled(a), b), operate(a, filled(b)), operate(st.tensor{a}, st.tensor{b})} do
          assert.equal(operate(a, b), result[1], sign)
          assert.equal(math.type(operate(a, b)), math.type(result[1]), sign)
        end
      end
    end
    assert.tensor_equal({-1, 2}, -st.tensor{1, -2})
    assert.tensor_equal({-2, 1}, operator "~a"(st.tensor{1, -2}))
  end)

  it("give for tiny tensors what their functions give", function()
    local function outcome(...)
      local ok, result = pcall(...)
      if not ok then return (result:gsub("^.-:%d+: ", "")) end
      return result:dtype() .. table.concat(result:shape(), " ") .. ":" .. result:tobytes()
    end
    local operands = {3, 0.1, true}
    for _, dtype in ipairs{"bool", "uint8", "int32", "float16", "float32", "float64"} do
      local function made(count) return st.range(1, count):astype(dtype) end
      local matrix = made(6):reshape{2, 3}
      for _, t in ipairs{made(3), made(16), made(17), matrix, matrix[2], matrix:transpose(), made(3):flip(1),
        made(6):reshape{3, 2}:copy(), made(3):unsqueeze(1), made(1):pad{{1, 1}}, made(1):reshape{}, made(0)} do
        operands[#operands + 1] = t
      end
    end
    for name, sign in pairs{add = "+", sub = "-", mul = "*", div = "/"} do
      local operate = load("local a, b = ... return a " .. sign .. " b")
      for i, a in ipairs(operands) do
        for j = i > 3 and 1 or 4, #operands do
          if outcome(st[name], a, operands[j]) ~= outcome(operate, a, operands[j]) then
            error(("%s %s %s differs"):format(a, sign, operands[j]))
          end
        end
      end
    end
  end)

  it("are the logic of bools, whatever their bytes", function()
    local a, b = st.frombytes("\0\0\2\4", "bool", {4}), st.frombytes("\0\8\0\1", "bool", {4})
    assert.tensor_equal({false, false, false, true}, a:band(b))
    assert.tensor_equal({false, true, true, true}, a:bor(b))
    assert.tensor_equal({false, true, true, false}, a:bxor(b))
    assert.tensor_equal({true, true, false, false}, a:bnot())
    assert.tensor_equal({true, false, false, true}, a:eq(b))
    assert.equal(2, a:sum())
  end)

  it("refuse to order, and keep == for identity #lua53", function()
    local a = st.ones{2}
    raises(function() return a < a end, "use lt")
    raises(function() return 1 >= a end, "use lt")
    assert.is_false(a == a:copy())
    raises(function() st.where(a == 1, a, 0) end, "where: ", "eq")
  end)

  it("fail at the caller's line, with the function and the values", function()
    local line = debug.getinfo(1, "l").currentline + 1
    local message = raises(function() return st.ones{2, 3} + st.ones{4} end)
    assert.equal(("spec/math/operators_spec.lua:%d: add: shapes {2, 3} and {4} do not broadcast"):format(line), message)
    raises(function() return st.ones{2} + "1" end, "add: ", "got '1'")
    raises(function() return st.add(st.ones{2}) end, "got nil")
    raises(function() return st.sqrt(st.ones{2}, {output = 1}) end, "unknown setting 'output'")
    raises(function() return st.sqrt(st.ones{2}, nil, 2) end, "at most 2 arguments")
  end)

  it("survive the inputs that trap or differ elsewhere #integers", function()
    helpers.each_arch(function()
      assert.tensor_equal(filled(math.mininteger), filled(math.mininteger):idiv(-1))
      assert.tensor_equal(filled(0), filled(math.mininteger) % filled(-1))
      assert.tensor_equal(filled(0), filled(7):idiv(filled(0)))
      assert.tensor_equal(filled(0), filled(7) % filled(0))
      assert.tensor_equal(filled(225), filled(-135) % 360)
      assert.tensor_equal(filled(225.0), filled(-135.0) % 360)
      assert.tensor_equal(st.zeros({10}, "uint64"), st.range(0, 9, "uint64"):shl(64))
      assert.tensor_equal({0, 255, 0}, st.tensor({-2, 300, NAN}, "float32"):astype "uint8")
      assert.tensor_equal(filled(NAN), st.maximum(1, filled(NAN)))
      assert.tensor_equal(filled(NAN), st.maximum(filled(NAN), 1))
    end)
  end)

  it("refuse an integer division by the number 0, even of nothing #integers", function()
    raises(function() return ints{1}:idiv(0) end, "idiv: ", "by the number 0")
    raises(function() return st.zeros({0}, "int8") % 0 end, "mod: ", "by the number 0")
    assert.tensor_equal({math.huge}, ints{1}:idiv(0.0))
  end)
end)

describe("promotion #math", function()
  it("follows NumPy's table", function()
    local short = {b = "bool", i = "int", u = "uint", f = "float", h = "bfloat"}
    local rows = [[
      b   i8  i16 i32 i64 u8  u16 u32 u64 f16 h16 f32 f64
      i8  i8  i16 i32 i64 i16 i32 i64 f64 f16 h16 f32 f64
      i16 i16 i16 i32 i64 i16 i32 i64 f64 f32 f32 f32 f64
      i32 i32 i32 i32 i64 i32 i32 i64 f64 f64 f64 f64 f64
      i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 f64
      u8  i16 i16 i32 i64 u8  u16 u32 u64 f16 h16 f32 f64
      u16 i32 i32 i32 i64 u16 u16 u32 u64 f32 f32 f32 f64
      u32 i64 i64 i64 i64 u32 u32 u32 u64 f64 f64 f64 f64
      u64 f64 f64 f64 f64 u64 u64 u64 u64 f64 f64 f64 f64
      f16 f16 f32 f64 f64 f16 f32 f64 f64 f16 f32 f32 f64
      h16 h16 f32 f64 f64 h16 f32 f64 f64 f32 h16 f32 f64
      f32 f32 f32 f64 f64 f32 f32 f64 f64 f32 f32 f32 f64
      f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64]]
    local next_entry = rows:gmatch "(%a)(%d*)"
    for _, a in ipairs(helpers.dtypes) do
      for _, b in ipairs(helpers.dtypes) do
        local kind, bits = next_entry()
        assert.tensor_equal(st.ones({2}, short[kind] .. bits), st.ones({2}, a) * st.ones({}, b), a .. b)
      end
    end
  end)

  it("keeps Lua numbers weak #integers", function()
    for _, length in ipairs{2, 200} do
      local function dtype_of(dtype, number) return (st.ones({length}, dtype) * number):dtype() end
      assert.equal("float32", dtype_of("float32", 0.5))
      assert.equal("float16", dtype_of("float16", 3))
      assert.equal("uint8", dtype_of("uint8", 3))
      assert.equal("uint8", dtype_of("uint8", true))
      assert.equal("float64", dtype_of("uint8", 3.0))
      assert.equal("int64", dtype_of("bool", 3))
      assert.equal("bool", dtype_of("bool", true))
    end
    assert.tensor_equal(st.tensor(3), st.add(1, 2))
  end)

  it("refuses a number that does not fit, unless it is compared or the result is a float #integers", function()
    local bytes = st.tensor({0, 255}, "uint8")
    raises(function() return bytes + 256 end, "add: uint8 cannot hold 256")
    raises(function() return bytes * -1 end, "uint8 cannot hold -1")
    assert.tensor_equal({true, true}, bytes:lt(256))
    assert.tensor_equal({true, true}, st.lt(-1, bytes))
    assert.tensor_equal({false, false}, bytes:eq(-1))
    assert.tensor_equal({0, 0.5}, bytes / 510)
    assert.tensor_equal({-1, 254}, bytes:astype "uint64" + -1)
  end)

  it("shifts by a number of any size or sign, fused or not #integers", function()
    local function both_ways(x, count) return x:shl(count), x:shr(count) end
    for _, shift in ipairs{both_ways, st.fuse(both_ways)} do
      for _, dtype in ipairs{"uint8", "int8", "uint64"} do
        for count, expected in pairs{[1] = {12, 3}, [-1] = {3, 12}, [300] = {0, 0}, [math.mininteger] = {0, 0}} do
          local left, right = shift(st.tensor({6}, dtype), count)
          assert.same({dtype, expected}, {left:dtype(), {left[1], right[1]}})
        end
      end
    end
  end)

  it("compares uint64 with signed integers exactly #integers", function()
    local unsigned = st.tensor({-1, 0, two_to(62) + 1, 5}, "uint64")
    local signed = ints{-1, -1, two_to(62), 5}
    assert.tensor_equal({false, false, false, true}, unsigned:eq(signed))
    assert.tensor_equal({true, true, true, false}, unsigned:gt(signed))
    assert.tensor_equal({true, true, true, true}, signed:le(unsigned))
  end)

  it("computes in a given dtype, if that is not of a lower kind", function()
    local bytes = st.tensor({200}, "uint8")
    assert.tensor_equal(st.tensor({400}, "int16"), st.add(bytes, bytes, "int16"))
    assert.tensor_equal(st.tensor({0.5}, "float32"), st.div(bytes, 400, {dtype = "float32"}))
    raises(function() st.add(bytes, 0.5, "int16") end, "astype")
    raises(function() st.sqrt(bytes, "int16") end, "gives floats")
  end)
end)

describe("broadcasting #math", function()
  it("agrees with dense operands, for rows, columns and transposes of every width", function()
    helpers.each_arch(function()
      for _, width in ipairs{1, 2, 3, 5, 31, 32, 33, 129, 300} do
        local matrix = st.range(1, 131 * width, "float32"):reshape{131, width}
        for _, other in ipairs{
          st.range(1, width, "int16"), st.range(1, 131, "uint8"):unsqueeze(2),
          matrix:reshape{width, 131}:transpose(), matrix:flip(2), matrix:pad({{1, 0}, {0, 1}})[{{1, -2}, {2, -1}}],
        } do
          local dense = other:broadcast_to{131, width}:copy():flatten()
          local expected = (matrix:flatten() - dense):reshape{131, width}
          assert.tensor_equal(expected, matrix - other)
          assert.tensor_equal(expected, st.sub(matrix, other, {out = st.empty({width, 131}, "float32"):transpose()}))
        end
      end
    end)
  end)

  it("handles rank 0 and empty shapes", function()
    assert.tensor_equal(st.tensor(5.0), st.tensor(2.0) + st.tensor(3))
    assert.same({2, 0, 3}, (st.zeros{2, 1, 3} + st.zeros{0, 1}):shape())
  end)
end)

describe("out and the savers #math", function()
  it("return out, into which the result broadcasts and converts", function()
    local out = st.zeros({2, 2}, "float32")
    assert.equal(out, st.add(st.tensor{1, 2}, 1, {out = out}))
    assert.tensor_equal({{2, 3}, {2, 3}}, out)
  end)

  it("combine in each of the four ways", function()
    for sign, expected in pairs{["+"] = 18, ["-"] = 6, ["*"] = 72, ["/"] = 2} do
      assert.tensor_equal({expected}, st.mul(st.tensor{2}, 3, {out = st.tensor{12.0}, combine = sign}))
    end
    local t = st.tensor{10.0, 20.0}
    assert.equal(t, t:add_(2):sub_(st.tensor{0, 2}):mul_(3):div_(st.tensor(4)))
    assert.tensor_equal({9, 15}, t)
  end)

  it("refuse what does not fit, and change nothing", function()
    local out = ints{1, 2}
    raises(function() out:div_(2) end, "div_: float64 does not convert to int64", "astype")
    raises(function() st.add(out, 1, {out = out, combine = "/"}) end, "astype")
    raises(function() out:add_(st.ones({3, 2}, "int8")) end, "{3, 2} does not broadcast to {2}")
    raises(function() st.add(out, 1, {combine = "+"}) end, "combine needs an out")
    raises(function() st.add(out, 1, {out = out, combine = "%"}) end, "unknown combine '%'")
    raises(function() st.idiv(out, 0, {out = out}) end, "by the number 0")
    assert.tensor_equal({1, 2}, out)
  end)

  it("read every input before they write", function()
    local a = st.tensor{{0, 1}, {2, 3}}
    assert.tensor_equal({{0, 3}, {3, 6}}, a:add_(a:transpose()))
    assert.tensor_equal({{0, 0}, {3, 3}}, a:sub_(a[1]))
    local line = st.range(1, 5000)
    line[{{2, -1}}]:add_(line[{{1, -2}}])
    assert.tensor_equal(st.range(1, 9999, 2), line)
  end)

  it("allocate nothing, also between channels of one image", function()
    local image = st.ones({100, 100, 3}, "float32")
    local red, green = image:select(3, 1), image:select(3, 2)
    helpers.within_memory(0, function()
      st.mul(image, 2, {out = image})
      st.add(green, 1, {out = red, combine = "*"})
    end)
    assert.tensor_equal({6, 2, 2}, image[{100, 100}])
  end)

  it("are right where a large result bypasses the caches", function()
    local count = two_to(21) + 77
    local out = st.empty({count + 1}, "int64"):narrow(1, 2, count)
    assert.is_true(st.equal(st.range(3, 3 * count, 3), st.mul(st.range(1, count), 3, {out = out})))
    assert.equal(3 * count * (count + 1) / 2, out:sum())
    helpers.each_arch(function()
      -- These leave from under one cache line to three before the first aligned group.
      for first = 4, 28, 8 do
        local whole = st.zeros{count + 32}
        local reals = st.mul(st.range(1.0, count), 3, {out = whole:narrow(1, first, count)})
        assert.is_true(st.equal(out, reals))
        assert.equal(count, whole:count_nonzero())
      end
    end)
  end)
end)
