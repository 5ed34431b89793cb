---The table `st.nn`, as a module.
---@type striate
local striate = require "striate"

return striate.nn
