-- Index tensors and masks among the slices in brackets, and the functions that are built on them.
local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local raises, T = helpers.raises, helpers.tensor

local function cube()
  return st.range(1, 60):reshape{3, 4, 5}
end

describe("tensors in brackets", function()
  it("broadcast, and take the place of their axes", function()
    assert.tensor_equal(T{{16, 17, 18, 19, 20}, {41, 42, 43, 44, 45}}, cube()[{T{1, -1}, T({4, 1}, "uint8")}])
    assert.tensor_equal(cube():take({5, 1}, 3), cube()[{{}, {}, T{5, 1}}])
    assert.tensor_equal(T{{{21, 22}, {36, 37}}}, cube()[{{2, 2}, T{{1}, {4}}, T{1, 2}}])
    assert.equal(34, cube()[{T(2), 3, T(4)}])
    assert.same({0, 5}, cube()[{st.zeros({0}, "int64"), 1}]:shape())
  end)

  it("come first when a range parts them from each other or from a number", function()
    assert.tensor_equal(T{{1, 6, 11, 16}, {45, 50, 55, 60}}, cube()[{T{1, 3}, {}, T{1, 5}}])
    assert.tensor_equal(T{{21, 26, 31, 36}, {25, 30, 35, 40}}, cube()[{2, {}, T{1, 5}}])
    assert.tensor_equal(T{{6, 10}, {26, 30}, {46, 50}}, cube()[{{}, 2, T{1, 5}}])
  end)

  it("may be masks over one axis or several", function()
    assert.tensor_equal(cube():take({1, 4}, 2), cube()[{{}, T{true, false, false, true}}])
    assert.tensor_equal(T{{19, 20}, {39, 40}, {59, 60}}, cube()[{{}, cube()[1]:gt(18)}])
    assert.tensor_equal(T{2, 43}, cube()[{T{true, false, true}, 1, T{2, 3}}])
  end)

  it("read and write any view as they do its copy, whether they select little or much", function()
    local rng = st.random(1)
    for _, count in ipairs{3, 5000} do
      local base = rng:integers(0, 999, {40, 30, 20}, "int32")
      local key = {rng:integers(1, 20, {count}), {2, -1, 3}, rng:integers(1, 20, {count})}
      for _, view in ipairs{base:permute{3, 1, 2}, base:flip(2):slice({1, -1, 2}), base:pad(1)} do
        local dense, values = view:copy(), rng:integers(0, 9, {count, 1}, "int8")
        assert.tensor_equal(dense[key], view[key])
        for i = 1, 3 do assert.tensor_equal(view[{key[1][i], key[2], key[3][i]}], view[key][i]) end
        if view:is_writable() then
          view[key] = values
          for i = 1, count do dense[{key[1][i], key[2], key[3][i]}] = values[i] end
          assert.tensor_equal(dense, view)
        end
      end
    end
  end)

  it("assign numbers, nested tables and overlapping tensors", function()
    local t = T{{1, 2}, {2, 1}}
    t[{t[1], t[2]}] = {7, 8}
    assert.tensor_equal(T{{1, 7}, {8, 1}}, t)
    t[{{}, T{2, 1}}] = t
    assert.tensor_equal(T{{7, 1}, {1, 8}}, t)
    t[{T{false, true}, 1}] = 0
    assert.tensor_equal(T{{7, 1}, {0, 8}}, t)
  end)

  it("refuse a bad key, and then write nothing #integers", function()
    local t = cube()
    for message, key in pairs{
      ["index 6 is out of range for axis 3"] = {1, T{1, 1}, T{1, 6}},
      ["index 0"] = {{}, T{0}},
      ["do not broadcast"] = {T{1, 2}, T{1, 2, 3}},
      ["indices must be integers, got float64"] = {{}, T{1.0}},
      ["a mask of shape {2} does not match axis 2, of length 4"] = {1, T{true, true}},
      ["has rank 3, got 4 indices"] = {1, 1, t[1]:gt(0)},
      ["must have an axis"] = {T(true)},
    } do
      raises(function() return t[key] end, message)
      raises(function() t[key] = 0 end, message)
    end
    raises(function() t[{{}, T{1}}] = T{1, 2} end, "{2}")
    raises(function() t[{{}, T{1}}] = 0.5 end, "0.5")
    raises(function() t:broadcast_to{2, 3, 4, 5}[{1, T{1}}] = 0 end, "read-only")
    assert.tensor_equal(cube(), t)
  end)
end)

