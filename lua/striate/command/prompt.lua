---Reads lines, runs them and shows their values, until the input ends.
local debug, getmetatable, io, load, os, pcall = debug, getmetatable, io, load, os, pcall
local rawequal, select, table, tostring, type = rawequal, select, table, tostring, type

local st = require "striate"
local complete = require "striate.command.completion"
local hints = require "striate.command.hints"
local native = require "striate.command.native"
local run = require "striate.command.run"

local terminal = native "terminal"

local STANDARD_INPUT, STANDARD_OUTPUT = 0, 1

---What prints a shape can print any other table.
local table_text = getmetatable(st.memory()).__tostring

---@param prompt string
---@return string?
local function read_plainly(prompt)
  io.stdout:write(prompt)
  io.stdout:flush()
  return io.stdin:read()
end

---@return string?
local function history_path()
  local path = os.getenv "STRIATE_HISTORY" or os.getenv "HOME" and os.getenv "HOME" .. "/.striate_history"
  return path ~= "" and path or nil
end

---@return fun(prompt: string): string?
local function open_reader()
  if not terminal.is_terminal(STANDARD_INPUT) or not terminal.is_terminal(STANDARD_OUTPUT) then return read_plainly end
  local has_editor, open_editor = pcall(native, "editor")
  if has_editor then return open_editor(history_path(), complete) end
  io.stdout:write "Line editing needs libedit: install the package libedit-dev, and build Striate again.\n"
  return read_plainly
end

---Compiles an expression, or else statements. A local would be gone by the next line, so a first one is global.
---@param source string
---@return function?
---@return string? problem
local function compile(source)
  local chunk = load("return " .. source, "=stdin")
  -- In LuaJIT, an error in a tail call would not name the user's line.
  if chunk then return load("return (function(...) return ... end)(" .. source .. "\n)", "=stdin") or chunk end
  local statements, problem = load(source, "=stdin")
  if not statements then return nil, problem end
  local assignment = source:match "^%s*local%s+(function%s.*)" or source:match "^%s*local%s+([%w_,%s]+=.*)"
  return assignment and load(assignment, "=stdin") or statements
end

---@param problem string
---@return boolean
local function is_unfinished(problem)
  return problem:find "<eof>'?$" ~= nil
end

---Reads as many lines as one piece of code takes. Returns nil when the input ends.
---@param read fun(prompt: string): string?
---@return string?
local function read_source(read)
  local source = read "> "
  while source do
    local chunk, problem = compile(source)
    if chunk or not is_unfinished(problem or "") and not is_unfinished(select(2, load("return " .. source)) or "") then
      break
    end
    local more = read ">> "
    if not more then break end
    source = source .. "\n" .. more
  end
  return source
end

---@param value any
---@param source string
---@return string
local function text_of(value, source)
  if value == nil then return hints.for_nil(source) or "nil" end
  if rawequal(value, st) then return st.help() end
  local group = type(value) == "table" and source:match "^%s*st%.(%l+)%s*$"
  if group and rawequal(value, st[group]) then return select(2, pcall(st.help, group)) end
  if type(value) == "table" and getmetatable(value) == nil then return table_text(value) end
  local name = type(value) == "function" and source:match "^[%w_.]+%.([%w_]+)%s*$"
  local is_ours = name and debug.getinfo(value, "u").nups > 0 and debug.getinfo(value, "S").what == "C"
  local has_help, help = pcall(st.help, is_ours and name)
  return has_help and help or tostring(value)
end

---@param results {n: integer, [integer]: any}
---@param source string
local function show(results, source)
  local texts = {}
  for place = 2, results.n do texts[place - 1] = text_of(results[place], source) end
  local line = table.concat(texts, "\t")
  if #texts > 0 then io.stdout:write(line:find "\n" and table.concat(texts, "\n") or line, "\n") end
end

---@param problem any
local function complain(problem)
  io.stdout:flush()
  io.stderr:write(tostring(problem), "\n")
end

---Handles one piece of code. Returns whether the input has ended.
---@param read fun(prompt: string): string?
---@return boolean?
local function step(read)
  local was_read, source = pcall(read_source, read)
  if not was_read or not source then
    io.stdout:write "\n" -- Ctrl-C drops the line, and Ctrl-D ends the input.
    return was_read
  end
  local chunk, problem = compile(source)
  local results = chunk and run(chunk, {}) or {false, hints.with_hint(problem, hints.for_syntax(source))}
  if results[1] then show(results, source) else complain(results[2]) end
end

return function()
  local read = open_reader()
  repeat
    local ok, outcome = pcall(step, read)
    if not ok then complain(outcome) end
  until ok and outcome
end
