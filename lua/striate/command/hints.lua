---Explains those of Lua's own errors that come from the habits of NumPy or Torch7.
local ipairs, pcall = ipairs, pcall

local st = require "striate"

local MODULE_HINT = "Striate is in the global st, and st.help() lists its names."
local LEAVING_HINT = "Ctrl-D or os.exit() leaves."
local GLOBAL_HINTS = {np = MODULE_HINT, numpy = MODULE_HINT, torch = MODULE_HINT, striate = MODULE_HINT,
  help = MODULE_HINT, exit = LEAVING_HINT, quit = LEAVING_HINT}
local SYNTAX_HINTS = {
  {"^%s*import%s", MODULE_HINT},
  {"%*%*", "A power is a ^ b."},
  {"!=", "Lua writes a ~= b. For a mask, use a:ne(b)."},
  {"[-+*/]=", "Lua has no += or the like. To change a tensor in place, use a:add_(b), sub_, mul_ or div_."},
  {"@", "A matrix product is a:matmul(b)."},
  {"%[[-%d%s,]*:[-%d%s,:]*%]", "A slice is t[{{first, last}}], counted from 1 and with both ends. {} is a whole axis."},
}

local hints = {}

---@param name string
---@return string?
local function help(name)
  local is_known, text = pcall(st.help, name)
  return is_known and text or nil
end

---Takes apart "attempt to call a nil value (field 'x')", or LuaJIT's form of it.
---@param message string
---@return string? action
---@return string? type
---@return string? place "field", "method" or "global"
---@return string? name
local function read_attempt(message)
  local action, kind, place, name = message:match "attempt to (.-) an? (%a+) value %((%a+) '([%w_]+)'%)"
  if not action then
    action, place, name, kind = message:match "attempt to (.-) (%a+) '([%w_]+)' %(an? (%a+) value%)"
  end
  return action, kind, place, name
end

---@param message string
---@return string?
function hints.for_error(message)
  if message:find "number expected, got striate.tensor" or message:find "'for' .*striate.tensor" then
    return "A tensor is not a Lua number. t:item() gives the value of its only element."
  end
  local action, kind, place, name = read_attempt(message)
  if not name then return nil end
  if place == "global" then
    return kind == "nil" and (GLOBAL_HINTS[name] or action == "call" and st[name] and help("st." .. name)) or nil
  end
  local text = (place == "field" or place == "method") and help(name)
  if not text then return nil end
  if kind == "function" then return ("%s is a function, so call it:\n\n%s"):format(name, text) end
  -- A missing field is seldom Striate's, unless it was called or has a name from another library.
  -- Even then it may be a string's or a table's, since Lua's message does not say whose it is.
  return (action == "call" or kind == "nil" and text:find "^For ") and "In Striate:\n" .. text or nil
end

---@param source string Code whose value is nil.
---@return string?
function hints.for_nil(source)
  return GLOBAL_HINTS[source:match "^%s*(%a+)%s*$"]
end

---@param source string Code that does not compile.
---@return string?
function hints.for_syntax(source)
  for _, rule in ipairs(SYNTAX_HINTS) do
    if source:find(rule[1]) then return rule[2] end
  end
end

---@param message string?
---@param hint string?
---@return string?
function hints.with_hint(message, hint)
  return hint and message .. "\n\n" .. hint or message
end

return hints