describe("take_along_axis and put_along_axis", function()
  it("give each line its own indices, along any axis", function()
    local t = st.random(2):normal{3, 4, 5}
    for axis = 1, 3 do
      assert.tensor_equal(t:sort(axis), t:take_along_axis(t:argsort(axis), axis))
      assert.tensor_equal(t, st.zeros_like(t):put_along_axis(t:argsort(axis), t:sort(axis), axis))
    end
    assert.tensor_equal(T{{2, 1}, {4, 3}}, T{{1, 2}, {3, 4}}:take_along_axis{{-1, 1}})
  end)

  it("agree with brackets for any layout and broadcast, past one block and on several threads", function()
    local rng = st.random(3)
    local dense = rng:normal{37, 50, 23}
    local function key_along(t, indices, axis)
      local key = {}
      for i = 1, 3 do
        local shape = {1, 1, 1}
        shape[i] = t:size(i)
        key[i] = i == axis and indices or st.range(1, t:size(i)):reshape(shape)
      end
      return key
    end
    helpers.with_threads(3, function()
      for _, view in ipairs{
        function(t) return t end, function(t) return t:flip(1):transpose() end,
        function(t) return t:narrow(1, 2, 1) end,
      } do
        for axis = 1, 3 do
          for _, lone in ipairs{0, 2} do
            local t, shape = view(dense), view(dense):shape()
            shape[1], shape[axis] = 37, 61
            if lone > 0 then shape[lone] = 1 end
            local indices = rng:integers(1, t:size(axis), shape) * (1 - lone)
            local key = key_along(t, indices, axis)
            local expected = t[key]
            assert.tensor_equal(expected, t:take_along_axis(indices, axis))
            assert.tensor_equal(expected, t:pad{{1, 0}, {0, 0}, {0, 0}}[{{2, -1}}]:take_along_axis(indices, axis))
            local values, ours, theirs = rng:normal(expected:shape()), dense:copy(), dense:copy()
            view(ours):put_along_axis(indices, values, axis)
            view(theirs)[key] = values
            assert.tensor_equal(theirs, ours)
          end
        end
      end
    end)
  end)

  it("read indices that they overwrite, and change nothing if one is bad", function()
    local t = T{{2, 1}, {1, 2}}
    assert.tensor_equal(T{{1, 2}, {1, 2}}, t:take_along_axis(t, {out = t}))
    assert.tensor_equal(T{{2, 1}, {2, 1}}, t:put_along_axis(t, t:flip(2)))
    raises(function() t:take_along_axis({{2, 1}, {1, 3}}, {out = t}) end, "index 3 is out of range for axis 2")
    raises(function() t:put_along_axis({{2, 1}, {0, 1}}, 7) end, "index 0 is out of range for axis 2")
    assert.tensor_equal(T{{2, 1}, {2, 1}}, t)
  end)

  it("refuse indices of another shape or kind", function()
    raises(function() cube():take_along_axis{1} end, "take_along_axis: indices of shape {1} do not match")
    raises(function() T{1, 2}:take_along_axis{true, false} end, "must be integers")
    raises(function() T{1, 2}:put_along_axis({3}, 0) end, "put_along_axis: index 3 is out of range")
  end)
end)

describe("combine by min and max #math", function()
  it("keeps each element's extreme, in every dtype and width", function()
    local rng = st.random(3)
    for _, dtype in ipairs{table.unpack(helpers.dtypes, 2)} do
      for _, width in ipairs{1, 20} do
        local values, places = rng:integers(-99, 99, {30, width}):astype(dtype), st.range(1, 30) % 2 + 1
        for _, how in ipairs{"min", "max"} do
          local expected = st[how](values:reshape{15, 2, width}, 1):flip(1)
          assert.tensor_equal(expected, values[{{2, 1, -1}}]:copy():put(places, values, {combine = how}))
        end
      end
    end
  end)

  it("propagates NaN", function()
    for _, dtype in ipairs(helpers.float_dtypes) do
      for _, how in ipairs{"min", "max"} do
        local t = T({1, 0 / 0, 1}, dtype):put({1, 1, 2, 3}, {0 / 0, 1, 1, 1}, {combine = how})
        assert.tensor_equal(T{true, true, false}, t:isnan())
      end
    end
  end)

  it("updates the out of math, reductions and fused functions", function()
    assert.tensor_equal(T{3, 5}, st.add(T{1, 2}, 2, {out = T{0, 5}, combine = "max"}))
    assert.tensor_equal(T{0, 6}, T{{1, 2}, {3, 4}}:sum{axis = 1, out = T{0, 9}, combine = "min"})
    assert.tensor_equal(T{2, 5}, st.fuse(function(x) return x:flip(1) end)(T{1, 2}, {out = T{0, 5}, combine = "max"}))
  end)
end)
