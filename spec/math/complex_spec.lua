-- Complex tensors and values. spec/conformance/complex_cases.py checks the functions more widely.
require "striate.assertions"
local device_cases = require "spec.support.device_cases"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local C, raises = st.complex, helpers.raises
local INF, NAN, PI = math.huge, 0 / 0, math.pi
local PART = {complex64 = "float32", complex128 = "float64"}

local function each_dtype(body)
  for _, dtype in ipairs{"complex64", "complex128"} do body(dtype, PART[dtype]) end
end

-- Small whole parts, whose sums and products are exact.
local function whole(seed, shape, dtype)
  local rng = st.random(seed)
  return C(rng:integers(-3, 3, shape), rng:integers(-3, 3, shape)):astype(dtype)
end

local function noise(seed, shape, dtype)
  local rng = st.random(seed)
  return C(rng:normal(shape), rng:normal(shape)):astype(dtype)
end

-- Asserts that a function which only moves or adds elements does the same to each part.
local function assert_by_parts(body, z)
  local re, im = body(z:real():copy()), body(z:imag():copy())
  assert.tensor_equal(C(re, im), body(z))
end

describe("a complex value", function()
  it("has parts, arithmetic and a text", function()
    local z = C(3, 4)
    assert.same({3.0, 4.0, 3.0, 4.0, 5.0}, {z.re, z.im, z:real(), z:imag(), z:abs()})
    assert.near(math.atan(4, 3), z:angle(), 1e-15)
    assert.same({"3+4i", "3-4i", "-3-4i", "4+4i", "-2-4i", "-7+24i", "-117+44i", "1+0i", "1.5+2i", "nan-infi"}, {
      tostring(z), tostring(z:conj()), tostring(-z), tostring(z + 1), tostring(1 - z), tostring(z * z),
      tostring(z ^ 3), tostring(z / z), tostring(z / 2), tostring(C(NAN, -INF))})
    assert.is_true(z == C(3, 4) and z ~= C(3, 5) and C(NAN, 0) ~= C(NAN, 0) and z ~= st.tensor(z))
    assert.is_nil(z.other)
    assert.is_nil(z.__add)
  end)

  it("refuses changes, order and other operands", function()
    local z = C(1, 2)
    raises(function() z.re = 2 end, "cannot be changed")
    raises(function() return z < z end, "no order")
    raises(function() return z + "1" end, "add:", "'1'")
    raises(function() return z * true end, "boolean")
    raises(function() return C(z, 1) end, "must be real")
    raises(function() return z.abs(1) end, "striate.complex")
  end)

  it("is weak", function()
    for dtype, result in pairs{bool = "complex128", uint8 = "complex128", float16 = "complex64",
      float32 = "complex64", float64 = "complex128", complex64 = "complex64"} do
      assert.tensor_equal(st.tensor({C(0, 2)}, result), C(0, 2) * st.ones({1}, dtype))
    end
  end)

  it("is an element wherever a number is", function()
    local t = st.tensor{{1, 2.5}, {true, C(0, 1)}}
    assert.equal("complex128", t:dtype())
    t[{1, 1}] = C(7, 8)
    t:set(1, 2, C(5, 6))
    t[2][1] = 4
    assert.is_true(t:get(1, 1) == C(7, 8) and t[1][2] == C(5, 6) and t:totable()[2][1] == C(4, 0))
    assert.tensor_equal({C(1, 2), C(1, 2)}, st.full({2}, C(1, 2)))
    raises(function() st.zeros{1}[1] = C(1, 2) end, "float64 cannot hold 1+2i")
    raises(function() st.zeros{1}:fill(C(1, 0)) end, "float64 cannot hold 1+0i")
    raises(function() st.tensor({C(1, 2)}, "int32") end, "int32 cannot hold")
    assert.equal("tensor complex64 {2}\n{ 1.0+2.5i, -3.0-4.0i}",
      tostring(st.tensor({C(1, 2.5), C(-3, -4)}, "complex64")))
  end)
end)

