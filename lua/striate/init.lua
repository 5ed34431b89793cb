---Striate: strided tensors, packet math and OpenCL for Lua.

-- A host's sandbox may have no pcall.
if pcall then
  local loads, failure = pcall(require, "striate.core")
  -- The linker refuses most builds for another Lua before the module can check the version.
  if not loads and tostring(failure):find "undefined symbol: luaL?_" then
    failure = ("Striate was built for another Lua, and cannot run in %s (%s)"):format(_VERSION, failure)
  end
  if not loads then error(failure, 0) end
end

---@type striate
local striate = require "striate.core"

return striate
