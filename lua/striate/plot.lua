---The table `st.plot`, as a module.
---@type striate
local striate = require "striate"

return striate.plot
