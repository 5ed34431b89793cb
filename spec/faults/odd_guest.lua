-- luacheck: allow defined top, ignore 131, read globals preload lend revoke
-- The guest's side of odd_arguments.lua: makes the odd values, makes a call, and judges it.
local device = ...
preload()
st = require "striate"
local limit, threads, arch = st.memory().limit, st.threads(), st.packet.arch()
local operands, common, escaped = {}, nil, nil
st.fuse(function(x, n) escaped = {x, n} return x end)(st.ones{1}, 2)

function T(shape, dtype)
  local size = 1
  for _, length in ipairs(shape) do size = size * length end
  local made = st.range(1, size):reshape(shape):astype(dtype):to(device)
  if size > 0 and size <= 16 then -- these may be tiny
    made = st.tensor(made:totable(), {dtype = dtype, device = device})
  end
  operands[#operands + 1] = made
  return made
end

function D() return st.distribution(4, 0, 16, {device = device}) end
function mapped(d) d:map() return d end
function moved(t) t:unsqueeze(1) return t end
function freed(value) do local _ <close> = value end return value end
function revoked() local t = lend() revoke() return t end
function unmapped() local d = D() local t = d:map() d:unmap() return t end

-- The same tensor each time, within one call.
function shared(t)
  common = common or t or T({4, 4}, "int32")
  return common
end

function extremes(t)
  local is_float = t:dtype():find "float" or t:dtype():find "complex"
  local pool = is_float and {0 / 0, math.huge, -math.huge, 1e308, -1e308, -0.0, 1e-320}
    or {math.mininteger, math.maxinteger, -1, 0, 1 << 31, (1 << 31) - 1, -128}
  local picked = st.tensor(pool, {device = device}):astype(t:dtype())
  local repeated = picked:pad({{0, t:size()}}, {mode = "wrap"})
  return t:assign(repeated:narrow(1, 1, t:size()):reshape(t:shape()))
end

function cycle() local t = {} t[1], t[2] = t, t return t end
function nested(depth) return depth == 0 and 1 or {nested(depth - 1)} end

-- A few small tables that stand for width ^ depth numbers.
function doubling(depth, width)
  local inner, outer = depth > 1 and doubling(depth - 1, width) or 1, {}
  for i = 1, width do outer[i] = inner end
  return outer
end

local function release(value)
  if type(value) == "table" then
    for key, item in next, value do
      rawset(value, key, nil)
      release(item)
    end
  elseif type(value) == "userdata" and not io.type(value) then
    pcall(function() value:unmap() end)
    pcall(freed, value)
  end
end

local function release_all(arguments)
  release(arguments)
  release(operands)
  revoke()
end

function hostile(fields)
  local function strike() release_all() error("script:1: hostile: a metamethod ran", 0) end
  return setmetatable(fields, {__index = strike, __len = strike, __pairs = strike, __call = strike,
    __tostring = strike, __eq = strike, __newindex = strike, __name = {}})
end

function metamethod(value, name) return debug.getmetatable(value)[name] end

local function methods_of(value)
  local index = metamethod(value, "__index")
  if type(index) == "table" then return index end
  for i = 1, debug.getinfo(index, "u").nups do
    local _, upvalue = debug.getupvalue(index, i)
    if type(upvalue) == "table" then return upvalue end
  end
  return {}
end

-- With a collection at every allocation, the `delay`-th of which takes every operand away. If
-- `delay` is negative, it makes the same call again instead.
local function under_ambush(delay, arguments, body)
  local victims, trap = {table.unpack(arguments, 1, 8)}, {}
  local strike = delay > 0 and release_all or body
  delay = math.abs(delay)
  function trap.__gc()
    delay = delay - 1
    if delay == 0 then pcall(strike, victims) elseif delay > 0 then setmetatable({}, trap) end
  end
  collectgarbage("incremental", 1, 1000, 30)
  collectgarbage()
  setmetatable({}, trap)
  local ok, results = pcall(body)
  delay = -1
  collectgarbage("incremental", 200, 100, 13)
  return ok, results
end

local figures = 0

local function read(value, depth)
  if st.is_tensor(value) then
    if value:size() <= 4096 then assert(#value:tobytes() == value:nbytes()) end
    local _ = tostring(value)
  elseif type(value) == "table" and depth < 2 then
    for _, item in next, value do read(item, depth + 1) end
  elseif getmetatable(value) == "striate.figure" then
    -- Each drawing starts a process, so only one figure in so many is drawn.
    figures = figures + 1
    if figures % 8 ~= 0 then return end
    -- A figure's marks are made as it is drawn, so that too may meet the memory limit.
    local ok, message = pcall(tostring, value)
    if not ok and not message:find("under a memory limit", 1, true) then error(message, 0) end
  elseif type(value) == "userdata" then
    local _ = tostring(value)
  end
end

local function contents()
  local all = {}
  for i, t in ipairs(operands) do all[i] = select(2, pcall(st.tobytes, t)) end
  return table.concat(all)
end

local function has_any(message, ...)
  for _, piece in ipairs{...} do
    if message:find(piece, 1, true) then return true end
  end
end

local function judge_result(results, delay)
  local ok, message = pcall(read, results, 0)
  if ok or delay or has_any(message, "freed", "revoked", "unmapped", "fuse", "interrupt", "cannot draw") then
    return type(results) == "table" and type(results[1]) == "table" and #results[1] > 1000 and "many" or "accepted"
  end
  return "FAULT: the result cannot be read: " .. message
end

local function judge_error(message, is_unchanged)
  if type(message) ~= "string" then return "FAULT: the error is " .. tostring(message) end
  local is_luas = message == "not enough memory" or message:find "^script:1: attempt to "
    or message:find "^attempt to yield"
  if not is_luas and not message:find "^script:1: [%w_.]+: ." then
    return "FAULT: the error lacks the line or the name: " .. message
  end
  if not is_unchanged and not has_any(message, "interrupt", "hostile") then
    return "FAULT: a refused call changed an operand: " .. message
  end
  return "refused: " .. message
end

-- `make` gives the function and its arguments, and `call` calls it on the script's first line.
-- Inside st.fuse, `traced` is a traced value; outside, it is one that has escaped.
function try(make, call, is_fused, delay)
  operands, common = {}, nil
  local is_made, before
  local function attempt(...)
    local target, arguments = make(...)
    is_made, before = true, not delay and contents()
    local function body() return call(target, arguments) end
    if not delay then return body() end
    local ok, results = under_ambush(delay, arguments, body)
    return ok and results or error(results, 0)
  end
  local ok, results
  if is_fused then
    local fused = st.fuse(function(...) return (attempt(...)[1]) end)
    ok, results = pcall(call, fused, {st.ones({3, 4}, {dtype = "int32", device = device}), 2})
  else
    ok, results = pcall(attempt, escaped[1], escaped[2])
  end
  st.set_memory_limit(limit)
  st.set_threads(threads)
  st.packet.set_arch(arch)
  if not is_made then return "unmade" end
  if ok then return judge_result(results, delay) end
  return judge_error(results, delay or is_fused or contents() == before)
end

function memory_in_use()
  operands, common = {}, nil
  for _ = 1, 3 do collectgarbage() end
  return st.memory().used
end

-- One line for each function: its source, and that of the value whose method it is.
function list_targets()
  local found = {"st.fuse(st.add)\t", "st.fuse(function(x) return x * 2, x:sum() end)\t",
    "st.fuse(function(x) return x:pad(1) - x:mean(), x:flatten():sort() end)\t",
    "st.fuse(function(x, shape) return x:reshape(shape) + 1 end, {static = {2}})\t",
    "(function(...) return st.explain(st.fuse(st.softmax), ...) end)\t"}
  local function add(path, functions, owner)
    for name, value in pairs(functions) do
      if type(value) == "table" and not owner then add(path:format(name) .. ".%s", value) end
      if type(value) == "function" then
        found[#found + 1] = path:format(name) .. "\t" .. (owner or "")
      end
    end
  end
  add("st.%s", st)
  for _, owner in ipairs{
    'T({4, 4}, "int32")', "D()", "mapped(D())", "st.random(1)", "traced", "(st.profile(st.clock))",
    "st.transform.embed({2, 2}, {2, 1})", "st.transform.pad(3, 1, 1)", "st.transform.merge{3, 4}",
    "st.plot.line{1, 2}",
  } do
    local value = load("local traced = ... return " .. owner)(escaped[1])
    add("metamethod(" .. owner .. ", %q)", debug.getmetatable(value), owner)
    for name, method in pairs(type(value) == "userdata" and methods_of(value) or {}) do
      local is_listed = st[name] and st.is_tensor(value)
      if not is_listed then add("(" .. owner .. ").%s", {[name] = method}, owner) end
    end
  end
  table.sort(found)
  return table.concat(found, "\n")
end

for _, extension in ipairs{"npy", "csv", "pgm", "png", "jpg", "tif"} do
  st.save("a." .. extension, st.ones({3, 4}, "uint8"))
end
st.save("a.wav", st.ones{3, 4}, {rate = 8000})
st.save("a.npz", {x = st.ones{3}})
st.save("a.safetensors", {x = st.ones{3}})
