-- Statistics, groups and calculus.
local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local raises, T = helpers.raises, helpers.tensor
local INF, NAN = math.huge, 0 / 0

-- NaN matches NaN.
local function assert_values(expected, actual)
  assert.same(T(expected):shape(), actual:shape())
  assert(st.allclose(T(expected), actual, {rtol = 1e-14, atol = 0, equal_nan = true}), tostring(actual))
end

describe("cummin and cummax #math", function()
  it("give the extreme of each prefix, in every dtype and along every axis", function()
    local rng = st.random(1)
    for _, dtype in ipairs(helpers.dtypes) do
      local t = rng:integers(-9, 9, {5, 6, 17}):astype(dtype)
      for axis = 1, 3 do
        local least, greatest = t:cummin(axis), t:cummax(axis)
        for length = 1, t:size(axis) do
          assert.tensor_equal(t:narrow(axis, 1, length):min(axis), least:select(axis, length))
          assert.tensor_equal(t:narrow(axis, 1, length):max(axis), greatest:select(axis, length))
        end
      end
    end
  end)

  it("propagate NaN", function()
    assert_values({2, 2, NAN, NAN}, T{2, 1, NAN, 5}:cummax())
    assert_values({2, 1, NAN, NAN}, T{2, 1, NAN, 0}:unsqueeze(2):broadcast_to{4, 20}:cummin():select(2, 20))
  end)
end)

describe("the reductions that are composed", function()
  local t = T{{0, 1.5, NAN}, {-0.0, 0, 2}}

  it("count", function()
    assert.equal(3, t:count_nonzero())
    assert.tensor_equal(T{{2}, {1}}, t:count_nonzero{axis = -1, keepdims = true})
    assert.equal(3, t:ne(0):count_nonzero{out = T(0)}:item())
  end)

  it("sum exponentials with no overflow", function()
    assert.near(1000 + math.log(2), T{1000, 1000}:logsumexp(), 1e-12)
    assert_values({-INF, INF, NAN, -1e4}, T{{-INF, -INF}, {INF, 1}, {NAN, 1}, {-1e4, -INF}}:logsumexp(2))
    assert.equal(-INF, st.zeros{0}:logsumexp())
    assert.equal("float16", st.ones({2, 2}, "float16"):logsumexp(1):dtype())
  end)

  it("weigh means", function()
    local m = T{{1, 2}, {3, 6}}
    assert.equal(3, m:average())
    assert.equal(1.5, m:average{weights = {{3, 0}, {1, 0}}})
    assert_values({2.5, 5}, m:average{weights = {1, 3}, axis = 1})
    assert_values({{1.75}, {5.25}}, m:average{weights = T{1, 3}, axis = 2, keepdims = true})
    raises(function() m:average{weights = {1, 3}} end, "average: the weights must have shape {2, 2}")
  end)
end)

describe("cov and corrcoef", function()
  local samples = T{{1, 10, 7}, {2, 30, 7}, {3, 20, 7}}

  it("take a variable from each column, however far from 0", function()
    assert_values({{1, 5, 0}, {5, 100, 0}, {0, 0, 0}}, (samples + 1e12):cov())
    assert_values({{1, 0.5, NAN}, {0.5, 1, NAN}, {NAN, NAN, NAN}}, samples:corrcoef())
    assert.near(2 / 3, samples:select(2, 1):cov{ddof = 0}, 1e-15)
    assert.same({"float64", "float32"}, {samples:astype "float32":cov():dtype(), samples:cov "float32":dtype()})
    assert_values({{NAN}}, T{{1}}:cov())
  end)

  it("find no correlation for any constant, or for a variance that is out of range", function()
    for _, column in ipairs{T{0.1, 0.1, 0.1}, T{1, 2, 3} * 1e200, T{1, 2, 3} * 1e-200} do
      assert_values({{NAN, NAN}, {NAN, 1}}, st.stack({column, T{1.0, 2, 4}}, 2):corrcoef())
    end
    assert.equal(0, T{0.1, 0.1, 0.1}:cov())
  end)

  it("refuse other ranks and dtypes", function()
    raises(function() st.ones{2, 2, 2}:cov() end, "cov: expected a vector, or a matrix")
    raises(function() samples:corrcoef "int64" end, "corrcoef: the dtype must be a float's")
  end)
end)

describe("histogramdd", function()
  it("has the histogram of each column as its margins", function()
    local points = st.random(1):normal({500, 3}, "float32")
    local counts, edges = points:histogramdd{bins = {3, 4, 5}}
    for column, others in ipairs{{2, 3}, {1, 3}, {1, 2}} do
      local margin, own_edges = points:select(2, column):histogram{bins = column + 2}
      assert.tensor_equal(margin, counts:sum{axis = others})
      assert.tensor_equal(own_edges, edges[column])
    end
  end)

  it("leaves out points beyond any edges, and sums weights", function()
    local points = T{{0, 0}, {2, 2}, {1, 0.5}, {3, 1}, {1, -1}, {NAN, 1}}
    assert.tensor_equal(T{{1, 0}, {1, 1}}, (points:histogramdd{bins = 2, range = {{0, 2}, {0, 2}}}))
    assert_values({{1}, {5}}, (points:histogramdd{bins = {{0, 1, 2}, T{0, 2}}, weights = st.range(1, 6)}))
    raises(function() points:histogramdd{bins = {2}} end, "bins must have an entry for each of 2 columns")
    raises(function() T{1, 2}:histogramdd() end, "histogramdd: expected a matrix")
  end)
end)

