-- Compares the fused and plain forms of a case from random_pipeline.lua, and shrinks one that fails.
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local random_pipeline = require "spec.support.random_pipeline"
local st = require "striate"

local pipeline_check = {}

local function describe(value)
  if not st.is_tensor(value) then return math.type(value) or type(value) end
  return ("%s {%s}"):format(value:dtype(), table.concat(value:shape(), ", "))
end

local function as_list(value)
  return (st.is_tensor(value) and value:to "cpu" or st.tensor(value)):copy():flatten()
end

-- Returns nil, or how `actual` differs. Without a slack, floats must have the same bits or both be NaN.
local function difference(expected, actual, slack)
  if describe(expected) ~= describe(actual) then
    return ("is %s, not %s"):format(describe(actual), describe(expected))
  end
  local a, b = as_list(expected), as_list(actual)
  local agrees = a:eq(b)
  if a:dtype():find "float" then
    local bits = "int" .. 8 * a:itemsize()
    agrees = slack and agrees:bor(st.sub(a:astype "float64", b):abs():le(slack)) or a:bitcast(bits):eq(b:bitcast(bits))
    agrees = agrees:bor(a:isnan():band(b:isnan()))
  end
  if agrees:all() then return nil end
  local place, format = agrees:argmin(), math.type(a[1]) == "float" and "%.17g" or "%s"
  return ("differs at %d of %d elements; element %d in row-major order is " .. format .. ", not " .. format):format(
    #a - agrees:sum(), #a, place, b[place], a[place])
end

local function call(f, arguments, settings)
  local all = {table.unpack(arguments)}
  all[#all + 1] = settings
  return {f(table.unpack(all))}
end

local function out_list(settings)
  return st.is_tensor(settings.out) and {settings.out} or settings.out
end

-- Defines what `st.fuse(body)` must do: compute the plain results, and store them only once all are known.
function pipeline_check.unfused(body)
  return function(...)
    local arguments = {...}
    local settings = type(arguments[#arguments]) == "table" and table.remove(arguments)
    local results = call(body, arguments)
    if not settings then return table.unpack(results) end
    for i, result in ipairs(results) do results[i] = st.is_tensor(result) and result:copy() or result end
    for i, out in ipairs(out_list(settings)) do
      results[i] = random_pipeline.store(out, results[i], settings.combine)
    end
    return table.unpack(results)
  end
end

local function rehearse(case, fused, inputs)
  local arguments, settings = inputs(case.device)
  if case.rehearsal == "same" then return call(fused, arguments, settings) end
  for i, argument in ipairs(arguments) do
    arguments[i] = st.is_tensor(argument) and argument:ones_like() or type(argument) == "number" and argument + 1
      or argument
  end
  -- The other values need not suit the function.
  pcall(call, fused, arguments)
end

local function compare(case, fuse)
  local body, inputs = assert(load(random_pipeline.source(case) .. "return body, inputs", "=pipeline"))()
  local arguments, settings, expected_storages = inputs "cpu"
  local expected = call(pipeline_check.unfused(body), arguments, settings)

  local storages
  local ok, actual = pcall(function()
    local fused = fuse(body)
    if case.rehearsal then rehearse(case, fused, inputs) end
    arguments, settings, storages = inputs(case.device)
    return call(fused, arguments, settings)
  end)
  if not ok then
    if not devices.has_fp64(case.device) and tostring(actual):find "no fp64" then return nil, "refused" end
    return "the fused call failed: " .. tostring(actual), (tostring(actual):gsub("%d+", ""))
  end

  if #actual ~= #expected then return ("there are %d results, not %d"):format(#actual, #expected), "result" end
  local slack
  for i, result in ipairs(case.results) do
    local fault = difference(expected[i], actual[i], result.slack)
      or settings and actual[i] ~= out_list(settings)[i] and "is not its out"
      or st.is_tensor(actual[i]) and actual[i]:device() ~= case.device and "is on " .. actual[i]:device()
    if fault then return ("result %d (%s) %s"):format(i, result.name, fault), "result" end
    if settings and result.slack then slack = math.max(slack or 0, result.slack) end
  end
  for i, storage in ipairs(storages) do
    local fault = difference(expected_storages[i], storage, slack)
    if fault then return ("storage %d %s"):format(i, fault), "storage" end
  end
end

-- Returns nil if `fuse` (by default `st.fuse`) gets the case right. Otherwise it returns a message, and the
-- kind of failure, which shrinking keeps. A device that rightly refuses float64 gives nil and "refused".
function pipeline_check.failure(case, fuse)
  return helpers.with_arch(case.arch, function()
    return helpers.with_threads(case.threads, function() return compare(case, fuse or st.fuse) end)
  end)
end

local function changed(case, changes)
  local variant = {}
  for _, fields in ipairs{case, changes} do
    for key, value in pairs(fields) do variant[key] = value end
  end
  return variant
end

local function has_tensor(values)
  for _, value in ipairs(values) do
    if value.is_tensor then return true end
  end
  return false
end

-- Lists the cases that are one move simpler. No move changes a value, so every slack still holds.
local function simpler_cases(case)
  local variants, steps = {}, random_pipeline.parts(case)
  local function add(changes)
    local variant = changed(case, changes)
    variant.hoisted = variant.hoisted or {}
    if has_tensor((select(2, random_pipeline.parts(variant)))) then variants[#variants + 1] = variant end
  end
  if not case.hoisted then add{} end
  if case.rehearsal then add{rehearsal = false} end
  if case.threads > 1 then add{threads = 1} end
  if case.outs then add{outs = false} end
  for _, step in ipairs(steps) do
    if #case.results > 1 or step ~= case.results[1] then add{results = {step}, outs = false} end
  end
  for i = 1, #case.results > 1 and #case.results or 0 do
    local results, outs = {table.unpack(case.results)}, case.outs and {table.unpack(case.outs)}
    table.remove(results, i)
    if outs then table.remove(outs, i) end
    add{results = results, outs = outs}
  end
  for i = #steps, 1, -1 do
    local is_result = false
    for _, result in ipairs(case.results) do is_result = is_result or result == steps[i] end
    if not is_result then add{hoisted = changed(case.hoisted or {}, {[steps[i]] = true})} end
  end
  return variants
end

-- Returns the simplest case that it finds for which `fails` is true.
function pipeline_check.shrink(case, fails)
  for _, variant in ipairs(simpler_cases(case)) do
    if fails(variant) then return pipeline_check.shrink(variant, fails) end
  end
  return case
end

-- Returns a script that prints the plain and the fused results of the case.
function pipeline_check.script(case)
  return random_pipeline.source(case) .. ([[
st.packet.set_arch "%s"
st.set_threads(%d)
print("plain", body(table.unpack((inputs "cpu"))))
local arguments, settings = inputs "%s"
arguments[#arguments + 1] = settings
print("fused", st.fuse(body)(table.unpack(arguments)))
]]):format(case.arch, case.threads, case.device)
end

-- Returns the script, under comments with the seed and `message`.
function pipeline_check.report(case, message, tile_bytes)
  tile_bytes = tile_bytes or os.getenv "STRIATE_TILE_BYTES"
  return ("-- Seed %d on %s%s%s:\n-- %s\n%s"):format(case.seed, case.device,
    tile_bytes and " with STRIATE_TILE_BYTES=" .. tile_bytes or "",
    case.rehearsal and (", after a call with %s arguments"):format(case.rehearsal) or "",
    message:gsub("\n", "\n-- "), pipeline_check.script(case))
end

-- Checks one seed. Returns nil, or the report of its shrunk case; and then the kind of outcome.
function pipeline_check.seed(seed, device, fuse)
  local case = random_pipeline.generate(seed, device)
  local message, kind = pipeline_check.failure(case, fuse)
  if not message then return nil, kind end
  case = pipeline_check.shrink(case, function(variant)
    local variant_message, variant_kind = pipeline_check.failure(variant, fuse)
    if variant_kind == kind then message = variant_message end
    return variant_kind == kind
  end)
  return pipeline_check.report(case, message), kind
end

-- Raises the report of the first of `count` seeds that fails on the CPU. They are `step` apart, by default 1.
function pipeline_check.assert_seeds(first, count, step, fuse)
  for i = 0, count - 1 do
    local report = pipeline_check.seed(first + i * (step or 1), "cpu", fuse)
    if report then error("\n" .. report, 0) end
  end
end

return pipeline_check
