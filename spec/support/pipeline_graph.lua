-- A pipeline under construction: a list of values, each defined by one Lua statement that has been run in
-- plain form. All choices come from math.random.
--
-- A value has a `name`, a `statement`, its plain `data`, the values that it `uses`, and a `role`: "storage"
-- and "out" are made outside the function, and "argument", "constant" and "step" are what they say. A value
-- that fusion may change has a `slack`, which bounds the absolute difference. All others must keep their bits.
local st = require "striate"

local Graph = {}
Graph.__index = Graph

local random = math.random

local PREFIXES = {storage = "s", out = "o", argument = "a", constant = "c", step = "v"}
local DTYPES = {"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
  "bfloat16", "float32", "float64"}
local COMMON_DTYPES = {"float32", "float32", "float32", "float32", "float64", "uint8", "int32"}
local NUMBERS = {"0", "1", "2", "2", "3", "7", "-1", "-2", "100", "0.5", "0.25", "2.0", "-1.5", "0.1"}
local MAX_CONSTANT = 65536

function Graph.chance(share) return random() < share end
function Graph.pick(list) return list[random(#list)] end
function Graph.list(items) return "{" .. table.concat(items, ", ") .. "}" end
function Graph.copy(list) return {table.unpack(list)} end

local chance, pick, list, copy = Graph.chance, Graph.pick, Graph.list, Graph.copy

function Graph.size(shape)
  local size = 1
  for _, length in ipairs(shape) do size = size * length end
  return size
end

function Graph.permutation(count)
  local order = {}
  for i = 1, count do table.insert(order, random(i), i) end
  return order
end

function Graph.number() return pick(NUMBERS) end

function Graph.pad_mode()
  return pick{"", ", {value = 1}", ', {mode = "edge"}', ', {mode = "reflect"}', ', {mode = "wrap"}'}
end

-- Abandons the current attempt unless `condition` holds.
function Graph.need(condition)
  if not condition then error(Graph, 0) end
  return condition
end

local need = Graph.need

-- `limit` is the most elements that a step may compute.
function Graph.new(limit, is_for_device)
  return setmetatable({values = {}, named = {}, scope = {st = st}, limit = limit, is_for_device = is_for_device}, Graph)
end

-- Calls `build(self, ...)`, and takes back what it added if it is abandoned. Returns its result, or nil.
function Graph:attempt(build, ...)
  local count = #self.values
  local ok, result = pcall(build, self, ...)
  if ok then return result end
  if result ~= Graph then error(result, 0) end
  for i = #self.values, count + 1, -1 do self.values[i] = nil end
end

local function has_subnormals(t)
  local magnitude = t:astype "float64":abs()
  return magnitude:gt(0):band(magnitude:lt(2 ^ -126)):any()
end

-- Adds the value of an expression, or of statements in which @ stands for the new name. The attempt is
-- abandoned if the plain form refuses them.
function Graph:define(role, code)
  local value = {role = role, name = PREFIXES[role] .. #self.values + 1, uses = {}, is_traced = role == "argument"}
  value.statement = (code:find "^@" and code or "@ = " .. code):gsub("@", value.name)
  for name in code:gmatch "%f[%w_][soacv]%d+%f[^%w_]" do
    value.uses[#value.uses + 1] = self.named[name]
    value.is_traced = value.is_traced or role == "step" and self.named[name].is_traced
  end
  need(pcall(assert(load(value.statement, value.statement, "t", self.scope))))
  local data = self.scope[value.name]
  value.data, value.is_tensor = data, st.is_tensor(data)
  value.shape = value.is_tensor and data:shape() or {}
  value.size = Graph.size(value.shape)
  value.dtype = (value.is_tensor and data or st.tensor(data)):dtype()
  value.is_float = value.dtype:find "float" ~= nil
  need(#value.shape <= 6 and (role ~= "constant" or value.size <= MAX_CONSTANT))
  if self.is_for_device and value.is_tensor and value.is_float then need(not has_subnormals(data)) end
  self.values[#self.values + 1], self.named[value.name] = value, value
  return value
end

-- Adds a step. `...` fills in `format`, with each value as its name.
function Graph:step(format, ...)
  local parts = {...}
  for i, part in ipairs(parts) do parts[i] = type(part) == "table" and part.name or part end
  return self:define("step", format:format(table.unpack(parts)))
end

function Graph.dtype()
  return pick(chance(0.6) and COMMON_DTYPES or DTYPES)
end

-- Returns an expression for random elements. Most are small and whole, or quarters, so that they sum exactly.
local function elements(shape, dtype)
  local function integers(low, high)
    return ("st.random(%d):integers(%s, %s, %s)"):format(random(9999), low, high, list(shape))
  end
  local code = integers(dtype:find "^u" and 0 or -4, pick{4, 9})
  if dtype == "bool" then
    code = integers(0, pick{1, 1, 20})
  elseif not dtype:find "float" then
    if chance(0.2) then code = integers("-2 ^ 62", "2 ^ 62") end
  elseif chance(0.2) then
    code = ("st.random(%d):normal(%s)"):format(random(9999), list(shape))
  elseif chance(0.15) then
    code = ("st.tensor{0 / 0, 1 / 0, -1 / 0, -0.0, 0, 1, 2, 3, 4, -1, -2, -3}:take(%s)"):format(integers(1, 12))
  elseif chance(0.3) then
    code = ("(%s / 4)"):format(code)
  end
  return ('%s:astype "%s"'):format(code, dtype)
end

-- Each layout takes the shape of a view, and returns the shape of its storage and the code that makes it.
local LAYOUTS = {}

function LAYOUTS.dense(shape) return shape, "" end

function LAYOUTS.transposed(shape)
  local order, stored = Graph.permutation(#shape), {}
  for axis, from in ipairs(order) do stored[from] = shape[axis] end
  return stored, ":permute" .. list(order)
end

function LAYOUTS.stepped(shape)
  local stored, slices = {}, {}
  for axis, length in ipairs(shape) do
    local step, first = pick{1, 1, 1, 2, -1, -2}, random(2)
    local last = first + (length - 1) * math.abs(step)
    stored[axis] = length == 0 and 0 or last + random(0, 1)
    slices[axis] = length == 0 and "{}" or step > 0 and list{first, last, step} or list{last, first, step}
  end
  return stored, (":slice(%s)"):format(table.concat(slices, ", "))
end

function LAYOUTS.broadcast(shape)
  local stored = copy(shape)
  stored[random(#shape)] = 1
  return stored, ":broadcast_to" .. list(shape)
end

function LAYOUTS.padded(shape)
  local stored, widths = {}, {}
  for axis, length in ipairs(shape) do
    local margin = random(0, math.max(0, math.min(length - 1, 3)))
    local before = random(0, margin)
    stored[axis], widths[axis] = length - margin, list{before, margin - before}
  end
  return stored, (":pad(%s%s)"):format(list(widths), Graph.pad_mode())
end

-- Adds an argument or an out, as a view of new storage.
function Graph:tensor(role, shape, dtype)
  local layout = (#shape == 0 or chance(0.55)) and "dense"
    or pick(role == "out" and {"transposed", "stepped"} or {"transposed", "stepped", "broadcast", "padded"})
  local stored, view = LAYOUTS[layout](shape)
  local storage = self:define("storage", elements(stored, dtype))
  local value = self:define(role, storage.name .. view)
  value.layout = layout
  return value
end

-- Adds a captured constant or a new argument.
function Graph:input(shape, dtype)
  if Graph.size(shape) > MAX_CONSTANT or chance(0.6) then return self:tensor("argument", shape, dtype) end
  return self:define("constant", elements(shape, dtype) .. (#shape > 0 and chance(0.2) and ":flip(-1)" or ""))
end

-- Returns one of the function's values that `accept` takes, or nil. The latest are the most likely.
function Graph:find(accept)
  local found = {}
  for _, value in ipairs(self.values) do
    if (value.is_traced or value.role == "constant") and accept(value) then found[#found + 1] = value end
  end
  return found[1] and (chance(0.5) and found[#found] or pick(found))
end

local function broadcast_size(a, b)
  local size = 1
  for i = 0, math.max(#a, #b) - 1 do
    local m, n = a[#a - i] or 1, b[#b - i] or 1
    if m ~= n and m ~= 1 and n ~= 1 then return math.huge end
    size = size * (m == 1 and n or m)
  end
  return size
end

-- Returns a value that broadcasts with `x`. It is exact unless `allows_slack`, and may be a literal number.
function Graph:partner(x, allows_slack)
  if chance(0.2) then
    local code = pick(NUMBERS)
    if chance(0.4) then return self:define("argument", code) end
    return {name = "(" .. code .. ")", data = tonumber(code), shape = {}, size = 1}
  end
  local shared = chance(0.75) and self:find(function(value)
    return value ~= x and (allows_slack or not value.slack)
      and broadcast_size(x.shape, value.shape) <= math.max(self.limit, x.size)
  end)
  if shared then return shared end
  local shape = {table.unpack(x.shape, chance(0.6) and 1 or random(#x.shape + 1))}
  for axis, length in ipairs(shape) do
    if length == 1 and x.size * 3 <= self.limit and chance(0.3) then
      shape[axis] = 3
    elseif chance(0.2) then
      shape[axis] = 1
    end
  end
  return self:input(shape, chance(0.7) and x.dtype or Graph.dtype())
end

return Graph
