---The table `st.linalg`, as a module.
---@type striate
local striate = require "striate"

return striate.linalg
