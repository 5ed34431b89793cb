-- The library's Lua code must not depend on which numbers are integers, or on the order of a table.
local helpers = require "spec.support.helpers"

local function results(command)
  local ok, output = helpers.shell(command .. " spec/luas/results.lua")
  assert(ok, output)
  local lines = {}
  for line in output:gmatch "[^\n]+" do lines[#lines + 1] = line end
  return lines
end

describe("the everyday calls", function()
  local default = os.getenv "STRIATE_ENGINE_BUILD"
  if not default or default == helpers.build then return end

  it("give the same bits as in Lua 5.4", function()
    if not helpers.shell("test -e " .. helpers.quote(default .. "/striate/core.so")) then
      return pending "needs the build for Lua 5.4"
    end
    local expected = results(("env -u LUA_INIT LUA_PATH_5_4='lua/?/init.lua;lua/?.lua;?.lua' LUA_CPATH_5_4=%s lua5.4")
      :format(helpers.quote(default .. "/?.so")))
    local actual = results(helpers.lua)
    assert.is_true(#expected > 1000)
    assert.equal(#expected, #actual)
    for i, line in ipairs(expected) do
      -- In LuaJIT, a table of whole numbers makes a float tensor.
      if math.type or not line:find "^st%.tensor%(" then assert.equal(line, actual[i]) end
    end
  end)
end)
