---Runs a user's code, and words its errors.
local debug, select, tostring, type, xpcall = debug, select, tostring, type, xpcall

local hints = require "striate.command.hints"

local unpack = table.unpack or rawget(_G, "unpack")

---@param failure any
---@return string
local function text_of(failure)
  local metatable = debug.getmetatable(failure)
  local has_text = type(failure) == "string" or type(failure) == "number" or metatable and metatable.__tostring
  return has_text and tostring(failure) or ("the error is a %s value"):format(type(failure))
end

---The message, the user's part of the traceback if that tells more than the message, and any hint.
---@param failure any
---@return string?
local function report(failure)
  local message = text_of(failure)
  local frames = debug.traceback("", 2):match "^(.*)\n[^\n]*xpcall'.-\n[^\n]*command/run%.lua" or ""
  local _, lines_of_code = frames:gsub(":%d+: in ", "")
  return hints.with_hint(message .. (lines_of_code > 1 and frames or ""), hints.for_error(message))
end

---@param ... any
---@return {n: integer, [integer]: any}
local function pack(...)
  return {n = select("#", ...), ...}
end

---@param chunk function
---@param arguments any[]
---@return {n: integer, [integer]: any} results True and what the chunk returned, or false and a report.
return function(chunk, arguments)
  return pack(xpcall(chunk, report, unpack(arguments)))
end
