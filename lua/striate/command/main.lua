---The `striate` command: reads its arguments, and runs a script or the prompt.
---
---The user's code may assign to any global, as in `table = st.load "rain.csv"`. So each file of the command is loaded
---before that code runs, and keeps the globals that it needs in locals. None calls `print`, which before Lua 5.4
---looks up the global `tostring`.
local io, ipairs, load, loadfile, os = io, ipairs, load, loadfile, os

local st = require "striate"
local prompt = require "striate.command.prompt"
local run = require "striate.command.run"
local terminal = require "striate.command.native" "terminal"

local STANDARD_INPUT = 0
local USAGE = [=[
usage: striate [options] [script [arguments]]
Runs Lua with Striate in the global `st`. With no script, it is a prompt.
  -e code  runs the code
  -i       goes on to the prompt afterwards
  -v       shows the versions
  -h       shows this text
  -        reads the script from standard input
  --       ends the options
]=]

---@class striate.CommandLine
---@field codes string[] What follows each `-e`.
---@field script integer The place of the first argument that is no option.
---@field wants_prompt? boolean
---@field wants_version? boolean

---@param problem string
local function refuse(problem)
  io.stderr:write("striate: ", problem, "\n", USAGE)
  os.exit(2)
end

---@param words string[]
---@return striate.CommandLine
local function read_options(words)
  local options, place = {codes = {}}, 1
  while words[place] and words[place]:find "^%-." do
    local word = words[place]
    place = place + 1
    if word == "--" then
      break
    elseif word == "-e" then
      table.insert(options.codes, words[place] or refuse "-e needs some code")
      place = place + 1
    elseif word == "-i" then
      options.wants_prompt = true
    elseif word == "-v" or word == "--version" then
      options.wants_version = true
    elseif word == "-h" or word == "--help" then
      io.write(USAGE)
      os.exit(0)
    else
      refuse("unknown option " .. word)
    end
  end
  options.script = place
  return options
end

---Numbers the words as the interpreter does: the script is at 0, and the command before it.
---@param words string[]
---@param script integer
---@return string[]
local function number_from_script(words, script)
  local shift, numbered = words[script] and script or 0, {}
  for place = 0, #words do numbered[place - shift] = words[place] end
  return numbered
end

---@param arguments string[]
---@param chunk function?
---@param problem string? Why there is no chunk.
local function run_or_exit(arguments, chunk, problem)
  if chunk then
    local results = run(chunk, arguments)
    if results[1] then return end
    problem = results[2]
  end
  io.stdout:flush()
  io.stderr:write("striate: ", problem, "\n")
  os.exit(1, true)
end

---@param words string[] The interpreter's `arg`.
return function(words)
  local options = read_options(words)
  local script, arguments = words[options.script], number_from_script(words, options.script)
  if not script and #options.codes == 0 and not options.wants_version and not options.wants_prompt then
    options.wants_prompt = terminal.is_terminal(STANDARD_INPUT)
    script = not options.wants_prompt and "-" or script
  end
  _G.st, _G.arg = st, arguments
  terminal.catch_interrupts(package.searchpath("striate.core", package.cpath))

  local jit = package.loaded.jit
  local version = ("Striate %s on %s"):format(st.version, jit and jit.version or _VERSION)
  if options.wants_version and not options.wants_prompt then io.stdout:write(version, "\n") end
  for _, code in ipairs(options.codes) do run_or_exit({}, load(code, "=(command line)")) end
  if script then run_or_exit(arguments, loadfile(script ~= "-" and script or nil)) end
  if not options.wants_prompt then return end
  io.stdout:write(version, ". The module is st; st.help() lists its names, and Ctrl-D leaves.\n")
  prompt()
end
