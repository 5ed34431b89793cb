-- Transposes out of place, which are strided copies of permuted views.
local st = require "striate"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local matrices = require "spec.support.matrices"
require "striate.assertions"

local function permuted(list, axes)
  local result = {}
  for i, axis in ipairs(axes) do result[i] = list[axis] end
  return result
end

-- The bytes of `t:permute(axes)`, picked out of the dense `t` one element at a time, in Lua.
local function reference(t, axes)
  local bytes, size, pieces = t:tobytes(), t:itemsize(), {}
  local shape, strides = permuted(t:shape(), axes), permuted(t:strides(), axes)
  local function walk(axis, first)
    local step = strides[axis] * size
    for at = first, first + (shape[axis] - 1) * step, step do
      if axis < #shape then
        walk(axis + 1, at)
      else
        pieces[#pieces + 1] = bytes:sub(at, at + size - 1)
      end
    end
  end
  walk(1, 1)
  return table.concat(pieces)
end

-- A tensor whose elements are sums of one term for each axis, and the same with permuted axes.
-- Neither is made by moving the other, and both are quick to make.
local function sums(shape, axes, dtype)
  local terms, used = {}, 0
  for axis, length in ipairs(shape) do
    terms[axis] = matrices.noise({used + length}, dtype):narrow(1, used + 1, length)
    used = used + length
  end
  local function add_up(vectors)
    local total = 0
    for _, vector in ipairs(vectors) do
      total = (total == 0 and total or total:unsqueeze(total:ndim() + 1)) + vector
    end
    return total
  end
  return add_up(terms), add_up(permuted(terms, axes))
end

local function label_of(shape, axes, dtype)
  return ("%s {%s} by {%s} on %s"):format(dtype, table.concat(shape, ", "),
    table.concat(axes, ", "), st.packet.arch())
end

local function permutations(count)
  if count == 0 then return {{}} end
  local all = {}
  for _, shorter in ipairs(permutations(count - 1)) do
    for place = 1, count do
      all[#all + 1] = {table.unpack(shorter)}
      table.insert(all[#all], place, count)
    end
  end
  return all
end

devices.describe_each("a transposing copy", function(device)
  local function on_each_arch(body)
    if device == "cpu" then helpers.each_arch(body) else body() end
  end

  local function compare(source, axes, expected)
    local view = source:to(device):permute(axes)
    on_each_arch(function()
      -- Zeros, because a reused buffer may still hold the right answer.
      local target <close> = st.zeros(view:shape(), view:dtype()):to(device):assign(view)
      matrices.assert_bytes(expected, target, label_of(source:shape(), axes, source:dtype()))
    end)
  end

  local function check(shape, axes)
    for _, dtype in ipairs(matrices.words) do
      local source = matrices.noise(shape, dtype)
      compare(source, axes, reference(source, axes))
    end
  end

  local function check_large(shape, axes, dtypes)
    for _, dtype in ipairs(dtypes or matrices.words) do
      local source, expected = sums(shape, axes, dtype)
      compare(source, axes, expected:tobytes())
    end
  end

  it("gives a dense tensor with the axes exchanged", function()
    local copy = st.tensor({{1, 2, 3}, {4, 5, 6}}, {device = device}):transpose():copy()
    assert.tensor_equal({{1, 4}, {2, 5}, {3, 6}}, copy)
    assert.is_true(copy:is_contiguous())
    assert.same({0, 3}, st.zeros({3, 0}, {device = device}):transpose():copy():shape())
  end)

  it("keeps every bit of every dtype", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local source = matrices.noise({37, 41}, dtype)
      compare(source, {2, 1}, reference(source, {2, 1}))
    end
  end)

  it("is right below, at and above the edges of blocks", function()
    local lengths = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33}
    for _, rows in ipairs(lengths) do
      for _, columns in ipairs(lengths) do check({rows, columns}, {2, 1}) end
    end
  end)

  it("is right below, at and above the edges of tiles", function()
    local lengths = {63, 64, 65, 127, 128, 129, 255, 256, 257, 513}
    for _, rows in ipairs(lengths) do
      for _, columns in ipairs(lengths) do check_large({rows, columns}, {2, 1}) end
    end
  end)

  it("is right for rows that would crowd the cache", function()
    for _, shape in ipairs{{70, 1024}, {1024, 70}, {129, 1030}, {1020, 129}, {1024, 1025}} do
      check_large(shape, {2, 1})
    end
  end)

  it("takes every permutation of up to five axes", function()
    for _, shape in ipairs{{19, 34, 17}, {33, 1, 40}, {3, 17, 4, 9}, {2, 3, 5, 1, 4}} do
      for _, axes in ipairs(permutations(#shape)) do check(shape, axes) end
    end
  end)

  it("reverses sixteen axes", function()
    local shape, axes = {}, {}
    for axis = 1, 16 do shape[axis], axes[axis] = axis % 4 == 0 and 1 or 2, 17 - axis end
    check(shape, axes)
  end)

  it("transposes batches, of small matrices and of large ones", function()
    for _, shape in ipairs{{1000, 2, 2}, {301, 3, 5}, {70, 8, 8}, {5, 33, 65}, {3, 130, 259}} do
      check_large(shape, {1, 3, 2})
    end
    check_large({2, 70, 13, 11}, {1, 3, 4, 2})
    check_large({2, 13, 11, 70}, {1, 4, 2, 3})
  end)

  it("splits and joins image channels", function()
    for channels = 2, 5 do
      for _, width in ipairs{1, 7, 16, 31, 32, 33, 65, 1400} do
        check_large({3, width, channels}, {3, 1, 2})
        check_large({channels, 3, width}, {2, 3, 1})
      end
      check_large({2, 37, 41, channels}, {1, 4, 2, 3})
      check_large({2, channels, 37, 41}, {1, 3, 4, 2})
    end
  end)

  it("moves whole pixels", function()
    for _, channels in ipairs{2, 3, 4, 5, 8, 9, 17, 64, 65} do
      check_large({35, 67, channels}, {2, 1, 3})
    end
  end)

  it("reads and writes parts of larger tensors, and nothing beside them", function()
    local parts = {{{2, 38}, {4, 70}}, {{38, 2, -1}, {70, 4, -1}}, {{1, 40, 3}, {2, 70, 2}}}
    for _, dtype in ipairs(matrices.words) do
      for _, part in ipairs(parts) do
        local source = matrices.noise({40, 71}, dtype)
        local expected = reference(source:slice(part[1], part[2]):copy(), {2, 1})
        on_each_arch(function()
          local frame = st.zeros({71, 40}, dtype):to(device)
          local window = frame:slice(part[2], part[1])
          window:assign(source:to(device):slice(part[1], part[2]):transpose())
          matrices.assert_bytes(expected, window, dtype)
          local fetched = frame:to "cpu"
          fetched:slice(part[2], part[1]):fill(0)
          matrices.assert_bytes(("\0"):rep(frame:nbytes()), fetched, dtype .. " frame")
        end)
      end
    end
  end)

  it("reads its source before it writes over it", function()
    local source = matrices.noise({70, 70}, "uint32")
    local t = source:copy():to(device)
    matrices.assert_bytes(reference(source, {2, 1}), t:assign(t:transpose()), "overlap")
  end)

  it("transposes 1,048,561 x 4", function()
    check_large({1048561, 4}, {2, 1}, {"uint8"})
    check_large({4, 1048561}, {2, 1}, {"uint16"})
  end)

  it("is right above 8 MB, where the CPU's stores bypass the caches", function()
    check_large({2903, 2897}, {2, 1}, {"uint8"})
    check_large({2048, 2112}, {2, 1}, {"uint16"})
    check_large({1031, 2053}, {2, 1}, {"uint32"})
    check_large({3, 601, 593}, {1, 3, 2}, {"uint64"})
    check_large({1080, 1921, 4}, {3, 1, 2}, {"uint16"})
    check_large({3, 701, 1001}, {2, 3, 1}, {"uint32"})
    check_large({3, 9, 80021}, {1, 3, 2}, {"uint32"})
    check_large({47, 180001}, {2, 1}, {"uint8"})
  end)

  it("transposes more than 2^31 elements #slow", function()
    local down = matrices.noise({46349, 1}, "uint8", device)
    local across = matrices.noise({46351}, "uint8"):flip(1):copy():to(device)
    local matches = st.fuse(function(t, a, b) return t:eq(a + b):all() end)
    local source <close> = down + across
    local copy <close> = source:transpose():copy()
    assert.is_true(st.equal(matches(copy, down:flatten(), across:unsqueeze(2)), true))
  end)
end)

describe("a transposing copy #threads", function()
  it("gives the same result at any thread count", function()
    for _, case in ipairs{{{1031, 2053}, {2, 1}}, {{601, 701, 3}, {3, 1, 2}}} do
      local source, expected = sums(case[1], case[2], "uint32")
      for _, threads in ipairs{1, 2, 7} do
        helpers.with_threads(threads, function()
          local target <close> = st.zeros_like(expected):assign(source:permute(case[2]))
          matrices.assert_bytes(expected:tobytes(), target, threads .. " threads")
        end)
      end
    end
  end)
end)

describe("a copy that bypasses the caches", function()
  -- The target lies between zeros, and starts inside a cache line.
  local function check(dtype, shape, axes)
    local source, expected = sums(shape, axes, dtype)
    local margin = ("\0"):rep(3 * source:itemsize())
    local bytes, count = margin .. expected:tobytes() .. margin, expected:size()
    helpers.each_arch(function()
      local frame <close> = st.zeros({count + 6}, dtype)
      frame:narrow(1, 4, count):reshape(expected:shape()):assign(source:permute(axes))
      matrices.assert_bytes(bytes, frame, label_of(shape, axes, dtype))
    end)
  end

  it("writes all of its target, and nothing beside it", function()
    check("uint8", {2111, 4099}, {2, 1})
    check("uint32", {1025, 2051}, {2, 1})
    check("uint64", {62001, 17}, {2, 1})
    check("uint64", {5, 35, 6007}, {1, 3, 2})
    check("uint16", {1399, 3001}, {1, 2})
  end)

  it("does so for channels, and for whole pixels", function()
    check("uint8", {5, 560021, 3}, {1, 3, 2})
    check("uint32", {7, 150001, 2}, {1, 3, 2})
    check("uint16", {5, 4, 210011}, {1, 3, 2})
    check("uint64", {3, 2, 180001}, {1, 3, 2})
    check("uint32", {48001, 11, 4}, {2, 1, 3})
    check("uint64", {53001, 5, 4}, {2, 1, 3})
  end)

  it("does so for random shapes #slow", function()
    math.randomseed(8)
    for _ = 1, 150 do
      local dtype, shape = matrices.words[math.random(4)], {}
      local rest = (9 << 20) // matrices.itemsize(dtype)
      for axis = 1, math.random(2) do
        shape[axis] = math.random(2, 2 << math.random(9))
        rest = rest // shape[axis] + 1
      end
      table.insert(shape, math.random(#shape + 1), rest)
      local all = permutations(#shape)
      check(dtype, shape, all[math.random(#all)])
    end
  end)
end)
