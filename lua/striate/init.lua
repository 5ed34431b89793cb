---Striate: strided tensors, packet math and OpenCL for Lua.
---@type striate
local striate = require "striate.core"

return striate
