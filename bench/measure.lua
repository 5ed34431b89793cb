-- Times Striate and its peers in alternating rounds.
local st = require "striate"

local measure = {}

local ROUNDS, ROUND_SECONDS = 11, 0.03
local HOPELESS = 3 -- a peer that starts this many times slower than the best is not timed again

---@alias bench.Timer fun(repeats: integer): number

---@param values number[]
---@return number
function measure.median(values)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return sorted[(#sorted + 1) // 2]
end

---@param work function
---@return bench.Timer
function measure.timer(work)
  return function(repeats)
    work()
    st.synchronize()
    local start = st.clock()
    for _ = 1, repeats do work() end
    st.synchronize()
    return st.clock() - start
  end
end

---A function that runs one round, and gives the seconds of one call.
---@param timer bench.Timer
---@return fun(): number
---@return number estimate
local function calibrate(timer)
  local once = timer(1)
  if once < ROUND_SECONDS / 30 then once = timer(20) / 20 end
  local repeats = math.ceil(ROUND_SECONDS / once)
  return function() return timer(repeats) / repeats end, once
end

---The seconds of one call of each, from alternating rounds.
---@param ... function
---@return number ...
function measure.seconds(...)
  local rounds, times, medians = {}, {}, {}
  for place, work in ipairs{...} do rounds[place], times[place] = calibrate(measure.timer(work)), {} end
  for i = 1, ROUNDS do
    for place, round in ipairs(rounds) do times[place][i] = round() end
  end
  for place, list in ipairs(times) do medians[place] = measure.median(list) end
  return table.unpack(medians)
end

---@class bench.Outcome
---@field seconds number
---@field peer? string the fastest
---@field ratio? number the median, over the rounds, of that peer's time over ours

---@param work function
---@param peers table<string, bench.Timer>
---@return bench.Outcome
function measure.race(work, peers)
  local rounds, estimates, best = {}, {}, math.huge
  for name, timer in pairs(peers) do
    rounds[name], estimates[name] = calibrate(timer)
    best = math.min(best, estimates[name])
  end
  local ours, times, ratios = calibrate(measure.timer(work)), {}, {}
  for name, estimate in pairs(estimates) do ratios[name] = estimate < HOPELESS * best and {} or nil end
  for i = 1, ROUNDS do
    times[i] = ours()
    for name, list in pairs(ratios) do list[i] = rounds[name]() / times[i] end
  end
  local outcome = {seconds = measure.median(times)}
  for name, list in pairs(ratios) do
    local ratio = measure.median(list)
    if ratio < (outcome.ratio or math.huge) then outcome.peer, outcome.ratio = name, ratio end
  end
  return outcome
end

---@param seconds number
---@return string
function measure.format(seconds)
  if seconds < 1e-6 then return ("%.0f ns"):format(seconds * 1e9) end
  return seconds < 1e-3 and ("%.1f µs"):format(seconds * 1e6) or ("%.2f ms"):format(seconds * 1e3)
end

---Formats Striate's time and its ratio as two cells of a table.
---@param outcome bench.Outcome
---@param calls? integer how many calls the timed work made
---@return string
function measure.cells(outcome, calls)
  return ("%s | %s"):format(measure.format(outcome.seconds / (calls or 1)),
    outcome.peer and ("%.2f× %s"):format(outcome.ratio, outcome.peer) or "")
end

---@param ratios number[]
---@return number
function measure.geometric_mean(ratios)
  return math.exp(st.tensor(ratios):log():mean())
end

---Returns the result of the plain kernels, which stands in for the peers' as a check.
---@param work function
---@return any
function measure.plain_result(work)
  local arch = st.packet.arch()
  st.packet.set_arch "plain"
  local result = work()
  st.packet.set_arch(arch)
  return result
end

---@param result any
---@return striate.Tensor
local function as_floats(result)
  local tensor = st.tensor(result):to "cpu"
  return tensor:astype(tensor:dtype():find "complex" and "complex128" or "float64")
end

---Stops the benchmark unless two results agree.
---@param job bench.Job|bench.Pipeline
---@param ours any
---@param theirs any
---@param whose string
function measure.check(job, ours, theirs, whose)
  local a <close>, b = as_floats(ours), as_floats(theirs)
  local rtol, atol = job.rtol or 1e-5, job.atol or 1e-6
  local agree = a:size() == b:size() and (st.allclose(a, b, {rtol = rtol, atol = atol})
    or job.outliers and (a - b):abs():le(atol + rtol * b:abs()):mean() >= 1 - job.outliers)
  assert(agree, ("%s: the result differs from that of %s"):format(job.name, whose))
  b:free()
end

---@class bench.Worker
---@field folder string
---@field versions string
---@field requests file*
---@field answers file*
local Worker = {}
Worker.__index = Worker

---Starts a program that speaks the commands of server.py.
---@param command string
---@param folder string
---@return bench.Worker
function measure.start_worker(command, folder)
  local pipe = folder .. "/answers"
  assert(os.execute(("mkdir -p '%s' && rm -f '%s' && mkfifo '%s'"):format(folder, pipe, pipe)))
  local requests = assert(io.popen(("%s '%s' > '%s'"):format(command, folder, pipe), "w"))
  local answers = assert(io.open(pipe))
  local versions = assert(answers:read(), command .. " did not start")
  return setmetatable({folder = folder, requests = requests, answers = answers, versions = versions}, Worker)
end

---@param ... string|number
---@return string
function Worker:ask(...)
  self.requests:write(table.concat({...}, " "), "\n"):flush()
  return (assert(self.answers:read(), "a peer has stopped"))
end

---Runs a peer once, and returns its result.
---@param peer string
---@return striate.Tensor
function Worker:result(peer)
  local path = self.folder .. "/result.npy"
  os.remove(path) -- Some file systems flush a file that is rewritten.
  self:ask("result", peer)
  return st.load(path)
end

---Hands the job's inputs to the peers, checks each one's result, and adds their timers to `timers`.
---@param job bench.Job|bench.Pipeline
---@param inputs striate.Tensor[]
---@param expected any
---@param device string "cpu", or the device's name
---@param timers table<string, bench.Timer>
function Worker:enter(job, inputs, expected, device, timers)
  for i, input in ipairs(inputs) do st.save(("%s/input_%d.npy"):format(self.folder, i), input) end
  for peer in self:ask("prepare", job.kind, st.threads(), #inputs, device):gmatch "%S+" do
    if not job.is_random then measure.check(job, expected, self:result(peer), peer) end
    timers[peer] = function(repeats) return assert(tonumber(self:ask("time", peer, repeats))) end
  end
end

---Calls `race` while the peers have as many threads as Striate. On one thread, all run on the same processor.
---@generic Outcome
---@param race fun(...): Outcome
---@param ... any its arguments
---@return Outcome
function Worker:on_same_threads(race, ...)
  self:ask("use_threads", st.threads())
  local status <close> = assert(io.open "/proc/self/stat")
  local process = status:read "n"
  if st.threads() == 1 then self:ask("pin", process) end
  local outcome = race(...)
  self:ask("unpin", process)
  return outcome
end

---The bytes that a job must read and write at the least.
---@param job bench.Job
---@param inputs striate.Tensor[]
---@param result any
---@return integer
function measure.bytes(job, inputs, result)
  if job.bytes then return job.bytes end
  local bytes = st.is_tensor(result) and result:nbytes() or 0
  for _, input in ipairs(inputs) do bytes = bytes + input:nbytes() end
  return bytes
end

return measure
