-- Fused functions against their plain forms, on seeded random graphs. Each seed also picks an architecture and
-- from 1 to 4 threads. `make conformance-pipelines` runs many more.
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local pipeline_check = require "spec.support.pipeline_check"
local random_pipeline = require "spec.support.random_pipeline"
local st = require "striate"

local LARGE = random_pipeline.LARGE_EVERY

local function assert_seeds_with_tiles(tile_bytes, first, count)
  local ok, output = helpers.run_lua(
    ('require "spec.support.pipeline_check".assert_seeds(%d, %d)'):format(first, count),
    "STRIATE_TILE_BYTES=" .. tile_bytes)
  assert.is_true(ok, output)
end

describe("a random fused pipeline", function()
  it("equals its plain form #math", function()
    pipeline_check.assert_seeds(1, 500)
  end)

  it("equals its plain form when it is large #threads", function()
    pipeline_check.assert_seeds(100 * LARGE, 15, LARGE)
  end)

  it("equals its plain form in tiles of 64 bytes", function()
    assert_seeds_with_tiles(64, 1001, 400)
  end)

  it("equals its plain form in tiles of 512 bytes #threads", function()
    assert_seeds_with_tiles(512, 2001, 400)
  end)

  it("equals its plain form in tiles of 4096 bytes", function()
    assert_seeds_with_tiles(4096, 3001, 400)
  end)
end)

describe("a random chain of stencils", function()
  it("equals its plain form in narrow slices #threads", function()
    for tile_bytes, first in pairs{[4096] = 1, [65536] = 1001} do
      local ok, output = helpers.run_lua(
        ('require "spec.support.random_stencil".assert_seeds(%d, 150, 40)'):format(first),
        "STRIATE_TILE_BYTES=" .. tile_bytes)
      assert.is_true(ok, output)
    end
  end)

  it("equals its plain form when it is tall #math", function()
    require "spec.support.random_stencil".assert_seeds(2001, 25, 300)
  end)
end)

devices.describe_device("a random fused pipeline", function(device)
  it("equals its plain form on the CPU", function()
    local compared = 0
    for seed = 1, 40 do
      local report, refusal = pipeline_check.seed(seed, device)
      assert.is_nil(report, report)
      compared = compared + (refusal and 0 or 1)
      if compared == 4 then break end
    end
    assert.equal(4, compared)
  end)
end)

describe("the check of random pipelines", function()
  -- Returns a stand-in for `st.fuse` that passes each of the function's tensor results through `change`.
  local function changing_results(change)
    return function(body)
      return pipeline_check.unfused(function(...)
        local results = {body(...)}
        for i, result in ipairs(results) do results[i] = st.is_tensor(result) and change(result) or result end
        return table.unpack(results)
      end)
    end
  end

  local FAULTS = {
    ["a wrong last bit in one element"] = changing_results(function(t)
      if t:dtype() ~= "float32" or t:size() == 0 then return t end
      local changed = t:copy()
      local last = changed:flatten():bitcast "int32":slice(-1)
      last:bxor(1, {out = last})
      return changed
    end),
    ["a lost sign of zero"] = changing_results(function(t) return t:dtype():find "float" and t + 0 end),
    ["a wrong dtype"] = changing_results(function(t) return t:dtype() == "uint8" and t:astype "int16" end),
    ["a lost axis"] = changing_results(function(t) return t:squeeze() end),
    ["an ignored combine"] = function(body)
      return function(...)
        local last = select(-1, ...)
        if type(last) == "table" then last.combine = nil end
        return pipeline_check.unfused(body)(...)
      end
    end,
    ["a trace that keeps its first arguments"] = function(body)
      local kept
      return pipeline_check.unfused(function(...)
        kept = kept or {...}
        return body(table.unpack(kept))
      end)
    end,
    ["an overwritten argument"] = function(body)
      return pipeline_check.unfused(function(first, ...)
        local results = {body(st.is_tensor(first) and first:copy() or first, ...)}
        if st.is_tensor(first) and first:is_writable() then first:assign(first:zeros_like()) end
        return table.unpack(results)
      end)
    end,
  }

  it("passes the plain form", function()
    pipeline_check.assert_seeds(1, 49, 1, pipeline_check.unfused)
  end)

  for name, fuse in pairs(FAULTS) do
    it("finds " .. name, function()
      helpers.raises(function() pipeline_check.assert_seeds(1, 200, 1, fuse) end, "-- Seed ", "local function body(")
    end)
  end

  it("shrinks a failure to one step, and reports it as Lua source", function()
    local function has_roll(case)
      for _, step in ipairs((random_pipeline.parts(case))) do
        if step.kind == "roll" then return true end
      end
      return false
    end
    local seed, case = 0
    repeat
      seed = seed + 1
      case = random_pipeline.generate(seed, "cpu")
    until #random_pipeline.parts(case) > 5 and has_roll(case)
    case = pipeline_check.shrink(case, has_roll)
    assert.equal(1, #random_pipeline.parts(case))
    assert.is_nil(pipeline_check.failure(case, pipeline_check.unfused))
    assert.is_function(load(pipeline_check.report(case, "two\nlines")))
  end)
end)
