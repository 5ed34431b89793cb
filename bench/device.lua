-- Prints each device job's share of that device's own copy bandwidth, with the data resident, and
-- its ratio to CLBlast or PyTorch where one runs on the same device.
-- usage: device.lua FOLDER PYTHON CLBLAST [PATTERN]      either program may be ""
local st = require "striate"
local jobs = require "bench.device_jobs"
local measure = require "bench.measure"

local source = st.ones({1 << 26}, {dtype = "float32", device = "opencl"})
local device
for _, listed in ipairs(st.devices()) do
  if listed.id == source:device() then device = listed end
end

local target = st.empty_like(source)
local copy_speed = 2 * source:nbytes() / measure.seconds(function() target:assign(source) end)
source:free()
target:free()

local workers, versions = {}, {}
if arg[2] ~= "" and device.type == "gpu" then
  workers[#workers + 1] = measure.start_worker(arg[2] .. " bench/device_peers.py", arg[1] .. "/python")
end
if arg[3] ~= "" then workers[#workers + 1] = measure.start_worker(arg[3], arg[1] .. "/clblast") end
for i, worker in ipairs(workers) do versions[i] = "; " .. worker.versions end

---@param job bench.Job
---@return string cells
local function run(job)
  local inputs, resident, timers = job.inputs(), {}, {}
  for i, input in ipairs(inputs) do resident[i] = input:to(device.id) end
  local work = job.prepare(table.unpack(resident))
  local result = work()
  local bytes = measure.bytes(job, inputs, result)
  result = st.tensor(result):to "cpu"
  measure.check(job, result, job.prepare(table.unpack(inputs))(), "the CPU")
  for _, worker in ipairs(workers) do worker:enter(job, inputs, result, device.name, timers) end
  local outcome = measure.race(work, timers)
  return ("%s | %.0f%% | %s"):format(measure.format(outcome.seconds), 100 * bytes / outcome.seconds / copy_speed,
    outcome.peer and ("%.2f× %s"):format(outcome.ratio, outcome.peer) or "")
end

print(("%s: copy %.1f GB/s%s\n"):format(device.name, copy_speed / 1e9, table.concat(versions)))
print "| Job | Time | Copy bandwidth | Ratio |\n|---|---|---|---|"
local all_ran = true
for _, job in ipairs(jobs) do
  if job.name:find(arg[4] or "") then
    local ok, cells = pcall(run, job)
    all_ran = all_ran and ok
    io.write(("| %s | %s |\n"):format(job.name, ok and cells or "failed: " .. cells)):flush()
    collectgarbage()
  end
end
os.exit(all_ran, true)
