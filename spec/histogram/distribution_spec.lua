require "striate.assertions"
local counting = require "spec.support.counting"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints
local MOST = 0xffffffff

local function model(tensor, bins, offset, range)
  local counts, is_unsigned = counting.zeros(bins), tensor:dtype() == "uint64"
  for _, value in ipairs(counting.values_of(tensor)) do
    if value >= offset and value < offset + range and not (is_unsigned and value < 0) then
      local bin = 1 + math.floor((value - offset) * bins / range)
      counts[bin] = counts[bin] + 1
    end
  end
  return counts
end

devices.describe_each("a distribution", function(device)
  local function new(bins, offset, range)
    return st.distribution(bins, offset, range, {device = device})
  end

  local function tensor(values, dtype)
    return st.tensor(values, dtype or "uint8"):to(device)
  end

  local function repeated(value, count)
    return tensor{value}:broadcast_to{count}
  end

  -- `view` is applied on the CPU for the model, and on the device for the count.
  local function check(values, bins, offset, range, view)
    view = view or function(t) return t end
    local expected = model(view(values), bins, offset, range)
    counting.each_kernel(device, function(where)
      local counts = new(bins, offset, range):compute(view(values:to(device))):counts()
      assert.tensor_equal(expected, counts,
        ("%s in (%d, %d, %d) on %s"):format(values:dtype(), bins, offset, range, where))
    end)
  end

  it("starts at zero, and describes itself", function()
    local d = new(3, -4, 11)
    assert.same({3, -4, 11, 3, 12, 1},
      {d:num_bins(), d:offset(), d:range(), d:window(), d:size(), d:dimensions()})
    assert.tensor_equal(st.zeros({3}, "int64"), d:counts())
    assert.equal("cpu", d:counts():device())
    assert.equal(0, new(7, 0, 3):window())
  end)

  it("shares a range out among bins that do not divide it", function()
    local bytes = st.range(0, 255, {dtype = "uint8"}):to(device)
    assert.tensor_equal({4, 3, 3}, new(3, 0, 10):compute(bytes):counts())
    assert.tensor_equal({0, 0, 5, 5}, new(4, -10, 20):compute(bytes):counts())
    assert.tensor_equal(ints{4, 7, 10}, new(3, 0, 10):compute(bytes):cumulative())
  end)

  for _, dtype in ipairs(helpers.integer_dtypes) do
    it("counts " .. dtype .. " exactly, out to the ends of every range", function()
      local near = st.tensor(counting.integers(1500, -300, 300)):astype(dtype)
      check(near, 7, -100, 333)
      check(near, 1000, -17, 90)
      local far = counting.integers(1100, -two_to(32), two_to(33))
      for _, edge in ipairs{0, two_to(7), two_to(15), two_to(31), two_to(32), 3 * two_to(31), math.mininteger} do
        for step = -3, 2 do table.move({edge + step, -edge + step}, 1, 2, #far + 1, far) end
      end
      local values = st.tensor(far):astype(dtype)
      check(values, 13, -two_to(31), MOST)
      check(values, 999, two_to(31) - 1, MOST)
      check(values, 1, -two_to(31), 1)
      check(values, 5, -70000, 69999)
    end)
  end

  it("puts the values on both sides of each boundary in their own bins #integers", function()
    for _, case in ipairs{{1000, MOST}, {997, MOST - 4}, {3, MOST}, {1023, two_to(31)}, {640, 1000}} do
      local bins, range = case[1], case[2]
      local values = {}
      for bin = 0, bins do
        local start = math.floor((bin * range + bins - 1) / bins)
        table.move({start - 1, start}, 1, 2, #values + 1, values)
      end
      check(st.tensor(values), bins, 0, range)
    end
  end)

  it("counts every length and alignment around a packet and a line", function()
    for _, dtype in ipairs{"uint8", "int32"} do
      local values = st.tensor(counting.integers(700, 0, 9), dtype)
      for _, length in ipairs{1, 2, 15, 16, 17, 63, 64, 65, 511, 512, 513, 577, 640} do
        check(values, 10, 0, 10, function(t) return t:narrow(1, 1 + length % 19, length) end)
      end
    end
  end)

  it("tells a line of one value from one that nearly is", function()
    for _, dtype in ipairs{"uint8", "uint16", "uint32", "uint64"} do
      local values = st.full({2100, 64}, 3, dtype)
      values[{{1, 64}}]:diagonal():fill(4)
      for period = 1, 3 do values[{{100 * period, 100 * period + 9}, {1, -1, two_to(period)}}] = 5 end
      local fives = 10 * (32 + 16 + 8)
      counting.each_kernel(device, function()
        assert.tensor_equal({2100 * 64 - 64 - fives, 64, fives},
          new(3, 3, 3):compute(values:to(device)):counts())
      end)
    end
  end)

  for name, view in pairs(counting.views) do
    it("counts a view: " .. name, function()
      check(counting.matrix(41, 150, 0, 255, "uint8"), 9, 3, 240, view)
      check(counting.matrix(40, 141, -50, 50, "int32"), 9, -40, 77, view)
    end)
  end

  it("counts many 16-bit values", function()
    check(st.tensor(counting.integers(140000, -32768, 32767), "int16"), 1000, -30000, 61234)
  end)

  it("takes more bins than any local memory holds", function()
    local bins = 3000000
    local d = new(bins, -5, 2 * bins)
    d:compute(tensor({-6, -5, -4, -3, 2 * bins - 6, two_to(30)}, "int32"))
    local counts = d:accumulate(tensor{1, 1, 2}):counts()
    assert.tensor_equal({2, 1, 0, 3, 0}, counts:narrow(1, 1, 5))
    assert.same({1, 7}, {counts[-1], counts:sum()})
  end)

  it("counts 2^24 + 1 equal values", function()
    local values = st.full({two_to(24) + 1}, 9, "uint8"):to(device)
    assert.tensor_equal({0, 16777217}, new(2, 0, 10):compute(values):counts())
  end)

  it("counts afresh, accumulates, clears and changes its range", function()
    local d, values = new(2, 0, 4), tensor{0, 1, 3, 7}
    assert.equal(d, d:compute(values):compute(values))
    assert.tensor_equal({2, 1}, d:counts())
    assert.equal(d, d:accumulate(values))
    assert.tensor_equal({4, 2}, d:counts())
    assert.tensor_equal({0, 0}, d:clear():counts())
    d:accumulate(values):set_range(8)
    assert.same({8, 4, {0, 0}}, {d:range(), d:window(), d:counts():totable()})
    assert.tensor_equal({3, 1}, d:accumulate(values):counts())
    assert.tensor_equal({0, 0}, d:compute(values:narrow(1, 1, 0)):counts())
  end)

  it("reads its counts into out", function()
    local d, out = new(2, 0, 4):compute(tensor{0, 1, 3}), st.zeros{2}
    assert.equal(out, d:counts{out = out})
    assert.tensor_equal({2, 1}, out)
    assert.tensor_equal({2, 3}, d:cumulative{out = out})
  end)

  it("shows its counters in a read-only view, which it can count too", function()
    local d = new(4, 0, 4)
    local counters = d:counters()
    d:compute(tensor{0, 0, 0, 2, 3})
    assert.tensor_equal(st.tensor({3, 0, 1, 1}, "uint32"), counters)
    assert.same({device, false}, {counters:device(), counters:is_writable()})
    raises(function() counters:fill(0) end, "read-only")
    assert.tensor_equal({1, 2, 0, 1}, d:compute(counters):counts())
    assert.tensor_equal({2, 4, 1, 1}, d:accumulate(counters):counts())
  end)

  describe("near the limit of a counter", function()
    it("fills one exactly, and then refuses and keeps its counts #integers", function()
      local d = new(2, 0, 2):compute(repeated(1, MOST - 1)):accumulate(tensor{0, 1})
      assert.tensor_equal({1, MOST}, d:counts())
      raises(function() d:accumulate(tensor{0, 0, 1}) end, "bin 2 would count 4294967296")
      raises(function() d:compute(repeated(0, MOST + 1)) end, "bin 1 would count 4294967296")
      raises(function() d:accumulate(repeated(1, math.maxinteger)) end, "9223372041149743102")
      assert.tensor_equal({1, MOST}, d:counts())
      assert.tensor_equal({3, MOST}, d:accumulate(tensor{0, 0, 5}):counts())
    end)

    it("takes more values than one counter holds, if no bin gets them all", function()
      local values = tensor{0, 1, 9}:broadcast_to{MOST, 3}
      assert.tensor_equal({MOST, 2 * MOST}, new(2, 0, 2):compute(values):cumulative())
    end)

    it("heeds what was written through a mapping", function()
      local d = new(2, 0, 2)
      d:map()[1] = MOST
      d:unmap()
      raises(function() d:accumulate(tensor{0}) end, "bin 1 would count")
    end)
  end)

  for _, blocking in ipairs{true, false} do
    it("maps its counters, with blocking = " .. tostring(blocking), function()
      local d = new(3, 0, 3):compute(tensor{0, 2, 2}:broadcast_to{1000, 3})
      assert.is_nil(d:buffer())
      local mapped = d:map{blocking = blocking}
      assert.equal(mapped, d:buffer())
      assert.tensor_equal(st.tensor({1000, 0, 2000}, "uint32"), mapped)
      assert.same({"cpu", true}, {mapped:device(), mapped:is_writable()})
      local view = mapped:narrow(1, 2, 1):fill(7)
      assert.tensor_equal({1000, 7, 2000}, d:counts())
      d:unmap()
      assert.is_nil(d:buffer())
      assert.tensor_equal({1000, 8, 2000}, d:accumulate(tensor{1}):counts())
      d:map{blocking = blocking}
      raises(function() return mapped[1] end, "unmapped")
      raises(function() return view + 1 end, "unmapped")
      assert.tensor_equal({1000, 8, 2000}, d:unmap():counts())
    end)
  end

  it("refuses to map twice, unmap twice, or count while mapped", function()
    local d = new(2, 0, 2):compute(tensor{1})
    raises(function() d:unmap() end, "unmap: the counters are not mapped")
    local mapped = d:map()
    raises(function() d:map() end, "map: the counters are already mapped")
    raises(function() d:compute(tensor{0}) end, "compute: the counters are mapped")
    raises(function() d:accumulate(tensor{0}) end, "accumulate: the counters are mapped")
    assert.tensor_equal({0, 1}, mapped)
    d:clear()
    assert.tensor_equal({0, 0}, mapped)
  end)

  it("gives a new buffer for one that was freed", function()
    local d = new(1, 0, 1)
    d:map():fill(4):free()
    assert.tensor_equal({4}, d:buffer())
  end)

  it("leaves its views valid when it is closed, and its memory goes with them #lua54", function()
    collectgarbage()
    local used = st.memory().used
    local mapped, counters, closed
    helpers.closing(new(1000, 0, 1000), function(d)
      counters, mapped, closed = d:counters(), d:map{blocking = false}, d
    end)
    raises(function() closed:counts() end, "the distribution has been closed")
    raises(function() closed:buffer() end, "the distribution has been closed")
    assert.equal("distribution (closed)", tostring(closed))
    mapped[5] = 6
    mapped:free()
    assert.equal(6, counters[5])
    counters:free()
    assert.equal(used, st.memory().used)
  end)

  it("counts again with no new storage", function()
    local d, values = new(300, 0, 300), counting.matrix(50, 200, 0, 299, "int32"):to(device)
    helpers.within_memory(0, function() d:compute(values):accumulate(values:transpose()) end)
    assert.equal(20000, d:counts():sum())
  end)

  it("prints as a bar chart", function()
    local d = new(4, -2, 10):compute(tensor{0, 0, 1, 3, 4, 5, 5}):accumulate(repeated(0, 998))
    assert.equal("distribution of -2..7 in 4 bins, on " .. device .. "\n" .. [[
-2..0  1000 |########################################
 1..2     1 |#
 3..5     4 |#
 6..7     0 |]], tostring(d))
    assert.matches("\n5  0 |\n-  0 |", tostring(new(2, 5, 1)), 1, true)
    local wide = tostring(new(1000, 0, 1000):compute(tensor({31, 32, 33, 999}, "int32")))
    assert.equal(32, select(2, wide:gsub("\n", "")))
    assert.matches("\n  32..63  2 |" .. ("#"):rep(40) .. "\n", wide, 1, true)
    assert.matches("\n992%.%.999  1 |" .. ("#"):rep(20) .. "$", wide)
  end)

  it("refuses bad arguments, and changes nothing", function()
    raises(function() new(0, 0, 1) end, "num_bins must be from 1 to 2147483647, got 0")
    raises(function() new(two_to(31), 0, 1) end, "num_bins", "2147483648")
    raises(function() new(1, two_to(31), 1) end, "offset must be from -2147483648 to 2147483647")
    raises(function() new(1, 0, 0) end, "range must be from 1 to 4294967295, got 0")
    raises(function() new(1.5, 0, 1) end, "num_bins must be an integer, got 1.5")
    raises(function() st.distribution(1, 0, 1, {bins = 2}) end, "bins")
    local d = new(2, 0, 2):compute(tensor{1})
    raises(function() d:set_range(two_to(32)) end, "set_range: range", "4294967296")
    raises(function() d:compute(tensor({1}, "float32")) end, "counts integers, not float32")
    raises(function() d:compute(tensor({true}, "bool")) end, "counts integers, not bool")
    raises(function() d:compute{1} end, "the values must be a tensor, got a table")
    raises(function() d:map{blocking = 1} end, "blocking")
    raises(function() d.counts(tensor{1}) end, "must be a striate.distribution")
    assert.same({2, {0, 1}}, {d:range(), d:counts():totable()})
  end)
end)

describe("a distribution on the CPU", function()
  it("counts views that are larger than the memory limit", function()
    local values = st.ones({600, 600}, "int32")
    local d = st.distribution(2, 0, 2)
    helpers.within_memory(1000, function()
      d:compute(values:pad{{1, 1}, {1, 1}}):accumulate(values:transpose():unfold(1, 2))
    end)
    assert.tensor_equal({602 * 602 - 600 * 600, 600 * 600 + 599 * 600 * 2}, d:counts())
  end)

  it("counts a memory-mapped file that is larger than the memory limit", function()
    helpers.with_folder(function(folder)
      st.save(folder .. "/steps.npy", st.range(0, 499999, {dtype = "int32"}):reshape{1000, 500})
      local counts = helpers.within_memory(1000, function()
        local steps = st.load(folder .. "/steps.npy", {mmap = true})
        return st.distribution(5, 0, 500000):compute(steps[{{}, {1, -1, 2}}]):counts()
      end)
      assert.tensor_equal(st.full({5}, 50000, "int64"), counts)
    end)
  end)

  it("gives the same counts with any number of threads #threads", function()
    local size = 600 * 1000
    local values = st.range(0, size - 1) * 7919 % size
    for _, case in ipairs{{"uint8", 64, 256}, {"uint16", two_to(16), two_to(16)}, {"int32", 50, size},
      {"int64", 6000, size}, {"int32", 100000, size}, {"int32", size, size}} do
      local dtype, bins, range = table.unpack(case)
      local typed = (values % range):astype(dtype)
      local expected = (size + range - 1 - st.range(0, range - 1)):idiv(range)
      for _, threads in ipairs{1, 2, 5} do
        helpers.with_threads(threads, function()
          assert.tensor_equal(expected:reshape{bins, -1}:sum(2),
            st.distribution(bins, 0, range):compute(typed):counts())
        end)
      end
    end
  end)

  it("does without tables for its threads where memory is short #threads", function()
    local values, d = st.range(0, 599999, {dtype = "int32"}), st.distribution(100000, 0, 600000)
    helpers.with_threads(3, function()
      helpers.within_memory(0, function() d:compute(values) end)
    end)
    assert.tensor_equal(st.full({100000}, 6, "int64"), d:counts())
  end)
end)

devices.describe_each("a distribution of more than 2^32 values #slow", function(device)
  it("counts them all, or refuses", function()
    local ends = st.zeros({two_to(17)}, "uint8")
    ends[{{1, -1, 2}}] = 1
    local windows = ends:to(device):unfold(1, two_to(16))
    local half = math.floor(windows:size() / 2)
    local d = st.distribution(2, 0, 2, {device = device})
    assert.tensor_equal({half, half}, d:compute(windows):counts())
    raises(function() st.distribution(1, 0, 2, {device = device}):compute(windows) end,
      "would count " .. windows:size())
  end)
end)

devices.describe_device("a distribution", function(device)
  it("refuses values on another device", function()
    local values = st.zeros({2}, "uint8")
    raises(function() st.distribution(2, 0, 2):compute(values:to(device)) end, "different devices")
    raises(function() st.distribution(2, 0, 2, {device = device}):compute(values) end,
      "different devices")
  end)

  it("keeps the device from its counters while they are mapped", function()
    local d = st.distribution(2, 0, 2, {device = device})
    local counters = d:counters()
    d:map()[2] = 3
    raises(function() counters:to "cpu" end, "the counters are mapped")
    d:unmap()
    assert.tensor_equal({0, 3}, counters)
  end)

  it("counts in local and in global memory #oclgrind", function()
    for _, case in ipairs{{"uint8", 10, 250}, {"int16", 700, 900}, {"int32", 3000, 3100}} do
      local dtype, bins, range = table.unpack(case)
      local values = counting.matrix(20, 900, 0, range + 5, dtype)
      for _, name in ipairs{"whole", "narrow", "cropped", "stepped", "repeated_rows"} do
        local view = counting.views[name]
        local d = st.distribution(bins, 1, range, {device = device})
        assert.tensor_equal(model(view(values), bins, 1, range),
          d:compute(view(values:to(device))):map{blocking = false})
      end
    end
  end)
end)
