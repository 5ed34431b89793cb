---What the Tab key does at the prompt.
local _G, ipairs, math, next, pairs, rawget, table, type = _G, ipairs, math, next, pairs, rawget, table, type

local st = require "striate"

local LINE_WIDTH = 78

---Follows a path such as `st.linalg` from the globals, with no metamethod.
---@param path string
---@return any
local function value_at(path)
  local value = _G
  for name in path:gmatch "[%w_]+" do value = type(value) == "table" and rawget(value, name) or nil end
  return value
end

---The methods of a userdata cannot be listed, so this tries each name in the reference.
---@param value any
---@return table<string, any>
local function members_of(value)
  if type(value) == "table" then return value end
  local members = {}
  for name in type(value) == "userdata" and st.help():gmatch "[%w_]+" or pairs{} do members[name] = value[name] end
  return members
end

---@param names string[]
---@return string
local function in_columns(names)
  local width, cells = 0, {}
  for _, name in ipairs(names) do width = math.max(width, #name + 2) end
  local columns = math.max(math.floor(LINE_WIDTH / width), 1)
  for place, name in ipairs(names) do
    local ends_line = place % columns == 0 and place < #names
    cells[place] = name .. (ends_line and "\n" or (" "):rep(width - #name))
  end
  return table.concat(cells)
end

---@param typed string The line up to the cursor.
---@return string insertion
---@return string? choices
return function(typed)
  if not typed:find "%S" then return "  " end
  local path, start = typed:match "[%w_.:]*$":match "^(.-)([%w_]*)$"
  local names = {}
  for name in next, members_of(path == "" and _G or path:find "^[%a_]" and value_at(path)) do
    if type(name) == "string" and name:sub(1, #start) == start then names[#names + 1] = name end
  end
  if #names == 0 then return "" end
  table.sort(names)
  local first, last, shared = names[1], names[#names], #start
  while shared < #first and first:byte(shared + 1) == last:byte(shared + 1) do shared = shared + 1 end
  return first:sub(#start + 1, shared), shared == #start and #names > 1 and in_columns(names) or nil
end