devices.describe_each("a complex tensor", function(device)
  local function each_computed(body)
    each_dtype(function(dtype, part)
      if dtype == "complex64" or devices.has_fp64(device) then body(dtype, part) end
    end)
  end
  local slow = device == "cpu" and "" or " #slow"

  it("has writable parts, and pads and merges with them", function()
    each_dtype(function(dtype, part)
      local z = st.tensor({{C(1, 2), C(3, 4)}, {C(5, 6), C(7, 8)}}, {dtype = dtype, device = device})
      local chained = z:transpose():pad({{0, 0}, {1, 0}}, {value = C(-1, -2)}):merge(1, 2):imag()
      z:imag()[{1, 2}] = 9
      assert.equal(part, z:real():dtype())
      assert.tensor_equal({{1, 2, 3, 9}, {5, 6, 7, 8}}, z:bitcast(part))
      assert.tensor_equal({-2, 2, 6, -2, 9, 8}, chained)
      assert.tensor_equal({C(-1, -2), C(1, 2), C(3, 9)}, z[1]:pad({{1, 0}}, {value = C(-1, -2)}):copy())
    end)
  end)

  it("moves as its parts do" .. slow, function()
    local picks = st.tensor({3, 1, 3, 20}, {dtype = "int64", device = device})
    each_dtype(function(dtype)
      local z = whole(1, {21, 34}, dtype):to(device)
      local mask = whole(2, {21, 34}, dtype):real():gt(0):to(device)
      for _, body in ipairs{
        function(t) return t:transpose():copy() end,
        function(t) return t:reshape{238, 3}:transpose():copy() end,
        function(t) return st.inplace.transpose(t:copy()) end,
        function(t) return st.inplace.transpose(t[{{}, {1, 21}}]:copy()) end,
        function(t) return st.stack({t, t:flip(2)}, 3) end,
        function(t) return t:take(picks, 2) end,
        function(t) return t[mask] end,
        function(t) return st.where(mask, t, t:flip(1)) end,
        function(t) return t:copy():put(picks, t[{{1, 4}}]) end,
      } do
        assert_by_parts(body, z)
      end
    end)
  end)

  it("adds up as its parts do" .. slow, function()
    local picks = st.tensor({3, 1, 3}, {dtype = "int64", device = device})
    each_computed(function(dtype)
      for _, body in ipairs{
        function(t) return t:sum{keepdims = true} end,
        function(t) return t:sum(1) end,
        function(t) return t:mean(2) end,
        function(t) return t:unfold(2, 3):sum(3) end,
        function(t) return t:cumsum(1) end,
        function(t) return t:cumsum(2) end,
        function(t) return t:copy():put(picks, t[{{1, 3}}], {combine = "-"}) end,
      } do
        assert_by_parts(body, whole(3, {37, 1024}, dtype):to(device))
      end
    end)
  end)

  it("multiplies along axes" .. slow, function()
    each_computed(function(dtype)
      local z = st.tensor({C(1, 1), C(0, 2), C(2, -1)}, {dtype = dtype, device = device})
      assert.is_true(z:prod() == C(-2, 6))
      assert.tensor_equal({C(1, 1), C(-2, 2), C(-2, 6)}, z:cumprod())
      assert.is_true(st.full({1001}, C(0, 1), {dtype = dtype, device = device}):prod() == C(0, 1))
      assert.tensor_equal({C(-2, 2), C(0, 2), C(2, -1)}, z:copy():put({1}, C(0, 2), {combine = "*"}))
      assert.tensor_equal({C(0.5, -0.5), C(0, 2), C(2, -1)}, z:copy():put({1}, C(0, 2), {combine = "/"}))
    end)
  end)

  it("multiplies as matrices" .. slow, function()
    each_computed(function(dtype)
      for _, shapes in ipairs{{{2, 3}, {3, 2}}, {{2, 19, 23}, {23, 17}}, {{40, 50}, {50}}, {{300}, {300}}} do
        local a, b = whole(4, shapes[1], dtype), whole(5, shapes[2], dtype)
        local expected = C(st.matmul(a:real(), b:real()) - st.matmul(a:imag(), b:imag()),
          st.matmul(a:real(), b:imag()) + st.matmul(a:imag(), b:real()), dtype)
        assert.tensor_equal(expected, st.tensor(st.matmul(a:to(device), b:to(device)), dtype))
      end
    end)
  end)

  it("has the bits of hypot in abs, wherever an extreme value stands #math", function()
    helpers.each_arch(function()
      for dtype, far in pairs{float32 = 2 ^ 45, float64 = 2 ^ 450} do
        local re, im = st.random(1):normal({1500}, dtype), st.random(2):normal({1500}, dtype)
        for _, scale in ipairs{1, 0, far, 1 / far, far * far, 1 / far / far, 1 / 0, 0 / 0} do
          local scales = st.ones({1500}, dtype):put({70, 901, 1499}, scale)
          local x, y = re * scales, im * scales
          assert.equal(st.hypot(x, y):tobytes(), st.complex(x, y):abs():tobytes())
        end
      end
    end)
  end)

  it("neither overflows nor underflows in abs and division", function()
    local z = st.tensor({C(3e20, 4e20), C(3e-30, 4e-30), C(1.8e38, 2.4e38)}, {dtype = "complex64", device = device})
    local size = st.tensor({5e20, 5e-30, 3e38}, {dtype = "float32", device = device})
    local close = {rtol = 1e-6, atol = 0}
    assert.tensor_close(size, z:abs(), close)
    assert.tensor_close({C(0.6, 0.8), C(0.6, 0.8), C(0.6, 0.8)}, z / size, close)
    assert.tensor_close({1, 1, 1}, z / z, close)
  end)

  it("has functions that undo each other" .. slow, function()
    each_computed(function(dtype)
      local z = (noise(6, {50}, dtype) * 0.3):to(device)
      local close = {rtol = dtype == "complex64" and 1e-5 or 1e-13, atol = dtype == "complex64" and 1e-6 or 1e-14}
      for _, result in ipairs{st.fuse(function(x)
        return x:log():exp(), x:expm1():log1p(), x:sqrt():square(), x:sin():asin(), x:acos():cos(), x:tan():atan(),
          x:sign() * x:abs(), (x ^ 0.25) ^ 4
      end)(z)} do
        assert.tensor_close(z, result, close)
      end
    end)
  end)
end)

