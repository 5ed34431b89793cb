---The table `st.fft`, as a module.
---@type striate
local striate = require "striate"

return striate.fft
