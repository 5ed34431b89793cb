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

function helpers.pick(list)
  return list[math.random(#list)]
end

-- Specs are written in the syntax that every Lua has. These three stand for the rest of Lua 5.4's.

-- `1 << power`, for a power up to 62.
function helpers.two_to(power)
  return math.floor(2 ^ power)
end

-- The function of an operator, such as `operator "a // b"`. A spec that calls one is tagged #integers.
function helpers.operator(expression)
  return load("local a, b = ... return " .. expression)
end

-- Calls `body(value)`, if there is a body, and closes `value`. A spec that calls this is tagged #lua54.
helpers.closing = load "local value <close>, body = ... if body then body(value) end"

-- In LuaJIT, st.tensor takes whole numbers for floats. `ints` makes int64 in every Lua, and `tensor`
-- infers it as the other Luas do.
function helpers.ints(data)
  return st.tensor(data, "int64")
end

function helpers.tensor(data, settings)
  local t = st.tensor(data, settings)
  if math.type or settings or t:dtype() ~= "float64" or t:size() == 0 then return t end
  local whole = t:astype "int64"
  return st.equal(whole, t) and whole or t
end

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
  -- LuaJIT does not report the status of a pipe.
  local pipe = assert(io.popen("(" .. command .. ") 2>&1; printf '%4d' $?"))
  local output = pipe:read "a"
  pipe:close()
  return tonumber(output:sub(-4)) == 0, output:sub(1, -5)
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
  local file = assert(io.open(path, "rb"))
  local contents = file:read "a"
  file:close()
  return contents
end

function helpers.write_file(path, contents)
  local file = assert(io.open(path, "wb"))
  assert(file:write(contents))
  assert(file:close())
end

return helpers
