-- The CPU's kernels for particular kinds of reduction, each against the general way to the result.
local st = require "striate"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local NAN = 0 / 0
local NARROW = {"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32"}
local DTYPES = {"bool", "int8", "uint8", "int16", "uint32", "int64", "uint64", "float32", "float64"}

-- Integers cover their whole range. Floats are small whole numbers, so that their sums are exact.
local function scattered(shape, dtype)
  local random = st.random(shape[#shape])
  if dtype == "bool" then return random:integers(0, 3, shape):gt(0) end
  if dtype:find "float" then return random:integers(-99, 99, shape):astype(dtype) end
  return (random:integers(0, 2 ^ 32, shape) * 2654435761):astype(dtype)
end

describe("sums of narrow integers #math", function()
  it("equal those of the same values in 64 bits", function()
    helpers.each_arch(function()
      for _, dtype in ipairs(NARROW) do
        for _, shape in ipairs{{17, 5}, {33, 31}, {40, 33}, {290, 65}, {19, 4200}} do
          local t = scattered(shape, dtype)
          local wide = t:astype "int64"
          assert.equal(wide:sum(), t:sum())
          assert.equal(wide:slice({}, {1, -1, 2}):sum(), t:slice({}, {1, -1, 2}):sum())
          for axis = 1, 2 do
            assert.tensor_equal(wide:sum(axis), t:sum(axis):astype "int64", dtype)
            assert.tensor_equal(wide:mean(axis), t:mean(axis), dtype)
          end
        end
      end
    end)
  end)

  it("do not overflow at either end of a dtype", function()
    helpers.each_arch(function()
      for dtype, ends in pairs{
        int8 = {-128, 127}, uint8 = {255}, int16 = {-32768, 32767}, uint16 = {65535},
        int32 = {-2147483648, 2147483647}, uint32 = {4294967295},
      } do
        for _, value in ipairs(ends) do
          local t = st.full({301, 67}, value, dtype)
          assert.equal(301 * 67 * value, t:sum())
          assert.equal(4095 * value, t:flatten():narrow(1, 1, 4095):sum())
          assert.equal(301 * value, t:sum(1)[67])
          assert.equal(256 * value, t:unfold(1, 16, 99):unfold(2, 16):sum{axis = {3, 4}}[{3, 52}])
        end
      end
    end)
  end)

  it("take a dtype, a broadcast, and a fused cast that is also used elsewhere", function()
    local t = st.full({30000, 3}, 255, "uint8")
    assert.tensor_equal(st.full({3}, 255, "float32"), t:mean{axis = 1, dtype = "float32"})
    assert.equal(90000 * 255 % 65536, t:sum "uint16")
    assert.equal(7 * 5000, st.tensor({7}, "int8"):broadcast_to{50, 100}:sum())
    local sum, squares, count = st.fuse(function(x)
      local wide = x:astype "float64"
      return wide:sum(), wide:square():sum(), x:gt(3):sum()
    end)(t)
    assert.same({90000 * 255, 90000 * 255 * 255, 90000}, {sum, squares, count})
  end)
end)

describe("sums of products and distances #math", function()
  local TERMS = {
    function(x, y) return x * y end,
    function(x, y) return x - y end,
    function(x, y) return y - x end,
    function(x, y) return (y - x):square() end,
    function(x, _) return x:square() end,
    function(x, y) return x * (x - y) end,
    function(x, y) return (y - x) * x end,
    function(x, y) return y * (x - 2) end,
  }

  it("equal the sums of their stored terms, for any second operand", function()
    helpers.each_arch(function()
      for _, dtype in ipairs{"float32", "float64"} do
        for _, shape in ipairs{{1, 1}, {3, 3}, {70, 3}, {5, 37}, {9, 301}, {5, 4203}, {3, 40, 35}} do
          local x = scattered(shape, dtype) % 16
          local row, column = x:select(-2, 1), x:narrow(-1, 1, 1)
          for _, axis in ipairs{{1}, {-1}, {1, -1}} do
            for number, term in ipairs(TERMS) do
              local settings = {axis = axis, keepdims = true}
              local fused = st.fuse(function(a, b) return term(a, b):sum(settings) end)
              for _, y in ipairs{x:flip(1), x:flip(-1), row:unsqueeze(-2), column, 3} do
                assert.tensor_equal(term(x, y):sum(settings), fused(x, y), "term " .. number)
              end
            end
          end
        end
      end
    end)
  end)

  it("weigh the differences between all pairs", function()
    helpers.each_arch(function()
      for _, count in ipairs{3, 37, 1030} do
        local from, to = scattered({6, 1}, "float32") % 16, scattered({count}, "float32") % 8
        local weights = scattered({6, count}, "float32") % 4
        for axis = 1, 2 do
          local function pulls(w, a, b) return (w * (a - b)):sum(axis), ((b - a) * w):sum(axis) end
          assert.tensor_equal(st.stack{pulls(weights, from, to)}, st.stack{st.fuse(pulls)(weights, from, to)})
        end
      end
    end)
  end)

  it("share one pass, and keep a neighbour's infinity out of a short row", function()
    local x = scattered({50, 70}, "float32")
    local moments = st.fuse(function(t, m) return (t - m):sum(2), (t - m):square():sum(2), t:sum(2) end)
    for _, width in ipairs{1, 5, 37, 69} do
      local wide = x:narrow(2, 1, width + 1):copy()
      wide:select(2, width + 1):fill(math.huge)
      local t = wide:narrow(2, 1, width)
      for _, m in ipairs{t:narrow(2, 1, 1), t:flip(1)} do
        assert.tensor_equal(st.stack{(t - m):sum(2), (t - m):square():sum(2), t:sum(2)}, st.stack{moments(t, m)})
      end
    end
  end)
end)

describe("reductions of small windows #math", function()
  -- A second result keeps a fused function on the general path.
  local function check(windows, axes, label)
    for _, name in ipairs{"sum", "mean", "max", "all"} do
      local expected = st.fuse(function(x) return x[name](x, {axis = axes}), x:min{axis = axes} end)(windows)
      assert.tensor_equal(expected, st[name](windows, {axis = axes}), name .. " of " .. label)
    end
  end

  it("agree with the general path for each width, step and padding", function()
    local archs, turn = st.packet.archs(), 0
    for _, dtype in ipairs(DTYPES) do
      for _, width in ipairs{4, 9, 34, 67, 131} do
        local image = scattered({7, width}, dtype)
        for size, step in pairs{[2] = 2, [3] = 1, [4] = 3} do
          turn = turn + 1
          helpers.with_arch(archs[math.floor(turn / 3) % #archs + 1], function()
            for i, view in ipairs{image, image:pad{{1, 1}, {2, 1}}, image:flip(1), image:transpose()} do
              local label = ("view %d of %s, %d wide, by %d"):format(i, dtype, width, size)
              check(view:unfold(1, size, step):unfold(2, size, step), {3, 4}, label)
            end
          end)
        end
      end
    end
  end)

  it("agree with it on pixels, on volumes, and across tiles", function()
    helpers.each_arch(function()
      for _, dtype in ipairs{"uint8", "float32"} do
        local pixels = scattered({9, 50, 3}, dtype)
        check(pixels, {3}, "channels")
        check(pixels:narrow(3, 1, 2), {3}, "some channels")
        check(pixels:unfold(1, 3):unfold(2, 3), {4, 5}, "pixels")
        check(pixels:unfold(1, 3, 2):unfold(2, 3, 2), {4, 5}, "pooled pixels")
        check(pixels:pad({{1, 2}, {2, 1}, {0, 0}}, {mode = "edge"}):unfold(1, 3):unfold(2, 3), {4, 5}, "padded pixels")
        check(scattered({30, 1100}, dtype):pad{{1, 1}, {1, 1}}:unfold(1, 3):unfold(2, 3), {3, 4}, "long padded rows")
        check(scattered({5, 5, 40}, dtype):unfold(1, 3):unfold(2, 3):unfold(3, 3, 1, 2), {4, 5, 6}, "a volume")
        check(scattered({3, 13000}, dtype):unfold(1, 2):unfold(2, 3), {3, 4}, "long rows")
        check(scattered({190, 190}, dtype):pad{{1, 1}, {1, 1}}:unfold(1, 3):unfold(2, 3), {3, 4}, "regions")
      end
    end)
  end)

  it("keep a NaN to its own windows, and write to an out with gaps", function()
    local t, out = st.ones({6, 40}, "float32"), st.zeros({3, 20, 2}, "float32")
    t[{3, 6}] = NAN
    t:unfold(1, 2, 2):unfold(2, 2, 2):max{axis = {3, 4}, out = out:select(3, 2)}
    assert.tensor_equal({{2, 3, 2}}, out:isnan():nonzero())
    assert.equal(59, out:sum{skipnan = true})
  end)
end)

describe("any, all and equal #math", function()
  it("find one deciding element wherever it is", function()
    helpers.each_arch(function()
      for _, length in ipairs{5, 32, 127, 128, 161, 2049, 300000} do
        local mask, zeros = st.zeros({length}, "bool"), st.zeros({length}, "bool")
        for _, place in ipairs{1, math.ceil(length / 2), length} do
          assert.same({false, true, true}, {mask:any(), mask:bnot():all(), st.equal(mask, zeros)})
          mask[place] = true
          assert.same({true, false, false}, {mask:any(), mask:bnot():all(), st.equal(mask, zeros)})
          assert.is_true(mask:flip(1):any())
          mask[place] = false
        end
      end
    end)
  end)

  it("stop there", function()
    local endless = st.tensor{0, 1}:broadcast_to{1000000, 1000000, 2}:narrow(3, 2, 1)
    assert.is_true(endless:any())
    assert.is_false(st.equal(endless, endless:narrow(1, 1, 1):narrow(2, 1, 1):neg():broadcast_to(endless:shape())))
  end)
end)

describe("argmin and argmax #math", function()
  -- A view with gaps takes two reductions in place of the search.
  local function check(t, settings, label)
    local spaced = st.stack({t, t}, t:ndim() + 1):select(t:ndim() + 1, 1)
    for _, name in ipairs{"argmin", "argmax"} do
      assert.tensor_equal(st[name](spaced, settings), st[name](t, settings), name .. " of " .. label)
    end
  end

  it("agree with two reductions along every axis, among ties", function()
    helpers.each_arch(function()
      for _, dtype in ipairs(DTYPES) do
        for _, shape in ipairs{{2, 1100, 3}, {3, 17, 15}, {2, 33, 16}, {1, 260, 33}, {1, 2, 4100}} do
          local t = scattered(shape, dtype)
          for _, axis in ipairs{1, 2, 3, {1, 2}, {2, 3}} do check(t, {axis = axis}, dtype) end
        end
      end
    end)
  end)

  it("take the first NaN or skip it, and find infinities", function()
    helpers.each_arch(function()
      for _, shape in ipairs{{300, 3}, {40, 600}} do
        local t = scattered(shape, "float32")
        for _, filled in ipairs{t, st.full_like(t, math.huge), st.full_like(t, -math.huge)} do
          local holed = st.where(t:gt(90), NAN, filled)
          holed[{1, 1}] = NAN
          for axis = 1, 2 do
            check(holed, {axis = axis}, "NaNs")
            check(holed, {axis = axis, skipnan = true}, "skipped NaNs")
          end
        end
      end
    end)
  end)

  it("join the slices of long rows", function()
    local t = st.zeros{2, 100003}
    t[{1, 50000}], t[{1, 90000}], t[{2, 100003}] = 1, 1, 1
    assert.tensor_equal({50000, 100003}, t:argmax(2))
    t[2]:narrow(1, 1, 40000):fill(NAN)
    assert.same({50000, 100004}, {t:argmax{skipnan = true}, t:argmax()})
    assert.tensor_equal({1, 40001}, t:argmin{axis = 2, skipnan = true})
  end)
end)

describe("softmax along dense lines #math", function()
  it("agrees with its formula, also in place", function()
    helpers.each_arch(function()
      for dtype, rtol in pairs{float32 = 1e-6, float64 = 1e-14} do
        for _, shape in ipairs{{150, 16}, {3, 17}, {2, 61, 33}, {2, 2100}, {60, 130}, {300, 5}} do
          for axis = 1, #shape do
            local t, along = scattered(shape, dtype) / 8 + 1000, {axis = axis, keepdims = true}
            local powers = (t - t:max(along)):exp()
            assert.tensor_close(powers / powers:sum(along), t:softmax(axis), {rtol = rtol, atol = 0})
            assert.tensor_equal(t:softmax(axis), t:softmax{axis = axis, out = t})
          end
        end
      end
    end)
  end)

  it("gives a row of a large tensor what it gives that row alone", function()
    local t = scattered({1500, 771}, "float32") / 8
    for _, softmax in ipairs{st.softmax, st.nn.log_softmax} do
      local whole = softmax(t, 2)
      for _, row in ipairs{1, 2, 3, 1499, 1500} do assert.tensor_equal(softmax(t[row], 1), whole[row]) end
    end
  end)

  it("keeps a NaN to its own line", function()
    local t = st.zeros({3, 20}, "float32")
    t[{2, 20}] = NAN
    assert.tensor_equal({0, 20, 0}, t:softmax():isnan():sum(2))
    assert.tensor_equal({1, 1, 1}, t:softmax(1):isnan():sum(2))
  end)
end)

describe("running totals of many lines #math", function()
  it("have the bits of one step after another", function()
    local shapes = {{1, 9000, 1}, {6, 2100, 1}, {5, 700, 3}, {2, 300, 15}, {2, 9, 17}, {2100, 3, 2}, {5, 1, 1}}
    for _, shape in ipairs(shapes) do
      for _, dtype in ipairs{"float32", "float64", "int8", "uint16", "int64", "bool"} do
        local t = dtype:find "float" and st.random(1):uniform(shape, dtype) / 99 + 1 or scattered(shape, dtype)
        for name, step in pairs{cumsum = st.add, cumprod = st.mul} do
          local totals = st[name](t, 2)
          local steps, rest = t:astype(totals:dtype()), shape[2] - 1
          assert.tensor_equal(steps:select(2, 1), totals:select(2, 1))
          if rest > 0 then
            assert.tensor_equal(step(totals:narrow(2, 1, rest), steps:narrow(2, 2, rest)), totals:narrow(2, 2, rest))
          end
          assert.tensor_equal(totals, st[name](steps, {axis = 2, out = steps}))
        end
      end
    end
  end)
end)
