local st = require "striate"
local helpers = require "spec.support.helpers"
local devices = require "spec.support.devices"
require "striate.assertions"

local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints

local function counting(shape, dtype)
  return st.range(1, st.empty(shape):size()):astype(dtype or "int64"):reshape(shape)
end

describe("copy", function()
  it("is dense, and contiguous keeps a tensor that already is", function()
    local t = counting{2, 3}
    assert.equal(t, t:contiguous())
    assert.equal(t, t:to "cpu")
    assert.is_false(st.shares_storage(t, t:copy()))
    assert.same({2, 1}, t:transpose():contiguous():strides())
    assert.tensor_equal(st.tensor(4, "int64"), t:slice(2, 1):copy())
    assert.same({0, 3}, t[{{2, 1}}]:copy():shape())
  end)

  it("takes out, as astype does", function()
    local out = st.zeros({2}, "float32")
    assert.tensor_equal({1, 2}, st.tensor{1, 2}:copy{out = out})
    assert.equal(out, st.tensor{3.9, -1.0}:astype("uint8", {out = out}))
    assert.tensor_equal({3, 0}, out)
  end)

  it("moves runs of every length between rows with gaps", function()
    helpers.each_arch(function()
      for width = 1, 70 do
        local source, target = counting({5, 75}, "uint8"), st.zeros({5, 73}, "uint8")
        target:narrow(2, 2, width):assign(source:narrow(2, 3, width))
        for row = 1, 5 do
          local run = source[row]:tobytes():sub(3, 2 + width)
          assert.equal("\0" .. run .. ("\0"):rep(72 - width), target[row]:tobytes())
        end
      end
    end)
  end)

  it("moves and mirrors runs around the sizes of lines and packets, at any alignment #math", function()
    helpers.each_arch(function()
      for _, dtype in ipairs{"uint8", "uint16", "uint32", "uint64"} do
        local source = st.random(1):integers(1, 255, {300}, dtype)
        for count = 1, 270 do
          local first = count % 67 + 1
          for _, run in ipairs{source:narrow(1, 3, count), source:narrow(1, 3, count):flip(1)} do
            local frame, expected = st.zeros({340}, dtype), {}
            frame:narrow(1, first, count):assign(run)
            for i = 1, count do expected[i] = run:get(i) end
            assert(st.equal(st.tensor(expected, dtype), frame:narrow(1, first, count)))
            assert(frame:ne(0):sum() == count)
          end
        end
      end
    end)
  end)

  it("mirrors, transposes and thins pixels of any size, and writes nothing beside them #math", function()
    local views = {
      function(t) return t:flip(2) end,
      function(t) return t:flip(2):flip(3) end,
      function(t) return t:transpose(1, 2) end,
      function(t) return t:flip(1):transpose(1, 2) end,
      function(t) return t:flip(2):transpose(1, 2) end,
      function(t) return t[{{}, {-1, 1, -2}}] end,
    }
    for _, bytes in ipairs{2, 3, 4, 5, 6, 7, 12, 17, 40} do
      for _, width in ipairs{1, 2, 3, 64, 65, 75, 139} do
        for _, view_of in ipairs(views) do
          local view = view_of(st.random(1):integers(1, 255, {5, width, bytes}, "uint8"))
          local expected = st.tensor(view:totable(), "uint8"):pad{{0, 0}, {1, 1}, {0, 0}}
          helpers.each_arch(function()
            local frame = expected:zeros_like()
            frame:narrow(2, 2, view:size(2)):assign(view)
            assert.tensor_equal(expected, frame)
          end)
        end
      end
    end
  end)

  it("transposes, joins and reverses three channels at any length and alignment #math", function()
    local rng = st.random(3)
    for case = 1, 100 do
      local dtype = ({"uint8", "uint16", "uint32", "uint64"})[case % 4 + 1]
      local height, width, shift = table.unpack(rng:integers(1, 40, {3}):totable())
      local pixels = rng:integers(1, 255, {height % 14 + 1, width, 3}, dtype)
      local planes = pixels:permute{3, 1, 2}:copy()
      for _, view in ipairs{
        pixels:transpose(1, 2), pixels:flip(3), planes:permute{2, 3, 1}, pixels:flip(2):transpose(1, 2),
        pixels:flip(3):permute{3, 1, 2}, planes:reshape{-1, width}:flip(2):transpose(),
      } do
        local expected = st.tensor(view:totable(), dtype):flatten():pad{{shift, 9}}
        helpers.each_arch(function()
          local frame = expected:zeros_like()
          frame:narrow(1, shift + 1, view:size()):reshape(view:shape()):assign(view)
          assert(st.equal(expected, frame))
        end)
      end
    end
  end)

  it("writes one channel of pixels, and leaves the others #math", function()
    for _, dtype in ipairs{"uint8", "uint16", "uint32", "uint64"} do
      for channels = 2, 5 do
        for _, count in ipairs{1, 15, 16, 17, 70} do
          local plane = counting({count}, dtype)
          local expected = plane:unsqueeze(2):pad({{0, 0}, {1, channels - 2}}, {value = 99})
          helpers.each_arch(function()
            local pixels = st.full({count, channels}, 99, dtype)
            pixels:select(2, 2):assign(plane)
            assert.same(expected:totable(), pixels:totable())
          end)
        end
      end
    end
  end)

  it("gives the elements of padded pixels, in every mode and from any part of an image", function()
    local rng = st.random(4)
    for case = 1, 96 do
      local mode = ({"constant", "edge", "reflect", "wrap"})[case % 4 + 1]
      local channels, side = case % 5 + 1, case % 8 < 2 and 36 or 4
      local line = rng:integers(1, 255, {side * side * channels + 3}, case % 3 == 0 and "int32" or "uint8")
      local image = line:narrow(1, case % 7 % 4 + 1, side * side * channels):reshape{side, side, channels}
      local widths = rng:integers(0, 5, {3, 2}):totable()
      if case % 11 > 0 then widths[3] = {0, 0} end
      local padded = image:narrow(2, 2, side - 1):pad(widths, {mode = mode, value = mode == "constant" and 7 or nil})
      for _, view in ipairs{padded, padded:narrow(2, 2, 2):flip(1), padded:transpose(1, 2)} do
        local copy = view:copy()
        for i = 1, view:size(1) do
          for j = 1, view:size(2) do
            local channel = (i + j) % view:size(3) + 1
            assert(view:get(i, j, channel) == copy:get(i, j, channel))
          end
        end
      end
    end
  end)

  it("writes rows between borders of any width, as it does columns, and nothing beside them #math", function()
    local rng = st.random(5)
    helpers.each_arch(function()
      for case = 1, 280 do
        local mode = ({"constant", "edge", "reflect", "wrap"})[case % 4 + 1]
        local dtype = ({"uint8", "uint8", "int16", "float32", "complex128"})[case % 5 + 1]
        local source = rng:integers(1, 255, {2, 3, case, case % 7 == 0 and 3 or 1}):astype(dtype)
        local before, after = case % 19, case % 3
        if case % 9 < 4 then before, after = after, before end
        local view = source:pad({{0, 1}, {2, 1}, {before, after}, {0, 0}},
          {mode = mode, value = mode == "constant" and 7 or nil})
        if case % 11 < 3 then view = view[{{}, {-1, 1, -1}, {2, -1}}] end
        local expected = view:transpose(2, 3):copy():transpose(2, 3):pad{{0, 0}, {0, 0}, {1, 1}, {0, 0}}
        local frame = st.zeros_like(expected)
        frame[{{}, {}, {2, -2}}] = view
        assert.is_true(st.equal(expected:transpose(2, 3), frame:transpose(2, 3)), case)
      end
    end)
  end)

  it("reverses, drops and repeats the channels of pixels", function()
    local views = {
      function(t) return t:flip(2) end,
      function(t) return t:narrow(2, 2, t:size(2) - 1) end,
      function(t) return t:narrow(2, 1, t:size(2) - 1):flip(2) end,
      function(t) return t:narrow(2, 1, 1):broadcast_to{#t, 3} end,
    }
    for _, dtype in ipairs{"uint8", "uint16", "uint32"} do
      for channels = 2, 6 do
        for pixels = 63, 90, 3 do
          for _, view_of in ipairs(views) do
            local view = view_of(counting({pixels, channels}, dtype))
            local expected = st.tensor(view:totable(), dtype):tobytes() .. ("\0"):rep(view[1]:nbytes())
            helpers.each_arch(function()
              local frame = st.zeros({pixels + 1, view:size(2)}, dtype)
              frame:narrow(1, 1, pixels):assign(view)
              assert.equal(expected, frame:tobytes())
            end)
          end
        end
      end
    end
  end)
end)

devices.describe_device("to", function(device)
  it("moves into an out, both ways, with no new storage", function()
    local source, back = counting{3, 100}, st.zeros({4, 100}, "int64")
    local resident = st.empty_like(source, {device = device})
    helpers.within_memory(0, function()
      assert.equal(resident, source:to(device, {out = resident}))
      resident[2]:to("cpu", {out = back[4]})
    end)
    assert.tensor_equal(source[2], back[4])
    assert.tensor_equal(source:astype "float64", resident:to("cpu", {out = st.empty{100, 3}:transpose()}))
    assert.same(source:totable(), resident:totable())
    assert.tensor_equal(source:astype "int8", st.tensor(source, {dtype = "int8", device = device}))
    raises(function() source:to(device, {out = source}) end, "different devices")
  end)
end)

describe("assign and fill", function()
  it("broadcast, convert upward and return the destination", function()
    local t = st.zeros({2, 2}, "float32")
    assert.equal(t, t:assign(st.tensor({1, 2}, "int8")))
    assert.tensor_equal({{1, 2}, {1, 2}}, t)
    assert.tensor_equal({{5, 6}, {5, 6}}, t:assign(ints{{{5, 6}}}))
    assert.equal(t, t:fill(true))
    assert.tensor_equal({{1, 1}, {1, 1}}, t)
    assert.tensor_equal({44}, st.zeros({1}, "uint8"):assign(ints{300}))
    raises(function() t:fill{1} end, "fill: the value must be")
    raises(function() st.zeros({1}, "bool"):assign(ints{1}) end, "astype")
  end)

  it("read the whole source before they write", function()
    for _, count in ipairs{6, 100000} do
      local line = counting{count}
      assert.tensor_equal(st.range(count, 1, -1), line:assign(line:flip(1)))
      line[{{2, -1}}] = line[{{1, -2}}]
      assert.tensor_equal(st.range(count, 2, -1), line[{{2, -1}}])
    end
    local square = counting{70, 70}
    assert.tensor_equal(counting{70, 70}:transpose(), square:assign(square:transpose()))
    local ring = counting{5}
    assert.tensor_equal({5, 1, 2, 3, 4}, ring:assign(ring:pad({{1, 0}}, {mode = "wrap"})[{{1, 5}}]))
    local words = st.tensor({0x0201, 0x0403}, "uint16")
    assert.tensor_equal({1, 2}, words:assign(words:bitcast "uint8"[{{1, 2}}]))
  end)
end)

describe("bytes", function()
  it("come out in row-major order, up to any limit", function()
    local t = counting({2, 3}, "int16"):transpose()
    local all = string.pack("i2i2i2i2i2i2", 1, 4, 2, 5, 3, 6)
    for limit = 0, 13 do assert.equal(all:sub(1, limit), t:tobytes(limit)) end
    assert.equal("", st.zeros{0, 3}:tobytes())
    raises(function() t:tobytes(-1) end, "must not be negative")
  end)

  it("stop at the limit, however large the view", function()
    local vast = st.tensor({1, 2, 3}, "uint8"):broadcast_to{two_to(30), two_to(30), 3}
    assert.equal("\1\2\3\1\2", vast:tobytes(5))
    assert.same({4, 0}, {vast:copy_to(st.zeros({1}, "float32"))})
    raises(function() vast:tobytes() end, "not enough memory")
    raises(function() vast:totable() end, "not enough memory")
  end)

  it("go in at any alignment and any strides", function()
    local records = "x" .. string.pack("<fBfBfB", 1.5, 7, 2.5, 8, 3.5, 9)
    assert.tensor_equal({1.5, 2.5, 3.5}, st.frombytes(records, "float32", {3}, {offset = 1, strides = {5}}))
    assert.tensor_equal({{9, 9}, {8, 8}}, st.frombytes(records, "uint8", {2, 2}, {offset = 15, strides = {-5, 0}}))
    assert.same({0}, st.frombytes("", "float64", {0}):shape())
    local large = counting({90, 70}, "float64")
    assert.tensor_equal(large:transpose(),
      st.frombytes("abc" .. large:tobytes(), "float64", {70, 90}, {offset = 3, strides = {8, 560}}))
  end)

  it("are never read from outside the string #integers", function()
    for _, settings in ipairs{
      {offset = 1}, {offset = -1}, {strides = {5}}, {strides = {-4}}, {offset = math.maxinteger},
      {strides = {math.maxinteger}}, {strides = {math.mininteger}, offset = 4},
    } do
      raises(function() st.frombytes("12345678", "int32", {2}, settings) end, "outside the string's 8 bytes")
    end
    raises(function() st.frombytes("1234", "int32", {1}, {strides = {4, 4}}) end, "equally many")
    raises(function() st.frombytes(1234, "int32", {1}) end, "must be a string")
  end)
end)

describe("copy_to", function()
  it("reports the bytes written and what is left of the limit", function()
    local source, target = counting({2, 2}, "int16"):transpose(), st.full({10}, 255, "uint8")
    assert.same({3, 0}, {source:copy_to(target, 3)})
    assert.tensor_equal({1, 0, 3, 255}, target[{{1, 4}}])
    assert.same({8, 2}, {source:copy_to(target)})
    assert.same({8, 2}, {source:copy_to(target, 99)})
    assert.tensor_equal({1, 0, 3, 0, 2, 0, 4, 0, 255, 255}, target)
    assert.same({0, 10}, {st.zeros{0}:copy_to(target)})
  end)

  it("may overlap, but needs a dense destination", function()
    local t = counting{2, 2}
    t:transpose():copy_to(t)
    assert.tensor_equal({{1, 3}, {2, 4}}, t)
    raises(function() t:copy_to(t:transpose()) end, "must be contiguous")
  end)
end)

describe("copy_plan", function()
  it("finds the longest dense trailing run", function()
    local t = st.zeros({2, 3, 4}, "float32")
    assert.same({packet_size = 96}, t:copy_plan())
    assert.same({packet_size = 32, first_strided_dim = 1}, t:narrow(2, 1, 2):copy_plan())
    assert.same({packet_size = 4, first_strided_dim = 3}, t:flip(3):copy_plan())
    assert.same({packet_size = 16, first_strided_dim = 1}, t:narrow(2, 2, 1):copy_plan())
    assert.same({packet_size = 4}, t:slice(1, 1, 1):copy_plan())
    assert.same({packet_size = 0}, t[{{1, 0}}]:transpose():copy_plan())
  end)
end)

describe("past 2^31 elements #slow", function()
  it("views, copies and reductions are right", function()
    local rows, columns = 46349, 46351
    local across, down = st.range(1, columns):astype "uint8", (st.range(1, rows) * 7):astype "uint8"
    local large = across + down:unsqueeze(2)
    assert.is_true(large:size() > two_to(31))
    local function expected(row, column) return (7 * row + column) % 256 end
    local line = large:flatten()
    assert.equal(expected(rows, columns), line[rows * columns])
    assert.equal(expected(rows, columns - 2), line:embed(1, {2, 2}, {-1, -1}, #line - 1):get(2, 2))
    assert.equal(expected(rows, columns), large:pad{{1, 1}, {1, 1}}:merge(1, 2)[-columns - 4])

    local turned = large:transpose():copy()
    local flipped = line:flip(1):copy()
    for _, place in ipairs{{1, 1}, {rows, columns}, {rows, 1}, {1, columns}, {46340, 40000}} do
      local row, column = table.unpack(place)
      assert.equal(expected(row, column), turned:get(column, row))
      assert.equal(expected(row, column), flipped[-((row - 1) * columns + column)])
    end
    assert.is_true(st.fuse(function(t, a, b) return t:eq(a + b):all() end)(turned, across:unsqueeze(2), down))
    assert.equal(large:sum(), flipped:sum())
    flipped:fill(0)
    flipped[-2] = 1
    assert.equal(#flipped - 1, flipped:argmax())
    for _, t in ipairs{large, line, turned, flipped} do t:free() end
  end)
end)