describe("complex math #math", function()
  it("gives a value's bits at every length, on every architecture", function()
    helpers.each_arch(function()
      for length = 1, 19 do
        local a, b = noise(length, {length}, "complex128"), noise(-length, {length}, "complex128")
        local product, quotient, scaled = a * b, a / b, b[1] - a
        for i = 1, length do
          assert(product[i] == a[i] * b[i] and quotient[i] == a[i] / b[i] and scaled[i] == b[1] - a[i])
        end
      end
    end)
  end)

  it("follows from the parts", function()
    helpers.each_arch(function()
      each_dtype(function(dtype)
        local a, b = noise(1, {3, 37}, dtype), noise(2, {37}, dtype)
        local re, im = a:real(), a:imag()
        assert.tensor_equal(C(re * b:real() - im * b:imag(), im * b:real() + re * b:imag()), a * b)
        assert.tensor_equal(C(re, -im), a:conj())
        assert.tensor_equal(C(re + 1, im), a:copy():add_(1))
        assert.tensor_equal(st.hypot(re, im), a:abs())
        assert.tensor_equal(st.atan2(im, re), a:angle())
        assert.tensor_close(a, a / b * b)
        assert.tensor_close(C(re:sum(2), im:sum(2)), a:sum(2))
      end)
    end)
  end)

  it("has the standard's special values, and takes a cut's side from a zero", function()
    local cases = {
      sqrt = {{-4, 0.0, 0.0, 2}, {NAN, INF, INF, INF}, {-INF, 1, 0.0, INF}, {INF, NAN, INF, NAN},
        {-0.0, 0.0, 0.0, 0.0}},
      exp = {{INF, 0.0, INF, 0.0}, {NAN, 0.0, NAN, 0.0}, {-INF, 1, 0.0, 0.0}, {INF, 2, -INF, INF}, {1, INF, NAN, NAN}},
      expm1 = {{-0.0, 0.0, 0.0, 0.0}, {-INF, 1, -1, 0.0}, {INF, 0.0, INF, 0.0}},
      log = {{-0.0, 0.0, -INF, PI}, {-1, 0.0, 0.0, PI}, {NAN, INF, INF, NAN}, {-INF, INF, INF, 3 * PI / 4}},
      log1p = {{-1, 0.0, -INF, 0.0}, {-2, 0.0, 0.0, PI}},
      sinh = {{0.0, 0.0, 0.0, 0.0}, {INF, 0.0, INF, 0.0}, {NAN, 0.0, NAN, 0.0}, {-INF, 1, -INF, INF}},
      cosh = {{0.0, 0.0, 1, 0.0}, {-INF, 0.0, INF, -0.0}, {INF, NAN, INF, NAN}},
      tanh = {{INF, 2, 1, 0.0}, {0.0, INF, 0.0, NAN}, {NAN, 0.0, NAN, 0.0}, {-INF, INF, -1, 0.0}},
      acos = {{0.0, 0.0, PI / 2, -0.0}, {-0.0, NAN, PI / 2, NAN}, {-INF, 1, PI, -INF},
        {2, 0.0, 0.0, -1.3169578969248166}},
      acosh = {{0.0, 0.0, 0.0, PI / 2}, {-INF, INF, INF, 3 * PI / 4}, {-1, 0.0, 0.0, PI}},
      asinh = {{INF, INF, INF, PI / 4}, {NAN, 0.0, NAN, 0.0}, {-0.0, 2, -1.3169578969248166, PI / 2}},
      atanh = {{1, 0.0, INF, 0.0}, {0.0, NAN, 0.0, NAN}, {INF, 1, 0.0, PI / 2}, {3, 0.0, math.log(2) / 2, PI / 2}},
    }
    local function assert_part(expected, actual, what)
      local is_close = expected == actual and 1 / expected == 1 / actual or math.abs(actual / expected - 1) < 1e-6
      assert(is_close or expected ~= expected and actual ~= actual, what)
    end
    each_dtype(function(dtype)
      for name, list in pairs(cases) do
        for _, case in ipairs(list) do
          -- Each of these functions commutes with conjugation.
          for _, side in ipairs{1, -1} do
            local z = C(case[1], side * case[2])
            local result = st[name](z, dtype):item()
            local what = ("%s(%s) gave %s"):format(name, tostring(z), tostring(result))
            assert_part(case[3], result.re, what)
            assert_part(side * case[4], result.im, what)
          end
        end
      end
    end)
  end)

  it("raises whole parts to whole powers exactly, from a number or a tensor", function()
    local z, power = st.tensor{C(1, 1), C(0, -1), C(2, 1)}, st.ones({3}, "complex128")
    for count = 0, 31 do
      assert.tensor_equal(power, z ^ count)
      assert.tensor_equal(1 / power, z ^ st.full({3}, -count))
      power = power * z
    end
    assert.tensor_equal({0, 1}, st.zeros({2}, "complex64") ^ st.tensor{0.5, 0})
  end)
end)

