local st = require "striate"
local raises = require "spec.support.helpers".raises
local unsafe = require "striate.unsafe"
require "striate.assertions"

local function collect()
  for _ = 1, 4 do collectgarbage() end
end

describe("striate.unsafe", function()
  it("wraps the address and strides of any strided view", function()
    local t = st.range(1, 24, "int16"):reshape{2, 3, 4}
    local views = {t, t:transpose(1, 3), t:flip(2)[2], t:slice(1, 2, 3), t:slice{2, 1}, t[1]:broadcast_to{2, 3, 4}}
    for _, view in ipairs(views) do
      assert.tensor_equal(view, unsafe.wrap(unsafe.pointer(view), "int16", view:shape(), {strides = view:strides()}))
    end
  end)

  it("shares memory, and sees that a wrapper overlaps its source", function()
    local t = st.range(1, 1000)
    local alias = unsafe.wrap(unsafe.pointer(t), "int64", 1000, {owner = t})
    alias:assign(t:flip(1))
    assert.tensor_equal(st.range(1000, 1, -1), t)
    raises(function() unsafe.wrap(unsafe.pointer(t), "int64", 2, {readonly = true}):fill(0) end, "only be read")
  end)

  it("keeps the owner until the last view goes", function()
    local owners = setmetatable({}, {__mode = "k"})
    local function wrap_and_drop()
      local owner = {st.range(1, 100)}
      owners[owner] = true
      return unsafe.wrap(unsafe.pointer(owner[1]), "int64", {10, 10}, {owner = owner})[10]
    end
    local row = wrap_and_drop()
    collect()
    assert.is_not_nil(next(owners))
    assert.tensor_equal(st.range(91, 100), row)
    row:free()
    collect()
    assert.is_nil(next(owners))
  end)

  it("keeps an address valid after its tensor is freed, until that is collected", function()
    local t = st.full(1000, 7, "int64")
    local alias = unsafe.wrap(unsafe.pointer(t), "int64", 1000, {owner = t})
    t:free()
    st.zeros(1000, "int64")
    assert.equal(7000, alias:sum())
  end)

  it("refuses what it can tell is wrong", function()
    local t = st.zeros(4)
    local address = unsafe.pointer(t)
    raises(function() unsafe.pointer{} end, "pointer: expected a tensor")
    raises(function() unsafe.pointer(t:pad(1)) end, "has no strides")
    raises(function() st.fuse(function(x) return unsafe.pointer(x) end)(t) end, "cannot be fused")
    raises(function() unsafe.wrap("abcd", "uint8", 4) end, "a light userdata or an integer")
    raises(function() unsafe.wrap(0, "uint8", 4) end, "NULL")
    raises(function() unsafe.wrap(4097, "float32", 4) end, "not a multiple")
    raises(function() unsafe.wrap(address, "float64", -1, {owner = t}) end, "-1")
    raises(function() unsafe.wrap(address, "float64", {2, 2}, {strides = {1}}) end, "strides has 1 entries")
    raises(function() unsafe.wrap(address, "float64", 2, {strides = {2 ^ 62}}) end, "overflows")
  end)
end)
