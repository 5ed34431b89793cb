-- What busted and the specs need before they start in a Lua other than 5.4. LUA_INIT runs it.
-- luacheck: globals collectgarbage math setmetatable table string utf8 package

-- LuaJIT has the standard library of Lua 5.1. Striate's own Lua code must make do with that, so only
-- the specs' tools are added, and nothing that tells integers from floats.
if _VERSION == "Lua 5.1" then
  local packing = require "compat53.string"
  string.pack, string.unpack, string.packsize = packing.pack, packing.unpack, packing.packsize
  utf8 = require "compat53.utf8"
  utf8.charpattern = "[%z\1-\127\194-\244][\128-\191]*"
  local atan2 = rawget(math, "atan2")
  function math.atan(y, x) return atan2(y, x or 1) end
  table.unpack = rawget(_G, "unpack")
  function table.pack(...) return {n = select("#", ...), ...} end

  -- Only userdata have finalizers, so a table that should have one holds a userdata instead.
  local plain, newproxy = setmetatable, rawget(_G, "newproxy")
  function setmetatable(object, metatable)
    if metatable and rawget(metatable, "__gc") then
      local proxy = newproxy(true)
      getmetatable(proxy).__gc = function() metatable.__gc(object) end
      rawset(object, proxy, true)
    end
    return plain(object, metatable)
  end
end

-- Only Lua 5.4 tunes its collector by the arguments of collectgarbage "incremental".
if _VERSION ~= "Lua 5.4" then
  local plain = collectgarbage
  local function set(name, value)
    if not value then return end
    if _VERSION == "Lua 5.5" then plain("param", name, value) else plain("set" .. name, value) end
  end
  function collectgarbage(option, ...)
    if option ~= "incremental" then return plain(option or "collect", ...) end
    local pause, multiplier, step_size = ...
    -- Specs give a step size only to make each step a whole cycle.
    if step_size then multiplier = _VERSION == "Lua 5.3" and 1e9 or 0 end
    local earlier = _VERSION == "Lua 5.5" and plain(option) or option
    set("pause", pause)
    set("stepmul", multiplier)
    return earlier
  end
end

-- Busted is not packaged for Lua 5.5, so that uses the files of Lua 5.4, less their C modules.
if _VERSION == "Lua 5.5" and arg and arg[0]:find "busted$" then
  local function output_of(command)
    local pipe = assert(io.popen(command))
    local output = pipe:read "a"
    pipe:close()
    return output
  end

  -- Reading a folder fails, although opening one does not.
  local function mode_of(path)
    local file = io.open(path)
    if not file then return nil end
    local _, failure = file:read(0)
    file:close()
    return failure and "directory" or "file"
  end

  local here = output_of "pwd":sub(1, -2)
  package.loaded.lfs = {
    attributes = mode_of,
    currentdir = function() return here end,
    chdir = function(path) return path == "./" or path == "." end,
  }
  package.loaded.system = {gettime = os.time, monotime = os.time}
  package.loaded.term = {isatty = function() return false end}

  -- A few of those files assign to the variable of a loop, which Lua 5.5 forbids.
  local folder = output_of [[lua5.4 -e 'io.write(package.searchpath("busted", package.path))']]:match "^(.*)/"
  table.insert(package.searchers, function(name)
    local path, failure = package.searchpath(name, folder .. "/?.lua;" .. folder .. "/?/init.lua")
    if not path then return failure end
    local file = assert(io.open(path))
    local source = file:read "a"
    file:close()
    local with_copies = source:gsub("(for%s+([%w_]+)[%w_, ]* in [^\n]- do)%f[%W]", "%1 local %2 = %2;")
    return load(source, "@" .. path) or assert(load(with_copies, "@" .. path)), path
  end)
end
