-- Runs the scripts in spec/faults, each in a process and a folder of its own.
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local pipelines = require "spec.faults.pipelines"

-- Returns the numbers in the script's tally, which must be all that it prints.
local function run(script, ...)
  local words = {...}
  for i, word in ipairs(words) do words[i] = helpers.quote(tostring(word)) end
  local ok, output = helpers.with_folder(function(folder)
    local command = [[host=$(realpath %s) script=$(realpath spec/faults/%s) && cd %s &&
      $STRIATE_LOADER "$host" "$script" %s || { status=$?; head -n 1 latest 2>/dev/null; exit $status; }]]
    return helpers.shell(command:format(helpers.quote(helpers.build .. "/host/faults"), script,
      helpers.quote(folder), table.concat(words, " ")))
  end)
  assert(ok and output:find "^%d[^\n]*\n$", output)
  local numbers = {}
  for number in output:gmatch "%d+" do numbers[#numbers + 1] = tonumber(number) end
  return table.unpack(numbers)
end

describe("odd arguments", function()
  local function check(seed, rounds, device, pattern)
    local reached, functions = run("odd_arguments.lua", seed, rounds, device, pattern)
    assert.is_true(reached > 0.9 * functions, "too few functions accepted any call")
    return functions
  end

  it("give a result or a proper error from every function", function()
    assert.is_true(check(1, 40, "cpu") > 250)
  end)

  for seed = 2, tonumber(os.getenv "STRIATE_ODD_SEEDS") or 2 do
    it("do so at length, with seed " .. seed .. " #slow", function() check(seed, 800, "cpu") end)
  end

  devices.describe_device("in tensors", function(device)
    it("do so too #slow", function() check(1, 40, device, "%.co[pn][yct]") end)
  end)
end)

local function it_survives(failure, name, tags, ...)
  local kind, device, states = ...
  it(("leaves %s working, with no leak, when %s%s"):format(name, failure, tags), function()
    assert.is_true(run("failing.lua", kind, device, states, name) > 0, "no run failed")
  end)
end

describe("a failure", function()
  for _, pipeline in ipairs(pipelines) do
    local states = pipeline.name == "starting" and "bare" or "loaded"
    it_survives("Lua runs out of memory", pipeline.name, "", "lua", "cpu", states)
    it_survives("the system runs out of memory", pipeline.name, "", "system", "cpu", "bare")
  end
  it_survives("the host interrupts", "threads", "", "interrupt", "cpu", "loaded")
  it_survives("the host interrupts", "batches of matrices", "", "interrupt", "cpu", "loaded")
  it_survives("the host interrupts", "a matrix in blocks", "", "interrupt", "cpu", "loaded")
end)

devices.describe_device("a failure", function(device)
  for _, pipeline in ipairs(pipelines) do
    if pipeline.on_device then
      local tags = pipeline.name == "mapping" and "" or " #slow"
      it_survives("a call to the driver fails", pipeline.name, tags, "opencl", device, "shared")
      it_survives("the system runs out of memory", pipeline.name, tags, "system", device, "shared")
    end
  end
  it_survives("a call to the driver fails", "starting", " #slow", "opencl", device, "loaded")
  it_survives("the system runs out of memory", "starting", " #slow", "system", device, "loaded")
end)

describe("the manual's real-time callback", function()
  it("asks for no memory from Lua or from the system", function()
    local _, page = helpers.shell "realpath docs/realtime.md"
    assert.equal(1000, run("realtime.lua", page:match "[^\n]+"))
  end)
end)
