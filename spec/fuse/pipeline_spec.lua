-- What a fused function promises besides its values, which random_pipeline_spec.lua checks.
local st = require "striate"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints
local BEFORE, INSIDE, AFTER = {1, -3}, {2, -2}, {3, -1}
local ROWS = {axis = -1, keepdims = true}

local function noise(shape, seed)
  return st.random(seed or 1):uniform(shape, "float32")
end

local function diffuse(u, steps, mode)
  for _ = 1, steps do
    local p = u:pad(1, {mode = mode or "edge"})
    u = u + 0.2 * (p[{BEFORE, INSIDE}] + p[{AFTER, INSIDE}] + p[{INSIDE, BEFORE}] + p[{INSIDE, AFTER}] - 4 * u)
  end
  return u
end

local function forces(position)
  local apart = position:unsqueeze(2) - position:unsqueeze(3)
  local inverse = ((apart * apart):sum(1) + 0.01):rsqrt()
  return (apart * inverse ^ 3):sum(3), inverse:sum()
end

-- Returns the bytes that the passes of `body` write, and how many they are.
local function written_by(body, ...)
  local bytes, passes = 0, st.explain(st.fuse(body), ...)
  for _, pass in ipairs(passes) do bytes = bytes + pass.written end
  return bytes, #passes
end

-- Returns a fused form of `body`, and a function that says how often that has been traced.
local function counting(body, settings)
  local traces = 0
  return st.fuse(function(...)
    traces = traces + 1
    return body(...)
  end, settings), function() return traces end
end

devices.describe_each("a fused pipeline", function(device)
  it("gives the values of its plain form", function()
    local luma = st.tensor({0.25, 0.5, 0.125}, "float32")
    local function edges(rgb, weights)
      local grey = (rgb:astype "float32" * (weights or luma)):sum(3)
      local soft = grey:pad(1, {mode = "edge"}):unfold(1, 3):unfold(2, 3):sum{axis = {3, 4}}
      local strength = (soft[{{2, -1}}] - soft[{{1, -2}}]):abs()
      return (strength * (255 / strength:max())):astype "uint8", strength:max(), grey:sort()
    end
    local rgb = st.random(1):integers(0, 255, {37, 50, 3}, "uint8")
    local expected, actual = {edges(rgb)}, {st.fuse(edges)(rgb:to(device))}
    assert.equal(device, actual[1]:device())
    assert.tensor_equal(expected[1], actual[1]:to "cpu")
    assert.equal(expected[2], actual[2])
    assert.tensor_equal(expected[3], actual[3]:to "cpu")
  end)

  if device ~= "cpu" then
    it("reads a picture only once for the means of its blocks", function()
      local picture, read = noise{64, 64}:to(device), 0
      local function halve(x)
        local half = x:unfold(1, 2, 2):unfold(2, 2, 2):mean{axis = {3, 4}}
        return half / half:max()
      end
      for _, pass in ipairs(st.explain(st.fuse(halve), picture)) do read = read + pass.read end
      assert.equal(1.25 * picture:nbytes(), read)
    end)
  end

  it("never stores the differences between all pairs", function()
    local passes = st.explain(st.fuse(forces), noise{3, 2000}:to(device))
    for _, pass in ipairs(passes) do assert.is_true(pass.written < 3 * 2000 * 2000, tostring(passes)) end
  end)
end)

