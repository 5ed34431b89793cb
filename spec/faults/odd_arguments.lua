-- usage: faults odd_arguments.lua SEED ROUNDS DEVICE [PATTERN], in an empty folder.
--
-- Calls every function whose source matches PATTERN, ROUNDS times each. Argument lists that are
-- accepted, or refused in a new way, are kept and mutated. Prints each kind of fault and then a
-- tally. After a crash or a hang, the file "latest" holds the call.
-- luacheck: read globals faults
local seed, rounds, device, pattern = ...
local here = debug.getinfo(1, "S").source:match "^@(.*/)"
local values = dofile(here .. "odd_values.lua")

local latest <close> = assert(io.open("latest", "w"))
latest:setvbuf "no"
local guest = faults.open(device ~= "cpu")

local function ask(source)
  latest:seek "set"
  latest:write(source .. "\n")
  local ok, answer = guest:run(source)
  assert(ok, source .. "\n" .. answer)
  return answer
end

ask(("assert(loadfile(%q))(%q)"):format(here .. "odd_guest.lua", device))
guest:interrupt_after(device == "cpu" and 200 or 2) -- a device does far more between two polls

local tally = {functions = 0, reached = 0, calls = 0, accepted = 0}

local CALL = "return try(function(traced, traced_number) return %s, table.pack%s end, "
  .. "function(f, a) local r = {f(table.unpack(a, 1, a.n))} return r end, %s, %s)"

local function call(target, list, delay)
  local arguments = values.source(list):sub(2, -2)
  -- Only the debug library can give a metamethod a stranger.
  if target.is_metamethod and not (type(list[1]) == "string" and target.owns(list[1])) then
    arguments = target.owner .. (#list > 0 and ", " or "") .. arguments
  end
  local is_fused = (target.source .. arguments):find "traced" and math.random(4) > 1
    or math.random(30) == 1
  local source = CALL:format(target.source, "(" .. arguments .. ")", is_fused, delay)
  local verdict = ask(source)
  local kind = verdict:gsub("%b{}", ""):gsub("%b''", ""):gsub(", got .*", ""):gsub("[-%d]+", "")
  local is_new = not target.seen[kind]
  target.seen[kind] = true
  tally.calls = tally.calls + 1
  if verdict == "accepted" then
    tally.accepted = tally.accepted + 1
    table.insert(target.accepted, list)
  elseif verdict == "many" then
    -- An ambush collects at each allocation, so its time would grow with the square of these results.
    tally.accepted = tally.accepted + 1
  elseif is_new and verdict:find "^FAULT" then
    print(verdict .. "\n  " .. source)
  elseif is_new then
    table.insert(target.refused, list)
  end
  target.settings = verdict:match "unknown setting.*" or target.settings
end

local function next_list(target)
  local draw = math.random(10)
  if draw == 1 then return {values.any(), values.any(), values.any()} end
  local kept = draw > 3 and #target.accepted > 0 and target.accepted or target.refused
  return values.mutate(values.pick(#kept > 0 and kept or values.likely_lists), target.settings)
end

-- Some verdicts depend on the collector or the threads. Each function has a sequence of its own, so
-- that those do not change the calls of the others.
local function reseed(name)
  local hash = 0
  for place = 1, #name do hash = (31 * hash + name:byte(place)) % 1000003 end
  math.randomseed(tonumber(seed), hash)
end

local function exercise(target)
  reseed(target.source)
  local is_tensors = target.owner:find "^T"
  function target.owns(leaf)
    return leaf == target.owner or is_tensors and leaf:find "^[%a(]*T%("
  end
  for _, list in ipairs(values.likely_lists) do
    call(target, (target.owner == "" or is_tensors) and list or {target.owner, table.unpack(list)})
  end
  for _ = 1, tonumber(rounds) do
    if #target.accepted > 0 and math.random(6) == 1 then
      call(target, values.pick(target.accepted), math.random(values.pick{4, 4, 12}) * values.pick{1, 1, -1})
    else
      call(target, next_list(target))
    end
  end
end

local used = ask "return memory_in_use()"
for source, owner in ask "return list_targets()":gmatch "([^\t\n]+)\t([^\n]*)" do
  if source:find(pattern or "") then
    local target = {source = source, owner = owner, is_metamethod = source:find "^metamethod",
      seen = {}, accepted = {}, refused = {}}
    exercise(target)
    -- A traced tensor has all of a tensor's methods, and those that read or write refuse every call.
    if not source:find "^%(traced%)" then
      tally.functions = tally.functions + 1
      tally.reached = tally.reached + math.min(#target.accepted, 1)
    end
    local now = ask "return memory_in_use()"
    if now ~= used then print(("FAULT: %s leaked %d bytes"):format(source, now - used)) end
    used = now
  end
end

guest:close()
local blocks, objects = faults.held()
if blocks + objects > 0 then
  print(("FAULT: %d blocks and %d OpenCL objects leaked"):format(blocks, objects))
end
print(("%d of %d functions accepted %d of %d calls"):format(tally.reached, tally.functions,
  tally.accepted, tally.calls))
