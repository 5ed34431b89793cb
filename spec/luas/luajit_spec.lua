-- The rules for a Lua that has one kind of number.
if _VERSION ~= "Lua 5.1" then return end

require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"

local raises, ints = helpers.raises, helpers.ints

describe("a whole number #luajit", function()
  local bytes = st.tensor({1, 2, 3}, "uint8")
  local zero = 0
  local negative_zero = -zero

  it("is a weak integer as an operand, fused or not", function()
    local function scale(x, k) return x * k end
    for _, run in ipairs{scale, st.fuse(scale)} do
      for k, dtype in pairs{[2] = "uint8", [2.5] = "float64", [2 ^ 63] = "float64", [1 / 0] = "float64"} do
        assert.equal(dtype, run(bytes, k):dtype())
      end
      assert.equal("uint8", run(bytes, negative_zero):dtype())
      raises(function() run(bytes, 300) end, "uint8 cannot hold 300")
    end
  end)

  it("is an integer as an index and in a range, where a fraction is not cut off", function()
    assert.tensor_equal(ints{0, 1, 2}, st.range(negative_zero, 2))
    assert.equal("float64", st.range(0, 2, 0.5):dtype())
    assert.tensor_equal({3, 1}, bytes:take{3, 1})
    for _, t in ipairs{bytes, st.ones{200}} do
      raises(function() local _ = t[1.5] end, "must be an integer, got 1.5")
      raises(function() t:get(1.5) end, "must be an integer, got 1.5")
      raises(function() t[1.5] = 1 end, "must be an integer, got 1.5")
    end
    raises(function() st.zeros{2.5} end, "entry 1 is 2.5")
    raises(function() st.zeros{1e300} end, "must hold integers")
  end)

  it("is a float in st.tensor and st.full, and keeps the sign of zero there", function()
    local function make(x, k) return x + st.tensor(k), x + st.full({3}, k) end
    for _, run in ipairs{make, st.fuse(make)} do
      for _, t in ipairs{run(bytes, 1)} do assert.equal("float64", t:dtype()) end
    end
    assert.same({"float64", "bool"}, {st.tensor{{1, 2}}:dtype(), st.tensor{true}:dtype()})
    assert.same({-1 / 0, -1 / 0}, {1 / st.tensor{negative_zero}[1], 1 / st.full({1}, negative_zero)[1]})
  end)

  it("may outgrow the integers inside a fused function", function()
    for _, length in ipairs{2, 5000} do
      local x = st.ones{length}
      for _, run in ipairs{
        function(t, c) return t * (c * c * c) end,
        function(t, c) return (t * (c * c * c - c)):cumsum() end,
      } do
        assert.tensor_equal(run(x, 3e8), st.fuse(run)(x, 3e8))
      end
    end
  end)

  it("stays a float when it is one of a fused function's steps", function()
    local scale = st.fuse(function(x, m) return x * st.linalg.det(m), x * m:median() end)
    local by_determinant, by_median = scale(bytes, st.eye(2) * 20)
    assert.tensor_close(st.tensor{400, 800, 1200}, by_determinant)
    assert.tensor_equal(st.tensor{10, 20, 30}, by_median)
  end)
end)

describe("an integer beyond 2^53 #luajit", function()
  it("cannot be read in any way", function()
    for _, length in ipairs{1, 200} do
      for digits, t in pairs{
        ["9007199254740993"] = st.full({length}, 2 ^ 53, "int64") + 1,
        ["-9007199254740993"] = st.full({length}, -2 ^ 53, "int64") - 1,
        ["18446744073709551615"] = st.zeros({length}, "uint64"):bnot(),
      } do
        for _, read in ipairs{
          t.totable, t.max, st.fuse(t.max), function() return t[1] end, function() return t:get(1) end,
          function() return t:slice(1):item() end, function() return t:narrow(1, 1, 1):sum() end,
        } do
          raises(function() read(t) end, "luajit_spec.lua:", "the integer " .. digits .. " is beyond 2^53")
        end
        assert.matches(digits, tostring(t), 1, true)
      end
    end
    assert.same({2 ^ 53, -2 ^ 53}, ints{2 ^ 53, -2 ^ 53}:totable())
  end)

  it("is shown in full by an assertion, and rounded by st.iinfo", function()
    raises(function() assert.tensor_equal({1}, st.zeros({1}, "uint64"):bnot()) end, "got 18446744073709551615")
    assert.same({-2 ^ 63, 2 ^ 63, 2 ^ 64}, {st.iinfo "int64".min, st.iinfo "int64".max, st.iinfo "uint64".max})
  end)
end)

describe("st.profile #luajit", function()
  it("recurses until it is stopped, and then is closed", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local function endless() st.profile(endless) end
      assert(select(2, pcall(endless)):find "stack overflow")
      assert(#st.profile(st.zeros, {1}) == 1)
    ]], "ulimit -s 1024;")
    assert(ok, output)
  end)
end)
