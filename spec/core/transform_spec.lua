local st = require "striate"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local transform, raises, random = st.transform, helpers.raises, math.random

describe("st.transform", function()
  it("describes an embed", function()
    local embed = transform.embed({2, 3}, {-4, 1}, 4)
    assert.same({{2, 3}, 2, 1, {-4, 1}},
      {embed:upper_lengths(), embed:upper_ndim(), embed:lower_ndim(), embed:coefficients()})
    assert.is_true(embed:is_linear() and embed:always_valid() and embed:is_valid{2, -1})
    assert.is_false(embed:is_valid{3, 1})
    assert.same({3}, embed:lower_index{2, 3})
    assert.equal("embed({2, 3}, {-4, 1}, 4)", tostring(embed))
    assert.tensor_equal({{5, 6, 7}, {1, 2, 3}}, st.range(1, 8):transform(1, embed))
  end)

  it("describes a pad", function()
    local pad = transform.pad(3, 1, 2)
    assert.same({6}, pad:upper_lengths())
    assert.is_true(pad:is_linear() and not pad:always_valid() and transform.pad(3, 0, 0):always_valid())
    for place, valid in ipairs{false, true, true, true, false, false} do
      assert.equal(valid, pad:is_valid{place})
    end
    assert.equal("pad(3, 1, 2)", tostring(pad))
    assert.tensor_equal({{0, 1, 1, 1, 0, 0}}, st.ones{1, 3}:transform(2, pad))
  end)

  it("describes a merge", function()
    local merge = transform.merge{3, 2}
    assert.same({{6}, 1, 2}, {merge:upper_lengths(), merge:upper_ndim(), merge:lower_ndim()})
    assert.is_true(merge:always_valid() and not merge:is_linear())
    assert.same({{2, 1}, {1, -1}}, {merge:update_lower_index({1, 2}, {2}, {1})})
    assert.equal("merge({3, 2})", tostring(merge))
    assert.tensor_equal({1, 4, 2, 5, 3, 6}, st.range(1, 6):reshape{2, 3}:transpose():transform(1, merge))
  end)

  -- Each gives a transform and a tensor of distinct values that it applies to.
  local makers = {
    function()
      local lengths, coefficients = {}, {}
      for k = 1, random(4) do lengths[k], coefficients[k] = random(5), random(-6, 6) end
      return transform.embed(lengths, coefficients, 100), st.range(1, 200)
    end,
    function()
      local length = random(6)
      return transform.pad(length, random(0, 3), random(0, 3)), st.range(1, length)
    end,
    function()
      local lengths, size = {}, 1
      for k = 1, random(4) do lengths[k] = random(5) size = size * lengths[k] end
      return transform.merge(lengths), st.range(1, size):reshape(lengths):flip(1)
    end,
  }

  it("updates a lower index to that of the moved index, which is where the view reads", function()
    for seed = 1, 300 do
      math.randomseed(seed)
      local x, source = makers[seed % 3 + 1]()
      local view, lengths, upper = source:transform(1, x), x:upper_lengths(), {}
      for axis, length in ipairs(lengths) do upper[axis] = random(length) end
      local lower = x:lower_index(upper)
      for _ = 1, 10 do
        local moved, step = {}, {}
        for axis, length in ipairs(lengths) do
          moved[axis] = random(length)
          step[axis] = moved[axis] - upper[axis]
        end
        local updated, difference = x:update_lower_index(lower, upper, step)
        assert.same(x:lower_index(moved), updated)
        for axis, place in ipairs(lower) do assert.equal(updated[axis], place + difference[axis]) end
        assert.equal(x:is_valid(moved) and source[updated] or 0, view[moved])
        lower, upper = updated, moved
      end
    end
  end)

  it("refuses what does not fit #integers", function()
    local pad = transform.pad(3, 1, 1)
    raises(function() transform.embed({3}, {math.maxinteger}) end, "overflow")
    raises(function() transform.pad(3, -1, 0) end, "must not be negative")
    raises(function() transform.merge{} end, "at least one length")
    raises(function() pad:lower_index{6} end, "index 6 is out of range")
    raises(function() pad:lower_index{1, 1} end, "must have 1 entries")
    raises(function() pad:update_lower_index({1}, {2}, {math.maxinteger}) end, "leaves the upper lengths")
    raises(function() pad:update_lower_index({math.mininteger}, {2}, {1}) end, "overflows")
    raises(function() pad:coefficients() end, "only an embed")
    raises(function() st.ones{4}:transform(1, pad) end, "takes lengths {3}")
    raises(function() st.ones{2, 3}:transform(2, transform.merge{3, 1}) end, "takes lengths {3, 1}")
    raises(function() st.ones{4}:transform(1, {}) end, "must be a striate.transform")
  end)
end)
