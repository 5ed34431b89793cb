local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local model = require "spec.support.model"
local raises, scrambled, two_to, ints = helpers.raises, model.scrambled, helpers.two_to, helpers.ints

-- The product by its definition. Small whole numbers keep floats exact in any order.
local function product(a, b)
  local left, right = a:astype "int64":unsqueeze(-1), b:astype "int64":unsqueeze(-3)
  return (left * right):sum(-2):astype(a:dtype())
end

describe("matmul", function()
  it("multiplies", function()
    local a, b = st.tensor{{1, 2}, {3, 4}}, st.tensor{{5.0, 6}, {7, 8}}
    assert.tensor_equal(st.tensor{{19.0, 22}, {43, 50}}, a:matmul(b))
  end)

  it("takes every dtype, wrapping integers", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local a, b = scrambled({5, 9}, dtype, 0, 15), scrambled({9, 11}, dtype, 0, 15, 2)
      if dtype == "bool" then a, b = st.eye(9, dtype), scrambled({9, 11}, dtype, 0, 1) end
      helpers.each_arch(function() assert.tensor_equal(product(a, b), a:matmul(b)) end)
    end
  end)

  it("multiplies narrow matrices that are deep, on each architecture #math", function()
    for _, dtype in ipairs{"float32", "float64", "int64"} do
      for columns = 2, 4 do
        local a, b = scrambled({700, 6 - columns}, dtype, -9, 9), scrambled({700, columns}, dtype, -9, 9, 2)
        local expected = (a:unsqueeze(3) * b:unsqueeze(2)):sum(1):astype(dtype)
        helpers.each_arch(function() assert.tensor_equal(expected, a:transpose():matmul(b)) end)
      end
    end
  end)

  it("multiplies batches of narrow matrices, on each architecture #math", function()
    for _, dtype in ipairs{"float32", "float64", "int32", "int64"} do
      for columns = 1, 5 do
        local a, b = scrambled({6, 3, 4}, dtype, -9, 9), scrambled({6, 4, columns}, dtype, -9, 9, 2)
        local expected = (a:unsqueeze(4) * b:unsqueeze(2)):sum(3):astype(dtype)
        helpers.each_arch(function()
          assert.tensor_equal(expected, a:matmul(b))
          assert.tensor_equal(expected, a:transpose(2, 3):copy():transpose(2, 3):matmul(b))
        end)
      end
    end
    -- So long a sum is made in pieces, each of which adds to the last.
    local deep = scrambled({200000, 3}, "int64", -9, 9)
    assert.tensor_equal(deep:sum(1):broadcast_to{4, 3}, st.ones({4, 200000}, "int64"):matmul(deep))
  end)

  it("takes every pair of layouts, for matrices, rows and columns", function()
    local cases = {{2, 3, 2}, {17, 33, 9}, {1, 40, 7}, {7, 40, 1}, {1, 200, 1}, {20, 1, 20}}
    for _, sides in ipairs(cases) do
      local rows, depth, columns = table.unpack(sides)
      for _, dtype in ipairs{"float32", "float64", "int32"} do
        local a = scrambled({rows, depth}, dtype, -9, 9)
        local b = scrambled({depth, columns}, dtype, -9, 9, 2)
        local expected = product(a, b)
        local function layouts(t)
          local list = model.layouts(t)
          list[#list + 1] = st.concat({t, t}, 2):narrow(2, 1, t:size(2))
          list[#list + 1] = st.stack({t, t}, 3):select(3, 1)
          return list
        end
        for _, left in ipairs(layouts(a)) do
          for _, right in ipairs(layouts(b)) do
            local out = st.full({rows, columns}, dtype == "int32" and 7 or 0 / 0, dtype)
            assert.tensor_equal(expected, left:matmul(right, {out = out}))
          end
        end
      end
    end
  end)

  it("broadcasts batches, and drops the axis of a vector", function()
    local a, b = scrambled({2, 1, 6, 7}, "float32", -9, 9), scrambled({3, 7, 8}, "float32", -9, 9)
    assert.tensor_equal(product(a, b), a:matmul(b))
    assert.tensor_equal(product(a, b[1]), a:matmul(b[1]))
    assert.tensor_equal(product(a:flip(1), b[1]), a:flip(1):matmul(b[1]))
    assert.tensor_equal(product(a[1][1], b), a[1][1]:matmul(b))
    local v = a[1][1][1]
    assert.tensor_equal(product(v:unsqueeze(1), b):squeeze(2), v:matmul(b))
    assert.tensor_equal(product(a, v:unsqueeze(2)):squeeze(4), a:matmul(v))
    assert.equal((v * v):sum(), v:matmul(v))
    assert.tensor_equal(st.zeros{2, 3}, st.zeros{2, 0}:matmul(st.zeros{0, 3}))
    assert.same({0, 3}, st.zeros{0, 2}:matmul(st.zeros{2, 3}):shape())
  end)

  it("reads transposed views where they are, and may write over a factor", function()
    local a, out = scrambled({200, 100}, "float64", -9, 9), st.empty{100, 100}
    helpers.within_memory(1000, function() a:transpose():matmul(a, {out = out}) end)
    assert.tensor_equal(product(a:transpose(), a), out)
    assert.tensor_equal(product(out, out), out:matmul(out, {out = out}))
  end)

  it("cuts large products into tiles and pieces #threads", function()
    for _, dtype in ipairs{"float32", "int64"} do
      for _, sides in ipairs{{70, 150, 530}, {2100, 40, 3}} do
        local a = scrambled({sides[1], sides[2]}, dtype, -9, 9)
        local b = scrambled({sides[2], sides[3]}, dtype, -9, 9, 2)
        local expected = product(a, b)
        for _, threads in ipairs{1, 3, 4} do
          helpers.with_threads(threads, function() assert.tensor_equal(expected, a:matmul(b)) end)
        end
      end
    end
    local long = st.ones({two_to(23) + 5}, "float32")
    assert.equal(#long + 0.0, long:dot(long))
  end)

  it("starts no thread beyond st.threads()", function()
    local _, output = helpers.run_lua([[
      local st = require "striate"
      st.ones{300, 300}:matmul(st.ones{300, 300})
      print(io.open "/proc/self/status":read "a":match "Threads:%s*(%d+)")
    ]], "STRIATE_THREADS=1")
    assert.equal("1\n", output)
  end)

  it("names the package when OpenBLAS is unusable, which integers do not need", function()
    helpers.with_folder(function(folder)
      for _, name in ipairs{"/libopenblas.so", "/libopenblas.so.0"} do
        helpers.write_file(folder .. name, "")
      end
      local _, output = helpers.run_lua([[
        local st = require "striate"
        print(st.range(1, 2):dot(st.range(3, 4)), pcall(st.matmul, st.eye(2), st.eye(2)))
      ]], "LD_LIBRARY_PATH=" .. helpers.quote(folder))
      assert.matches("^11\tfalse.*install the package libopenblas%-dev", output)
    end)
  end)

  it("names shapes that do not fit", function()
    raises(function() st.zeros{2, 3}:matmul(st.zeros{4, 5}) end, "matmul: shapes {2, 3} and {4, 5}")
    raises(function() st.zeros{2, 1, 1}:matmul(st.zeros{3, 1, 1}) end, "{2, 1, 1} and {3, 1, 1}")
    raises(function() st.zeros{2}:matmul(st.tensor(1)) end, "must both have an axis")
    raises(function() st.eye(2):matmul(st.eye(2), {out = st.eye(2, "int8")}) end, "astype")
  end)
end)

describe("dot", function()
  it("of long vectors is the same on any number of threads", function()
    for _, dtype in ipairs{"float32", "float64", "int32", "uint8", "float16"} do
      local a = (st.range(1, 300007) % 3):astype(dtype)
      local b = (st.range(1, 600014) % 101):eq(0):astype(dtype)[{{1, -1, 2}}]
      assert.equal((a * b):astype "float64":sum{keepdims = true}:astype "int64":astype(dtype)[1], a:dot(b))
    end
    local v, threads = st.random(1):normal({300007}, "float32"), st.threads()
    finally(function() st.set_threads(threads) end)
    st.set_threads(1)
    local alone = v:dot(v)
    st.set_threads(3)
    assert.equal(alone, v:dot(v))
    assert.equal(alone, v:dot(v))
  end)

  it("gives a number for vectors, and pairs every row with every matrix", function()
    assert.equal(11, st.dot(st.tensor{1, 2}, st.tensor{3, 4}))
    assert.tensor_equal({2, 4}, st.dot(st.tensor{1, 2}, st.tensor(2)))
    local a, b = scrambled({2, 3}, "int64", -9, 9), scrambled({4, 3, 5}, "int64", -9, 9)
    assert.tensor_equal(product(a, b):transpose(1, 2), a:dot(b))
  end)
end)

describe("softmax", function()
  it("normalises powers along an axis", function()
    local t = scrambled({4, 19}, "int64", -5, 5)
    for axis = 1, 2 do
      local expected = model.along(t, axis, t:size(axis), "float64", function(line)
        local total = 0
        for _, value in ipairs(line) do total = total + math.exp(value) end
        for i, value in ipairs(line) do line[i] = math.exp(value) / total end
        return line
      end)
      for _, view in ipairs(model.layouts(t)) do
        assert.tensor_close(expected, view:softmax(axis), {rtol = 1e-13, atol = 0})
      end
      assert.tensor_close(expected:astype "float16", t:astype "float16":softmax(axis),
        {rtol = 1e-3})
    end
  end)

  it("does not overflow, gives masked places 0, and works in place", function()
    local t = st.tensor({{1e30, 1e30, -math.huge}}, "float32")
    assert.equal(t, t:softmax{out = t})
    assert.tensor_equal({{0.5, 0.5, 0}}, t)
    assert.same({2, 0}, st.zeros{2, 0}:softmax():shape())
  end)
end)

describe("conv2d", function()
  -- One shifted slice for each place in the window.
  local function correlation(x, w, stride, padding, dilation)
    local padded = x:pad{{0, 0}, {0, 0}, {padding[1], padding[1]}, {padding[2], padding[2]}}
    local function range(side, place)
      local after = (w:size(2 + side) - place) * dilation[side]
      return {1 + (place - 1) * dilation[side], -1 - after, stride[side]}
    end
    local total = 0
    for i = 1, w:size(3) do
      for j = 1, w:size(4) do
        local shifted = padded:slice({}, {}, range(1, i), range(2, j)):unsqueeze(2)
        total = total + (shifted * w:slice({}, {}, {i, i}, {j, j})):sum(3)
      end
    end
    return total:astype(x:dtype())
  end

  it("slides a window without flipping it", function()
    local x, w = st.range(1, 9):reshape{1, 3, 3}, st.tensor{{{{1, 0}, {0, 10}}}}
    assert.tensor_equal({{{51, 62}, {84, 95}}}, x:conv2d(w))
  end)

  it("follows stride, padding, dilation and bias, in any layout #integers", function()
    for _, dtype in ipairs{"float32", "float64", "int16", "float16"} do
      local x, w = scrambled({2, 3, 9, 11}, dtype, -5, 5), scrambled({4, 3, 3, 2}, dtype, -5, 5, 2)
      local bias = scrambled({4}, dtype, -5, 5)
      for _, case in ipairs{
        {{1, 1}, {0, 0}, {1, 1}}, {{2, 3}, {1, 2}, {1, 1}}, {{1, 2}, {4, 0}, {3, 2}},
        {{math.maxinteger, 9}, {1, 1}, {1, 1}},
      } do
        local settings = {stride = case[1], padding = case[2], dilation = case[3], bias = bias}
        local expected = correlation(x, w, table.unpack(case)) + bias:reshape{4, 1, 1}
        for i, view in ipairs(model.layouts(x)) do
          assert.tensor_equal(expected, view:conv2d(model.layouts(w)[i], settings))
        end
      end
    end
  end)

  it("is right for any number of filters and any width, on every architecture #math", function()
    local rng = st.random(2)
    for case = 1, 40 do
      local dtype = ({"float32", "float64", "int32", "int64"})[case % 4 + 1]
      local channels, height, width, down, across = table.unpack(rng:integers(1, 3, {5}):totable())
      local filters = case % 9 + (case == 40 and 30 or 1)
      local x = scrambled({case % 2 + 1, channels, 7 + case % 3, 10 + 2 * case}, dtype, -5, 5)
      local w, bias = scrambled({filters, channels, height, width}, dtype, -5, 5, 2), scrambled({filters}, dtype, -5, 5)
      local stride, padding, dilation = {down, case % 5 % 3 + 1}, {case % 3, case % 3 * 2}, {case % 2 + 1, across}
      local expected = correlation(x, w, stride, padding, dilation) + bias:reshape{filters, 1, 1}
      local layouts = model.layouts(x)
      helpers.each_arch(function()
        assert.tensor_equal(expected, layouts[case % #layouts + 1]:conv2d(w,
          {stride = stride, padding = padding, dilation = dilation, bias = bias}))
      end)
    end
  end)

  local function in_groups(x, w, groups, ...)
    local images, filters, parts = x:split(x:size(2) / groups, 2), w:split(#w / groups, 1), {}
    for group = 1, groups do parts[group] = correlation(images[group], filters[group], ...) end
    return st.concat(parts, 2)
  end

  it("gives each group of filters its own channels, on every architecture #math", function()
    for case, counts in ipairs{{2, 3, 2}, {3, 1, 2}, {2, 2, 34}, {3, 1, 1}, {9, 1, 1}, {16, 1, 1}, {35, 1, 1}} do
      local groups, channels, filters = table.unpack(counts)
      for kind, dtype in ipairs{"float32", "float64", "int32"} do
        local x = scrambled({kind % 2 + 1, groups * channels, 4 + case, 3 + 7 * kind}, dtype, -5, 5)
        local w = scrambled({groups * filters, channels, 3, kind + 1}, dtype, -5, 5, 2)
        local bias, stride, padding = scrambled({#w}, dtype, -5, 5), {case % 2 + 1, kind}, {case % 3, kind - 1}
        local expected = in_groups(x, w, groups, stride, padding, {kind % 2 + 1, 2}) + bias:reshape{#w, 1, 1}
        local layouts = model.layouts(x)
        helpers.each_arch(function()
          assert.tensor_equal(expected, layouts[(case + kind) % #layouts + 1]:conv2d(w,
            {groups = groups, stride = stride, padding = padding, dilation = {kind % 2 + 1, 2}, bias = bias}))
        end)
      end
    end
  end)

  it("convolves each channel of large, wide and empty planes #threads", function()
    for _, shape in ipairs{{1, 17, 90, 70}, {1, 8, 2, 3000}, {1, 8, 3000, 1}, {1, 8, 0, 2}, {1, 8, 2, 0}} do
      local x, w = scrambled(shape, "float32", -5, 5), scrambled({shape[2], 1, 3, 3}, "float32", -5, 5)
      for _, stride in ipairs{1, math.maxinteger} do
        assert.tensor_equal(in_groups(x, w, #w, {stride, stride}, {2, 2}, {1, 1}),
          helpers.with_threads(3, function() return x:conv2d(w, {groups = #w, padding = 2, stride = stride}) end))
      end
    end
  end)

  it("keeps the size with padding 'same', whose larger half comes last", function()
    assert.tensor_equal({{{21, 32, 3}}}, st.tensor{{{1, 2, 3}}}:conv2d(st.tensor{{{{1, 10}}}}, {padding = "same"}))
    for _, groups in ipairs{1, 16} do
      local x, w = scrambled({2, 16, 3, 21}, "float32", -5, 5), scrambled({16, 16 / groups, 4, 2}, "float32", -5, 5)
      local expected = in_groups(x:pad{{0, 0}, {0, 0}, {1, 2}, {1, 2}}, w, groups, {1, 1}, {0, 0}, {1, 3})
      for _, view in ipairs(model.layouts(x)) do
        assert.tensor_equal(expected, view:conv2d(w, {padding = "same", dilation = {1, 3}, groups = groups}))
      end
    end
  end)

  it("works in tiles of bounded size #threads", function()
    for _, shape in ipairs{{1, 8, 150, 150}, {2, 8, 2, 3000}} do
      local x, w = scrambled(shape, "float32", -5, 5), scrambled({2, 8, 5, 5}, "float32", -5, 5)
      local expected = correlation(x, w, {1, 1}, {2, 2}, {1, 1})
      for step = 1, 2 do
        helpers.with_threads(3, function()
          local result = helpers.within_memory(4 * two_to(20), function()
            return x:conv2d(w, {padding = 2, stride = {1, step}})
          end)
          assert.tensor_equal(expected:slice({}, {}, {}, {1, -1, step}), result)
        end)
      end
    end
  end)

  it("takes empty operands, and refuses ones that do not fit #integers", function()
    local x, w = st.zeros{1, 2, 4, 4}, st.zeros{3, 2, 2, 2}
    assert.same({0, 3, 3, 3}, x:slice{1, 0}:conv2d(w):shape())
    assert.tensor_equal({{{5}}},
      st.zeros{0, 1, 1}:conv2d(st.zeros{1, 0, 1, 1}, {bias = ints{5}}))
    assert.tensor_equal(st.zeros{3, 1, 1}, st.zeros{2, 0, 0}:conv2d(w, {padding = 1}))
    raises(function() x[1][1]:conv2d(w) end, "got shape {4, 4}")
    raises(function() x:conv2d(st.zeros{3, 1, 2, 2}) end, "filters x 2", "{3, 1, 2, 2}")
    raises(function() x:conv2d(w, {bias = st.zeros{2}}) end, "bias must have shape {3}")
    raises(function() x:conv2d(w, {stride = 0}) end, "stride 0")
    raises(function() x:conv2d(w, {padding = -1}) end, "padding -1")
    raises(function() x:conv2d(w, {padding = math.maxinteger}) end, "huge")
    raises(function() x:conv2d(w, {dilation = {1, 4}}) end, "does not fit in a padded width of 4")
    raises(function() x:conv2d(w, {stride = {1}}) end, "{height, width}")
    raises(function() x:conv2d(w, {groups = 0}) end, "groups must divide the input's 2 channels, got 0")
    raises(function() x:conv2d(w, {groups = 2}) end, "filters x 1")
    raises(function() x:conv2d(w:narrow(2, 1, 1), {groups = 2}) end, "groups must divide the 3 filters")
    raises(function() x:conv2d(w, {padding = "same", stride = 2}) end, "needs a stride of 1")
    raises(function() x:conv2d(w, {padding = "same", dilation = math.maxinteger}) end, "cannot pad")
    raises(function() x:conv2d(w, {padding = "full"}) end, "known: same")
  end)
end)

describe("resize", function()
  local function stretched(t, axis, length)
    return model.along(t, axis, length, "float64", function(line)
      local result = {}
      for i = 1, length do
        local centre = math.min(math.max((i - 0.5) * #line / length + 0.5, 1), #line)
        local part = centre % 1
        result[i] = line[math.floor(centre)] * (1 - part) + line[math.ceil(centre)] * part
      end
      return result
    end)
  end

  it("interpolates between pixel centres, and rounds integers #math", function()
    assert.tensor_equal({{0, 1, 3, 4}}, st.tensor{{0.0, 4}}:resize{1, 4})
    for channels, size in ipairs{{70, 9}, {3, 4}, {2, 1400}, {9, 13}, {2, 900}, {1, 1}} do
      local image = scrambled({7, 10, channels}, "float64", 0, 120)
      local expected = stretched(stretched(image, 1, size[1]), 2, size[2])
      for _, view in ipairs(model.layouts(image)) do
        assert.tensor_close(expected, view:resize(size), {rtol = 1e-12})
      end
      for _, dtype in ipairs{"uint8", "int8", "uint16", "int32", "float16", "float32"} do
        helpers.each_arch(function()
          local result = image:astype(dtype):resize(size)
          assert.equal(dtype, result:dtype())
          assert.tensor_close(expected, result:astype "float64",
            {atol = dtype == "float32" and 1e-4 or 0.5001, rtol = 0})
        end)
      end
    end
  end)

  it("gives the same bits on every architecture, and rounds the blend of floats for bytes #math", function()
    local rng = st.random(7)
    for case = 1, 120 do
      local height, width, channels = table.unpack(rng:integers(1, 12, {3}):totable())
      local size = rng:integers(1, 70, {2}):totable()
      -- Scales of whole eighths have kernels of their own.
      if case % 2 == 0 then size, height, width = {8, 8 * width}, 2 * height + case % 3, (case % 37 + 1) * width end
      local image = rng:integers(0, 255, {height, width * (case % 3 + 1), channels % 5 + 1}, "uint8")
      local function resized(dtype) return image:astype(dtype):resize(size) end
      local floats, doubles
      helpers.with_arch("plain", function() floats, doubles = resized "float32", resized "float64" end)
      helpers.each_arch(function()
        assert.tensor_equal(floats, resized "float32")
        assert.tensor_equal(doubles, resized "float64")
        assert.tensor_equal((floats + 0.5):astype "uint8", resized "uint8")
        assert.tensor_equal((floats + 0.5):astype "uint16", resized "uint16")
      end)
    end
  end)

  it("keeps the extremes, and an image of the same size", function()
    local white = st.full({3, 3}, 65535, "uint16")
    assert.tensor_equal(st.full({70, 71}, 65535, "uint16"), white:resize{70, 71})
    local odd = st.tensor{{math.huge, 1}, {0 / 0, -3}}
    assert.tensor_equal(odd, odd:resize{2, 2})
  end)

  it("picks the nearest pixel up and to the left", function()
    local t = st.range(1, 6):reshape{2, 3}
    assert.tensor_equal({{1, 2}, {1, 2}, {4, 5}}, t:resize({3, 2}, {mode = "nearest"}))
    assert.tensor_equal({{1, 1, 2, 2, 3}}, t:resize({1, 5}, {mode = "nearest"}))
  end)

  it("picks the same pixels from a dense image as from a view, on every architecture #math", function()
    local rng = st.random(8)
    for case = 1, 150 do
      local dtype = ({"uint8", "uint8", "uint16", "float32", "int64"})[case % 5 + 1]
      local width, new_width = table.unpack(rng:integers(1, case % 25 == 0 and 6000 or 90, {2}):totable())
      local image = rng:integers(0, 255, {case % 7 + 2, width, case % 4 + 1}):astype(dtype)
      local size = {case % 37 + 1, new_width}
      local expected = image:flip(1):copy():flip(1):resize(size, {mode = "nearest"})
      helpers.each_arch(function() assert.tensor_equal(expected, image:resize(size, {mode = "nearest"})) end)
    end
  end)

  it("gives the same with threads #threads", function()
    local image = scrambled({40, 50, 3}, "uint8", 0, 255)
    local function large() return image:resize{300, 1500} end
    assert.tensor_equal(helpers.with_threads(1, large), helpers.with_threads(3, large))
  end)

  it("refuses what is no image or no size", function()
    raises(function() st.zeros{3}:resize{1, 1} end, "got shape {3}")
    raises(function() st.zeros{0, 3}:resize{1, 1} end, "got shape {0, 3}")
    raises(function() st.eye(2):resize{0, 1} end, "at least 1, got {0, 1}")
    raises(function() st.eye(2):resize{two_to(40), two_to(40)} end, "resize:")
    raises(function() st.eye(2):resize({1, 1}, {mode = "spline"}) end, "unknown mode 'spline'")
  end)
end)
