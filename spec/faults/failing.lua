-- usage: faults failing.lua KIND DEVICE STATES PIPELINE, in an empty folder.
--
-- Reruns a pipeline, failing its first request of one KIND (see main.c), then its second, and so
-- on: once that request alone, and once all from it on. STATES is "bare" for a new state each time,
-- "loaded" for a new one that has loaded Striate, or "shared" for one state, since a device takes
-- long to start. Prints each fault and then a tally.
-- luacheck: read globals faults
local kind, device, states, name = ...
local here = debug.getinfo(1, "S").source:match "^@(.*/)"

local body
for _, pipeline in ipairs(dofile(here .. "pipelines.lua")) do
  if pipeline.name == name then
    assert(not body, "two pipelines have the name " .. name)
    body = pipeline[1]
  end
end
assert(body, "no pipeline has the name " .. name)

-- Results are compared as text, with all the bytes of each tensor.
local source = ([[
  if not package.loaded.striate then preload() end
  local st, on = require "striate", {device = %q}
  local results = table.pack((function() %s end)())
  for i = 1, results.n do
    local value = results[i]
    results[i] = st.is_tensor(value)
      and table.concat(value:shape(), " ") .. value:dtype() .. value:tobytes() or tostring(value)
  end
  return table.concat(results, "\n")]]):format(device, body)

local function open()
  local guest = faults.open(device ~= "cpu")
  -- Lua 5.4 never recovers if memory runs out while it sets up its first long string buffer.
  assert(guest:run 'return ("x"):rep(5000)')
  if states ~= "bare" then assert(guest:run 'preload() require "striate"') end
  if states == "shared" then assert(guest:run 'require "striate".devices()') end
  return guest
end

local function holdings()
  return ("%d blocks, %d OpenCL objects and %d files"):format(faults.held())
end

local function memory_in_use(guest)
  local _, used = guest:run [[for _ = 1, 3 do collectgarbage() end
    return package.loaded.striate and package.loaded.striate.memory().used or 0]]
  return tonumber(used)
end

local guest = open()
local expected = select(2, assert(guest:run(source)))
local used = memory_in_use(guest)
guest:close()
guest = nil
local held = holdings()
assert(held:find "^0 blocks, 0 OpenCL", held)

local runs, errors, seen = 0, 0, {}

local function report(first, fault, problem)
  local line = ("FAULT: after a failed %s, %s"):format(fault, problem)
  if not seen[line] then print(("%s (request %d)"):format(line, first)) end
  seen[line] = true
end

-- A device that fails while it starts is left out for good.
local function has_lost_the_device(message)
  return kind == "opencl" and states ~= "shared" and message:find "there is no OpenCL device"
end

local function names_the_cause(message)
  if kind == "interrupt" then return message:find "interrupted" end
  return message:lower():find "memory" or kind == "opencl" and message:find "cl%u%a+ failed"
    or has_lost_the_device(message)
    or kind == "lua" and message:find "stack overflow$" -- luaL_checkstack's word for it
end

local function close(first, fault, may_leak)
  guest:close()
  guest = nil
  local now = holdings()
  if now ~= held and not may_leak then
    report(first, fault, ("%s are held, not %s"):format(now, held))
  end
  held = now
end

local function check_recovery(first, fault, may_leak)
  local ok, text = guest:run(source)
  if not ok and has_lost_the_device(text) then return end
  if text ~= expected then
    report(first, fault, "the next run " .. (ok and "is wrong" or "raises " .. text))
  elseif memory_in_use(guest) > used and not may_leak then
    report(first, fault, "memory stays in use")
  end
end

local function sweep(count, checks_recovery)
  for first = 1, math.maxinteger do
    guest = guest or open()
    local ok, text, fault, skipped_finalizer = guest:run(source, kind, first, count)
    runs, errors = runs + 1, errors + (ok and 0 or 1)
    if ok and text ~= expected then report(first, fault, "the result is wrong") end
    if not ok and not names_the_cause(text) then
      report(first, fault, "the error is " .. text)
    end
    if checks_recovery then check_recovery(first, fault, skipped_finalizer) end
    if states ~= "shared" then close(first, fault, skipped_finalizer) end
    if not fault then return end
  end
end

-- A run that succeeds leaves its kernels built, so building can fail only before the first.
sweep(math.maxinteger, states ~= "shared")
sweep(kind == "lua" and 2 or 1, true) -- Lua tries each allocation twice
if guest then close(0, "request") end
print(("%d of %d runs ended in an error"):format(errors, runs))
