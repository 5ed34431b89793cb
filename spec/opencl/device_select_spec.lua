-- Masks, puts and sums by bin on a device, against the CPU. The specs tagged #oclgrind are small
-- enough for the simulator.
require "striate.assertions"
local cases = require "spec.support.device_cases"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local raises, integers, with_ties = helpers.raises, cases.integers, cases.with_ties

local function mask_of(shape)
  return integers(shape, 0, 2):eq(0)
end

local function masked(t, mask)
  return t[mask], mask:nonzero()
end

local function put(t, indices, values, settings)
  return t:put(indices, values, settings)
end

local function weighted(t, weights, settings)
  return t:histogram{weights = weights, bins = settings.bins, range = settings.range}
end

-- Returns floats whose sums and products depend on their order.
local function reals(shape, dtype)
  return (integers(shape, 900, 1100) / 997):astype(dtype or "float32")
end

devices.describe_device("selecting", function(device)
  local agrees = cases.exact_checker(device)

  describe("by tiles #shaped", function()
    it("reads by masks #oclgrind", function()
      agrees(masked, with_ties({1100}, "float32"), mask_of{1100})
      agrees(function(t, mask) return masked(t:flip(1), mask[{{2, -1}}]) end,
        with_ties({40}, "uint8"), mask_of{41})
      agrees(masked, with_ties({4, 5, 3}, "float64"), mask_of{4, 5})
    end)

    it("reads by masks of many tiles, and by full and empty ones", function()
      for _, mask in ipairs{mask_of{3, 70, 90}, st.ones({4097}, "bool"), st.zeros({9}, "bool")} do
        agrees(masked, with_ties(mask:shape(), "int16"), mask)
      end
      agrees(masked, st.zeros{0, 2}, st.zeros({0}, "bool"))
    end)
  end)

  describe("by runs of sorted indices", function()
    it("writes by masks #oclgrind", function()
      agrees(function(t, mask, values)
        t[mask] = values[{{1, #t[mask]}}]
        return t
      end, reals{9, 8}, mask_of{9, 8}, with_ties({72}, "float32"))
    end)

    it("lets the last of a repeated index win #oclgrind", function()
      agrees(put, reals{2, 9, 3}, st.tensor{4, -1, 4, 1, 9, -6}, with_ties({2, 6, 3}, "float32"),
        {axis = 2})
    end)

    it("combines repeated indices in order #oclgrind", function()
      for _, combine in ipairs{"+", "*"} do
        agrees(put, reals{5, 2}, integers({60}, 1, 4), reals{60, 2}, {combine = combine})
      end
    end)

    it("puts more indices than a tile holds", function()
      for _, length in ipairs{1, 200, 300, 70000} do
        local indices = integers({9000}, 1, length)
        agrees(put, reals{length}, indices, reals{9000})
        agrees(put, reals{length}, indices, reals{9000}, {combine = "-"})
      end
    end)

    it("adds up weights by bin #oclgrind", function()
      local weights = integers({200}, -9, 9, "float64")
      devices.computing_in(device, "float64", function()
        agrees(function(t, w) return t:bincount{weights = w, length = 4} end, integers({200}, 1, 2),
          weights)
      end)
      devices.computing_in(device, "float64", function()
        agrees(weighted, with_ties({200}, "float32"), weights, {bins = 5, range = {-3, 5}})
      end)
    end)
  end)

  it("takes tables for indices and values, and values that overlap the target", function()
    agrees(function(t, indices)
      t[indices] = t[{{1, 3}}]
      return t:put({5, 5}, {{1, 2}, {3, 4}}, {combine = "+"}):put({}, {0, 0})
    end, reals{5, 2}, st.tensor{2, 3, 1})
  end)

  it("refuses what the CPU does before it writes, and mixed devices", function()
    local here, indices = reals{3}, st.tensor{1, 4, 0}
    for _, body in ipairs{
      function(t, i) t:put(i, t) end,
      function(t) t:put({1, 2}, t) end,
      function(t) t:put(t, t) end,
      function(_, i) i:put({1}, 2, {combine = "/"}) end,
      function(_, i) i:bincount() end,
      function(_, i) i[{{1, 2}}]:bincount{length = 3} end,
    } do
      cases.assert_same_error(device, body, here, indices)
    end
    local there, mask = here:to(device), mask_of{3}
    raises(function() there:put({1, 4}, {0, 0}) end, "index 4 is out of range")
    assert.tensor_equal(here, there)
    raises(function() return there[mask] end, "different devices")
    raises(function() there[mask:to(device)] = here end, "different devices")
    raises(function() there:put(indices, 1) end, "different devices")
    raises(function() indices:bincount{weights = there} end, "different devices")
    raises(function() indices[{{1, 2}}]:to(device):bincount{length = 2147483648} end,
      "at most 2147483647 bins")
  end)

  describe("at length #slow", function()
    it("combines in other dtypes, rounding each step", function()
      local indices = integers({300}, 1, 7)
      for _, dtype in ipairs{"int16", "float16", "float64"} do
        local odd = integers({300}, 0, 50) * 2 + 1
        local values = dtype:find "float" and reals({300}, dtype) or odd:astype(dtype)
        for _, combine in ipairs{"+", "-", "*", dtype:find "float" and "/" or nil} do
          agrees(put, st.ones({7}, dtype), indices, values, {combine = combine})
        end
      end
    end)

    it("puts numbers, and writes to a view that is no table", function()
      agrees(put, reals{9}, st.tensor({2, 2, 9}, "uint8"), 0.1, {combine = "+"})
      agrees(function(t, mask, row)
        t:permute{2, 1, 3}[mask] = row
        return t
      end, reals{4, 5, 3}, mask_of{5, 4}, st.tensor({7, 8, 9}, "float32"))
    end)

    it("combines runs that outlast a launch", function()
      local indices = st.where(integers({1500000}, 1, 9):eq(1), 1, 2)
      agrees(put, reals{3}, indices, reals{1500000}, {combine = "+"})
    end)

    it("finds what is not zero among floats", function()
      agrees(st.nonzero, st.tensor({{0, -0.0, 1e-45}, {0 / 0, -2, 0}}, "float32"))
    end)

    it("counts integers", function()
      agrees(function(t, out)
        return t:bincount(), t:transpose():bincount{length = 700}, t:bincount{out = out[2]}, out
      end, integers({90, 90}, 1, 600), st.ones({2, 600}, "int64"))
      agrees(function(t) return t:bincount(), t:bincount{length = 2, weights = t} end,
        st.zeros({0}, "int64"))
    end)

    it("gives the same float sums in each run", function()
      local indices, weights = integers({300000}, 1, 300), reals{300000}
      local function sums(t, w) return t:bincount{weights = w} end
      devices.assert_agrees(device, {rtol = 1e-13}, sums, indices, weights)
      indices, weights = indices:to(device), weights:to(device)
      assert.tensor_equal(sums(indices, weights), sums(indices, weights))
    end)

    it("weighs values at the ends of the edges, and drops the weight of a dropped value", function()
      local huge, weights = math.huge, st.tensor{1, 2, 4, 8, 16, 0 / 0}
      local function between(t, w, edges) return weighted(t, w, {bins = edges}) end
      local values = st.tensor{-huge, -0.0, 1, 2, huge, 0 / 0}
      agrees(between, values, weights, st.tensor{-huge, 0, 0, huge})
      agrees(between, values, weights, st.tensor{0, 1, 2})
      local whole = st.tensor{0, 1, 2, 3, math.maxinteger, -1}
      agrees(between, whole, weights, st.tensor{0, 2, 1e30, 1e31})
      agrees(between, whole, weights, st.tensor{0.2, 0.7, 2.5})
    end)
  end)

  it("needs no fp64 unless it computes in float64 #slow", function()
    cases.passes_without_fp64 [[
      local t, indices = cases.with_ties({50}, "float64"), st.tensor{3, 1}:to "opencl"
      agrees(st.put, t, {3, 1}, {0.1, 0.2})
      raises(function() t:to "opencl":put({1}, {1}, {combine = "+"}) end, "no fp64")
      raises(function() indices:histogram{weights = indices, range = {0, 9}} end, "no fp64")
    ]]
  end)

  devices.repeat_in_gpu_shape("spec/opencl/device_select_spec.lua", "shaped")
end)
