require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.signal.support"
local signal, noise = st.signal, support.noise

local CLOSE = {rtol = 1e-9, atol = 1e-9}

-- The difference equation, on one line.
local function by_definition(b, a, line)
  local x, y = line:totable(), {}
  for n = 1, #x do
    local sum = 0
    for k = 1, math.min(#b, n) do sum = sum + b[k] * x[n - k + 1] end
    for k = 2, math.min(#a, n) do sum = sum - a[k] * y[n - k + 1] end
    y[n] = sum / a[1]
  end
  return st.tensor(y)
end

describe("st.signal.lfilter", function()
  it("divides by the first coefficient of the denominator", function()
    assert.same({0.5, 0.75, 0.375}, signal.lfilter({1, 1}, {2, -1}, st.tensor{1, 0, 0}):totable())
    assert.same({0.5, 0.75, 0.375}, signal.sosfilt({{1, 1, 0, 2, -1, 0}}, st.tensor{1, 0, 0}):totable())
  end)

  it("follows the difference equation at any order, with the same bits on every architecture", function()
    local x = noise{5, 1100}
    for _, terms in ipairs{1, 2, 3, 6, 70} do
      for _, a in ipairs{{-2}, {1, 0.5}, {3, -1, 0.5}, {1, 0.2, 0.1, -0.3, 0.1}} do
        local b = noise({terms}, "float64", terms):totable()
        local y = signal.lfilter(b, a, x)
        assert.tensor_close(by_definition(b, a, x[5]), y[5], CLOSE)
        helpers.each_arch(function() assert.tensor_equal(y, signal.lfilter(b, a, x)) end)
      end
    end
  end)

  it("works in counted memory for a very long filter", function()
    local b, x = noise{40000}, noise{3, 30}
    assert.tensor_close(by_definition(b, {1, 0.5}, x[3]), signal.lfilter(b, {1, 0.5}, x)[3], CLOSE)
    helpers.within_memory(100000, function()
      helpers.raises(function() signal.lfilter(b, 1, x) end, "not enough memory")
    end)
  end)

  it("refuses bad coefficients", function()
    local x = st.ones{4}
    helpers.raises(function() signal.lfilter(1, {0, 1}, x) end, "lfilter: a must not start with 0")
    helpers.raises(function() signal.lfilter({}, 1, x) end, "b must be a vector")
    helpers.raises(function() signal.lfilter(st.ones({2}, "complex64"), 1, x) end, "b must be real")
  end)
end)

describe("st.signal.sosfilt", function()
  it("runs any number of sections in turn, with the same bits on every architecture", function()
    local x = noise{9, 300}
    for count = 1, 9 do
      local sections, expected = signal.butter(2 * count, 0.3), x[9]
      for _, row in ipairs(sections:totable()) do
        expected = by_definition({row[1], row[2], row[3]}, {row[4], row[5], row[6]}, expected)
      end
      local y = signal.sosfilt(sections, x)
      assert.tensor_close(expected, y[9], CLOSE)
      helpers.each_arch(function() assert.tensor_equal(y, signal.sosfilt(sections, x)) end)
    end
  end)

  it("computes in float64, whatever the result's dtype", function()
    local sections, x = signal.butter(4, 0.01):astype "float32", noise({3000}, "float32")
    assert.tensor_equal(signal.sosfilt(sections, x:astype "float64"):astype "float32", signal.sosfilt(sections, x))
    assert.equal("float64", signal.sosfilt(signal.butter(2, 0.5), x):dtype())
  end)

  it("filters the parts of a complex signal", function()
    local sections, x = signal.butter(3, 0.2), noise{2, 40}
    local y = signal.sosfilt(sections, x)
    assert.tensor_equal(st.complex(y[1], y[2]), signal.sosfilt(sections, st.complex(x[1], x[2])))
  end)

  it("lets its state reach 0 in silence", function()
    local state = st.ones{1, 2}
    signal.sosfilt({{1, 0, 0, 1, -0.9, 0}}, st.zeros{10000}, {state = state})
    assert.same({{0, 0}}, state:totable())
  end)

  it("refuses bad sections and states", function()
    local sections, x = signal.butter(4, 0.2), st.ones{3, 8}
    helpers.raises(function() signal.sosfilt(st.ones{2, 5}, x) end, "rows of 6, got shape {2, 5}")
    helpers.raises(function() signal.sosfilt({{1, 1, 1, 0, 1, 1}}, x) end, "section 1 must not start with 0")
    helpers.raises(function() signal.sosfilt(sections, x, {state = st.zeros{2, 2}}) end, "shape {2, 3, 2}, got {2, 2}")
    helpers.raises(function() signal.sosfilt(sections, x, {state = st.zeros({2, 3, 2}, "int64")}) end,
      "float32 or float64")
    local state = st.zeros{2, 3, 2}
    helpers.raises(function() signal.sosfilt(sections, state[1], {state = state}) end, "must not share memory")
    helpers.raises(function() st.fuse(function(t) return signal.sosfilt(sections, t, {state = state}) end)(x) end,
      "updating a state cannot be fused")
  end)
end)

describe("a stream", function()
  local sections, b, a = signal.butter(5, 0.2), noise{12}, st.tensor{1, -0.5, 0.2}
  for name, case in pairs{
    sections = {{3, 2, 2}, function(x, settings) return signal.sosfilt(sections, x, settings) end},
    polynomials = {{2, 11}, function(x, settings) return signal.lfilter(b, a, x, settings) end},
    taps = {{2, 11}, function(x, settings) return signal.lfilter(b, a:narrow(1, 1, 1), x, settings) end},
  } do
    local filter = case[2]

    it("through " .. name .. " has the same bits wherever it is cut", function()
      local x, state, first = noise({2, 1500}, "float32"), st.zeros(case[1]), 1
      local whole = filter(x):astype "float32"
      for _, length in ipairs{1, 0, 5, 64, 1100, 330} do
        local block = x:narrow(2, first, length)
        filter(block, {state = state, out = block})
        first = first + length
      end
      assert.tensor_equal(whole, x)
    end)

    it("through " .. name .. " takes no memory for a block", function()
      local block = noise({512, 2}, "float32"):transpose()
      local settings = {state = st.zeros(case[1]), out = block}
      filter(block, settings)
      helpers.within_memory(0, function() assert.equal(block, filter(block, settings)) end)
    end)
  end
end)

describe("st.signal.sosfiltfilt", function()
  local sections = signal.butter(4, 0.1)

  it("squares the gain, and delays nothing", function()
    local x, middle = support.tone(1000, 0.05), {{300, 700}}
    assert.tensor_close(0.5 * x[middle], signal.sosfiltfilt(sections, x)[middle], CLOSE)
  end)

  it("keeps a constant up to both ends", function()
    assert.tensor_close(st.full({2, 16}, 3.0), signal.sosfiltfilt(sections, st.full({2, 16}, 3.0)), CLOSE)
  end)

  it("refuses a short signal, and a filter that never settles", function()
    helpers.raises(function() signal.sosfiltfilt(sections, st.ones{15}) end, "more than 15 samples, got 15")
    helpers.raises(function() signal.sosfiltfilt({{1, 0, 0, 1, -1, 0}}, st.ones{50}) end, "no steady state")
  end)
end)
