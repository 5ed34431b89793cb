-- The device's kernels against the CPU's, over the layouts that they treat differently. The specs
-- tagged #oclgrind are small enough for the simulator.
require "striate.assertions"
local devices = require "spec.support.devices"
local st = require "striate"

-- Whole numbers from 0 to 250 in no simple order, so that float sums are exact too.
local function sample(shape, dtype)
  local count = st.empty(shape, "bool"):size()
  local k = st.range(1, count)
  return ((k * k // 7 + k * 31) % 251):astype(dtype):reshape(shape)
end

local function permuted(t, axes)
  return t:permute(axes):copy()
end

devices.describe_device("kernels", function(device)
  local function agrees(body, ...)
    devices.assert_agrees(device, nil, body, ...)
  end

  local function transposes(dtype, shapes)
    for _, shape in ipairs(shapes) do agrees(permuted, sample(shape, dtype), {2, 1}) end
  end

  describe("copies #shaped", function()
    it("transposes around the edges of tiles #oclgrind", function()
      transposes("float32", {{32, 32}, {33, 31}, {17, 70}, {65, 67}})
      transposes("uint8", {{24, 40}, {131, 19}})
      transposes("int16", {{70, 34}})
    end)

    it("transposes any axes of a batch, into and out of views #oclgrind", function()
      local t = sample({2, 19, 3, 21}, "int32")
      for _, axes in ipairs{{1, 4, 3, 2}, {4, 3, 1, 2}, {3, 1, 4, 2}, {2, 1, 3, 4}} do
        agrees(permuted, t, axes)
      end
      agrees(function(source, target)
        target[{{2, 20}, {3, 23}}] = source[{2, {}, 3}]
        target[{{21, 41}, {2, 20}}] = source[{1, {}, 2}]:transpose()
        return target:transpose():copy(), source[{1, {}, 1}]:flip(2):transpose():copy()
      end, t, sample({42, 25}, "int32"))
    end)

    it("splits and joins the channels of images #oclgrind", function()
      agrees(permuted, sample({2, 23, 13, 3}, "uint8"), {1, 4, 2, 3})
      agrees(permuted, sample({3, 23, 13}, "uint8"), {2, 3, 1})
      agrees(permuted, sample({21, 18, 4}, "uint8"), {2, 1, 3})
      agrees(permuted, sample({2, 16, 17, 3}, "uint8"), {1, 4, 2, 3})
      agrees(permuted, sample({3, 12, 13}, "uint8"), {2, 3, 1})
    end)

    it("copies strided, reversed, broadcast and dense views #oclgrind", function()
      agrees(function(t)
        return t[{{1, 5, 2}, {7, 2, -1}}]:copy(), t[{2, {}, 3}]:broadcast_to{3, 7}:copy(),
          t[{{2, 4}}]:copy(), t[{3, 4, 5}] + 0, t:permute{3, 1, 2}:copy()
      end, sample({5, 7, 6}, "int32"))
    end)

    it("reads chained views in every mode #oclgrind", function()
      for _, mode in ipairs{"constant", "edge", "reflect", "wrap"} do
        local settings = {mode = mode, value = mode == "constant" and -7 or nil}
        agrees(function(t)
          local padded = t:pad({{1, 7}, {9, 2}}, settings)
          local columns = padded:unfold(1, 2, 3):unfold(2, 3, 2):merge(3, 4):merge(1, 2)
          return padded:copy(), padded:flip(2):copy(), padded:transpose():copy(), columns:copy(),
            padded:pad{{0, 1}, {2, 0}}[{{}, {1, -1, 3}}]:copy(),
            t[{{1, 1}}]:pad({{2, 2}, {0, 1}}, settings):copy()
        end, sample({3, 4}, "int32"))
      end
    end)

    it("transposes 1,048,561 x 4 both ways", function()
      transposes("float32", {{1048561, 4}, {4, 1048561}})
    end)
  end)

  describe("element-wise programs #shaped", function()
    local blend = st.fuse(function(a, b, k) return a * k + b, a:lt(b) end)

    it("runs dense and strided operands, at every alignment #oclgrind", function()
      agrees(function(a, b)
        local results = {blend(a, b, 3)}
        for k = 1, 4 do
          results[#results + 1] = blend(a:flatten()[{{k, 30}}], b:flatten()[{{5, 35 - k}}], k)
        end
        results[#results + 1] = blend(a[{{}, {1, 7}}], b[{2, {5, 11}}], -1)
        results[#results + 1] = blend(a:transpose(), b:reshape{12, 9}, 2)
        results[#results + 1] = blend(a:flip(2), b[{{}, {1, 1}}], 2)
        return table.unpack(results)
      end, sample({9, 12}, "int32"), sample({9, 12}, "int32"):flip(1):copy())
    end)

    it("updates in place from a broadcast column #oclgrind", function()
      agrees(function(t, column)
        return t:copy():add_(column)
      end, sample({5, 8}, "int32"), sample({5, 1}, "int32"))
    end)

    it("packs narrow dtypes, up to a ragged end #oclgrind", function()
      agrees(function(t)
        return t[{{1, 83}}] + 1, t[{{5, 83}}] + 1, t:reshape{3, 32}[{{}, {1, 21}}]:astype "float32"
      end, sample({96}, "uint8"))
    end)

    it("reads the interior of padded views and their borders together #oclgrind", function()
      local function shifted_sum(padded, rows, columns)
        return padded:narrow(1, 1, rows):narrow(2, 3, columns) + padded:narrow(1, 4, rows):narrow(2, 1, columns)
      end
      agrees(function(t)
        local twice = t:pad({{1, 0}, {2, 0}}, {mode = "wrap"}):pad({{0, 2}, {0, 1}}, {value = 9})
        return shifted_sum(t:pad({{2, 1}, {1, 1}}, {mode = "reflect"}), 13, 37), shifted_sum(twice, 13, 37),
          twice:flip(1):transpose() * 2, t:flatten():pad({{300, 5}}, {mode = "edge"}) + 1
      end, sample({13, 37}, "int32"))
    end)

    it("covers tensors of many tiles", function()
      agrees(function(a, b)
        return blend(a, b, 2), blend(a:transpose(), b:reshape{401, 300}, 2),
          blend(a:reshape{-1, 3}, b[{1, {1, 3}}], 5)
      end, sample({300, 401}, "int32"), sample({300, 401}, "int32"))
    end)
  end)

  describe("reductions #shaped", function()
    local function sums(t, ...)
      local results = {}
      for i, axis in ipairs{...} do results[i] = t:sum{axis = axis} end
      return table.unpack(results)
    end

    it("sums along any axes #oclgrind", function()
      agrees(sums, sample({5, 9, 12}, "float32"), 1, 2, 3, {1, 3}, {2, 3}, {1, 2, 3})
      agrees(sums, sample({1, 1}, "float32"), 1, {1, 2})
      agrees(sums, sample({70, 3}, "float32"), 2)
    end)

    it("cuts a few long sums into parts #oclgrind", function()
      agrees(sums, sample({17001}, "float32"), 1)
      agrees(sums, sample({300, 33}, "float32"), 1, {1, 2})
    end)

    it("folds and stores several results in one pass #oclgrind", function()
      local summary = st.fuse(function(a, b)
        local d = a - b
        return d, d:sum(2), d:max(2), d:gt(0):any(2)
      end)
      agrees(summary, sample({7, 40}, "float32"), sample({40}, "float32"))
      agrees(summary, sample({2, 2100}, "float32"), sample({2100}, "float32"):flip(1):copy())
    end)

    it("slides windows, inside a padded view and along its borders #oclgrind", function()
      agrees(function(t)
        local windows = t:pad({{1, 1}, {1, 1}}, {mode = "edge"}):unfold(1, 3):unfold(2, 3)
        return windows:sum{axis = {3, 4}}, t[1]:unfold(1, 4):mean(2)
      end, sample({41, 47}, "float32"))
    end)

    it("slides windows with weights, and with a stride #oclgrind", function()
      local weigh = st.fuse(function(windows, weights) return (windows * weights):sum{axis = {3, 4}} end)
      agrees(function(t, weights)
        local padded = t:pad({{1, 1}, {2, 2}}, {mode = "reflect"})
        return weigh(padded:unfold(1, 3):unfold(2, 5), weights),
          padded:unfold(1, 3, 2):unfold(2, 3, 2):max{axis = {3, 4}}
      end, sample({11, 19}, "float32"), sample({3, 5}, "float32"))
    end)

    it("normalises short and long rows #oclgrind", function()
      for _, shape in ipairs{{5, 12}, {70, 3}, {2, 1101}} do
        devices.assert_agrees(device, {rtol = 1e-5, atol = 0}, st.softmax, sample(shape, "float32") / 16)
      end
    end)

    it("gives NaN for a row of softmax that has one, or has no finite maximum", function()
      local rows = st.tensor({{1, 0 / 0, 2}, {1, math.huge, 2}, {-math.huge, 0, 0}, {1, 1, 1}}, "float32")
      rows[4] = -math.huge
      devices.assert_agrees(device, {rtol = 1e-6, atol = 0}, st.softmax, rows)
    end)

    it("keeps float sums accurate", function()
      local tenths = st.full({1 << 21, 8}, 0.1, "float32"):to(device)
      local tenth = tenths:get(1, 1)
      assert.near(1, tenths:sum() / (tenth * (1 << 24)), 3e-7)
      assert.near(1, tenths:sum(1):get(8) / (tenth * (1 << 21)), 3e-7)
      assert.equal(math.huge, st.tensor({1, math.huge, 2}, "float32"):to(device):sum())
    end)
  end)

  describe("scans #shaped", function()
    it("runs along any axis #oclgrind", function()
      for _, case in ipairs{{{3, 4, 5}, 2}, {{4, 5}, 2}, {{1}, 1}, {{3, 131}, 2}, {{100, 3}, 1},
        {{2, 2100}, 2}, {{300, 2}, 1}} do
        agrees(st.cumsum, sample(case[1], "int64"), case[2])
      end
    end)

    it("converts as it reads, and runs in place #oclgrind", function()
      agrees(function(bytes, floats)
        return bytes:cumsum(2), floats:cumsum{axis = 2, out = floats}
      end, sample({3, 150}, "uint8"), sample({3, 150}, "float32"))
    end)

    it("multiplies the parts of a long row in order", function()
      local factors = st.tensor({2 ^ 100, 2 ^ -100}, "float32"):tile{20000}
      agrees(st.cumprod, factors)
    end)

    it("carries through many parts and strips", function()
      agrees(st.cumsum, sample({300007}, "int64"), 1)
      agrees(st.cumsum, sample({2, 5000, 3}, "int64"), 2)
      agrees(st.cumsum, sample({3, 9001}, "int64"), 1)
    end)
  end)

  describe("at length #slow", function()
    it("transposes every size of element and count of channels", function()
      for _, dtype in ipairs{"uint8", "float16", "int32", "float64"} do
        transposes(dtype, {{129, 257}, {128, 128}, {7, 300}, {300, 13}})
        for channels = 2, 4 do transposes(dtype, {{5001, channels}, {channels, 5001}}) end
      end
    end)

    it("walks tensors of the highest rank", function()
      local shape, reversed, odd = {}, {}, {}
      for axis = 1, 16 do shape[axis], reversed[axis] = 2, 17 - axis end
      for axis = 1, 8 do odd[axis] = 2 * axis - 1 end
      agrees(function(t)
        return permuted(t, reversed), t + t:permute(reversed), t:sum{axis = odd}
      end, sample(shape, "int32"))
    end)

    it("takes more operands than fit a kernel's parameters", function()
      local operands = {}
      for i = 1, 40 do operands[i] = sample({3, i + 5}, "int32")[{{}, {-5, -1}}]:copy() end
      agrees(st.fuse(function(...)
        local total = 0
        for i, operand in ipairs{...} do total = total + operand * i end
        return total, total:min(1)
      end), table.unpack(operands))
    end)

    it("reduces chained, strided and narrow views", function()
      agrees(function(t)
        local padded = t:pad({{2, 1}, {3, 40}}, {mode = "reflect"})
        return padded:sum(1), padded:max(2), t:transpose():sum(1), t:transpose():argmax(2),
          t[{{}, {1, -1, 2}}]:sum(), t:reshape{-1, 2}:sum(1), t:reshape{-1, 2}:argmin(2)
      end, sample({300, 1100}, "uint8"))
    end)

    it("cuts a very long reduction into several launches", function()
      local row = sample({1 << 12}, "uint8")
      local repeated = row:to(device):broadcast_to{3, 1 << 18, 1 << 12}
      assert.equal(3 * (row:sum() << 18), repeated:sum())
      assert.tensor_equal(row:astype "uint64" * (3 << 18), repeated:sum{axis = {1, 2}})
    end)

    it("sums 20,000,000 x 2 float32 ones", function()
      local ones = st.ones({20000000, 2}, {dtype = "float32", device = device})
      assert.tensor_equal({20000000, 20000000}, ones:sum(1))
    end)

    it("transposes and sums more than 2^31 elements", function()
      local rows, columns = 46349, 46351
      local down, across = sample({rows, 1}, "uint8"), sample({columns}, "uint8") * 3
      local t <close> = down:to(device) + across:to(device)
      local turned <close> = t:transpose():copy()
      assert.is_true(turned:size() > 1 << 31)
      local matches = st.fuse(function(x, a, b) return x:eq(a + b):sum() end)
      assert.equal(rows * columns,
        matches(turned, down:flatten():to(device), across:unsqueeze(2):to(device)))
      assert.tensor_equal(down:flatten() + across:get(-1), turned[-1])
    end)
  end)

  devices.repeat_in_gpu_shape("spec/opencl/device_layout_spec.lua", "shaped")
  devices.repeat_in_gpu_shape("spec/opencl/device_layout_spec.lua", "slow")
end)
