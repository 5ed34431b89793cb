local st = require "striate"
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local model = require "spec.support.model"
local raises, two_to = helpers.raises, helpers.two_to

describe("concat and stack", function()
  it("put each part in its place, along each axis and from any layout", function()
    for _, dtype in ipairs{"bool", "int16", "float32", "uint64"} do
      local parts = model.layouts(model.scrambled({2, 3, 4}, dtype, 0, 9))
      parts[1] = model.scrambled({2, 3, 4}, dtype, 0, 9, 7)
      for axis = 1, 4 do
        local stacked = st.stack(parts, axis)
        for i, part in ipairs(parts) do
          assert.tensor_equal(part, stacked:select(axis, i))
          local length = axis < 4 and part:size(axis)
          if length then
            local joined = st.concat(parts, axis)
            assert.tensor_equal(part, joined:narrow(axis, (i - 1) * length + 1, length))
          end
        end
      end
    end
  end)

  it("interleave any number of channels, with long rows or short, in any layout #math", function()
    for _, dtype in ipairs{"uint8", "int16", "float32", "int64"} do
      for _, shape in ipairs{{1}, {33}, {9001}, {70, 131}, {300, 5}, {3, 4, 65}} do
        local layouts = model.layouts(st.random(1):integers(0, 99, shape):astype(dtype))
        for place, count in ipairs{2, 3, 4, 7, 63, 64} do
          local parts, columns = {}, {}
          for i = 1, count do
            parts[i] = i % 2 == 0 and layouts[(i / 2 + place) % #layouts + 1] or layouts[1] + i
            columns[i] = parts[i]:unsqueeze(-1)
          end
          helpers.with_arch(st.packet.archs()[place % #st.packet.archs() + 1], function()
            local stacked = st.stack(parts, -1)
            for i, part in ipairs(parts) do assert(st.equal(part, stacked:select(-1, i))) end
            assert.tensor_equal(stacked, st.concat(columns, -1))
          end)
        end
      end
    end
    local pixels = st.tensor{{1, 2}, {3, 4}}
    st.stack({pixels:select(2, 2), pixels:select(2, 1)}, {axis = 2, out = pixels})
    assert.tensor_equal({{2, 1}, {4, 3}}, pixels)
  end)

  it("put several channels of one part beside those of another", function()
    for _, dtype in ipairs{"uint8", "uint16", "float32"} do
      local pixels = st.random(1):integers(0, 255, {9, 41, 4}):astype(dtype)
      for cut = 0, 4 do
        local left, right = pixels:narrow(3, 1, cut), pixels:flip(3):narrow(3, 1, 4 - cut):flip(3)
        assert.tensor_equal(pixels, st.concat({left:copy(), right}, 3))
      end
    end
  end)

  it("promote, and take empty parts, scalars and out", function()
    assert.tensor_equal(st.tensor({1, -1, 0.5}, "float16"), st.concat{
      st.tensor({1}, "uint8"), st.tensor({-1}, "int8"), st.zeros({0}, "bool"),
      st.tensor({0.5}, "float16"),
    })
    assert.tensor_equal({1, 2}, st.stack{st.tensor(1), st.tensor(2)})
    local t = st.range(1, 4)
    assert.equal(t, st.concat({t:slice{3, 4}, t:slice{1, 2}}, {out = t}))
    assert.tensor_equal({3, 4, 1, 2}, t)
  end)

  it("say which part does not fit", function()
    local a = st.zeros{2, 3}
    raises(function() st.concat{a, a, st.zeros{2, 4}} end, "concat: tensor 3 has shape {2, 4}")
    raises(function() st.concat{a, st.zeros{2}} end, "tensor 2 has shape {2}")
    raises(function() st.stack{a, st.zeros{1, 3}} end, "{1, 3}", "{2, 3}")
    raises(function() st.concat{} end, "got 0")
    raises(function() st.concat{a, 5} end, "must be a tensor, got 5")
    raises(function() st.concat(a, a) end, "must be a table")
    raises(function() st.stack({a}, 4) end, "axis 4")
    local long = st.zeros({1}, "uint8"):broadcast_to{two_to(62)}
    raises(function() st.concat{long, long} end, "overflow")
  end)
end)

describe("roll", function()
  it("moves elements round the end, by any shift", function()
    local t = model.scrambled({5, 3}, "int32", 0, 99)
    for _, shift in ipairs{0, 1, -1, 5, 13, math.mininteger, math.maxinteger} do
      for axis = 1, 2 do
        local expected = model.along(t, axis, t:size(axis), "int32", function(line)
          local rolled = {}
          for i, value in ipairs(line) do rolled[(i - 1 + shift % #line) % #line + 1] = value end
          return rolled
        end)
        for _, view in ipairs(model.layouts(t)) do
          assert.tensor_equal(expected, view:roll(shift, axis))
        end
      end
    end
    assert.same({0}, st.zeros{0}:roll(2):shape())
    assert.tensor_equal(t:roll(2), t:roll(2, {out = t}))
  end)
end)

describe("tile", function()
  it("repeats along each axis, lining the axes up from the end", function()
    for _, view in ipairs(model.layouts(st.tensor{{1, 2}, {3, 4}})) do
      assert.tensor_equal({{1, 2, 1, 2}, {3, 4, 3, 4}}, view:tile(2))
      assert.tensor_equal({{{1, 2}, {3, 4}, {1, 2}, {3, 4}}}, view:tile{1, 2, 1})
      assert.same({0, 6}, view:tile{0, 3}:shape())
    end
    assert.tensor_equal({7, 7}, st.tensor(7):tile{2})
  end)

  it("repeats more axes than a view could double", function()
    local twos = {2, 2, 2, 2, 2, 2, 2, 2, 2}
    local t = model.scrambled(twos, "uint8", 0, 255)
    local expected = t
    for axis = 1, #twos do expected = st.concat({expected, expected}, axis) end
    assert.tensor_equal(expected, t:tile(twos))
  end)

  it("refuses negative and overflowing counts", function()
    raises(function() st.zeros{2}:tile{-1} end, "{2} cannot be repeated {-1}")
    raises(function() st.zeros{2}:tile{two_to(62)} end, "cannot be repeated")
  end)
end)

devices.describe_device("the toolbox", function(device)
  local t = model.scrambled({3, 4, 5}, "int32", 0, 999)

  local function assert_there(expected, actual)
    assert.equal(device, actual:device())
    assert.tensor_equal(expected, actual)
  end

  it("takes along each axis #oclgrind", function()
    local there = t:to(device)
    for axis = 1, 3 do assert_there(t:take({3, -3, 1}, axis), there:take({3, -3, 1}, axis)) end
    assert_there(t[2]:transpose():take{5, 1}, there[2]:transpose():take{5, 1})
    assert_there(t[2][3]:take{5, 1}, there[2][3][helpers.ints{9, 5, 1}:to(device):slice{2, 3}])
  end)

  it("looks bytes up, across runs and into out", function()
    local entries = model.scrambled({256, 3}, "uint8", 0, 255)
    local values = model.scrambled({20001}, "uint8", 0, 255)
    local there, out = entries:to(device), st.empty({20002}, "uint8"):to(device):slice{2, -1}
    assert_there(entries:lookup(values), there:lookup(values:to(device)))
    there:select(2, 2):lookup(values:to(device), {out = out})
    assert_there(entries:select(2, 2):lookup(values), out)
  end)

  it("checks indices", function()
    for _, bad in ipairs{0, 4, -4} do
      raises(function() t:to(device):take{1, bad} end, ("index %d is out of range"):format(bad))
    end
    raises(function() t:to(device):lookup(st.tensor({3}, "uint8"):to(device)) end, "value 3")
    raises(function() return t:to(device)[helpers.ints{1}] end, "different devices")
  end)

  it("joins and rolls", function()
    local there = t:to(device)
    assert_there(st.concat({t, t}, 2), st.concat({there, there}, 2))
    assert_there(st.stack{t, t}, st.stack{there, there})
    assert_there(t:roll(2, 3), there:roll(2, 3))
    raises(function() st.concat{there, t} end, "different devices")
  end)

  it("runs what is made of copies and expressions", function()
    local row = t[1][1]:astype "float32" / 100
    local there = row:to(device)
    assert_there(row:tile(2), there:tile(2))
    assert_there(row:diff(), there:diff())
    assert.tensor_close(row:softmax(), there:softmax())
    there[row:gt(5):to(device)] = 0
    assert_there(st.where(row:gt(5), 0, row), there)
  end)
end)
