-- Seeded random functions of tensors, as Lua source. pipeline_check.lua compares their fused and plain forms.
--
-- A case has the `values` of a pipeline_graph.lua, its `results`, perhaps `outs` and `combine`, and the `arch`,
-- `threads` and `device` to run on. A `rehearsal` is a call before the one that is checked: with the "same"
-- arguments, or with "other" values and layouts, which a kept trace must not remember.
local Graph = require "spec.support.pipeline_graph"
local helpers = require "spec.support.helpers"
local st = require "striate"
local steps = require "spec.support.pipeline_math"
local views = require "spec.support.pipeline_views"

local chance, pick, list, need = Graph.chance, Graph.pick, Graph.list, Graph.need
local random = math.random

local random_pipeline = {}

-- The multiples of this number are the seeds of large cases.
random_pipeline.LARGE_EVERY = 50

local SMALL_LIMIT, LARGE_LIMIT = 6000, 400000
local WEIGHTS = {binary = 12, unary = 6, ternary = 3, astype = 4, stencil_loop = 5, scan = 2, reduce = 7, window = 7,
  normalise = 7, arithmetic = 5, slice = 5, pad = 5, transpose = 2, reshape = 2, unfold = 2, roll = 2, concat = 2,
  diagonal = 2, bitcast = 2, snap = 15}