describe("groups", function()
  it("get codes in order of appearance", function()
    local codes, names = st.factorize{"b", "", "b", "a"}
    assert.same({{1, 2, 1, 3}, {"b", "", "a"}}, {codes:totable(), names})
    assert.tensor_equal(st.zeros({0}, "int64"), (st.factorize{}))
    raises(function() st.factorize{"a", 1} end, "factorize: entry 2 of the list is not a string")
  end)

  it("are reduced with NaN or without, and may be empty", function()
    local values, codes = T{1, NAN, 5, 3, NAN}, T{1, 2, 1, 2, 4}
    for how, expected in pairs{
      sum = {{6, NAN, 0, NAN}, {6, 3, 0, 0}}, mean = {{3, NAN, NAN, NAN}, {3, 3, NAN, NAN}},
      min = {{1, NAN, NAN, NAN}, {1, 3, NAN, NAN}}, max = {{5, NAN, NAN, NAN}, {5, 3, NAN, NAN}},
      count = {{2, 2, 0, 1}, {2, 1, 0, 0}},
    } do
      assert_values(expected[1], values:reduce_by(codes, how))
      assert_values(expected[2], values:reduce_by(codes, how, {skipnan = true}))
    end
  end)

  it("reduce rows, in dtypes that do not overflow or drift", function()
    local rows, codes = T({{200, 1}, {200, 2}}, "uint8"), T{2, 2}
    assert.tensor_equal(T({{0, 0}, {400, 3}, {0, 0}}, "uint64"), rows:reduce_by(codes, "sum", {length = 3}))
    assert.tensor_equal(T({{255, 255}, {200, 1}}, "uint8"), rows:reduce_by(codes, "min"))
    assert.tensor_equal(T{{false, false}, {true, true}}, rows:gt(1):reduce_by(codes, "max"))
    local tenths = st.full({100000}, 0.1, "float32")
    assert.tensor_equal(tenths:narrow(1, 1, 1), tenths:reduce_by(st.ones_like(tenths, "int8"), "mean"))
  end)

  it("tell an empty group from one of infinities", function()
    assert_values({-INF, NAN, 2}, T{-INF, 2}:reduce_by(T{1, 3}, "max"))
    assert_values({INF, 2, NAN}, T{INF, 2}:reduce_by(T{1, 2}, "min", {length = 3}))
  end)

  it("refuse bad codes", function()
    raises(function() T{1, 2}:reduce_by(T{1, 0}, "sum") end, "reduce_by: value 0")
    raises(function() T{1, 2}:reduce_by(T{1, -1}, "max") end, "reduce_by: value -1")
    raises(function() T{1, 2}:reduce_by(T{1, 3}, "sum", {length = 2}) end, "reduce_by: value 3")
    raises(function() T{1, 2}:reduce_by(T{1}, "sum") end, "expected a code for each row")
    raises(function() T{1, 2}:reduce_by(T{1, 1}, "median") end, "got 'median'")
  end)
end)

describe("interp", function()
  it("gives a sample's own value beside an infinite one", function()
    assert_values({6, INF}, st.interp({2, 2.5}, {1, 2, 3, 4}, {5, 6, INF, 8}))
    local xs = T{1, 2, 3, 4}
    for _, dtype in ipairs{"float32", "float64"} do
      for _, odd in ipairs{INF, -INF, NAN} do
        for place = 1, 4 do
          local ys = st.tensor{5.0, 6, 7, 8}
          ys[place] = odd
          assert_values(ys:totable(), xs:interp(xs, ys, dtype))
          assert_values({odd}, st.interp({place + (place < 4 and 0.5 or -0.5)}, xs, ys, dtype))
        end
      end
    end
    assert_values({INF, NAN}, st.interp({1.5, 2.5}, xs, {INF, INF, -INF, 0}))
  end)

  it("holds the ends, and passes NaN on", function()
    assert_values({{5, 5, 5.5}, {7, 7, NAN}}, T{{-INF, 0, 1.5}, {3, INF, NAN}}:interp({1, 3}, {5, 7}))
    assert_values({NAN}, st.interp({NAN}, {1, 2}, {5, 5}))
    assert.equal(5, st.interp(9, {1}, {5}))
    raises(function() st.interp(1, {1, 2}, {1}) end, "interp: xs and ys must have one length")
    raises(function() st.interp("1", {1}, {1}) end, "x must be a tensor, a number or a nested table")
  end)
end)