describe("complex dtypes", function()
  it("promote as in NumPy, and cast to nothing real but bool", function()
    local z = st.tensor({C(0, 0), C(0, 1), C(2, 0)}, "complex64")
    for _, dtype in ipairs(helpers.dtypes) do
      local is_narrow = st.zeros({}, dtype):itemsize() <= 2 or dtype == "float32"
      assert.equal(is_narrow and "complex64" or "complex128", (z + st.ones({3}, dtype)):dtype())
      assert.tensor_equal({1, 1}, st.ones({2}, dtype):astype "complex64")
      if dtype ~= "bool" then raises(function() z:astype(dtype) end, "complex64 does not convert to " .. dtype) end
    end
    assert.tensor_equal({false, true, true}, z:astype "bool")
    assert.tensor_equal({{2}, {3}}, z:nonzero())
    assert.tensor_equal(z, z:astype "complex128":astype "complex64")
    assert.tensor_equal({0, 0.5, 1}, st.linspace(0, 1, 3, "complex64"))
    raises(function() st.zeros{3}:add_(z) end, "use real, imag or abs")
  end)

  it("give real tensors parts too", function()
    local t = st.tensor({-1, 2}, "int32")
    assert.is_true(t:real():shares_storage(t) and not t:imag():is_writable())
    assert.tensor_equal(t * 0, t:imag())
    assert.tensor_equal(t, t:conj())
    assert.tensor_equal({PI, 0}, t:angle())
  end)

  it("have a real variance, and skip an element with either part NaN", function()
    local z = st.tensor{C(1, 1), C(-1, 3), C(9, NAN)}
    assert.equal(2, z[{{1, 2}}]:var())
    assert.near(math.sqrt(2), z:std{skipnan = true}, 1e-15)
    assert.is_true(z:mean{skipnan = true} == C(0, 2))
    assert.is_true(st.allclose(z, z + C(0, 1e-9), {equal_nan = true}) and not st.allclose(z[1], z[1] + C(0, 1e-3)))
    assert.has_error(function() assert.tensor_close(z, z + C(0, 1e-3)) end)
    assert.has_error(function() assert.tensor_equal({C(8, NAN)}, z[{{3, 3}}]) end)
  end)

  it("are refused where an order or a real number is needed", function()
    each_dtype(function(dtype)
      local z = st.ones({4, 4}, dtype)
      for name in ("lt le gt ge minimum maximum idiv mod atan2 hypot band shl"):gmatch "%S+" do
        raises(function() st[name](z, 1) end, name .. ": ", "not defined for " .. dtype)
      end
      for name in ("floor erf min max argmin argmax sort argsort median unique histogram softmax"):gmatch "%S+" do
        raises(function() st[name](z) end, name .. ": ", "not defined for " .. dtype)
      end
      for _, body in ipairs{
        function() z:topk(1) end, function() st.ones{4}:searchsorted(z) end, function() z:resize{2, 2} end,
        function() z:colormap() end, function() st.conv2d(z:unsqueeze(1), st.ones{1, 1, 2, 2}) end,
        function() st.ones({4, 4}, "int32"):bincount{weights = z} end, function() z:real():histogram{weights = z} end,
        function() z:real():quantile(z[1]) end, function() z:real():take(z) end,
        function() st.random(1):normal({2}, dtype) end, function() st.encode(z, "csv") end,
        function() st.encode({a = z[1]}, "csv") end, function() st.decode("1,2\n", "csv", {dtype = dtype}) end,
        function() st.encode(z, "pgm", {range = {0, 1}}) end,
      } do
        raises(body, "complex")
      end
    end)
  end)

  it("are kept by the formats that have them", function()
    each_dtype(function(dtype)
      local z = noise(1, {3, 5}, dtype):transpose()
      assert.tensor_equal(z, st.decode(st.encode(z, "npy"), "npy"))
      assert.tensor_equal(z, st.decode(st.encode({z = z}, "npz"), "npz").z)
    end)
    local z = noise(1, {3}, "complex64")
    assert.tensor_equal(z, st.decode(st.encode({z = z}, "safetensors"), "safetensors").z)
    raises(function() st.encode({z = z:astype "complex128"}, "safetensors") end, "safetensors has no complex128")
    local header = st.encode(st.tensor{C(0, 0)}, "npy"):sub(1, -17):gsub("<c16", ">c16")
    assert.tensor_equal({C(1, 2)}, st.decode(header .. (">dd"):pack(1, 2), "npy"))
  end)
end)

