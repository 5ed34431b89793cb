-- Prints what Oclgrind counts for a few jobs in the launch shapes of a GPU, which stands in for a
-- profile where there is no card. It fails if a job is over its aim.
-- usage: counts.lua LUA          with Oclgrind as the only driver; LUA starts this interpreter
--        counts.lua LUA NUMBER   runs that job alone
local st = require "striate"

---@class bench.CountedJob
---@field name string
---@field dtype string
---@field shape integer[]
---@field body fun(t: striate.Tensor): striate.Tensor
---@field instructions? number the most for one element of the result
---@field traffic? number the most bytes of global memory that move, over those of input and result
---@field is_fused? boolean whether its aims are the counts of the job before it
---@field store? number the least bytes in an average global store

local BORDER, SQUARE = {{1, 1}, {1, 1}}, {256, 256}

---@param t striate.Tensor
---@return striate.Tensor
local function transpose(t) return t:transpose():copy() end

---@param x striate.Tensor
---@return striate.Tensor
local function stretch(x) return ((x:astype "float32" - 4) * 1.5):clamp(0, 255):astype "uint8" end

---@param x striate.Tensor
---@return striate.Tensor
local function halve(x)
  local half = x:unfold(1, 2, 2):unfold(2, 2, 2):mean{axis = {3, 4}} --[[@as striate.Tensor]]
  return half / half:max()
end

---@type bench.CountedJob[]
local jobs = {
  {name = "3 × 3 mean through `pad` and `unfold`", dtype = "float32", shape = SQUARE, instructions = 300, traffic = 6,
    body = function(t)
      return t:pad(BORDER, {mode = "edge"}):unfold(1, 3):unfold(2, 3):mean{axis = {3, 4}} --[[@as striate.Tensor]]
    end},
  {name = "padded copy", dtype = "float32", shape = SQUARE, instructions = 80, traffic = 2,
    body = function(t) return t:pad(BORDER):copy() end},
  {name = "uint8 transpose", dtype = "uint8", shape = SQUARE, instructions = 20, store = 4, body = transpose},
  {name = "uint8 HWC to CHW", dtype = "uint8", shape = {128, 256, 3}, instructions = 20, store = 4,
    body = function(t) return t:permute{3, 1, 2}:copy() end},
  {name = "uint8 `+ 1`", dtype = "uint8", shape = SQUARE, instructions = 10, store = 16,
    body = function(t) return t + 1 end},
  {name = "float32 transpose", dtype = "float32", shape = SQUARE, instructions = 60, body = transpose},
  {name = "`cumsum`", dtype = "float32", shape = {65536}, instructions = 80, traffic = 1.6,
    body = function(t) return t:cumsum() end},
  {name = "`softmax`", dtype = "float32", shape = SQUARE, instructions = 150, traffic = 2.1,
    body = function(t) return t:softmax() end},
  {name = "five passes from uint8 to uint8", dtype = "uint8", shape = SQUARE, body = stretch},
  {name = "the same, fused", dtype = "uint8", shape = SQUARE, body = st.fuse(stretch), is_fused = true},
  {name = "2 × 2 means, over their maximum", dtype = "float32", shape = SQUARE, body = halve},
  {name = "the same, fused", dtype = "float32", shape = SQUARE, body = st.fuse(halve), is_fused = true},
}

---Runs a job, checks it against the CPU, and prints its elements and the least bytes that it moves.
---@param job bench.CountedJob
local function run(job)
  local input = st.random(1):integers(0, 9, job.shape):astype(job.dtype)
  local result = job.body(input:to "opencl"):to "cpu"
  assert(st.allclose(result, job.body(input)), job.name .. " differs from the CPU")
  io.write(("elements %d, bytes %d\n"):format(result:size(), input:nbytes() + result:nbytes()))
end

---@param report string Oclgrind's, with a line for each kind of instruction in each launch
---@return {instructions: number, traffic: number, store: number}
local function add_up(report)
  local elements, least = report:match "elements (%d+), bytes (%d+)"
  assert(elements, report)
  local instructions, moved, stores, stored = 0, 0, 0, 0
  for count, kind in report:gsub("(%d),", "%1"):gmatch "(%d+) %- ([^\n]*)" do
    local access, bytes = kind:match "^(%a+) global %((%d+) bytes%)"
    instructions, moved = instructions + count, moved + (bytes or 0)
    if access == "store" then stores, stored = stores + count, stored + bytes end
  end
  assert(stores > 0, "Oclgrind counted no store: is it the driver?")
  return {instructions = instructions / elements, traffic = moved / least, store = stored / stores}
end

if arg[2] then return run(jobs[tonumber(arg[2])]) end

print "| Job | Instructions an element | Global traffic over the least | Bytes a store |\n|---|---|---|---|"
local all_hold, before = true, {}
for number, job in ipairs(jobs) do
  local pipe = assert(io.popen(("OCLGRIND_INST_COUNTS=1 STRIATE_OPENCL_SHAPE=gpu %s %s - %d 2>&1"):format(
    arg[1], arg[0], number)))
  local counts, cells = add_up(pipe:read "*a"), {}
  pipe:close()
  if job.is_fused then job.instructions, job.traffic = before.instructions, before.traffic end
  before = counts
  for i, column in ipairs{{"instructions", "%.1f", 1}, {"traffic", "%.2f×", 1}, {"store", "%.1f", -1}} do
    local aim, count = job[column[1]], counts[column[1]]
    local holds = not aim or count * column[3] <= aim * column[3]
    all_hold = all_hold and holds
    cells[i] = column[2]:format(count) .. (aim and (" (%s %.3g)"):format(holds and "aim" or "MISSES", aim) or "")
  end
  print(("| %s | %s |"):format(job.name, table.concat(cells, " | ")))
end
os.exit(all_hold)