describe("derivatives, integrals and polynomials", function()
  local x = T{0, 1, 3, 4}

  it("differentiate a parabola exactly, inside its ends", function()
    assert_values({1, 2, 6, 7}, (x * x):gradient{spacing = x})
    assert_values({{2}, {4}, {6}}, T{{0}, {1}, {4}}:gradient{axis = 1, spacing = 0.5})
    assert_values({-255, -255}, T({255, 0}, "uint8"):gradient())
    raises(function() T{1}:gradient() end, "gradient: axis 1 must have 2 samples or more")
    raises(function() x:gradient{spacing = {1, 2}} end, "coordinates of shape {2} do not match")
  end)

  it("integrate a line exactly", function()
    assert.equal(8, x:trapezoid{x = x})
    assert.equal(-8, x:flip(1):trapezoid{x = x:flip(1):astype "uint8"})
    assert.equal(200, T({200, 200}, "uint8"):trapezoid())
    assert_values({2, 3}, T{{1, 2}, {3, 4}}:trapezoid(1))
    assert.same({0, 0}, {T{5}:trapezoid(), st.zeros{0}:trapezoid()})
  end)

  it("evaluate polynomials of any length", function()
    assert.tensor_equal(T{1, 4, 28, 49}, st.polyval({3, 0, 1}, x))
    for _, length in ipairs{0, 1, 2, 64, 65, 66, 130} do
      assert.near((1 - 0.99 ^ length) / 0.01, st.ones{length}:polyval(0.99), 1e-12)
    end
    raises(function() st.polyval({{1}}, x) end, "polyval: the coefficients must be a vector")
  end)
end)

describe("polyfit", function()
  local close = {rtol = 1e-9, atol = 1e-9}

  it("finds the line of least squares, for each column", function()
    assert.tensor_close(T{1.5, -1 / 6}, st.polyfit({0, 1, 2}, {0, 1, 3}, 1), close)
    assert.tensor_close(T{{1.5, 0}, {-1 / 6, 2}}, T{0, 1, 2}:polyfit({{0, 2}, {1, 2}, {3, 2}}, 1), close)
    assert.tensor_close(st.tensor{2.0}, st.polyfit({5, 6}, {1, 3}, 0), close)
  end)

  it("takes an x whose squares are out of range", function()
    for dtype, scale in pairs{float32 = 1e25, float64 = 1e200} do
      for _, unit in ipairs{scale, 1 / scale} do
        local line = st.polyfit(T{1, 2, 3} * unit, {3, 5, 7}, 1, dtype)
        assert.tensor_close(st.tensor{2.0, 1}, line * st.tensor{unit, 1}, {rtol = 1e-5})
      end
    end
  end)

  it("recovers a polynomial of high degree, far from 0, or of complex values", function()
    local x, coefficients = st.linspace(-1, 1, 50), st.random(1):normal{13}
    assert.tensor_close(coefficients, x:polyfit(coefficients:polyval(x), 12), close)
    local years = st.range(2000, 2030)
    assert.tensor_close(st.tensor{1.0, -4020, 2010 ^ 2}, years:polyfit((years - 2010) ^ 2, 2), close)
    local z, terms = st.complex(x, x * x), st.complex(T{1.0, 2, 3}, T{4.0, 5, 6})
    assert.tensor_close(terms, z:polyfit(terms:polyval(z), 2), close)
  end)

  it("uses no more powers than the points decide", function()
    assert.tensor_close(st.tensor{0.0, 0, 2, 1}, st.polyfit({0, 1}, {1, 3}, 3), close)
    assert.tensor_close(st.tensor{0.0, 0, 20, 0}, st.polyfit({0.1, 0.1, 0.3, 0.3, 0.3}, {1, 3, 5, 6, 7}, 3), close)
    assert.tensor_close(st.tensor{0.0, 2}, st.polyfit({0.1, 0.1, 0.1}, {1, 2, 3}, 1), close)
  end)

  it("refuses samples that do not pair up", function()
    raises(function() st.polyfit({1, 2}, {1}, 1) end, "polyfit: expected a vector x", "{2} and {1}")
    raises(function() st.polyfit({}, {}, 1) end, "polyfit: expected a vector x")
    raises(function() st.polyfit({1}, {1}, -1) end, "polyfit: the degree")
  end)
end)

describe("isin of many integers", function()
  it("agrees with a comparison, at the ends of the dtypes and of the values", function()
    local rng = st.random(4)
    for _, case in ipairs{
      {"int8", "int64", -200, 200}, {"uint8", "int8", -128, 127}, {"int64", "uint8", 0, 255},
      {"uint32", "int32", -5, 66000}, {"int64", "int64", 2 ^ 40, 2 ^ 40 + 99}, {"int32", "int32", -2 ^ 31, 2 ^ 31 - 1},
    } do
      local low, high = case[3], case[4]
      local values = st.concat{rng:integers(low, high, {40}), st.tensor({low, high}, "int64")}
      local t = st.concat{rng:integers(low - 9, high + 9, {17000}), values - 1, values, values + 1}:astype(case[1])
      values = values:astype(case[2])
      assert.tensor_equal(t:unsqueeze(2):eq(values):any(2), t:isin(values))
    end
  end)
end)
