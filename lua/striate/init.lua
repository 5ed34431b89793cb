---Striate: strided tensors, packet math and OpenCL for Lua 5.4.
---@type striate
local striate = require "striate.core"

return striate
