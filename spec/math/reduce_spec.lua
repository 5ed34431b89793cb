local st = require "striate"
local helpers = require "spec.support.helpers"
local numbers = require "spec.support.number_model"
local views = require "spec.support.view_model"
require "striate.assertions"

local raises, random, two_to = helpers.raises, math.random, helpers.two_to
local NAN = 0 / 0

local function fold(start, step)
  return function(values)
    local total = start
    for _, value in ipairs(values) do total = step(total, value) end
    return total
  end
end

local function place_of(best)
  return function(values)
    local wanted = best(values)
    for place, value in ipairs(values) do
      if value == wanted then return place end
    end
  end
end

local MODELS = {
  sum = fold(0, function(a, b) return a + b end),
  min = fold(math.huge, math.min),
  max = fold(-math.huge, math.max),
  any = fold(false, function(a, b) return a or b ~= 0 end),
  all = fold(true, function(a, b) return a and b ~= 0 end),
}
MODELS.argmin, MODELS.argmax = place_of(MODELS.min), place_of(MODELS.max)

function MODELS.mean(values)
  return MODELS.sum(values) / #values
end

function MODELS.var(values)
  local mean = MODELS.mean(values)
  return fold(0, function(total, value) return total + (value - mean) ^ 2 end)(values) / #values
end

