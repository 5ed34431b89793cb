-- Runs the four sections of the benchmark: everyday calls, whole programs, fused pipelines and large tensors.
-- usage: run.lua FOLDER PYTHON [ONLY]      PYTHON is "" to run without peers
-- ONLY is "everyday", "programs", "pipelines", "large", a family of everyday calls, or a Lua pattern for the
-- names of rows.
local st = require "striate"
local everyday = require "bench.everyday.run"
local measure = require "bench.measure"

local folder, python, only = arg[1], arg[2], arg[3] or ""
local worker = python ~= "" and measure.start_worker(python .. " bench/peers.py", folder) or nil
local counts = {1, st.threads() > 1 and st.threads() or nil}

local is_group = {everyday = true, programs = true, pipelines = true, large = true}
for _, family in ipairs(require "bench.everyday.rows") do is_group[family.name] = true end

---@param name string
---@param section string
---@param family? string
---@return boolean
local function is_wanted(name, section, family)
  if is_group[only] then return only == section or only == family end
  return name:find(only) ~= nil
end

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

---Checks a job's result, and times it.
---@param job bench.Job
---@return bench.Outcome
---@return striate.Tensor[] inputs
---@return any result
local function race(job)
  local inputs, timers = job.inputs(), {}
  local work = job.prepare(table.unpack(inputs))
  local result = work()
  if worker then
    worker:enter(job, inputs, result, "cpu", timers)
  else
    measure.check(job, result, measure.plain_result(job.prepare(table.unpack(inputs))), "the plain kernels")
  end
  collectgarbage()
  return worker and worker:on_same_threads(measure.race, work, timers) or measure.race(work, timers), inputs, result
end

---@param jobs bench.Job[]
---@param section string
---@return bench.Job[]
local function wanted_jobs(jobs, section)
  local wanted = {}
  for _, job in ipairs(jobs) do
    if is_wanted(job.name, section) and not job.is_device_only then wanted[#wanted + 1] = job end
  end
  return wanted
end

---Prints a table with a line for each job. Returns the jobs' ratios for each thread count.
---@param jobs bench.Job[]
---@param heading string the first columns
---@param columns string those that follow the time, for each thread count
---@param run fun(job: bench.Job, place: integer): string, number? gives cells and a ratio on counts[place] threads
---@return number[][]
local function tabulate(jobs, heading, columns, run)
  local ratios = {}
  for i, threads in ipairs(counts) do
    ratios[i], heading = {}, ("%s %d thread%s | %s |"):format(heading, threads, threads > 1 and "s" or "", columns)
  end
  print(("\n%s\n|%s"):format(heading, ("---|"):rep(select(2, heading:gsub(" |", "")))))
  for _, job in ipairs(jobs) do
    io.write("| ", job.name, job.goal and (" | %g× |"):format(job.goal) or " |"):flush()
    for i, threads in ipairs(counts) do
      st.set_threads(threads)
      local cells, ratio = run(job, i)
      io.write(" ", cells, " |"):flush()
      ratios[i][#ratios[i] + 1] = ratio
    end
    print()
  end
  return ratios
end

---@return number[][]
local function programs()
  local jobs = wanted_jobs(require "bench.programs", "programs")
  if #jobs == 0 then return {} end
  return tabulate(jobs, "| Program |", "Ratio", function(job)
    local outcome = race(job)
    return measure.cells(outcome), outcome.ratio
  end)
end

---Checks a fused pipeline's result, and times it beside its peers and its plain form.
---@param pipeline bench.Pipeline
---@param peers? bench.Worker
---@return string cells
---@return number? ratio
local function race_pipeline(pipeline, peers)
  local inputs, fused, timers = pipeline.inputs(), st.fuse(pipeline.body), {}
  local function work() return fused(table.unpack(inputs)) end
  local function plain() return pipeline.body(table.unpack(inputs)) end
  local start = st.clock()
  local result = work()
  local first_call = st.clock() - start
  measure.check(pipeline, result, plain(), "its plain form")
  if peers then peers:enter(pipeline, inputs, result, "cpu", timers) end
  collectgarbage()

  local halide = timers.Halide
  timers.Halide = nil
  local function run()
    local outcome = measure.race(work, timers)
    local beside_halide = halide and ("%.2f×"):format(measure.race(work, {Halide = halide}).ratio) or ""
    local unfused = measure.median{measure.timer(plain)(1), measure.timer(plain)(1), measure.timer(plain)(1)}
    return {table.concat({measure.cells(outcome), beside_halide, measure.format(unfused), measure.format(first_call)},
      " | "), outcome.ratio}
  end
  return table.unpack(peers and peers:on_same_threads(run) or run())
end

---@return number[][]
local function pipelines()
  local jobs, workers = wanted_jobs(require "bench.pipelines", "pipelines"), {}
  if #jobs == 0 then return {} end
  if worker then
    for i, threads in ipairs(counts) do
      workers[i] = measure.start_worker(("%s bench/pipelines.py %d"):format(python, threads), folder .. "/" .. threads)
    end
    print("\nPipelines beside " .. workers[1].versions)
  end
  local ratios = tabulate(jobs, "| Pipeline |", "Ratio | Halide | Plain | First call", function(job, i)
    return race_pipeline(job, workers[i])
  end)
  for _, each in ipairs(workers) do each.requests:close() end
  return ratios
end

---@return number[][]
local function large()
  local jobs, speeds = wanted_jobs(require "bench.jobs", "large"), {}
  if #jobs == 0 then return {} end
  print()
  for i, threads in ipairs(counts) do
    st.set_threads(threads)
    speeds[i] = bandwidth()
    print(("%d thread(s): copy %.1f GB/s, read %.1f GB/s"):format(threads, speeds[i].copy / 1e9, speeds[i].read / 1e9))
  end
  return tabulate(jobs, "| Job | Goal |", "Ratio | Bandwidth", function(job, i)
    local outcome, inputs, result = race(job)
    local bytes = measure.bytes(job, inputs, result)
    local share = bytes / outcome.seconds / (job.reads_only and speeds[i].read or speeds[i].copy)
    local speed = bytes > 1 << 23 and ("%.0f%%"):format(100 * share) or ""
    if job.is_file then speed = ("%.0f MB/s"):format(inputs[1]:nbytes() / outcome.seconds / 1e6) end
    return measure.cells(outcome, job.calls) .. " | " .. speed, not job.is_file and outcome.ratio or nil
  end)
end

print(("Striate on %s; %s"):format(st.packet.arch(), worker and worker.versions or "no peers"))
local sections = {
  {"everyday calls", everyday(worker, counts, function(name, family) return is_wanted(name, "everyday", family) end)},
  {"programs", programs()},
  {"pipelines", pipelines()},
  {"large tensors", large()},
}
print()
for _, section in ipairs(sections) do
  for i, ratios in ipairs(section[2]) do
    if #ratios > 0 then
      print(("Geometric mean on %d thread(s): %.2f× for %s"):format(counts[i], measure.geometric_mean(ratios),
        section[1]))
    end
  end
end
