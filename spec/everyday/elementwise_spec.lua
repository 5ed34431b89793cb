-- The element-wise functions that spec/math/math_spec.lua has no model for, and the questions about dtypes.
local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local raises, T = helpers.raises, helpers.tensor
local INF, NAN = math.huge, 0 / 0

describe("lgamma #math", function()
  it("gives the logarithms of factorials, reflects, and has poles", function()
    helpers.each_arch(function()
      for dtype, rtol in pairs{float32 = 1e-6, float64 = 1e-14} do
        local n = st.range(1, 40, dtype)
        assert.tensor_close(n:log():cumsum(), (n + 1):lgamma(), {rtol = rtol, atol = 0})
        local sums = (n + 0.5):lgamma() + (0.5 - n):lgamma()
        assert.tensor_close(st.full({40}, math.log(math.pi), dtype), sums, {atol = 100 * rtol})
        assert.tensor_equal(st.full({4}, INF, dtype), T({0, -3, INF, -INF}, dtype):lgamma())
      end
    end)
  end)
end)

describe("the composed element-wise functions", function()
  it("add logarithms with no overflow", function()
    local sums = st.logaddexp(T{1000, -INF, INF, INF, 0}, T{1000, -INF, INF, -INF, -40})
    assert.same({1000 + math.log(2), -INF, INF, INF}, sums:narrow(1, 1, 4):totable())
    assert.near(math.exp(-40), sums[5], 1e-32)
    assert.is_true(st.logaddexp(NAN, 1):isnan():item())
  end)

  it("convert angles, and invert", function()
    assert.tensor_close(T{0, math.pi}, T{0, 180}:rad())
    assert.equal(90, st.deg(math.pi / 2):item())
    assert.tensor_equal(T{0.5, INF}, T{2, 0}:reciprocal())
  end)

  it("take dtype, out and combine as the others do", function()
    for _, name in ipairs{"reciprocal", "deg", "rad", "logaddexp"} do
      local function call(x, settings)
        if name == "logaddexp" then return st[name](x, 1, settings) end
        return st[name](x, settings)
      end
      local x = T{1, 2}
      assert.same({"float32", "float16"}, {call(x, "float32"):dtype(), call(x:astype "float16"):dtype()})
      assert.tensor_equal(1 + call(x), call(x, {out = st.ones{2}, combine = "+"}))
      raises(function() call("1") end, name .. ": ")
    end
  end)

  it("compare each pair as allclose does", function()
    local a, b = T{1, 1, INF, INF, NAN}, T{1 + 1e-6, 1.1, INF, 1e300, NAN}
    assert.tensor_equal(T{true, false, true, false, false}, a:isclose(b))
    assert.tensor_equal(T{true, true, true, false, true}, a:isclose(b, {rtol = 0.2, equal_nan = true}))
    assert.tensor_equal(T(true), st.isclose(1, 1, {out = T(false)}))
  end)

  it("replace NaN and the infinities", function()
    local t = T({NAN, INF, -INF, 1.5}, "float16")
    assert.same({0, 65504, -65504, 1.5}, t:nan_to_num():totable())
    assert.same({7, 1, -65504, 1.5}, t:nan_to_num{nan = 7, posinf = 1}:totable())
    assert.tensor_equal(T{1, 2}, T{1, 2}:nan_to_num())
    raises(function() t:nan_to_num{nan = "0"} end, "nan_to_num: nan must be a number")
  end)
end)

