local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local raises = helpers.raises

-- Word `position`, from 0, of a draw: Philox4x32-10.
local function word(seed, draw, position)
  local low = 0xffffffff
  local a, b, c, d = position // 2 & low, position // 2 >> 32, draw & low, draw >> 32
  for round = 0, 9 do
    local left, right = a * 0xD2511F53, c * 0xCD9E8D57
    a, b = (right >> 32 ~ b ~ seed + round * 0x9E3779B9) & low, right & low
    c, d = (left >> 32 ~ d ~ (seed >> 32) + round * 0xBB67AE85) & low, left & low
  end
  return position % 2 == 0 and a | b << 32 or c | d << 32
end

local function fraction(...)
  return (word(...) >> 11) * 2.0 ^ -53
end

local function words(rng, count)
  return rng:integers(0, -1, {count}, "uint64")
end

-- A digest of every bit.
local function digest(t)
  local bits = t:bitcast "uint8":astype "int64"
  return (bits * (st.range(1, #bits) * 0x9E3779B97F4A7C15)):sum()
end

describe("a random generator", function()
  it("is Philox4x32-10, by its authors' test vector and by a model", function()
    assert.tensor_equal({0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}, words(st.random(0), 2))
    helpers.each_arch(function()
      local seed = -0x123456789abcdef
      local rng, expected = st.random(seed), {{}, {}, {}}
      for i = 0, 529 do
        expected[1][i + 1], expected[2][i + 1] = word(seed, 0, i), fraction(seed, 1, i)
        local radius = math.sqrt(-2 * math.log(1 - fraction(seed, 2, i & ~1)))
        local angle = 2 * math.pi * fraction(seed, 2, i | 1)
        expected[3][i + 1] = radius * (i % 2 == 0 and math.cos or math.sin)(angle)
      end
      assert.tensor_equal(expected[1], words(rng, 530))
      assert.tensor_equal(expected[2], rng:uniform{530})
      assert.tensor_close(expected[3], rng:normal{530}, {rtol = 0, atol = 1e-14})
    end)
  end)

  -- These values are promised for every release. If this fails, mend the generator.
  it("gives the pinned values, on each architecture and with any threads #threads #math", function()
    helpers.each_arch(function(arch)
      helpers.with_threads(arch == "plain" and 1 or 3, function()
        local rng = st.random(42)
        assert.same({0.46858651833910492, 0.34086154938517876}, rng:uniform{2}:totable())
        assert.same({-0.12409858730465675, -0.50450091953797493}, rng:normal{2}:totable())
        assert.same({4, 5, 6, 4, 3, 1, 6, 1}, rng:integers(1, 6, {8}):totable())
        assert.same({4, 2, 8, 6, 5, 7, 3, 1}, rng:permutation(8):totable())
        assert.equal(0xaeaa6214b86f9c02,
          digest(rng:uniform({200001}, {low = -3, dtype = "float32"})))
        assert.equal(0x614c8e465c3eacac, digest(rng:normal({200001}, {mean = 1, std = 3})))
        assert.equal(0x506a9468a87f7c97, digest(rng:integers(-1, math.maxinteger, {200001})))
      end)
    end)
  end)

  it("keeps uniform values below high in every dtype", function()
    for _, dtype in ipairs(helpers.float_dtypes) do
      local unit = st.random(1):uniform({50000}, dtype)
      assert.is_true(unit:min() >= 0 and unit:max() < 1)
      assert.near(0.5, unit:mean "float64", 0.006)
      local coarse = st.random(1):uniform({50000}, {low = -101.1, high = -100, dtype = dtype})
      assert.is_true(coarse:min() >= -101.1 and coarse:max() < -100)
    end
    assert.tensor_equal({3, 3}, st.random(1):uniform({2}, {low = 3, high = 3}))
  end)

  it("gives normal values their mean, spread and tails", function()
    local t = st.random(2):normal({200000}, {mean = 10, std = 2, dtype = "float32"})
    assert.tensor_close({10 - 2 * 2.326, 10 - 2 * 0.6745, 10, 10 + 2 * 2.326},
      t:quantile{0.01, 0.25, 0.5, 0.99}, {atol = 0.06})
  end)

  it("includes both ends of integers, and favours none", function()
    for _, dtype in ipairs(helpers.integer_dtypes) do
      local counts = st.random(3):integers(1, 4, {40000}, dtype):bincount()
      assert.tensor_close({10000, 10000, 10000, 10000}, counts, {atol = 400})
    end
    local bytes = st.random(3):integers(-128, 127, {9000}, "int8")
    assert.same({-128, 127}, {bytes:min(), bytes:max()})
    -- With no rejection, half of these would be multiples of 3.
    local wide = st.random(3):integers(0, (3 << 62) - 1, {30000}, "uint64")
    assert.near(1 / 3, (wide % 3):eq(0):mean(), 0.02)
  end)

  it("scales words to a narrow range, and replaces the rare word that would favour some values", function()
    -- Each count of choices was found for one word of the draw, which Lemire's test then refuses.
    for position, choices in pairs{[3] = 864292924, [11] = 3730330768, [38] = 3776475847} do
      local function scaled(draw, at)
        local bits = st.tensor{word(7, draw, at)}:bitcast "uint64"
        return (bits:shr(32) * choices + (bits:band(0xffffffff) * choices):shr(32)):shr(32):item()
      end
      local expected = {}
      for at = 0, 529 do expected[at + 1] = scaled(at == position and 0x0100000000000000 or 0, at) - 5 end
      helpers.each_arch(function()
        assert.tensor_equal(expected, st.random(7):integers(-5, choices - 6, {530}))
        assert.equal(scaled(0, 0) - 5, st.random(7):integers(-5, choices - 6, {2})[1])
      end)
    end
  end)

  it("gives each permutation equally often", function()
    local rng, drawn = st.random(4), {}
    for i = 1, 3000 do drawn[i] = rng:permutation(3):dot(st.tensor{100, 10, 1}) end
    local kinds, _, counts = st.tensor(drawn):unique()
    assert.tensor_equal({123, 132, 213, 231, 312, 321}, kinds)
    assert.tensor_close({500, 500, 500, 500, 500, 500}, counts, {atol = 90})
    assert.tensor_equal(st.range(1, 40000), rng:permutation(40000):sort())
    assert.same({0}, rng:permutation(0):shape())
  end)

  it("writes to out, in its dtype", function()
    local out = st.zeros({3, 2}, "float32"):transpose()
    assert.equal(out, st.random(5):uniform({2, 3}, {out = out}))
    assert.tensor_equal(st.random(5):uniform({2, 3}, "float32"), out)
  end)

  it("does not move on when it refuses", function()
    local rng = st.random(6)
    raises(function() rng:uniform({2}, {low = 2}) end, "uniform: low 2", "high 1")
    raises(function() rng:uniform({2}, {high = 1e9, dtype = "float16"}) end, "finite", "float16")
    raises(function() rng:uniform({2}, "int32") end, "must be a float")
    raises(function() rng:uniform{-1} end, "{-1}")
    raises(function() rng:normal({2}, {std = -1}) end, "std -1")
    raises(function() rng:integers(2, 1, {2}) end, "low 2 is above high 1")
    raises(function() rng:integers(0, 256, {2}, "uint8") end, "256")
    raises(function() rng:integers(0, 1, {2}, "bool") end, "must be an integer")
    raises(function() rng:permutation(-1) end, "must not be negative")
    raises(function() rng.uniform{2} end, "must be a striate.random")
    raises(function() st.random(0.5) end, "the seed must be an integer, got 0.5")
    assert.tensor_equal(st.random(6):uniform{2}, rng:uniform{2})
  end)
end)
