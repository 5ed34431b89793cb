-- Checks random fused functions against their plain forms, and prints each failure as a shrunk script.
-- usage: pipelines.lua FIRST_SEED COUNT [DEVICE]
--
-- Batches of seeds run in child processes, so that the run goes on after a crash. Unless STRIATE_TILE_BYTES is
-- set, a seed's batch decides its tile size.
local helpers = require "spec.support.helpers"
local pipeline_check = require "spec.support.pipeline_check"
local random_pipeline = require "spec.support.random_pipeline"
local st = require "striate"

local BATCH, TILE_BYTES = 250, {false, 64, 512, 4096}

local first, count = math.tointeger(tonumber(arg[1] or "")), math.tointeger(tonumber(arg[2] or ""))
if not (first and count) then
  io.stderr:write "usage: pipelines.lua FIRST_SEED COUNT [DEVICE]\n"
  os.exit(2)
end
local device = st.empty({1}, {device = arg[3] or "cpu"}):device()

-- A child names each seed before it starts on it, and ends with a line of its own.
local CHILD = [[
  local pipeline_check = require "spec.support.pipeline_check"
  io.stdout:setvbuf "line"
  for seed = %d, %d do
    print("@seed " .. seed)
    local report, kind = pipeline_check.seed(seed, %q)
    if report then print("@failed\n" .. report) elseif kind then print "@refused" end
  end
  print "@done"
]]

local function report_crash(seed, output, tile_bytes, environment)
  local generate = ('require "spec.support.random_pipeline".generate(%d, %q)'):format(seed, device)
  if not helpers.run_lua(generate) then return print(("-- Seed %d fails in plain form: %s"):format(seed, output)) end
  local function crashes(case)
    local script = ("print = function() end\npcall(function()\n%send)"):format(pipeline_check.script(case))
    return not helpers.run_lua(script, environment)
  end
  local case = pipeline_check.shrink(random_pipeline.generate(seed, device), crashes)
  print(pipeline_check.report(case, "the process ended early: " .. output, tile_bytes))
end

local seed, last, failures, refusals = first, first + count - 1, 0, 0
while seed <= last do
  local batch = math.floor(seed / BATCH)
  local tile_bytes = os.getenv "STRIATE_TILE_BYTES" or TILE_BYTES[batch % #TILE_BYTES + 1]
  local environment = tile_bytes and "STRIATE_TILE_BYTES=" .. tile_bytes or ""
  local _, output = helpers.run_lua(CHILD:format(seed, math.min(last, (batch + 1) * BATCH - 1), device), environment)
  local reached, rest = output:match "^.*@seed (%-?%d+)\n(.*)$"
  assert(reached, output)
  for report in output:gmatch "@failed\n([^@]*)" do
    failures = failures + 1
    io.write(report)
  end
  refusals = refusals + select(2, output:gsub("@refused", ""))
  if not rest:find "@done" then
    failures = failures + 1
    report_crash(tonumber(reached), rest, tile_bytes, environment)
  end
  io.stdout:flush()
  seed = tonumber(reached) + 1
end

print(("%d pipelines on %s from seed %d: %d failed%s"):format(count, device, first, failures,
  refusals > 0 and (", and %d need fp64"):format(refusals) or ""))
os.exit(failures == 0)
