-- Prints each job's time, its ratio to the fastest peer, and its share of memory bandwidth.
-- usage: run.lua FOLDER PYTHON [PATTERN]      PYTHON is "" to run without peers
local st = require "striate"
local jobs = require "bench.jobs"
local measure = require "bench.measure"

local folder, python, pattern = arg[1], arg[2], arg[3] or ""
local worker = python ~= "" and measure.start_worker(python .. " bench/peers.py", folder) or nil

---Bytes a second that the engine's simplest loops move, over 256 MB.
---@return {copy: number, read: number}
local function bandwidth()
  local source <close> = st.ones({1 << 28}, "uint8")
  local target <close> = st.empty_like(source)
  return {
    copy = 2 * #source / measure.seconds(function() target:assign(source) end),
    read = #source / measure.seconds(function() source:max() end),
  }
end

---The result of the plain kernels, which stands in for the peers' as a check.
---@param job bench.Job
---@param inputs striate.Tensor[]
---@return any
local function plain_result(job, inputs)
  local arch = st.packet.arch()
  st.packet.set_arch "plain"
  local result = job.prepare(table.unpack(inputs))()
  st.packet.set_arch(arch)
  return result
end

---@param job bench.Job
---@param speeds {copy: number, read: number}
---@return string cells
---@return number? ratio
local function run(job, speeds)
  local inputs, timers = job.inputs(), {}
  local work = job.prepare(table.unpack(inputs))
  local result = work()
  if worker then
    worker:enter(job, inputs, result, "cpu", timers)
  else
    measure.check(job, result, plain_result(job, inputs), "the plain kernels")
  end
  collectgarbage()
  local outcome = worker and worker:race(work, timers) or measure.race(work, timers)
  local bytes = measure.bytes(job, inputs, result)
  local share = bytes / outcome.seconds / (job.reads_only and speeds.read or speeds.copy)
  local speed = bytes > 1 << 23 and ("%.0f%%"):format(100 * share) or ""
  if job.is_file then speed = ("%.0f MB/s"):format(inputs[1]:nbytes() / outcome.seconds / 1e6) end
  return ("%s | %s | %s"):format(measure.format(outcome.seconds / (job.calls or 1)),
    outcome.peer and ("%.2f× %s"):format(outcome.ratio, outcome.peer) or "", speed),
    not job.is_file and outcome.ratio or nil
end

local counts = {1, st.threads() > 1 and st.threads() or nil}
local speeds, logarithms, heading = {}, {}, "| Job | Goal |"
print(("Striate on %s; %s"):format(st.packet.arch(), worker and worker.versions or "no peers"))
for i, threads in ipairs(counts) do
  st.set_threads(threads)
  speeds[i], logarithms[i] = bandwidth(), {}
  print(("%d thread(s): copy %.1f GB/s, read %.1f GB/s"):format(threads, speeds[i].copy / 1e9, speeds[i].read / 1e9))
  heading = heading .. (" %d thread%s | Ratio | Bandwidth |"):format(threads, threads > 1 and "s" or "")
end
print("\n" .. heading .. "\n|---|---|" .. ("---|"):rep(3 * #counts))

for _, job in ipairs(jobs) do
  if job.name:find(pattern) and not job.is_device_only then
    io.write(("| %s | %g× |"):format(job.name, job.goal)):flush()
    for i, threads in ipairs(counts) do
      st.set_threads(threads)
      local cells, ratio = run(job, speeds[i])
      io.write(" ", cells, " |"):flush()
      logarithms[i][#logarithms[i] + 1] = ratio and math.log(ratio)
    end
    print()
  end
end

for i, list in ipairs(logarithms) do
  if #list > 0 then
    print(("\nGeometric mean on %d thread(s): %.2f×"):format(counts[i], math.exp(st.tensor(list):mean())))
  end
end
