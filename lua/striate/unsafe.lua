---Addresses of tensors, and tensors over addresses. A wrong one can crash the process.
---
---A sandbox has no `package.loadlib`, so this file is of no use in one.
local path = package.loadlib and package.searchpath("striate.core", package.cpath)
local open = path and package.loadlib(path, "luaopen_striate_unsafe")
if not open then error("striate.unsafe needs package.loadlib, or a host that calls striate_allow_unsafe", 0) end

---@type striate.Unsafe
return open()
