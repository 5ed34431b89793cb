local st = require "striate"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local matrices = require "spec.support.matrices"
require "striate.assertions"

local inplace, raises = st.inplace, helpers.raises

-- What each call must equal: its new shape, and a view of the old elements in their new order.
local models = {
  transpose = function(t, n1, n2)
    return {n2, n1}, t:reshape{n1, n2}:transpose()
  end,
  permute_to_half_width = function(t, n1, n2)
    return {2 * n1, n2 // 2}, t:reshape{n1, 2, n2 // 2}:transpose(1, 2)
  end,
  permute_to_double_width = function(t, n1, n2)
    return {n1 // 2, 2 * n2}, t:reshape{2, n1 // 2, n2}:transpose(1, 2)
  end,
}

-- The matrix lies between `margin` elements that must not change. An odd margin misaligns it.
local function check(name, n1, n2, dtype, device, margin)
  margin = margin or 3
  local label = ("%s of %d x %d %s"):format(name, n1, n2, dtype)
  local function inside(t) return t:narrow(1, margin + 1, n1 * n2) end
  local before = matrices.noise({n1 * n2 + 2 * margin}, dtype)
  local expected, whole = before:copy(), before:copy():to(device)
  local shape, moved = models[name](inside(before), n1, n2)
  inside(expected):reshape(moved:shape()):assign(moved)
  local result = inplace[name](inside(whole), n1, n2)
  assert(shape[1] == result:size(1) and shape[2] == result:size(2), label .. " has the wrong shape")
  matrices.assert_bytes(expected:tobytes(), whole, label)
end

local function check_both_ways(shapes, dtype, device, margin)
  for _, shape in ipairs(shapes) do
    check("transpose", shape[1], shape[2], dtype, device, margin)
    check("transpose", shape[2], shape[1], dtype, device, margin)
  end
end

local function check_permutes(shapes, dtype, device)
  for _, shape in ipairs(shapes) do
    check("permute_to_half_width", shape[1], 2 * shape[2], dtype, device)
    check("permute_to_double_width", 2 * shape[1], shape[2], dtype, device)
  end
end

-- The tensor has just the elements that the block needs, and one more in front.
local function check_square(side, pitch, dtype, device)
  local count = (side - 1) * pitch + side
  local before = matrices.noise({1 + count}, dtype)
  local expected, whole = before:copy(), before:copy():to(device)
  local function block(t) return t:embed(1, {side, side}, {pitch, 1}, 1) end
  block(expected):assign(block(before):transpose())
  inplace.transpose_square(whole:narrow(1, 2, count), side, pitch)
  matrices.assert_bytes(expected:tobytes(), whole,
    ("a square of %d %s, with rows %d apart"):format(side, dtype, pitch))
end

-- Calls `body` with each element size, and on the CPU with each architecture.
local function each_kernel(device, body)
  local function each_word()
    for _, dtype in ipairs(matrices.words) do body(dtype) end
  end
  if device == "cpu" then helpers.each_arch(each_word) else each_word() end
end

devices.describe_each("st.inplace", function(device)
  local function counting(shape, dtype)
    local count = 1
    for _, length in ipairs(shape) do count = count * length end
    return st.range(0, count - 1, 1, dtype or "int32"):reshape(shape):to(device)
  end

  -- A driver takes seconds to build the programs of these.
  local many_builds = device == "cpu" and "" or " #slow"

  it("transposes, returns a view in the new shape, and leaves the tensor its own", function()
    local t = counting{2, 3}
    local view = inplace.transpose(t)
    assert.tensor_equal({{0, 3}, {1, 4}, {2, 5}}, view)
    assert.tensor_equal({{0, 3, 1}, {4, 2, 5}}, t)
    assert.is_true(st.shares_storage(t, view) and view:is_contiguous() and view:is_writable())
    assert.equal(device, view:device())
  end)

  it("takes a tensor of any rank as an n1 x n2 matrix", function()
    assert.tensor_equal({{0, 2, 4}, {1, 3, 5}}, inplace.transpose(counting{6}, 3, 2))
    assert.tensor_equal({{0, 2, 4}, {1, 3, 5}}, inplace.transpose(counting{2, 3}, 3, 2))
    assert.tensor_equal({{0, 3}, {1, 4}, {2, 5}}, inplace.transpose(counting{3, 1, 2}, 2, 3))
    assert.tensor_equal({{7}}, inplace.transpose(st.tensor(7):to(device), 1, 1))
  end)

  it("moves halves below and beside each other", function()
    assert.tensor_equal({{0, 1, 2, 3}, {8, 9, 10, 11}, {4, 5, 6, 7}, {12, 13, 14, 15}},
      inplace.permute_to_half_width(counting{2, 8}))
    assert.tensor_equal({{0, 1, 2, 3, 8, 9, 10, 11}, {4, 5, 6, 7, 12, 13, 14, 15}},
      inplace.permute_to_double_width(counting{4, 4}))
  end)

  it("transposes a leading square, leaves the rest, and returns the tensor", function()
    local t = counting{2, 4}
    assert.equal(t, inplace.transpose_square(t))
    assert.tensor_equal({{0, 4, 2, 3}, {1, 5, 6, 7}}, t)
    assert.tensor_equal({0, 4, 2, 3, 1, 5}, inplace.transpose_square(counting{6}, 2, 4))
    assert.tensor_equal({{0, 3, 2}, {1, 4, 5}, {6, 7, 8}},
      inplace.transpose_square(counting{3, 3}, 2))
    assert.tensor_equal({0}, inplace.transpose_square(counting{1}, 1, math.maxinteger))
  end)

  it("keeps every bit of every dtype" .. many_builds, function()
    for _, dtype in ipairs(helpers.dtypes) do
      check_both_ways({{5, 7}, {9, 9}, {307, 211}}, dtype, device)
      check_permutes({{5, 3}}, dtype, device)
    end
  end)

  it("takes empty shapes", function()
    local function empty(shape) return st.zeros(shape, {dtype = "uint8", device = device}) end
    assert.same({5, 0}, inplace.transpose(empty{0, 5}):shape())
    assert.same({0, 5}, inplace.transpose(empty{0}, 5, 0):shape())
    assert.same({6, 0}, inplace.permute_to_half_width(empty{3, 0}):shape())
    assert.same({0, 6}, inplace.permute_to_double_width(empty{0, 3}):shape())
    assert.same({0, 4}, inplace.transpose_square(empty{0, 4}):shape())
  end)

  it("moves every shape up to 33 x 33", function()
    local turn = 0
    local function sweep()
      turn = turn + 1
      for n1 = 1, 33 do
        for n2 = 1, 33 do
          local dtype = matrices.words[(n1 + n2 // 2 + turn) % 4 + 1]
          check("transpose", n1, n2, dtype, device)
          if n2 % 2 == 0 then check("permute_to_half_width", n1, n2, dtype, device) end
          if n1 % 2 == 0 then check("permute_to_double_width", n1, n2, dtype, device) end
          if n1 <= n2 then check_square(n1, n2, dtype, device) end
        end
      end
    end
    if device == "cpu" then helpers.each_arch(sweep) else sweep() end
  end)

  it("transposes squares below, at and above the edges of tiles", function()
    each_kernel(device, function(dtype)
      for _, side in ipairs{31, 32, 33, 63, 64, 65, 127, 128, 129, 200, 256, 257, 385} do
        check("transpose", side, side, dtype, device)
        check_square(side, side + 5, dtype, device)
      end
    end)
  end)

  it("transposes shapes of which one side divides the other", function()
    each_kernel(device, function(dtype)
      local side = 512 // matrices.itemsize(dtype)
      check_both_ways({{side, 2 * side}, {side + 1, 3 * (side + 1)}, {16, 4096}}, dtype, device, 0)
    end)
  end)

  it("transposes shapes whose sides have a large common divisor", function()
    check_both_ways({{200, 300}, {600, 700}, {128, 448}, {65 * 5, 65 * 8}}, "float32", device)
    check_both_ways({{128 * 5, 128 * 7}, {210 * 2, 210 * 5}}, "uint8", device)
    check_both_ways({{17 * 11, 17 * 13}, {70 * 2, 70 * 3}}, "int64", device)
  end)

  it("transposes primes, near-squares and powers of two", function()
    each_kernel(device, function(dtype)
      check_both_ways({{251, 257}, {401, 400}, {97, 1009}, {384, 256}, {32, 2048}}, dtype, device)
    end)
  end)

  it("transposes skinny shapes" .. many_builds, function()
    each_kernel(device, function(dtype)
      check_both_ways({{70001, 1}, {100003, 2}, {65536, 3}, {30011, 4}, {20011, 5}, {9973, 17}},
        dtype, device)
    end)
  end)

  it("transposes each height around the sizes where the method changes", function()
    for height = 160, 230 do check_both_ways({{height, 37}}, "uint64", device) end
  end)

  it("moves halves of every length, from one element to many pages", function()
    each_kernel(device, function(dtype)
      check_permutes({{40001, 1}, {10007, 3}, {4096, 8}, {1021, 31}, {300, 255}, {128, 256},
        {67, 513}, {33, 4097}, {3, 10001}, {2, 20000}, {1, 999}}, dtype, device)
    end)
  end)

  it("transposes grids and panels on both sides of the size up to which one thread marks segments", function()
    check_both_ways({{800, 900}, {900, 1000}, {881, 887}, {887, 907}}, "float32", device)
  end)

  it("transposes large matrices", function()
    check_both_ways({{1048561, 4}, {1500, 2503}}, "uint8", device)
    check_both_ways({{1031, 1031}, {1200, 701}}, "float32", device)
  end)

  it("transposes squares that crowd the caches, or outgrow them" .. many_builds, function()
    each_kernel(device, function(dtype)
      local side = 1024 // matrices.itemsize(dtype)
      check("transpose", side, side, dtype, device, 0)
      check_square(side - 7, side, dtype, device)
    end)
    for dtype, side in pairs{uint8 = 4111, uint16 = 2903, uint32 = 2051, uint64 = 1451} do
      check("transpose", side, side, dtype, device)
    end
  end)

  it("needs less than 5% more memory for a large matrix, at any thread count", function()
    local ok, output = helpers.run_lua(([[
      local st = require "striate"
      local BYTES = 2 * 3 * 5 * 7 * 11 * 1024
      local t = st.zeros({BYTES}, {dtype = "uint8", device = %q})
      local floats = t:bitcast "float32"
      local start = st.memory().peak
      assert(start < 1.001 * BYTES)
      -- A device's plan does not depend on the host's threads.
      for _, threads in ipairs(t:device() == "cpu" and {1, 3, 64} or {3}) do
        st.set_threads(threads)
        for _, matrix in ipairs{t, floats} do
          for _, n in ipairs{2, 3, 7, 64, 385, 768, 1540} do
            for _, move in ipairs{"transpose", "permute_to_half_width"} do
              st.inplace[move](matrix, n, #matrix // n)
            end
            for _, move in ipairs{"transpose", "permute_to_double_width"} do
              st.inplace[move](matrix, #matrix // n, n)
            end
          end
        end
      end
      print((st.memory().peak - start) / BYTES)
    ]]):format(device))
    assert(ok, output)
    assert.is_true(tonumber(output) > 0.01, "scratch must be counted: " .. output)
    assert.is_true(tonumber(output) < 0.05, output)
  end)

  it("has moved nothing when memory runs out", function()
    for _, case in ipairs{{"transpose", 701, 500}, {"transpose", 500, 701}, {"transpose", 256, 512},
      {"permute_to_half_width", 500, 700}, {"permute_to_double_width", 50000, 3}} do
      local t = matrices.noise({case[2], case[3]}, "uint32", device)
      local before = t:tobytes()
      helpers.within_memory(1000, function()
        raises(function() inplace[case[1]](t) end, case[1] .. ": not enough memory")
      end)
      matrices.assert_bytes(before, t, case[1])
    end
  end)

  it("refuses bad arguments, and changes nothing", function()
    local t, huge = counting{3, 5}, math.maxinteger
    for name, move in pairs(inplace) do
      raises(function() move{1, 2} end, name .. ": the first argument must be a tensor")
      raises(function() move(t:flatten()) end, "n1 must be given", "{15}")
      raises(function() move(t:flatten(), 3) end, "n2 must be given")
      raises(function() move(t, -3, -5) end, "n1", "-3")
      raises(function() move(t, 3, 5.5) end, "n2", "5.5")
      raises(function() move(t, "3", 5) end, "n1", "'3'")
      raises(function() move(t, 3, 5, 1) end, "at most 3 arguments")
      raises(function() move(t, 4, 4) end, "15 elements", "4 x 4")
      raises(function() move(t, huge - 1, huge - 1) end, "15 elements")
      raises(function() move(t:transpose()) end, "contiguous", "{5, 3}", "{1, 5}")
      raises(function() move(t[1]:broadcast_to{2, 5}) end, "read-only")
      raises(function() move(t:pad{{1, 0}, {1, 0}}) end, "read-only")
      local freed = t:flatten()
      freed:free()
      raises(function() move(freed, 3, 5) end, "freed")
    end
    raises(function() inplace.transpose(t, 2, 5) end, "15 elements is not a 2 x 5 matrix")
    raises(function() inplace.transpose_square(t, 5, 3) end, "n1 must not exceed n2, got 5 and 3")
    raises(function() inplace.transpose_square(t, 2, 14) end, "2 x 2 block with rows 14 apart")
    raises(function() inplace.permute_to_half_width(t) end, "n2 must be even, got 5")
    raises(function() inplace.permute_to_double_width(t) end, "n1 must be even, got 3")
    local empty = t:narrow(1, 1, 0)
    raises(function() inplace.transpose(empty, 1 << 32, 1 << 32) end, "0 elements")
    raises(function() inplace.transpose(empty, 0, huge) end, tostring(huge))
    raises(function() inplace.permute_to_half_width(empty, huge, 0) end, "n1 is too large")
    assert.tensor_equal(counting{3, 5}, t)
  end)

  it("transposes more than 2^31 elements #slow", function()
    local n1, n2 = 46349, 46351
    local down = matrices.noise({n1, 1}, "uint8", device)
    local across = matrices.noise({n2}, "uint8"):flip(1):copy():to(device)
    local matches = st.fuse(function(t, a, b) return t:eq(a + b):all() end)
    local t <close> = down + across
    local view <close> = inplace.transpose(t)
    assert.is_true(st.equal(matches(view, down:flatten(), across:unsqueeze(2)), true))
  end)
end)

devices.describe_device("st.inplace's kernels", function(device)
  it("swap tiles #oclgrind", function()
    check_square(70, 73, "uint8", device)
    check_square(35, 35, "uint32", device)
    check_square(41, 44, "uint64", device)
  end)

  it("follow cycles #oclgrind", function()
    check_permutes({{37, 33}, {3, 600}}, "uint64", device)
    check_permutes({{16, 257}}, "uint8", device)
    check_both_ways({{101, 67}}, "uint64", device)
  end)
end)

describe("st.inplace #threads", function()
  it("gives the same result at any thread count", function()
    for _, threads in ipairs{1, 2, 7} do
      helpers.with_threads(threads, function()
        check_both_ways({{1201, 907}, {1000, 1000}, {1024, 1024}, {2100, 2100},
          {512, 2048}, {400009, 3}}, "uint32", "cpu")
        check_permutes({{2003, 300}, {2, 300007}, {100003, 5}}, "uint32", "cpu")
      end)
    end
  end)
end)
