-- usage: calls.lua LUA [ONLY [SLACK]]
-- Prints the instructions that small calls take, by callgrind, with Lua and its collector included.
-- The counts repeat from run to run, so one that passes its limit by more than SLACK percent is a
-- failure.
local st = require "striate"

local CALLS = 12000
local SHAPES = 600 -- more than an engine keeps plans for

---@class bench.Call
---@field code string a statement
---@field limit integer? the most instructions that it may take
---@field changes boolean? whether the operands have another shape at each call

---@type bench.Call[]
local calls = {
  {code = "r = a + a", limit = 3200},
  {code = "r = a:square()", limit = 3200},
  {code = "r = a:lt(1)", limit = 2800},
  {code = "r = a:gt(1)", limit = 2800},
  {code = "r = a + row", limit = 3700},
  {code = "r = transposed + 1", limit = 4500},
  {code = "r = a:max(2)", limit = 4500},
  {code = "r = fused(a, row)", limit = 4500},
  {code = "r = a:sum()", limit = 3000},
  {code = "r = a[key]", limit = 4000},
  {code = "r = a:mean()"},
  {code = "r = a:var()"},
  {code = "r = transposed:copy()"},
  {code = "r = vector + vector"},
  {code = "st.add(a, a, into)"},
  {code = "fused(a, a, into)"},
  {code = "r = a + a", changes = true},
  {code = "r = a:lt(1)", changes = true},
  {code = "r = a + row", changes = true},
  {code = "r = transposed + 1", changes = true},
  {code = "r = a:max(2)", changes = true},
  {code = "r = fused(a, row)", changes = true},
  {code = "r = a:sum()", changes = true},
  {code = "r = a:mean()", changes = true},
  {code = "r = transposed:copy()", changes = true},
  {code = "a:add_(row)", changes = true},
  {code = "a:assign(row)", changes = true},
  {code = "transposed:fill(1)", changes = true},
  {code = "r = a:var()", changes = true},
}

local LOOP = [[
  local st, count, cases = ...
  local fused = st.fuse(function(x, y) return x * 2 + y end)
  local key, vector = {{2, 5}, {3, 9}}, st.ones{4}
  local a, row, transposed, into, r = cases[1][1], cases[1][2], cases[1][3], {out = cases[1][1]:copy()}
  for i = 1, count do %s %s end
  return r
]]
local NEXT_CASE = "local case = cases[i % #cases + 1] a, row, transposed = case[1], case[2], case[3]"

---Makes the call `count` times. The first shape is 8 × 12, and the others are at most 31 × 36.
---@param call bench.Call
---@param count integer
local function run(call, count)
  local cases = {}
  for i = 0, call.changes and SHAPES - 1 or 0 do
    local rows, columns = 8 + i % 24, 12 + math.floor(i / 24)
    local a = st.range(1, rows * columns, "float32"):reshape{rows, columns}
    cases[i + 1] = {a, st.ones({columns}, "float32"), a:transpose()}
  end
  assert(load(LOOP:format(call.changes and NEXT_CASE or "", call.code)))(st, count, cases)
end

if arg[1] == "-" then return run(calls[tonumber(arg[2])], tonumber(arg[3]) --[[@as integer]]) end

---@param number integer the call's place in the list
---@param count integer
---@return integer instructions of the whole process
local function instructions(number, count)
  local pipe = assert(io.popen(("valgrind --tool=callgrind --callgrind-out-file=/dev/null %s %s - %d %d 2>&1"):format(
    arg[1], arg[0], number, count)))
  local report = pipe:read "*a"
  assert(pipe:close(), report)
  return tonumber((assert(report:match "Collected : (%d+)", report))) --[[@as integer]]
end

print "| Call | Shapes | Instructions | At most |\n|---|---|---|---|"
local all_hold = true
for number, call in ipairs(calls) do
  if call.code:find(arg[2] or "") then
    local each = (instructions(number, CALLS) - instructions(number, 0)) / CALLS
    local holds = not call.limit or each <= call.limit
    all_hold = all_hold and (holds or each <= call.limit * (1 + (tonumber(arg[3]) or 0) / 100))
    print(("| `%s` | %s | %.0f | %s%s |"):format(call.code:gsub("^r = ", ""), call.changes and "changing" or "8 × 12",
      each, call.limit or "", holds and "" or ", MISSED"))
  end
end
os.exit(all_hold and 0 or 1)