-- The elements that each result is made from, in row-major order.
local function groups_of(tensor, axes)
  local order, is_reduced, size = {}, {}, 1
  for _, axis in ipairs(axes) do is_reduced[axis], size = true, size * tensor:size(axis) end
  for axis = 1, tensor:ndim() do order[#order + 1] = not is_reduced[axis] and axis or nil end
  table.move(axes, 1, #axes, #order + 1, order)
  return tensor:permute(order):copy():reshape{-1, size}:totable()
end

local function check(tensor, axes, names, label)
  local groups = groups_of(tensor, axes)
  for _, name in ipairs(names) do
    local expected = {}
    for i, group in ipairs(groups) do expected[i] = MODELS[name](group) end
    local rtol = (name == "var" or name == "mean") and 1e-5 or 0
    assert.tensor_close(expected, st[name](tensor, {axis = axes}):flatten(), {rtol = rtol, atol = 0}, name .. label)
  end
end

local function scattered(shape, dtype)
  return (st.range(1, views.size(shape)):square() % 1009 % 23):astype(dtype):reshape(shape)
end

describe("reductions #math", function()
  local NAMES = {"sum", "min", "max", "any", "all", "argmin", "argmax", "mean", "var"}

  it("agree with plain Lua along random axes of random views", function()
    local archs, dtypes = st.packet.archs(), {"float32", "float64", table.unpack(helpers.integer_dtypes)}
    for seed = 1, 250 do
      math.randomseed(seed)
      local shape = views.random_shape()
      local tensor, _, chain = views.random_chain(scattered(shape, dtypes[random(#dtypes)]), views.counting(shape), 3)
      local axes = {}
      for axis = 1, tensor:ndim() do axes[#axes + 1] = random(2) == 1 and axis or nil end
      if tensor:size() > 0 then
        helpers.with_arch(archs[seed % #archs + 1], function()
          check(tensor, axes, NAMES, (", seed %d: %s"):format(seed, chain))
        end)
      end
    end
  end)

  it("agree with plain Lua across tiles, slices and narrow axes", function()
    for _, shape in ipairs{{70001}, {37, 4100}, {4100, 33}, {30000, 3}, {3, 30000}, {40, 50, 41}, {2, 9000, 2}} do
      local tensor = scattered(shape, #shape == 2 and "float32" or "int16")
      for axis = 1, #shape do check(tensor, {axis}, {"sum", "argmax"}, " along " .. axis) end
      if #shape == 3 then check(tensor:transpose(1, 3), {1, 3}, {"sum", "min"}, " along 1 and 3") end
    end
  end)

  it("fold many short dense rows, whatever divides their count", function()
    local squares = st.fuse(function(x, y) return (x * y):sum(1) end)
    helpers.each_arch(function()
      for _, shape in ipairs{{30000, 3}, {30011, 3}, {9 * 1009, 20}, {700, 100}, {300, 256}} do
        local t = st.random(1):integers(-99, 99, shape):astype "float64"
        local columns, out = t:transpose():copy(), st.zeros{shape[2], 2}:select(2, 1)
        assert.tensor_equal(columns:sum(2), t:sum{axis = 1, out = out})
        assert.tensor_equal(columns:argmin(2), t:argmin(1))
        assert.tensor_equal(columns:square():sum(2), squares(t, t))
      end
    end)
  end)

  it("see an extreme or a NaN at every place of every short length", function()
    helpers.each_arch(function()
      for _, dtype in ipairs(helpers.dtypes) do
        for _, length in ipairs{1, 2, 3, 7, 8, 9, 31, 32, 33, 129, 161} do
          for _, place in ipairs{1, math.floor((length + 1) / 2), length} do
            local line = st.zeros({length}, dtype)
            line[place] = true
            assert.same({1, place, true}, {line:sum(), line:argmax(), line:any()})
            assert.equal(line[place], line:max())
            if numbers.is_float(dtype) then
              line[place] = NAN
              assert.is_true(line:max() ~= line:max() and line:min() ~= line:min() and line:argmin() == place)
            end
          end
        end
      end
    end)
  end)

  it("give Lua values with no axis, and tensors with one", function()
    local t = st.tensor{{1, 5}, {7, 3}}
    assert.same({16, 105, 4, 5, 3}, {t:sum(), t:prod(), t:mean(), t:var(), t:argmax()})
    assert.equal(math.sqrt(20 / 3), t:std{ddof = 1})
    assert.tensor_equal({6, 10}, t:sum(-1))
    assert.tensor_equal({{8, 8}}, t:sum{axis = 1, keepdims = true})
    assert.tensor_equal({{16}}, t:sum{keepdims = true})
    assert.tensor_equal(st.tensor(16), t:sum{axis = {2, 1}})
    assert.tensor_equal({7, 15}, t:prod(1))
    assert.equal(3, st.tensor(3):max())
  end)

  it("sum integers and bools in 64 bits, and 16-bit floats in float32", function()
    assert.tensor_equal(st.tensor({255000}, "uint64"), st.full({1, 1000}, 255, "uint8"):sum(2))
    assert.tensor_equal(st.tensor{1000}, st.ones({1, 1000}, "bool"):sum(2))
    assert.tensor_equal(st.tensor({4096}, "float16"), st.ones({4096, 1}, "float16"):sum(1))
    assert.equal(60000, st.full({100}, 60000, "float16"):mean())
    assert.equal(232, st.ones({1000}, "uint8"):sum "uint8")
    assert.equal("float64", st.ones({2}, "int8"):mean(1):dtype())
  end)

  it("propagate NaN, or skip it", function()
    local t = st.tensor{{1, NAN, 2}, {NAN, NAN, NAN}}
    assert.equal(2, t[1]:argmax())
    for name, expected in pairs{
      sum = {3, 0}, prod = {2, 1}, mean = {1.5, NAN}, var = {0.25, NAN}, std = {0.5, NAN},
      min = {1, NAN}, max = {2, NAN},
    } do
      assert.tensor_equal({NAN, NAN}, st[name](t, 2), name)
      assert.tensor_equal(expected, st[name](t, {axis = 2, skipnan = true}), name)
    end
    assert.equal(3, t:argmax{skipnan = true})
    assert.is_true(t[2]:any() and not t[2]:any{skipnan = true})
    raises(function() t:argmax{axis = 2, skipnan = true} end, "every element", "NaN")
  end)

  it("fold no elements to the identity, or refuse", function()
    local none = st.zeros{0, 10}
    assert.same({0}, none:sum(2):shape())
    assert.same({0}, none:max(2):shape())
    assert.tensor_equal(st.ones{10}, none:prod(1))
    assert.same({0, false, true}, {none:sum(), none:any(), none:all()})
    assert.is_true(none:mean() ~= none:mean())
    raises(function() none:max(1) end, "max: there are no elements")
    raises(function() none:argmin() end, "argmin: there are no elements")
  end)

  it("write to out, which may be part of the input", function()
    local t = st.range(1, 400.0):reshape{2, 200}
    local out = st.ones{200}
    helpers.within_memory(0, function() assert.equal(out, t:mean{axis = 1, out = out}) end)
    assert.tensor_equal(st.range(101, 300.0), out)
    assert.tensor_equal(st.range(303, 900.0, 3), t:sum{axis = 1, out = out, combine = "+"})
    assert.tensor_equal(st.range(202, 600.0, 2), t:sum{axis = 1, out = t[2]})
    assert.tensor_equal({200, 200}, t:argmax{axis = 2, out = st.zeros({2}, "uint8")})
  end)

  it("refuse bad settings", function()
    local t = st.ones{2, 3}
    raises(function() t:sum(3) end, "sum: axis 3 is out of range")
    raises(function() t:sum{axis = {1, -2}} end, "repeated")
    raises(function() t:sum{ddof = 1} end, "unknown setting 'ddof'")
    raises(function() t:sum(1, 2) end, "at most 2 arguments")
    raises(function() t:var{ddof = -1} end, "0 or more")
    raises(function() t:any "int8" end, "must be bool")
    raises(function() t:argmax "int32" end, "float64 does not convert to int32")
    raises(function() t:sum{1, 2} end, "axis = {")
    raises(function() t:mean "int8" end, "must be a float")
    raises(function() t:sum{axis = 1, out = st.ones{2}} end, "does not broadcast")
  end)
end)

describe("float sums", function()
  it("count 20,000,000 float32 ones along the outer axis", function()
    local ones = st.ones({20000000, 2}, "float32")
    assert.tensor_equal({20000000, 20000000}, ones:sum(1))
    ones:free()
  end)

  it("are equal for equal rows, and for equal columns #math", function()
    local line = st.random(1):normal({1003}, "float32")
    helpers.each_arch(function()
      local across = line:broadcast_to{11, 1003}:copy():sum(2)
      local down = line:narrow(1, 1, 43):reshape{43, 1}:broadcast_to{43, 4100}:copy():sum(1)
      assert.tensor_equal(st.full_like(across, line:sum()), across)
      assert.equal(down:min(), down:max())
    end)
  end)

  it("are as accurate as pairwise summation along every axis #math", function()
    local tenth = st.tensor(0.1, "float32"):item()
    local doubled = st.fuse(function(x) return (x + x):sum(1), x:sum(1) end)
    helpers.each_arch(function()
      for _, shape in ipairs{{two_to(20), 1}, {two_to(18), 3}, {30000, 40}, {5000, 300}} do
        local t = st.full(shape, tenth, "float32")
        for _, sums in ipairs{t:sum(1), t:transpose():copy():sum(2), doubled(t) / 2} do
          assert.tensor_close(st.full({shape[2]}, tenth * shape[1], "float32"), sums, {rtol = 4e-7})
        end
      end
    end)
  end)
end)

describe("running totals #math", function()
  it("go along any axis", function()
    local t = st.tensor({{1, 2, 3}, {4, 5, 200}}, "uint8")
    assert.tensor_equal(st.tensor({{1, 2, 3}, {5, 7, 203}}, "uint64"), t:cumsum())
    assert.tensor_equal({{1, 2, 6}, {4, 20, 4000}}, t:cumprod(2))
    assert.tensor_equal({1, 1, 2}, st.tensor{true, false, true}:cumsum())
    assert.equal(3000, st.ones({3000}, "float16"):cumsum()[-1])
    assert.same({0, 2}, st.zeros{0, 2}:cumsum():shape())
    helpers.each_arch(function()
      for _, shape in ipairs{{70000, 1}, {20, 4100}, {9000, 9}} do
        local counts = st.range(1, shape[1], "float32"):unsqueeze(2):broadcast_to(shape)
        assert.tensor_equal(counts, st.ones(shape, "float32"):cumsum())
      end
    end)
  end)

  it("may write over their input", function()
    local t = st.range(1, 4)
    assert.tensor_equal({4, 7, 9, 10}, t:flip(1):cumsum{out = t})
  end)
end)

describe("whole comparisons #math", function()
  it("equal needs one shape and no NaN", function()
    assert.is_true(st.equal(st.tensor{1, 2}, st.tensor{1.0, 2.0}))
    assert.is_false(st.equal(st.tensor{1, 2}, st.tensor{1, 3}))
    assert.is_false(st.equal(st.tensor{1, 1}, st.tensor{1}))
    assert.is_false(st.equal(st.tensor{NAN}, st.tensor{NAN}))
  end)

  it("allclose broadcasts, and measures against the second", function()
    assert.is_true(st.allclose(st.tensor{1 + 9e-6, 1}, 1))
    assert.is_false(st.allclose(st.tensor{1 + 2e-5, 1}, 1))
    assert.is_true(st.allclose(st.tensor({1}, "uint8"), 2, {rtol = 0.5}))
    assert.is_false(st.allclose(st.tensor({2}, "uint8"), 1, {rtol = 0.5}))
    assert.is_true(st.allclose(st.tensor{math.huge}, math.huge))
    assert.is_false(st.allclose(st.tensor{1e308}, math.huge))
    assert.is_false(st.allclose(st.tensor{NAN}, NAN))
    assert.is_true(st.allclose(st.tensor{NAN}, NAN, {equal_nan = true}))
  end)
end)
