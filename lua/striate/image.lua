---The table `st.image`, as a module.
---@type striate
local striate = require "striate"

return striate.image
