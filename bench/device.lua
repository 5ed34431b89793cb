-- Prints each device job's share of that device's own copy bandwidth, with the data resident, and
-- its ratio to CLBlast or PyTorch where one runs on the same device.
-- usage: device.lua FOLDER PYTHON CLBLAST      either program may be ""
local st = require "striate"
local jobs = require "bench.jobs"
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

local workers = {}
if arg[2] ~= "" and device.type == "gpu" then
  workers[#workers + 1] = measure.start_worker(arg[2] .. " bench/peers.py", arg[1] .. "/python")
end
if arg[3] ~= "" then workers[#workers + 1] = measure.start_worker(arg[3], arg[1] .. "/clblast") end

---@param job bench.Job
local function run(job)
  local inputs, resident, timers = job.inputs(), {}, {}
  for i, input in ipairs(inputs) do resident[i] = input:to(device.id) end
  local work = job.prepare(table.unpack(resident))
  local result = work()
  measure.check(job, result, job.prepare(table.unpack(inputs))(), "the CPU")
  for _, worker in ipairs(workers) do worker:enter(job, inputs, result, device.name, timers) end
  local outcome = measure.race(work, timers)
  print(("| %s | %s | %.0f%% | %s |"):format(job.name, measure.format(outcome.seconds),
    100 * measure.bytes(job, inputs, result) / outcome.seconds / copy_speed,
    outcome.peer and ("%.2f× %s"):format(outcome.ratio, outcome.peer) or ""))
end

print(("%s: copy %.1f GB/s\n"):format(device.name, copy_speed / 1e9))
print "| Job | Time | Copy bandwidth | Ratio |\n|---|---|---|---|"
for _, job in ipairs(jobs) do
  for _, pattern in ipairs{"^transpose", "^histogram.*uint8", "^histogram.*float32", "^fused `a.*2²⁴"} do
    if job.name:find(pattern) then run(job) end
  end
  collectgarbage()
end