describe("a fused function", function()
  it("may call every function whose shapes follow from its arguments' shapes #lua53", function()
    local x, levels = noise{6, 8}, st.random(2):integers(0, 9, {6, 8}, "uint8")
    local padding = st.transform.pad(6, 1, 2)
    for name, body in pairs{
      accessors = function(a) return a * (#a + a:size() + a:ndim() + a:shape()[2] + a:nbytes() + a:itemsize()) end,
      constructors = function(a) return a + st.ones(a:shape(), {device = a:device()}) + st.full({8}, a:max()) end,
      like = function(a) return a:full_like(a:min(), "float64") + a:ones_like() + a:zeros_like "int8" end,
      tensors = function(a) return st.tensor(a, "int8"), a:flatten():take(st.tensor(a:argmax(), "int64")) end,
      copies = function(a) return a:to "cpu":transpose():contiguous():copy():reshape({-1}, {copy = true}) end,
      rows = function(a)
        local total = 0
        for _, row in ipairs(a) do total = total + row end
        return total
      end,
      transform = function(a) return a:transform(1, padding) + 1 end,
      brackets = function(a, b) return a[b:select(2, 1):astype "int64" % 6 + 1], x[b:flatten() % 6 + 1] end,
      topk = function(a) return a:topk(3) end,
      quantiles = function(a) return a - a:median(), a:quantile({0.1, 0.5}, 2), a:quantile(a[1]) end,
      search = function(a) return st.searchsorted(a[1]:sort(), a) end,
      histogram = function(a, b) return a:histogram{bins = a[1]:sort(), weights = b * 1.0} end,
      bincount = function(a, b) return (b:flatten() + 1):bincount{length = 10, weights = a:flatten()} end,
      products = function(a) return a:matmul(a:transpose()) * a[1]:dot(a[2]) end,
      conv2d = function(a) return a:unsqueeze(1):conv2d(a[{{1, 2}, {1, 2}}]:reshape{1, 1, 2, 2}) end,
      pictures = function(a, b) return a:resize{3, 4}:colormap(), b:equalize():resize({9, 9}, {mode = "nearest"}) end,
      tests = function(a, b) return a:equal(a), st.allclose(a, b), a:tile{2, 1}:diff() end,
    } do
      local expected, actual = {body(x, levels)}, {st.fuse(body)(x, levels)}
      assert.equal(#expected, #actual, name)
      for i, wanted in ipairs(expected) do
        assert.equal(type(wanted), type(actual[i]), name)
        assert.tensor_equal(st.tensor(wanted), st.tensor(actual[i]), name)
      end
    end
  end)

  it("gives the plain values for math on all pairs, which it computes along the longer axis", function()
    local endings = {
      function(d) return d end,
      function(d) return d:argmin(-1), d:max(-1), d:sum{axis = -2} end,
      function(d) return d:sqrt():argmax(ROWS), d:cumsum(-1), d:transpose() end,
      function(d) return d:astype "uint8", (d - d:min(ROWS)):flip(-1) end,
    }
    for seed = 1, 60 do
      math.randomseed(seed)
      local function pick(...) return (select(math.random(select("#", ...)), ...)) end
      local rng, features, ending = st.random(seed), pick(1, 3, 5, 40, 70), endings[seed % #endings + 1]
      local points = rng:integers(-9, 9, pick({300, features}, {2, 257, features}, {9000, features})):astype "float32"
      local centres = rng:integers(-9, 9, {pick(1, 2, 16, 64), features}):astype "float32"
      local function body(p, c) return ending(((p:unsqueeze(-2) - (c or centres)) ^ 2):sum(-1)) end
      if points:size() * #centres < 2e6 then
        local expected, actual = {body(points)}, {st.fuse(body)(points, pick(centres, false))}
        for i, wanted in ipairs(expected) do assert.tensor_equal(wanted, actual[i], "seed " .. seed) end
      end
    end
  end)

  it("gives the plain values for math on a stack of planes", function()
    local endings = {
      function(s) return (2 - s * s):round():clamp(0, 255):astype "uint8" end,
      function(s) return st.where(s:gt(9), s, 3), s:astype "float64" * 2, s end,
      function(s, x) return -s + x:unsqueeze(-1), s:astype "int16" * s:astype "int16", s:lt(s:max()) end,
    }
    for count = 1, 5 do
      for number, ending in ipairs(endings) do
        local function body(x)
          local planes = {x * 20, x, x:flip(1) + 1, x:ones_like(), x:gt(0.5)}
          return ending(st.stack({table.unpack(planes, 1, count)}, -1), x)
        end
        local expected, actual = {body(noise{37, 300})}, {st.fuse(body)(noise{37, 300})}
        for i, wanted in ipairs(expected) do assert.tensor_equal(wanted, actual[i], "ending " .. number) end
      end
    end
  end)

  it("gives the plain values for math on a reshaped value", function()
    local function body(x)
      local twice = x:reshape{30, 1, 40, 1}:broadcast_to{30, 2, 40, 2}:reshape{60, 80}
      local flat = (x + x:flip(2)):flatten()
      return (twice * 300 + 1):astype "uint8", flat:lt(1), (2 - (x * 3):reshape{-1, 3}):astype "float64"
    end
    local expected, actual = {body(noise{30, 40})}, {st.fuse(body)(noise{30, 40})}
    for i, wanted in ipairs(expected) do assert.tensor_equal(wanted, actual[i]) end
  end)

  it("keeps a deviation accurate, and its mean as it was, however far from 0 the elements lie", function()
    local function body(x) return x:mean(ROWS), x:std(ROWS), x:var{axis = 1, ddof = 1} end
    for _, shape in ipairs{{5, 40}, {700, 300}} do
      for _, x in ipairs{noise(shape), noise(shape) + 1e5, noise(shape) * 1e-15, st.full(shape, 0.1, "float32")} do
        local expected, mean, std, var = {body(x:astype "float64")}, st.fuse(body)(x)
        assert.tensor_equal(x:mean(ROWS), mean)
        assert.tensor_close(expected[2]:astype "float32", std, {rtol = 1e-5, atol = 0})
        assert.tensor_close(expected[3]:astype "float32", var, {rtol = 1e-5, atol = 0})
      end
    end
  end)

  it("treats a reduction with no axis as the Lua number that it stands for", function()
    local bytes = st.tensor({1, 2, 100}, "uint8")
    assert.tensor_equal(st.tensor({0, 1, 99}, "uint8"), st.fuse(function(x) return x - x:min() end)(bytes))
    assert.same({51, 1.0}, {st.fuse(function(x) return x:sum() % 52, x:argmax() / 3 end)(bytes)})
    raises(function() st.fuse(function(x) return x + x:sum() * 3 end)(bytes) end, "uint8 cannot hold 309")
    raises(function() st.fuse(function(x) return x % (x:min() - 1) end)(bytes) end, "by the number 0")
  end)

  it("raises a step's error at tracing, or else when the step runs", function()
    raises(function() st.fuse(function(x) return x:narrow(1, 2, 9) end)(st.ones{3}) end, "narrow: ", "out of range")
    raises(function() st.fuse(function(x) return x:matmul(x) end)(st.ones{3, 2}) end, "matmul: ")
    local pick = st.fuse(function(x, places) return x:take(places) + 1 end)
    assert.tensor_equal({2.0}, pick(st.ones{3}, ints{3}))
    raises(function() pick(st.ones{3}, ints{4}) end, "pipeline_spec.lua:", "take: ", "4")
    local curve = st.fuse(function(x, entries) return st.lookup(entries, x + 1) * 2 end)
    raises(function() curve(st.full({300, 300}, 7, "uint8"), st.ones{8}) end, "pipeline_spec.lua:", "8")
  end)

  it("is traced again for new shapes only if it uses them", function()
    local centre, centre_traces = counting(function(x) return x - x:mean(ROWS) end)
    local slope, slope_traces = counting(function(x) return x:diff() end)
    for _, shape in ipairs{{4}, {2, 3}, {4}, {2, 3}} do
      local x = st.range(1, 6.0):narrow(1, 1, st.empty(shape):size()):reshape(shape)
      assert.tensor_equal(x - x:mean(ROWS), centre(x))
      assert.tensor_equal(x:diff(), slope(x))
    end
    assert.same({1, 2}, {centre_traces(), slope_traces()})
  end)

  it("is traced again for new shapes if it has caught an error about them", function()
    local add_if_able = st.fuse(function(x, y)
      local is_able, sum = pcall(st.add, x, y)
      return is_able and sum or x
    end)
    assert.tensor_equal({1, 2}, add_if_able(st.tensor{1, 2}, st.tensor{1, 2, 3}))
    assert.tensor_equal({2, 4}, add_if_able(st.tensor{1, 2}, st.tensor{1, 2}))
  end)

  it("may make another that closes over its arguments", function()
    local weights = st.tensor{1, 10}
    local weigh = st.fuse(function(x) return st.fuse(function(w) return w * x end)(weights) end)
    assert.tensor_equal({3, 40}, weigh(st.tensor{3, 4}))
  end)

  it("recurses until Lua stops it, within 1 MB of stack", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local t, f, g = st.ones{3}, nil, nil
      f, g = st.fuse(function(x) return f(x) end), st.fuse(function() return g(t) end)
      for _, endless in ipairs{f, g} do assert(select(2, pcall(endless, t)):find "stack overflow") end
    ]], "ulimit -s 1024;")
    assert(ok, output)
  end)

  it("lets go of its tensors when it fails in a coroutine that is never closed", function()
    local pick = st.fuse(function(x, places) return (x * 2):take(places) end)
    collectgarbage()
    local used = st.memory().used
    assert.is_false((coroutine.resume(coroutine.create(pick), st.ones{1000}, ints{0})))
    collectgarbage()
    collectgarbage()
    assert.equal(used, st.memory().used)
    assert.tensor_equal({2.0}, pick(st.ones{1000}, ints{1}))
  end)

  it("refuses to roll or sort more than any memory holds #integers", function()
    local long = st.ones({1}, "uint8"):broadcast_to{math.maxinteger}
    raises(function() st.fuse(function(x) return x:roll(1) end)(long) end, "roll: ", "too large")
    raises(function() st.explain(st.fuse(st.sort), long:narrow(1, 1, two_to(62))) end, "sort: ", "too large")
  end)

  it("finishes a reduction that has no results", function()
    local means = st.fuse(function(x) return x:flip(1):mean{axis = 3, skipnan = true}, x:argmin(3) end)
    assert.same({4, 0}, means(st.ones{4, 0, 7}):shape())
    assert.same({4, 0}, st.ones{4, 0, 7}:mean{axis = 3, skipnan = true, out = st.empty{4, 0}}:shape())
  end)

  it("keeps its latest traces, and not all", function()
    local reverse, traces = counting(function(x) return x:flip(1) end)
    for length = 1, 200 do reverse(st.ones{length}) end
    for length = 171, 200 do reverse(st.ones{length}) end
    assert.equal(200, traces())
    reverse(st.ones{1})
    assert.equal(201, traces())
  end)

  it("gets static arguments as they are, and is traced for each value", function()
    local border, traces = counting(function(x, widths, mode, k) return x:pad(widths, {mode = mode}) * k end,
      {static = {2, 3}})
    local x = st.tensor{1, 2}
    assert.tensor_equal({3, 3, 6, 6}, border(x, 1, "edge", 3))
    assert.tensor_equal({4, 4, 8, 8}, border(x, 1, "edge", 4))
    assert.tensor_equal({2, 1, 2, 1}, border(x, 1, "wrap", 1))
    assert.tensor_equal({1, 2, 0}, border(x, {{0, 1}}, nil, 1))
    assert.tensor_equal({1, 2, 0}, border(x, {{0, 1}}, nil, 1))
    assert.tensor_equal({0, 1, 2}, border(x, {{1, 0}}, nil, 1))
    assert.equal(4, traces())
    local shaped, out = st.fuse(function(t, shape) return t:reshape(shape) end, {static = {2}}), st.zeros{2, 1}
    assert.same({1, 2}, shaped(x, {1, 2}):shape())
    assert.equal(out, shaped(x, {2, 1}, {out = out}))
    assert.tensor_equal({{1.0}, {2.0}}, out)
    raises(function() shaped(x, x) end, "a static argument must be a number, a string or a list of them")
    raises(function() st.fuse(st.neg, {static = {0}}) end, "static must list arguments from 1 to 128")
  end)

  it("tells apart static arguments that differ only far into a long list", function()
    local add_last, traces = counting(function(x, list) return x + list[#list] end, {static = {2}})
    local x, list = st.tensor{1, 2}, {}
    for length = 1, 40 do
      for last = 1, 2 do
        list[length] = last
        assert.equal(1 + last, add_last(x, list)[1])
        collectgarbage "step"
        assert.equal(2 + last, add_last(x, list)[2])
      end
    end
    assert.equal(80, traces())
  end)

  it("copies a small tensor that is no argument at tracing", function()
    local weights = st.range(1, 65536)
    local weigh = st.fuse(function(x) return x * weights end)
    assert.equal(65536, weigh(st.tensor(1))[-1])
    weights:fill(0)
    assert.equal(2 * 65536, weigh(st.tensor{2})[-1])
    local own = st.fuse(function(x) return x + st.range(1, #x) + st.ones(x:shape()) end)
    assert.equal(70001, own(st.zeros{70000})[-1])
  end)

  it("unrolls a loop of 20,000 steps", function()
    local function walk(x)
      for step = 1, 20000 do x = step % 100 == 0 and x:roll(1) or x * 0.999 + step end
      return x
    end
    assert.tensor_equal(walk(noise{50}), st.fuse(walk)(noise{50}))
  end)

  it("follows a value that is squared again and again only once", function()
    for _, dtype in ipairs{"uint8", "float32"} do
      local function powers(x)
        x = x + x:flip(1)
        for _ = 1, 60 do x = x * x end
        return x:astype "float64"
      end
      local x = (noise{2000} * 2):astype(dtype)
      assert.tensor_equal(powers(x), st.fuse(powers)(x))
    end
  end)

  it("gives results of different shapes, each in memory of its own", function()
    local x, y = st.tensor{1, 2}, st.tensor{{3}}
    local a, b, c, d = st.fuse(function(p, q) return p, q + 1, q + 1, p:flip(1) end)(x, y)
    assert.same({{1, 2}, {{4}}, {{4}}, {2, 1}}, {a:totable(), b:totable(), c:totable(), d:totable()})
    assert.is_false(a:shares_storage(x) or b:shares_storage(c) or d:shares_storage(x))
    assert.is_true(d:is_contiguous())
    local both, traces = counting(function(p, q) return -p, -q end)
    assert.same({2}, select(2, both(x, x)):shape())
    assert.same({1, 1}, select(2, both(x, y)):shape())
    assert.equal(1, traces())
  end)

  it("checks every out before it writes one", function()
    local split, x = st.fuse(function(t) return t:flip(1), t:sum(1) end), noise{4, 3}
    local first = st.zeros({4, 3}, "float32")
    raises(function() split(x, {out = {first, st.zeros{4}}}) end, "shape")
    raises(function() split(x, {out = {first, st.zeros({3}, "int32")}}) end, "int32")
    raises(function() split(x, {out = {first, first[1]}}) end, "outs 1 and 2 may share memory")
    raises(function() split(x, {combine = "+"}) end, "combine needs an out")
    assert.equal(0, first:sum())
  end)

  it("describes a traced tensor when it is printed", function()
    local text
    st.fuse(function(x) text = tostring(x) return x end)(noise{2})
    assert.equal("traced tensor of float32", text)
  end)

  it("still works after a finalizer has brought it back", function()
    local revived
    do
      local f = st.fuse(function(x) return x - x:mean(), x:max(1) end)
      local g = st.fuse(function(x) return x:flip(1) end)
      f(noise{3})
      g(noise{3})
      setmetatable({f, g}, {__gc = function(both) revived = both end})
    end
    collectgarbage()
    collectgarbage()
    assert.tensor_equal(st.tensor({-1, 1}, "float32"), (revived[1](st.tensor({1, 3}, "float32"))))
    assert.tensor_equal(noise{3}:flip(1), revived[2](noise{3}))
  end)
end)

describe("a fused function's passes", function()
  local picture = noise{700, 900}

  for name, body in pairs{
    ["stencils"] = function(u) return diffuse(u, 4) end,
    ["windows and channels"] = function(u)
      return u:unfold(2, 3, 3):sum(3):pad(2, {mode = "reflect"}):unfold(1, 5):unfold(2, 5):max{axis = {3, 4}}
    end,
    ["rolls"] = function(u) return (u + u:roll(1, 1)):roll(-1, 2) * u end,
    ["reductions along rows"] = function(x) return ((x - x:mean(ROWS)) / x:std(ROWS)):softmax():cumsum(2) end,
    ["a transpose"] = function(u) return diffuse(u, 2):transpose() + 1 end,
    ["joins and tables"] = function(u)
      return st.lookup(st.range(0, 255), st.stack({u * 9, u * 99, diffuse(u, 1)}, 3):astype "uint8") + 1
    end,
  } do
    it(("are one for %s, which needs no memory but the result"):format(name), function()
      local expected = body(picture)
      assert.same({expected:nbytes(), 1}, {written_by(body, picture)})
      local fused, out = st.fuse(body), st.empty_like(expected)
      helpers.within_memory(8192, function() fused(picture, {out = out}) end)
      assert.tensor_close(expected, out, {rtol = 1e-5, atol = 1e-5})
    end)
  end

  it("end at a step that needs all of its input", function()
    local function scaled(u)
      local soft = diffuse(u, 2)
      return soft / soft:max()
    end
    assert.same({2 * picture:nbytes() + 4, 2}, {written_by(scaled, picture)})
    assert.same({picture:nbytes() + 4, 2}, {written_by(function(x) return x * 2 - (x * 2):mean() end, picture)})
  end)

  it("show the copy that a reshape needs, even between casts that cancel", function()
    local function body(x)
      return ((x + 1):unsqueeze(1):broadcast_to{200, 30, 40}:astype "int32":flatten():astype "uint8" * 3):max()
    end
    assert.is_true(written_by(body, st.ones({30, 40}, "uint8")) >= 200 * 30 * 40)
  end)

  it("compute a broadcast value once", function()
    local function scale(x, row) return x * row:exp() end
    assert.same({picture:nbytes() + 900 * 4, 2}, {written_by(scale, picture, picture[1])})
    assert.tensor_equal(scale(picture, picture[1]), st.fuse(scale)(picture, picture[1]))
  end)

  it("stop at the memory limit, and give back what they took #lua54", function()
    local fused = st.fuse(function(u) return diffuse(u, 1):sort() + 1 end)
    collectgarbage()
    local used = st.memory().used
    helpers.within_memory(picture:nbytes() + 8192, function()
      raises(function() fused(picture) end, "not enough memory")
    end)
    assert.equal(used, st.memory().used)
  end)

  it("give the same bits on any number of threads #threads", function()
    local fused = st.fuse(function(u)
      local soft = diffuse(u, 3)
      return soft:sum(1), (soft:pad(1) ^ 2):mean(), diffuse(u - u:var(ROWS), 1, "wrap")
    end)
    local expected = {helpers.with_threads(1, function() return fused(picture) end)}
    for threads = 2, 5 do
      local actual = {helpers.with_threads(threads, function() return fused(picture) end)}
      assert.same({expected[1]:tobytes(), expected[2]}, {actual[1]:tobytes(), actual[2]})
      assert.is_true(expected[3]:equal(actual[3]))
    end
  end)
end)

describe("a fused function's tiles", function()
  it("give the same totals whichever tile a thread starts with #threads", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local x, fused = st.random(1):normal{60, 25, 272}, st.fuse(function(t)
        for _ = 1, 8 do t = t:sin() end
        return t:pad(1, {mode = "edge"}):sum{axis = {1, 2}}
      end)
      st.set_threads(1)
      local expected = fused(x):tobytes()
      for trial = 1, 24 do
        st.set_threads(2 + trial % 6)
        assert(fused(x):tobytes() == expected, st.threads() .. " threads")
      end]], "STRIATE_TILE_BYTES=65536")
    assert(ok, output)
  end)

  it("do not hold very many long rows", function()
    local function mixed(x)
      local rows, total = {}, 0
      for i = 1, 12 do rows[i] = (x + i):sqrt() end
      for _ = 1, 3 do
        local earlier = {table.unpack(rows)}
        for i = 1, 12 do rows[i] = (earlier[i] + earlier[i % 12 + 1]:flip(2)):sqrt() end
      end
      for _, row in ipairs(rows) do total = total + row end
      return total:cumsum(2)
    end
    assert.equal(1, select(2, written_by(mixed, st.empty{16, 1000})))
    assert.is_true(select(2, written_by(mixed, st.empty{16, 130000})) > 1)
  end)

  it("stay small where a value meets its mirror image", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local function peak() return 1024 * io.open "/proc/self/status":read "a":match "VmHWM:%s*(%d+)" end
      local x, out = st.ones({100, 100000}, "float32"), st.ones({100, 100000}, "float32")
      local fused = st.fuse(function(t) return t:exp():sin() + t:exp():sin():flip(1) end)
      st.set_threads(1)
      fused(x[{{}, {1, 2000}}])
      local before = peak()
      fused(x, {out = out})
      -- A sanitizer holds on to freed memory.
      assert(peak() - before < 4e6 or os.getenv "STRIATE_SANITIZER", peak() - before)]])
    assert(ok, output)
  end)
end)

describe("st.explain", function()
  it("lists the passes, and runs none", function()
    local huge = st.ones({1}, "float32"):broadcast_to{100000, 100000}
    local passes = st.explain(st.fuse(function(x) return (x * 2):sort() / x:max() end), huge)
    assert.same({operations = {"div"}, shape = {100000, 100000}, read = 4e10, written = 4e10}, passes[#passes])
    local names = {}
    for i, pass in ipairs(passes) do names[i] = table.concat(pass.operations, " ") end
    table.sort(names)
    assert.same({"div", "max", "mul", "sort"}, names)
  end)

  it("prints a line for each", function()
    local passes = st.explain(st.fuse(function(x, y, k) return (x * k + y):sum(1) end), noise{2, 3}, noise{3}, 2)
    assert.matches("^pass +shape +read +written +operations\n +1 +{2, 3} +36 +12 +mul add sum$", tostring(passes))
    passes[1].read = "much"
    raises(function() tostring(passes) end, "read must be an integer")
  end)

  it("needs a fused function and a tensor", function()
    raises(function() st.explain(st.neg, st.ones{1}) end, "must be a function from st.fuse")
    raises(function() st.explain(st.fuse(st.neg), 1) end, "needs a tensor argument")
  end)
end)
