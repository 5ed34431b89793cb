---The table `st.signal`, as a module.
---@type striate
local striate = require "striate"

return striate.signal