-- Each step's name is here as often as its weight.
local exact_choices, tolerant_choices = {}, {}
for _, family in ipairs{views, steps.exact, steps.tolerant} do
  for name in pairs(family) do
    for _ = 1, WEIGHTS[name] or 1 do
      if name ~= "snap" then exact_choices[#exact_choices + 1] = name end
      if family ~= steps.exact then tolerant_choices[#tolerant_choices + 1] = name end
    end
  end
end
table.sort(exact_choices)
table.sort(tolerant_choices)

local function small_shape()
  local shape = {}
  for axis = 1, pick{0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4} do
    local most = math.max(1, math.min(70, math.floor(SMALL_LIMIT / 3 / math.max(1, Graph.size(shape)))))
    local length = chance(0.015) and 0 or chance(0.1) and 1 or chance(0.35) and random(most) or random(2, 9)
    table.insert(shape, random(axis), math.min(length, most))
  end
  if #shape > 1 and shape[1] < 3 * shape[2] and chance(0.1) then shape[2] = shape[1] end
  return shape
end

local function large_shape()
  local shape, left = {}, random(20000, 300000)
  for axis = 1, pick{0, 1, 1, 1, 2, 2, 3} do
    shape[axis] = chance(0.3) and random(math.min(left, 4)) or random(math.min(left, math.ceil(2 * math.sqrt(left))))
    left = math.floor(left / shape[axis])
  end
  table.insert(shape, random(#shape + 1), left)
  return shape
end

local function add_step(g)
  local x = g:find(function(value) return value.is_tensor and value.is_traced and value.size <= g.limit end)
  local name = pick(x.slack and tolerant_choices or exact_choices)
  local value = (views[name] or steps.exact[name] or steps.tolerant[name])(g, x)
  need(value.size <= 2 * g.limit)
  if views[name] then value.slack = x.slack end
  value.kind = name
  return value
end

-- The results are the last step, most steps that nothing uses, and now and then any traced value.
local function choose_results(g, last)
  local results, is_used = {last}, {}
  for _, value in ipairs(g.values) do
    for _, used in ipairs(value.uses) do is_used[used] = true end
  end
  for _, value in ipairs(g.values) do
    local can_return = value.is_traced and (value.is_tensor or value.kind) and value.size <= 2 * g.limit
    local share = value.role == "step" and not is_used[value] and 0.85 or 0.04
    if can_return and #results < 6 and chance(value == last and 0.04 or share) then
      table.insert(results, random(#results + 1), value)
    end
  end
  return results
end

-- Returns an out for `result` in the storage of an argument: the argument itself, its mirror image, or any run.
local function overlapping_out(g, result)
  local argument = need(g:find(function(value)
    return value.role == "argument" and value.is_tensor and value.uses[1].size >= result.size
      and (value.dtype == result.dtype or value.is_float and result.is_tensor and not result.slack)
  end))
  local storage, code = argument.uses[1], argument.name
  if list(argument.shape) ~= list(result.shape) or not argument.data:is_writable() then
    local first = 1 + random(0, math.min(3, storage.size - result.size))
    code = ("%s:flatten():narrow(1, %d, %d):reshape%s"):format(storage.name, first, result.size, list(result.shape))
  end
  local out = g:define("out", code .. (#result.shape > 0 and chance(0.3) and ":flip(1)" or ""))
  out.layout = "overlapping " .. argument.name
  return out
end

local function choose_outs(g, results)
  local outs, combine, overlapping = {}, chance(0.3) and pick{"+", "-", "*", "/"} or nil, random(#results)
  need(combine ~= "/" or not g.is_for_device)
  for i, result in ipairs(results) do
    need(not (combine and result.slack))
    -- As outside st.fuse, a sum of unsigned integers reaches its out as uint64, not as a Lua integer.
    need(not (combine and not result.is_tensor and result.uses[1].dtype:find "^uint"))
    local dtype = result.is_tensor and not result.slack and chance(0.3) and Graph.dtype() or result.dtype
    outs[i] = i == overlapping and chance(0.6) and g:attempt(overlapping_out, result)
      or g:tensor("out", result.shape, dtype)
    need(pcall(random_pipeline.store, outs[i].data:copy(), result.data, combine))
  end
  return {outs = outs, combine = combine}
end

-- Does to `out` what a fused call does with a result.
function random_pipeline.store(out, result, combine)
  if not combine then return out:assign(result) end
  return out[({["+"] = "add_", ["-"] = "sub_", ["*"] = "mul_", ["/"] = "div_"})[combine]](out, result)
end

-- Returns the case that `seed` stands for, on "cpu" or a device. The case for a device has only steps on which
-- that must agree with the CPU, exactly or within a slack.
function random_pipeline.generate(seed, device)
  math.randomseed(seed)
  local case = {seed = seed, device = device, arch = pick(st.packet.archs()), threads = random(4),
    rehearsal = pick{false, "same", device == "cpu" and "other"}}
  local is_large = seed % random_pipeline.LARGE_EVERY == 0
  local g = Graph.new(is_large and LARGE_LIMIT or SMALL_LIMIT, device ~= "cpu")
  helpers.with_arch(case.arch, function()
    local last = g:tensor("argument", is_large and large_shape() or small_shape(), Graph.dtype())
    for _ = 1, random(is_large and 5 or pick{4, 8, 8, 16}) do
      last = g:attempt(add_step) or g:attempt(add_step) or g:attempt(add_step) or last
    end
    case.results = choose_results(g, last)
    local call = chance(0.3) and g:attempt(choose_outs, case.results) or {}
    case.values, case.outs, case.combine = g.values, call.outs, call.combine
  end)
  return case
end

local function names(values)
  local found = {}
  for i, value in ipairs(values) do found[i] = value.name end
  return table.concat(found, ", ")
end

local function declaration(value, indent, suffix)
  local kind = value.is_tensor and value.dtype .. " " .. list(value.shape) or type(value.data)
  return ("%slocal %s%s -- %s%s%s"):format(indent, value.statement:gsub("\n", "\n" .. indent), suffix or "", kind,
    value.layout and ", " .. value.layout or "", value.slack and (", slack %.2g"):format(value.slack) or "")
end

-- Returns the values that `roots` need, in order, not looking behind those in the set `ends`.
local function ancestry(case, roots, ends)
  local is_needed, found = {}, {}
  for _, root in ipairs(roots) do is_needed[root] = true end
  for i = #case.values, 1, -1 do
    local value = case.values[i]
    if is_needed[value] then
      table.insert(found, 1, value)
      for _, used in ipairs(ends[value] and {} or value.uses) do is_needed[used] = true end
    end
  end
  return found
end

-- Returns the steps, arguments and constants of the case's function. A case that is being shrunk has a set
-- `hoisted`, of steps that have become arguments, and then leaves out whatever its results do not need.
function random_pipeline.parts(case)
  local parts, ends = {step = {}, argument = {}, constant = {}, storage = {}, out = {}}, {}
  for _, value in ipairs(case.values) do
    ends[value] = value.role == "argument" or case.hoisted and case.hoisted[value]
  end
  for _, value in ipairs(case.hoisted and ancestry(case, case.results, ends) or case.values) do
    table.insert(parts[ends[value] and "argument" or value.role], value)
  end
  return parts.step, parts.argument, parts.constant
end

-- Returns source that defines `body`, and `inputs(device)`, which makes the arguments, the settings of the
-- call, and the list of their storages.
function random_pipeline.source(case)
  local inside, arguments, constants = random_pipeline.parts(case)
  local lines = {'local st = require "striate"'}
  local function add(line) lines[#lines + 1] = line end
  for _, value in ipairs(constants) do add(declaration(value, "")) end
  add(("local function body(%s)"):format(names(arguments)))
  for _, value in ipairs(inside) do add(declaration(value, "  ")) end
  add(("  return %s\nend"):format(names(case.results)))

  add "local function inputs(device)"
  local roots, storages = Graph.copy(arguments), {}
  for _, out in ipairs(case.outs or {}) do roots[#roots + 1] = out end
  for _, value in ipairs(ancestry(case, roots, {})) do
    local is_stored = value.role == "storage" or value.role == "constant"
    add(declaration(value, "  ", is_stored and ":to(device)"))
    storages[#storages + 1] = value.role == "storage" and value or nil
  end
  local settings = case.outs and ("{out = %s%s}"):format(#case.outs == 1 and names(case.outs) or list{names(case.outs)},
    case.combine and (', combine = "%s"'):format(case.combine) or "")
  add(("  return {%s}, %s, {%s}\nend"):format(names(arguments), settings or "nil", names(storages)))
  return table.concat(lines, "\n") .. "\n"
end

return random_pipeline