describe("the questions about dtypes", function()
  it("give each float's limits", function()
    for _, dtype in ipairs(helpers.float_dtypes) do
      local info = st.finfo(dtype)
      local steps = T({1, INF, -INF, 0}, dtype):nextafter(T({2, 0, 0, 1}, dtype))
      assert.same({1 + info.eps, info.max, info.min, info.smallest_normal * info.eps}, steps:totable())
      assert.same({dtype, 8 * steps:itemsize()}, {st.finfo(steps).dtype, info.bits})
    end
    raises(function() st.finfo "int8" end, "finfo: 'int8' is not a float's dtype")
  end)

  it("give each integer's limits #integers", function()
    assert.same({dtype = "int16", bits = 16, min = -32768, max = 32767}, st.iinfo "int16")
    assert.same({math.mininteger, 0, -1}, {st.iinfo "int64".min, st.iinfo "uint64".min, st.iinfo "uint64".max})
    raises(function() st.iinfo "bool" end, "iinfo: 'bool' is not an integer's dtype")
    raises(function() st.iinfo "int" end, "iinfo: ")
  end)

  it("promote as the operations do", function()
    for _, a in ipairs(helpers.dtypes) do
      for _, b in ipairs(helpers.dtypes) do
        local dtype = (st.ones({1}, a) * st.ones({1}, b)):dtype()
        assert.same({dtype, dtype == b}, {st.result_type(a, st.ones({1}, b)), st.can_cast(a, b)})
      end
      assert.equal((st.ones({1}, a) * 0.5):dtype(), st.result_type(0.5, a, 1000, true))
    end
    raises(st.result_type, "result_type: expected at least one")
    raises(function() st.can_cast("int8", 1) end, "can_cast: ")
  end)

  it("sort dtypes into kinds", function()
    for _, dtype in ipairs(helpers.dtypes) do
      for kind, pattern in pairs{
        ["bool"] = "bool", ["signed integer"] = "^int", ["unsigned integer"] = "uint", ["integral"] = "int",
        ["real floating"] = "float", ["complex floating"] = "complex", ["numeric"] = "%d", ["int8"] = "^int8",
      } do
        assert.equal(dtype:find(pattern) ~= nil, st.isdtype(dtype, kind))
        assert.equal(dtype:find(pattern) ~= nil or dtype == "uint8", st.isdtype(dtype, {"uint8", kind}))
      end
    end
    raises(function() st.isdtype("int8", "integer") end, "isdtype: the kind must be", "got 'integer'")
  end)
end)

describe("complex tensors", function()
  local i = st.complex(0, 1)
  local z = T{1 + 2 * i, 3 - i}

  it("are conjugated in vecdot and cov, and in no other product", function()
    assert.equal(st.complex(15, 0), z:vecdot(z))
    assert.equal(15 * i, z:vecdot(z * i))
    assert.same({5 - 2 * i, 5 - 2 * i}, {st.einsum("i,i", z, z), z:tensordot(z, {axes = 1})})
    assert.tensor_equal(6.5 * T{{1, -i}, {i, 1}}, st.stack({z, z * i}, 2):cov())
  end)

  it("are compared by their distance, and mended part by part", function()
    assert.tensor_equal(T{true, false}, z:isclose(1 + 2.5 * i, {atol = 0.6}))
    assert.tensor_equal(T{false, true}, z:isin{3 - i, 1})
    assert.equal(5 * i, T{st.complex(NAN, INF)}:nan_to_num{posinf = 5}[1])
    assert.tensor_equal(T{(4 + i) / 2}, z:reduce_by(T{1, 1}, "mean"))
  end)

  it("have their place among the dtypes", function()
    assert.same(st.finfo "float32", st.finfo "complex64")
    assert.same({"complex64", "complex128"}, {st.result_type("float32", i), st.result_type("complex64", "int32")})
    assert.same({true, false}, {st.can_cast("float32", "complex64"), st.can_cast("complex64", "float64")})
    assert.same({true, false}, {st.isdtype(z, "complex floating"), st.isdtype(z, "real floating")})
  end)

  it("are refused where an order is needed", function()
    for name, arguments in pairs{
      cummax = {}, cummin = {}, logsumexp = {}, logaddexp = {z}, copysign = {z}, nextafter = {z}, signbit = {},
      sar = {1}, erfc = {}, lgamma = {}, unique_all = {}, interp = {{1}, {1}}, reduce_by = {T{1, 1}, "max"},
      put = {{1}, 0, {combine = "min"}}, cov = {"float64"},
    } do
      raises(function() st[name](z, table.unpack(arguments)) end, name .. ": ", "complex")
    end
    raises(function() z:unsqueeze(2):histogramdd() end, "histogramdd: ", "complex")
  end)
end)
