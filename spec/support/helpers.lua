-- What many specs share.
local assert = require "luassert"
local st = require "striate"

local helpers = {}

helpers.integer_dtypes = {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"}
helpers.float_dtypes = {"float16", "bfloat16", "float32", "float64"}
helpers.dtypes = {"bool", table.unpack(helpers.integer_dtypes)}
table.move(helpers.float_dtypes, 1, #helpers.float_dtypes, #helpers.dtypes + 1, helpers.dtypes)

-- The build under test, which `make` names.
helpers.build = os.getenv "STRIATE_BUILD" or "build"

local function call_with(get, set, value, body)
  local before = get()
  set(value)
  local results = table.pack(xpcall(body, function(failure)
    return type(failure) == "string" and debug.traceback(failure, 2) or failure
  end, value))
  set(before)
  if not results[1] then error(results[2], 0) end
  return table.unpack(results, 2, results.n)
end

function helpers.with_arch(arch, body)
  return call_with(st.packet.arch, st.packet.set_arch, arch, body)
end

function helpers.each_arch(body)
  for _, arch in ipairs(st.packet.archs()) do helpers.with_arch(arch, body) end
end

function helpers.with_threads(count, body)
  return call_with(st.threads, st.set_threads, count, body)
end

-- Fails if `body` ever holds more than `bytes` of tensor memory beyond what is in use now.
function helpers.within_memory(bytes, body)
  collectgarbage()
  local limit = function() return st.memory().limit end
  return call_with(limit, st.set_memory_limit, st.memory().used + bytes, body)
end

-- Asserts that `body` raises an error with each of the given pieces of plain text, and returns it.
function helpers.raises(body, ...)
  local ok, message = pcall(body)
  assert.is_false(ok, "expected an error with: " .. table.concat({...}, ", "))
  for _, piece in ipairs{...} do assert.matches(piece, message, 1, true) end
  return message
end

function helpers.quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

-- Runs a shell command. Returns whether it succeeded, and all that it printed.
function helpers.shell(command)
  local pipe = assert(io.popen("(" .. command .. ") 2>&1"))
  local output = pipe:read "a"
  return pipe:close() == true, output
end

-- The command that starts this interpreter.
helpers.lua = os.getenv "STRIATE_LUA" or "lua5.4"

-- Runs Lua source in a new process, after an optional "NAME=value ..." for its environment.
function helpers.run_lua(source, environment)
  return helpers.shell(("%s %s -e %s"):format(environment or "", helpers.lua, helpers.quote(source)))
end

-- Calls `body` with the path of a new folder, and removes that afterwards.
function helpers.with_folder(body)
  local _, output = helpers.shell "mktemp -d"
  local folder = assert(output:match "^/[^\n]+")
  return call_with(function() end, function(path)
    if not path then helpers.shell("rm -rf " .. helpers.quote(folder)) end
  end, folder, body)
end

function helpers.read_file(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function helpers.write_file(path, contents)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
end

return helpers
