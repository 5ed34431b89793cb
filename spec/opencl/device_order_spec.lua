-- Sorting on a device, and what follows from order, against the CPU. The specs tagged #oclgrind are
-- small enough for the simulator, where a tile holds 512 keys. Elsewhere it holds 2,048.
require "striate.assertions"
local cases = require "spec.support.device_cases"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local raises, with_ties = helpers.raises, cases.with_ties

local function sorts(t, axis)
  return t:sort{axis = axis}, t:argsort{axis = axis, descending = true}
end

local function top(t, k, axis)
  return t:topk(k, {axis = axis})
end

local function searches(sorted, values)
  return sorted:searchsorted(values), sorted:searchsorted(values, {side = "right"})
end

devices.describe_device("ordering", function(device)
  local agrees = cases.exact_checker(device)

  describe("in tiles and passes #shaped", function()
    it("sorts short lines, several to a tile #oclgrind", function()
      for _, shape in ipairs{{3, 1}, {70, 5}, {3, 100}} do
        agrees(sorts, with_ties(shape, "float32"))
      end
    end)

    it("sorts a line that is longer than a tile #oclgrind", function()
      agrees(top, with_ties({1100}, "float32"), 1099)
    end)

    it("keeps the first of each tile for topk #oclgrind", function()
      agrees(top, with_ties({600}, "float32"), 9)
    end)

    it("sorts lines around the lengths of tiles", function()
      for _, shape in ipairs{{2048}, {3, 2049}, {2, 4352}, {2, 4353}, {600, 9}, {70000}} do
        agrees(sorts, with_ties(shape, "float32"))
        agrees(sorts, with_ties(shape, "int32"))
      end
    end)

    it("gives the top k, with ties in order", function()
      local t = with_ties({2, 20000}, "float32")
      for _, k in ipairs{0, 1, 8, 100, 512, 513, 20000} do agrees(top, t, k) end
      agrees(top, with_ties({300, 33}, "uint32"), 5)
    end)
  end)

  describe("of sorted lines", function()
    it("finds distinct values #oclgrind", function()
      agrees(st.unique, with_ties({10, 30}, "float32"))
    end)

    it("searches a sorted line #oclgrind", function()
      local values = with_ties({7, 9}, "float32")
      agrees(searches, with_ties({100}, "float32"):sort(), values)
      agrees(searches, st.zeros({0}, "float32"), values)
    end)

    it("compares different dtypes in float64 #oclgrind", function()
      local large = cases.any_bits(40, "int64"):sort()
      agrees(searches, large, large:astype "float32")
      agrees(searches, large, large:astype "uint64" + 1)
      agrees(searches, st.tensor{-1e-42, 0, 1e-42, 1e-40}, st.tensor({1e-41, -1e-41}, "float32"))
    end)

    it("interpolates quantiles #oclgrind", function()
      local function quantiles(t)
        return t:median(2), t:quantile({0, 0.3, 0.75, 1}, {axis = 2, skipnan = true})
      end
      local t = with_ties({6, 40}, "float32")
      if devices.has_fp64(device) then return agrees(quantiles, t) end
      -- Without fp64, the interpolation is rounded in float32.
      devices.assert_agrees(device, {rtol = 2 ^ -22, atol = 0}, quantiles, t)
    end)
  end)

  it("takes any axis of any view, and out", function()
    local t = with_ties({5, 30, 4}, "float32")
    agrees(function(x) return sorts(x:flip(2), 2) end, t)
    agrees(top, t, 3, 1)
    agrees(function(x, long, positions)
      long[2]:argsort{out = positions[2]}
      long[2]:sort{out = long[1]}
      return x:sort{axis = 1, out = x}, long, positions
    end, t, with_ties({2, 3001}, "float32"), st.zeros({2, 3001}, "int64"))
  end)

  it("takes empty tensors", function()
    agrees(function(t) return t:sort(), t:argsort(1), t:topk(2) end, st.zeros({0, 3}, "float32"))
    agrees(st.unique, st.zeros({2, 0}, "float32"))
    agrees(searches, st.ones({3}, "float32"), st.zeros({0, 2}, "float32"))
  end)

  it("takes numbers and tables for values and q", function()
    agrees(function(t)
      return t:searchsorted(2), t:searchsorted{{0.5}, {9}}, t:quantile(0.3), t:median()
    end, st.tensor({1, 2, 2, 7}, "float32"))
  end)

  it("refuses what the CPU does, and mixed devices", function()
    local here = st.ones({2, 3}, "float32")
    for _, body in ipairs{
      function(t) t:topk(4) end,
      function(t) t:searchsorted(t) end,
      function(t) t:quantile{0.5, 1.5} end,
      function(t) t:median{dtype = "int32"} end,
      function(t) t:sort{out = t[1]} end,
    } do
      cases.assert_same_error(device, body, here)
    end
    local there = here:to(device)
    raises(function() there[1]:searchsorted(here) end, "different devices")
    raises(function() there:quantile(here) end, "different devices")
    raises(function() here:quantile(there) end, "different devices")
    raises(function() there:sort{out = here} end, "different devices")
  end)

  describe("at length #slow", function()
    it("orders any bits of every dtype", function()
      for _, dtype in ipairs(helpers.dtypes) do
        for _, t in ipairs{cases.any_bits(300, dtype), cases.any_bits(9000, dtype)} do
          agrees(sorts, t)
          agrees(top, t, 20)
          agrees(searches, t:sort(), t)
        end
      end
    end)

    it("finds distinct values and quantiles in other dtypes", function()
      for _, dtype in ipairs{"float16", "uint64"} do
        agrees(st.unique, with_ties({9, 400}, dtype))
      end
      agrees(function(x) return x:quantile({0.5, 0.9}, {axis = 2}) end, with_ties({9, 40}, "uint64"))
    end)

    it("checks a tensor of q on the device, and has no quantile of nothing", function()
      local t = with_ties({4, 50}, "float32")
      agrees(function(x, q) return x:quantile(q, {axis = 2, keepdims = true, skipnan = true}) end,
        t, st.tensor({{-0.0, 0.1}, {0.5, 1}}, "float32"))
      for _, bad in ipairs{-1e-300, 1.0000000000000002, 0 / 0} do
        cases.assert_same_error(device, st.quantile, t, st.tensor{0.5, bad, 7})
      end
      agrees(function(x) return x:median(2) end, st.zeros({3, 0}, "float32"))
    end)

    it("sorts millions of elements", function()
      agrees(sorts, cases.any_bits(2000000, "float32"))
      agrees(top, with_ties({2000000}, "float32"), 100)
    end)

    it("refuses a line of 2^31 elements", function()
      local t = st.empty({2147483648}, {dtype = "uint8", device = device})
      raises(function() t:topk(1) end, "at most 2147483647 elements in order, got 2147483648")
      t:free()
    end)
  end)

  it("needs no fp64 unless it computes in float64 #slow", function()
    cases.passes_without_fp64 [[
      agrees(st.searchsorted, st.tensor({0.1, 0.2, 3}, "float32"), {0.1, 3})
      agrees(st.sort, cases.with_ties({99}, "float64"))
      local t = cases.with_ties({20, 30}, "float32")
      agrees(function(x) return x:median{axis = 2, skipnan = true} end, t)
      local shares = st.range(0, 100) / 100
      local steps = st.range(0, 100, "float32") ^ 2
      agrees(st.quantile, steps[{{1, 11}}], {0, 0.1, 0.3, 0.6, 0.7, 0.9, 1})
      assert.tensor_close(steps:quantile(shares), steps:to "opencl":quantile(shares:totable()))
      raises(function() st.tensor{1, 2}:to "opencl":median() end, "no fp64")
      raises(function() shares:to "opencl":median{dtype = "float32"} end, "no fp64")
    ]]
  end)

  devices.repeat_in_gpu_shape("spec/opencl/device_order_spec.lua", "shaped")
end)
