-- A script cannot tell that a function's file is compiled only at its first call.
local helpers = require "spec.support.helpers"
local st = require "striate"

local function run(source)
  local ok, output = helpers.run_lua('local st = require "striate"; ' .. source)
  assert.is_true(ok, output)
  return output
end

describe("a deferred function", function()
  it("is listed, and is the same value, before and after its first call", function()
    run [[
      local listed, t = {}, st.ones{2}
      for name, member in pairs(st) do listed[name] = member end
      assert(listed.allclose == t.allclose and t:allclose(1) and listed.allclose(t, 1))
      for name, member in pairs(st) do assert(listed[name] == member) end
      assert(st.no_such_name == nil and t.no_such_name == nil and getmetatable(st) == nil)]]
  end)

  it("checks the arguments of its first call, and shows once in a profile", function()
    assert.matches("allclose: expected at most 3 arguments", run "print(pcall(st.allclose, 1, 2, 3, 4))")
    run [[
      local rows = st.profile(st.allclose, st.ones{2}, 1)
      assert(#rows == 1 and rows[1].op == "allclose" and rows[1].calls == 1)]]
  end)

  it("loads while a function is traced, and inside a finalizer", function()
    run "assert(st.fuse(function(x) return x:allclose(x) end)(st.ones{2}))"
    run [[
      local answer
      setmetatable({}, {__gc = function() answer = st.allclose(st.ones{2}, 1) end})
      collectgarbage()
      assert(answer == true)]]
  end)

  it("is defined by its file, and is a method if that says so", function()
    local _, listing = helpers.shell "find lua/striate/library/deferred -name '*.lua' -exec cat {} +"
    local t, count = st.ones{2}, 0
    for name, rest in listing:gmatch '\n  name = "([%w_]+)",([^\n]*)' do
      local owner = st[rest:match 'group = "(%a+)"'] or st
      assert.is_function(owner[name], name)
      assert.equal(rest:find "method = true" ~= nil, t[name] == owner[name], name)
      if owner == st and t[name] ~= owner[name] then assert.is_nil(t[name], name) end
      count = count + 1
    end
    assert.is_true(count > 0)
  end)
end)