describe("a fused function of complex tensors", function()
  local weights = st.tensor({C(1, 2), C(0, -1), C(3, 0)}, "complex64")

  it("gives what the plain function does", function()
    each_dtype(function(dtype)
      local z = whole(1, {160, 512}, dtype)
      for _, body in ipairs{
        function(x, k) return (x * k + C(1, -2)):conj():abs() end,
        function(x, k) return C(x:imag(), k.re) * (k:conj() * 2 - 1) ^ 2 / C(k:abs(), k.im * 0) end,
        function(x, k) return k * x:real():astype "complex128" + st.full_like(x, k) end,
        function(x) return x[{{2, -1}}]:exp() - x[{{1, -2}}]:sqrt() end,
        function(x) return (x:pad(1, {value = C(1, 1)}):unfold(2, 3) * weights):sum(3) end,
        function(x) return x - x:mean{axis = 2, keepdims = true} end,
        function(x) return x * x:sum():conj() + (x[{{2, -1}}] + x[{{1, -2}}]):sum() end,
        function(x) return st.concat{x:cumsum(2), x:real()}:matmul(x:transpose()) end,
      } do
        local fused = st.fuse(body)
        for _, k in ipairs{C(3, 4), C(0, -2)} do assert.tensor_equal(body(z, k), fused(z, k)) end
      end
    end)
  end)

  it("traces again for each static value, and refuses as the plain function does", function()
    local scale = st.fuse(function(x, k) return x * k end, {static = {2}})
    assert.tensor_equal({C(1, 2)}, scale(st.ones{1}, C(1, 2)))
    assert.tensor_equal({C(1, 3)}, scale(st.ones{1}, C(1, 3)))
    raises(function() st.fuse(function(x) return x:astype "float32" end)(weights) end, "does not convert")
    raises(function() st.fuse(function(x, k) return x * (k % 2) end)(weights, C(1, 1)) end, "not defined")
  end)
end)

devices.describe_device("complex tensors", function()
  it("need fp64 only to compute in complex128 #slow", function()
    device_cases.passes_without_fp64 [[
      local z = st.tensor{{st.complex(1, 2), 3}, {st.complex(0, -1), 5}}
      agrees(function(t)
        return t:transpose():copy(), t:pad(1, {value = st.complex(7, 8)}):copy(), st.complex(t:imag(), t:real()),
          st.full_like(t, st.complex(1, 2)), t:copy():put({1}, t[2])
      end, z)
      agrees(function(t) return t * t:conj(), t:mean(1) end, z:astype "complex64")
      raises(function() return z:to "opencl" * 2 end, "cannot compute in complex128", "no fp64")
      raises(function() return z:to "opencl":sum() end, "cannot compute in complex128", "no fp64")
    ]]
  end)

  devices.repeat_in_gpu_shape("spec/math/complex_spec.lua", "slow")
end)
