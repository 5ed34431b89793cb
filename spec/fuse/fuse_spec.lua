local st = require "striate"
local helpers = require "spec.support.helpers"
local views = require "spec.support.view_model"
require "striate.assertions"

local raises, random, two_to, ints = helpers.raises, math.random, helpers.two_to, helpers.ints
local pick = helpers.pick

local function words(text)
  local list = {}
  for word in text:gmatch "%S+" do list[#list + 1] = word end
  return list
end

local SIGNS = words "+ - * / + - * + - * // % ^ & | ~ << >>"
local UNARY = words [[neg bnot abs sign square sqrt rsqrt cbrt floor ceil trunc round exp exp2 expm1 log
  log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf sigmoid isnan isinf
  isfinite]]
local BINARY = words "minimum maximum atan2 hypot eq ne lt le gt ge"

-- The source of one step on earlier values: tensors `v[i]`, the numbers `k` and `m`, or a constant.
local function random_step(count)
  local function tensor() return ("v[%d]"):format(random(math.max(count - 3, 1), count)) end
  local function any()
    return random(3) > 1 and ("v[%d]"):format(random(count)) or pick{"k", "m", "2", "0.5", "(k + 1)", "(m / -k)", "300"}
  end
  local style = random(10)
  if style <= 3 then return ("%s %s %s"):format(tensor(), pick(SIGNS), any()) end
  if style <= 5 then return ("%s %s %s"):format(any(), pick(SIGNS), tensor()) end
  if style == 6 then return ("%s:%s()"):format(tensor(), pick(UNARY)) end
  if style == 7 then return ("st.%s(%s, %s)"):format(pick(BINARY), any(), tensor()) end
  if style == 8 then return ("%s:astype %q"):format(tensor(), pick(helpers.dtypes)) end
  return ("st.%s(%s, %s, %s)"):format(pick{"where", "clamp", "fma"}, tensor(), any(), any())
end

-- Keeps the steps that work eagerly.
local function random_function(arguments)
  local lines, count = {}, 3
  local function compile(ending)
    local source = ("local st = ... return function(a, b, c, k, m) local v = {a, b, c}\n%s\n%s end")
      :format(table.concat(lines, "\n"), ending)
    return assert(load(source))(st), source
  end
  for _ = 1, 12 do
    lines[#lines + 1] = ("v[%d] = %s"):format(count + 1, random_step(count))
    if pcall(compile "", table.unpack(arguments)) then count = count + 1 else lines[#lines] = nil end
  end
  return compile(("return v[%d], v[%d], v[%d]"):format(count, count - 1, random(count)))
end

local function random_tensor(shape, is_dense)
  local dtype = pick{"float32", "float32", "float64", pick(helpers.dtypes), pick(helpers.dtypes)}
  local values = {}
  for i = 1, 61 do values[i] = require "spec.support.number_model".random(dtype) end
  local function dense(lengths)
    return st.tensor(values, dtype):pad({{0, two_to(20)}}, {mode = "wrap"})
      :narrow(1, 1, views.size(lengths)):reshape(lengths):copy()
  end
  local rows, columns = table.unpack(shape)
  local layouts = {
    function() return dense(shape) end,
    function() return dense{columns, rows}:transpose() end,
    function() return dense{columns}:broadcast_to(shape) end,
    function() return dense{rows, 1}:broadcast_to(shape) end,
    function() return dense(shape):pad({{1, 0}, {0, 2}}, {mode = "reflect"})[{{1, -2}, {3, -1}}] end,
  }
  return layouts[(is_dense or random(2) == 1) and 1 or random(#layouts)]()
end

local function bits(tensor)
  return st.where(tensor:isnan(), st.zeros_like(tensor), tensor):tobytes() .. tensor:isnan():tobytes()
end

describe("a fused function #math", function()
  it("gives the bits of its eager form #lua54", function()
    local archs = st.packet.archs()
    for seed = 1, 400 do
      math.randomseed(seed)
      helpers.with_arch(archs[seed % #archs + 1], function()
        local shape = pick{{1, 1}, {7, 3}, {3, 37}, {40, 33}, {2, 1030}, {1, 2049}}
        local is_dense = seed % 4 == 0
        local arguments = {random_tensor(shape, is_dense), random_tensor(shape, is_dense),
          random_tensor(shape, is_dense), pick{3, -2, 300}, pick{1.5, 2.0}}
        local eager, source = random_function(arguments)
        local fused = {st.fuse(eager)(table.unpack(arguments))}
        for i, expected in ipairs{eager(table.unpack(arguments))} do
          assert.tensor_equal(expected, fused[i], source)
          assert(bits(expected) == bits(fused[i]), source)
        end
      end)
    end
  end)

  it("gives those bits for long runs of float arithmetic too, and sums them", function()
    local function random_formula(depth)
      if depth == 0 then return pick{"a", "b", "c", "k", "0.5", "column", "bytes"} end
      if random(8) == 1 then return ("(%s + a):square()"):format(random_formula(depth - 1)) end
      local deep, shallow = random_formula(depth - 1), random_formula(random(0, math.min(depth - 1, 2)))
      if random(2) == 1 then deep, shallow = shallow, deep end
      return ("(%s %s %s)"):format(deep, pick{"+", "-", "*", "+", "-", "*", "/"}, shallow)
    end
    local archs = st.packet.archs()
    for seed = 1, 300 do
      math.randomseed(seed)
      local dtype, rng, shape = pick{"float32", "float64"}, st.random(seed), {2, pick{1, 7, 63, 64, 65, 200, 5003}}
      local source = ("local a, b, c, column, bytes, k = ... return %s %s a")
        :format(random_formula(random(6)), pick{"+", "-"})
      local eager, arguments = load(source), {}
      for i = 1, 3 do arguments[i] = rng:uniform(shape, {low = 1, high = 2, dtype = dtype}) end
      arguments[4], arguments[6] = rng:normal(seed % 2 == 0 and shape or {2, 1}, dtype), 1.25
      arguments[5] = rng:integers(1, 255, shape, "uint8")
      helpers.with_arch(archs[seed % #archs + 1], function()
        local expected = eager(table.unpack(arguments))
        assert(bits(expected) == bits(st.fuse(eager)(table.unpack(arguments))), source)
        local sums = st.fuse(function(...) return eager(...):sum(2) end)(table.unpack(arguments))
        assert.tensor_close(expected:sum(2), sums, {rtol = 0, atol = 1e-6 * expected:abs():sum{skipnan = true}}, source)
      end)
    end
  end)

  it("gives the bits of a contiguous copy from a transposed argument, run after run", function()
    local functions = {
      function(a) return a * 2 end, function(a, b) return b - a end, function(a, b) return a * a + b * 3 end,
      function(a, b) return a:lt(b) end, function(a) return a:astype "int32" end,
    }
    for _, dtype in ipairs{"uint8", "float32", "float64"} do
      for _, shape in ipairs{{33, 41}, {150, 1100}} do
        local a = st.random(1):integers(0, 99, {shape[2], shape[1]}):astype(dtype):transpose()
        local b = st.random(2):integers(0, 99, shape):astype(dtype)
        for _, eager in ipairs(functions) do
          local fused, expected = st.fuse(eager), eager(a:copy(), b)
          assert.tensor_equal(expected, fused(a, b))
          assert.tensor_equal(expected, fused(a, b))
        end
        local expected = b + a:copy()
        assert.tensor_equal(expected, b:add_(a))
      end
    end
  end)

  it("replaces NaN among other steps", function()
    local functions = {
      function(a) return st.where(a:eq(a), a, 2) end,
      function(a, b, k) local c = a * b + 1 return st.where(c:eq(c), c, k) * b - 1 end,
      function(a, b, k) local c = a - b return st.where(c:eq(c), c, k) + c end,
      function(a, b) local kept = a:eq(a) return st.where(kept, a, 0) + st.where(kept, b, 1) end,
    }
    helpers.each_arch(function()
      for i, eager in ipairs(functions) do
        for _, length in ipairs{3, 37, 1003} do
          local b = st.random(length):normal({2, length}, i % 2 == 0 and "float32" or "float64")
          local a = st.where(b:gt(1), math.huge, b:sqrt())
          for _, k in ipairs{0.5, b:narrow(2, 1, 1)} do
            assert(bits(eager(a, b, k)) == bits(st.fuse(eager)(a, b, k)), i)
          end
        end
      end
    end)
  end)

  it("gives those bits over its own argument, at every length and however long the chain", function()
    local function chain(links)
      return function(a, b)
        for link = 1, links do a = link % 5 == 0 and a:square() / 3 or link % 2 == 0 and a - b * b or a + b end
        return a
      end
    end
    helpers.each_arch(function()
      for length = 1, 140 do
        local eager, dtype = chain(length % 70 + 2), length % 3 == 0 and "float64" or "float32"
        local a, b = st.random(length):uniform({length}, dtype), st.random(0):uniform({length}, dtype)
        local expected = eager(a, b)
        assert.equal(bits(expected), bits(st.fuse(eager)(a, b, {out = a})), length)
      end
    end)
  end)

  it("gives those bits on cropped rows of every width, and beside a broadcast row", function()
    local function body(a, b, row) return (a - b) * row + a * 0.5 end
    local fused, rng = st.fuse(body), st.random(5)
    helpers.each_arch(function()
      for width = 28, 140, 7 do
        local wide, row = rng:uniform({6, width + 3}, "float32"), rng:uniform({width}, "float32")
        local a, b = wide[{{1, 5}, {1, width}}], wide[{{6, 2, -1}, {4, -1}}]
        local frame = st.zeros({5, width + 2}, "float32")
        fused(a, b, row, {out = frame:narrow(2, 2, width)})
        assert.tensor_equal(body(a:copy(), b:copy(), row:broadcast_to{5, width}:copy()):pad{{0, 0}, {1, 1}}, frame)
      end
    end)
  end)

  it("writes only its own rows when they bypass the caches, wherever in a line they start", function()
    local function eager(a) return a * a + a end
    local a = st.random(1):uniform({4100, 1100}, "float32")
    for _, width in ipairs{1024, 1029, 1071} do
      local expected, actual = st.zeros({4100, 1101}, "float32"), st.zeros({4100, 1101}, "float32")
      expected:narrow(2, 3, width):assign(eager(a:narrow(2, 1, width)))
      st.fuse(eager)(a:narrow(2, 1, width), {out = actual:narrow(2, 3, width)})
      assert.tensor_equal(expected, actual)
    end
  end)

  it("splits the channels of a picture that outgrows the caches", function()
    local function eager(pixels, shift) return (pixels - shift) * 0.25 end
    local picture = st.random(1):integers(0, 255, {1103, 1201, 3}, "uint8")
    local planes, shifts = picture:permute{3, 1, 2}, st.tensor({{{1}}, {{2}}, {{3}}}, "float32")
    local out = st.empty(planes:shape(), "float32")
    assert.tensor_equal(eager(planes:copy(), shifts), st.fuse(eager)(planes, shifts, {out = out}))
  end)

  it("refuses outs that overlap or differ in shape, and too many arguments", function()
    local both, t, out = st.fuse(function(x) return x + 1, x * 2 end), st.ones{40}, st.zeros{60}
    raises(function() both(t, {out = {out:narrow(1, 1, 40), out:narrow(1, 21, 40)}}) end, "may share memory")
    raises(function() both(t, {out = {st.empty{40}, st.empty{2, 40}}}) end, "shape")
    raises(function() both(t, table.unpack(st.range(1, 128):totable())) end, "more than 128 arguments")
    assert.equal(0, out:sum())
  end)

  it("is traced once for each combination of dtypes #integers", function()
    local traces = 0
    local scale = st.fuse(function(x, k)
      traces = traces + 1
      return x * helpers.operator "a // b"(k, 2)
    end)
    assert.tensor_equal({2, 4}, scale(st.tensor{1, 2}, 5))
    assert.tensor_equal({{-4}}, scale(st.tensor{{1}}, -7))
    assert.equal(1, traces)
    assert.tensor_equal(st.tensor({2}, "float32"), scale(st.ones({1}, "float32"), 5))
    assert.tensor_equal(st.tensor{2.0}, scale(st.tensor{1}, 5.0))
    assert.equal(3, traces)
  end)

  it("checks each call's numbers as eager math does", function()
    local bytes = st.tensor({0, 200}, "uint8")
    local below = st.fuse(function(x, k) return x:lt(k) end)
    for k, expected in pairs{[100] = {true, false}, [256] = {true, true}, [-1] = {false, false}} do
      assert.tensor_equal(expected, below(bytes, k))
    end
    local divide = st.fuse(function(x, k, m) return x:idiv(k % m) end)
    assert.tensor_equal({0, 100}, divide(bytes, 2, 3))
    raises(function() divide(bytes, 3, 3) end, "by the number 0")
    raises(function() divide(bytes, 3, 0) end, "by the number 0")
    raises(function() divide(bytes, 300, 400) end, "uint8 cannot hold 300")
  end)

  it("refuses a fraction in an operator on bits #integers", function()
    local masked = st.fuse(helpers.operator "a + (b & 1)")
    raises(function() masked(st.ones{2}, 0.5) end, "no integer representation")
  end)

  it("fixes at tracing whatever involves no argument", function()
    local factor = 2
    local scale = st.fuse(function(x, negate)
      return (negate and -x or x) * factor / st.sqrt(4) * (x:dtype() == "int64" and 10 or 1)
    end)
    assert.tensor_equal({10}, scale(ints{1}, false))
    factor = 4
    assert.tensor_equal({10}, scale(ints{1}, false))
    assert.tensor_equal({-20}, scale(ints{1}, true))
  end)

  it("computes a shared subexpression once", function()
    local repeated = st.fuse(function(x)
      local total = x
      for _ = 1, 900 do total = total + (x * 2 + 1):sqrt() end -- four steps each, were they not shared
      return total
    end)
    assert.tensor_equal({2704}, repeated(st.tensor{4.0}))
  end)

  it("closes results with reductions, beside stored ones", function()
    local a, b = st.range(1, 6000.0):reshape{30, 200}, st.range(1, 200.0)
    for _, name in ipairs(words "sum prod mean min max any all") do
      for _, settings in ipairs{{axis = 1}, {axis = -1, keepdims = true}, {axis = {1, 2}, skipnan = true}} do
        local function body(x, y)
          local signs = (x % 3 - y % 2):sign()
          return signs, st[name](signs, settings), x:max(settings)
        end
        local fused = {st.fuse(body)(a, b)}
        for i, expected in ipairs{body(a, b)} do assert.tensor_equal(expected, fused[i], name) end
      end
    end
    local compare = st.fuse(function(x, y) return ((x - y) ^ 2):sum(), x:gt(y):any() end)
    assert.same({5, true}, {compare(st.tensor{1, 5}, st.tensor{2.0, 3.0})})
  end)

  it("writes to a list of outs, even over its own arguments", function()
    local a, b = st.range(1, 3000), st.range(3001, 6000)
    local swap = st.fuse(function(x, y) return y + 0, x, x:sum() end)
    local total = st.tensor(0.0)
    assert.same({a, b, total}, {swap(a, b, {out = {a, b, total}})})
    assert.tensor_equal(st.range(3001, 6000), a)
    assert.tensor_equal(st.range(1, 3000), b)
    swap(a, b, {out = {a, b, total}, combine = "-"})
    assert.same({3000, -3000, -9000000}, {a[7], b[7], total:item()})
    raises(function() swap(a, b, {out = a}) end, "list of 3 tensors")
    raises(function() swap(a, b, {out = {a, a, total}}) end, "outs 1 and 2 may share memory")
  end)

  it("reads small dense arguments before it overwrites them", function()
    local a, b = st.range(1, 1500), st.range(1501, 3000)
    st.fuse(function(x, y) return y * 1, x * 1 end)(a, b, {out = {a, b}})
    assert.same({1501, 1}, {a[1], b[1]})
    local twice = st.fuse(function(x) return x * 3 - x end)
    assert.tensor_equal(st.range(2, 3000, 2), twice(b, {out = b}))
    assert.tensor_equal(st.range(4, 5996, 4), twice(b[{{1, -2}}], {out = b[{{2, -1}}]}))
  end)

  it("needs no temporaries, for chained and mixed arguments either", function()
    local image, out = st.ones({500, 500}, "uint8"), st.empty({500, 500}, "float32")
    local padded = image:pad{{1, 1}, {1, 1}}
    local function blend(a, b) return (a:astype "float32" + b) * 0.5 end
    local blended, total = st.fuse(blend), st.fuse(function(a, b) return blend(a, b):sum() end)
    helpers.within_memory(0, function()
      blended(padded[{{1, -3}, {1, -3}}], image:transpose(), {out = out})
      assert.equal(out:sum(), total(padded[{{1, -3}, {1, -3}}], image))
    end)
    assert.equal((499 * 499 + 500 * 500) / 2, out:sum())
  end)

  it("may call another, and runs as it is on numbers alone", function()
    local double = st.fuse(function(x) return x * 2 end)
    assert.tensor_equal({5}, st.fuse(function(x) return double(double(x)) + 1 end)(st.tensor{1}))
    assert.equal(6, double(3))
  end)

  it("takes its shape only from the arguments that it uses", function()
    assert.equal(3, st.fuse(function(x) return x:sum() end)(st.ones{3}, st.ones{5, 3}))
    assert.tensor_equal({false, false}, st.fuse(st.isnan)(st.tensor{1, 2}))
  end)

  it("says what cannot be fused #lua53", function()
    local t, large, leaked, leaked_number = st.ones{2}, st.ones{65537, 1}, nil, nil
    st.fuse(function(x, k) leaked, leaked_number = x, k return x end)(t, 1)
    for _, case in ipairs{
      {"pass it as an argument", function(x) return x + large end},
      {"pass it as an argument", function() return large end},
      {"add_: writing to a tensor cannot be fused", function(x) return x:add_(1) end},
      {"add_: writing to a tensor cannot be fused", function(x) return t:add_(x) end},
      {"assign: writing to a tensor cannot be fused", function(x) x[1] = 0 end},
      {"writing to a tensor cannot be fused", function(_, y) return st.inplace.transpose(y) end},
      {"put_along_axis: writing to a tensor", function(x) return x:put_along_axis({1}, 2, {combine = "+"}) end},
      {"out cannot be fused", function(x) return st.neg(x, {out = t}) end},
      {"out cannot be fused", function(x) return st.sort(t, {out = x}) end},
      {"slice gives it as a tensor", function(x) return x[1] end},
      {"get: reading a value cannot be fused", function(x) return x * x:get(1) end},
      {"item: reading a value cannot be fused", function(x) return x * x:sum(1):item() end},
      {"encode: reading a value cannot be fused", function(x) return st.encode({a = x}, "npz") end},
      {"depends on values cannot be fused; keep the shape by using where", function(x) return x[x:gt(0)] end},
      {"unique: a shape that depends on values", function(x) return x:unique() end},
      {"give the setting length", function(x) return x:astype "int64":bincount() end},
      {"strides cannot be fused", function(x) return x:strides() end},
      {"setting static", function(x, _, k) return x:narrow(1, 1, k) end},
      {"setting static", function(x, _, k) return x:topk(k) end},
      {"setting static", function(x, _, k) return x:sum(k) end},
      {"st.tensor makes one", function(x) return x:take(x:argmax()) end},
      {"stack", function(x) return st.tensor{x:min(), x:max()} end},
      {"use where with lt", function(x, _, k) return k > 0 and x end},
      {"use where with lt", function(x) return x:sum() > 0 and x end},
      {"cannot be fused (use st.sqrt", function(x, _, k) return x * math.sqrt(k) end},
      {"returns nothing", function() end},
      {"result 2 cannot be fused", function(x, _, k) return x, k end},
      {"result 2 cannot be fused", function(x) return x, #x end},
      {"outside the function", function(x) return x + leaked end},
      {"outside the function", function(x) return x + leaked_number end},
      {"fuse the body of the loop", function(x) for _ = 1, 600000 do x = -x end return x end},
      {"my own", function() error "my own" end},
    } do
      raises(function() st.fuse(case[2])(t, st.ones{3, 2}, 1) end, "fuse_spec.lua:", case[1])
    end
    raises(function() return leaked + 1 end, "outside the function")
    raises(function() return t + leaked_number end, "outside the function")
    assert.tensor_equal({1, 1}, t)
    raises(function() st.fuse(st.neg)(t, "x") end, "argument 2 must be")
    raises(function() st.fuse(st.neg)(t, {dtype = "int8"}) end, "unknown setting 'dtype'")
    raises(function() st.fuse(1) end, "must be a function")
  end)
end)
