require "striate.assertions"
local counting = require "spec.support.counting"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local raises, two_to, ints = helpers.raises, helpers.two_to, helpers.ints
local NAN, INF = 0 / 0, math.huge

-- Lua compares integers with floats exactly, so this is the edge rule itself.
local function bin_of(value, edges)
  if value == true or value == false then value = value and 1 or 0 end
  if not (value >= edges[1] and value <= edges[#edges]) then return nil end
  local low, high = 1, #edges - 1
  while low < high do
    local middle = math.floor((low + high + 1) / 2)
    if edges[middle] <= value then low = middle else high = middle - 1 end
  end
  return low
end

local function model(values, edges, weights)
  local counts = counting.zeros(#edges - 1)
  edges, weights = counting.values_of(edges), weights and counting.values_of(weights)
  for i, value in ipairs(counting.values_of(values)) do
    local bin = bin_of(value, edges)
    if bin then counts[bin] = counts[bin] + (weights and weights[i] or 1) end
  end
  return counts
end

-- Each edge, and the floats of `dtype` just below and above it.
local function around(edges, dtype)
  local on = edges:astype(dtype)
  local bits = on:bitcast("int" .. 8 * on:itemsize())
  local values = st.empty({3, #on}, dtype)
  for step = -1, 1 do values[step + 2] = (bits + step):bitcast(dtype) end
  return values
end

devices.describe_each("histogram", function(device)
  local function histogram(values, settings)
    settings = settings or {}
    local bins = st.is_tensor(settings.bins) and settings.bins:to(device) or settings.bins
    return st.histogram(values:to(device), {bins = bins, range = settings.range})
  end

  -- With no `expected`, the counts must be what the edges say.
  local function check(values, settings, expected)
    counting.each_kernel(device, function(where)
      local counts, edges = histogram(values, settings)
      expected = expected or model(values, edges)
      assert.tensor_equal(expected, counts, values:dtype() .. " on " .. where)
    end)
  end

  local function only(bin, bins, count)
    local counts = counting.zeros(bins)
    counts[bin] = count
    return counts
  end

  it("gives int64 counts and the edges of ten bins, where the values are", function()
    local counts, edges = st.range(0, 20):to(device):histogram()
    assert.tensor_equal(ints{2, 2, 2, 2, 2, 2, 2, 2, 2, 3}, counts)
    assert.tensor_equal(st.linspace(0, 20, 11), edges)
    assert.same({device, device}, {counts:device(), edges:device()})
  end)

  it("counts 0 to 99 once each in 100 bins over 0 to 100", function()
    for _, dtype in ipairs{"int64", "float32", "float64"} do
      check(st.range(0, 99, {dtype = dtype}), {bins = 100, range = {0, 100}}, st.full({100}, 1, "int64"))
    end
  end)

  it("follows the edges where arithmetic would name the next bin", function()
    for _, count in ipairs{1, 37} do
      check(st.full({count}, 337), {bins = 8296, range = {2, 2280}}, only(1220, 8296, count))
      check(st.full({count}, 1.0), {range = {0.9, 1.1}}, only(6, 10, count))
    end
  end)

  it("counts the greatest value in the last bin", function()
    local expected = only(1, 38, 1)
    expected[38] = 1
    check(st.tensor({1, 38}, "float32"), {bins = 38}, expected)
  end)

  it("takes ranges whose scale would overflow", function()
    for _, count in ipairs{1, 16} do
      check(st.full({count}, -0.9e-308), {bins = 2, range = {-1e-308, -2e-313}}, {count, 0})
      devices.computing_in(device, "float64", function()
        check(st.tensor{-1e308, 1e308}:broadcast_to{count, 2}:copy(), {bins = 2}, {count, count})
      end)
      check(st.tensor({-3e38, 3e38}, "float32"):broadcast_to{count, 2}:copy(), {bins = 2},
        {count, count})
    end
  end)

  it("refuses edges that coincide", function()
    raises(function() histogram(st.tensor{2 ^ 53}) end,
      devices.has_fp64(device) and "coincide in float64" or "no fp64")
    raises(function() histogram(st.tensor{two_to(53)}) end, "the edges of 10 bins",
      "coincide in float64")
    raises(function() histogram(st.ones({1}, "float32"), {range = {1, 1 + 1e-7}}) end,
      "coincide in float32")
  end)

  it("counts 2^24 + 1 equal values, and more than 2^32", function()
    local settings = {bins = 2, range = {0, 2}}
    assert.tensor_equal({0, 16777217}, (histogram(st.ones({two_to(24) + 1}, "float32"), settings)))
    local values = st.tensor({0, 1, 2}, "float32"):to(device):broadcast_to{0x100fffffffe, 3}
    assert.tensor_equal({#values, 2 * #values}, (st.histogram(values, settings)))
  end)

  for _, dtype in ipairs(helpers.float_dtypes) do
    it("puts " .. dtype .. " on and beside each edge where the edges say", function()
      for _, case in ipairs{{7, -1, 2.5}, {100, 0.1, 0.7}, {1001, -3, 1e4}, {50, 1000, 1000.004},
        {9, 0, 1e-43}, {4, -1, 1}, {64, 0, 1}, {256, 0, 256}, {10, 0, 10}, {32, 4, 6}} do
        local settings = {bins = case[1], range = {case[2], case[3]}}
        local _, edges = st.histogram(st.zeros({0}, dtype), settings)
        local edge_dtype = dtype == "float64" and dtype or "float32"
        assert.tensor_equal(st.linspace(case[2], case[3], case[1] + 1):astype(edge_dtype), edges)
        check(around(edges, dtype), settings)
      end
    end)
  end

  for _, dtype in ipairs(helpers.dtypes) do
    it("counts " .. dtype .. " between even and uneven edges", function()
      local values = counting.matrix(1, 1300, dtype:find "^u" and 0 or -100, 100, dtype)
      check(values, {bins = 17, range = {-20.5, 90}})
      check(values, {bins = 400, range = {0, 20}})
      check(values, {bins = st.tensor{-INF, -1e300, -3, -0.0, 0.1, 1, 1, 7.5, 64, 1e19, 1e30}})
      check(values, {bins = st.tensor({0, 1, 2, 90}, "uint8")})
      check(values, {bins = 2, range = {-1e30, -1e25}}, {0, 0})
      check(values, {bins = 2, range = {1e25, 1e30}}, {0, 0})
    end)
  end

  it("counts every 16-bit float", function()
    local patterns = st.range(0, 140000):astype "uint16"
    check(patterns:bitcast "float16", {bins = 30, range = {-2, 1000}})
  end)

  it("takes any non-zero bool byte for 1", function()
    local flags = st.tensor({0, 1, 2, 255}, "uint8"):broadcast_to{200, 4}:copy():bitcast "bool"
    check(flags, {bins = 2}, {200, 600})
  end)

  it("compares 64-bit integers exactly #integers", function()
    local big = two_to(60)
    local values = st.tensor{big - 1, big, big + 1, big + 1023, big + 1024, big + 2048, big + 2049}
    check(values, {bins = 2, range = {big, big + 2048}}, {3, 2})
    check(-values, {bins = 2, range = {-big - 2048, -big}}, {1, 4})
    check(values, {bins = st.tensor{big + 1, big + 1023, big + 2049}}, {1, 4})
    check(st.tensor{big + 1, -big - 1, math.maxinteger, math.mininteger}, {bins = 2}, {2, 2})
    check(st.tensor{big + 1, -big - 1}, {bins = 2}, {1, 1})
    check(st.tensor{2 ^ 60, 2 ^ 60 + 256}, {bins = st.tensor{big + 1, big + 2, big + 256}}, {0, 1})
    local unsigned = st.tensor({0, math.maxinteger, math.mininteger, -1}, "uint64")
    check(unsigned, {bins = 2}, {2, 2})
    check(unsigned, {bins = st.tensor{-5, 0, math.maxinteger}}, {0, 2})
    check(st.tensor{-1, 5, math.maxinteger}, {bins = unsigned}, {1, 1, 0})
  end)

  it("compares float32 values exactly with float64 edges", function()
    local edges = st.linspace(0.1, 0.9, 41)
    check(around(edges, "float32"), {bins = edges})
  end)

  it("drops NaN and values outside, and spans only the finite ones", function()
    for _, dtype in ipairs{"float32", "float64"} do
      local values = st.tensor({NAN, -INF, 1, 2, 5, INF, -NAN, 4, NAN}, dtype)
      devices.computing_in(device, dtype, function() check(values, {bins = 2}, {2, 2}) end)
      check(values, {bins = 2, range = {2, 4}}, {1, 1})
      check(values, {bins = st.tensor{-INF, 3, INF}}, {3, 3})
    end
  end)

  it("spans 0 to 1 with no finite value, and half a unit around a constant", function()
    local dtype = devices.has_fp64(device) and "float64" or "float32"
    for _, case in ipairs{{{}, 0, 1, 0}, {{NAN, INF}, 0, 1, 0}, {{3, 3}, 2.5, 3.5, 2}} do
      local counts, edges = histogram(st.tensor(case[1], dtype), {bins = 1})
      assert.tensor_equal({case[2], case[3]}, edges)
      assert.tensor_equal({case[4]}, counts)
    end
    assert.tensor_equal({1.5, 2.5}, select(2, histogram(st.zeros{1}, {bins = 1, range = {2, 2}})))
  end)

  it("returns a copy of the edges that it is given", function()
    local given = st.tensor({9, 4, 0}, "int32"):to(device):flip(1)
    local counts, edges = st.histogram(st.range(0, 10):to(device), {bins = given})
    assert.tensor_equal({4, 6}, counts)
    assert.tensor_equal(given, edges)
    assert.is_false(st.shares_storage(given, edges))
  end)

  it("takes more bins than any local memory holds", function()
    local bins = two_to(21)
    local values = st.tensor({0, 0.5, 1, 1.5, 2, 3, 3, 3, bins - 0.5, bins, bins + 0.5}, "float32")
    local counts = histogram(values, {bins = bins, range = {0, bins}}):to "cpu"
    assert.tensor_equal({2, 2, 1, 3, 0}, counts:narrow(1, 1, 5))
    assert.same({2, 10}, {counts[-1], counts:sum()})
  end)

  for name, view in pairs(counting.views) do
    it("counts a view: " .. name, function()
      local values = counting.matrix(40, 141, -200, 200, "float32") / 8
      local counts, edges = st.histogram(view(values:to(device)), {bins = 12, range = {-20, 22}})
      assert.tensor_equal(model(view(values), edges), counts)
    end)
  end

  it("refuses bad settings", function()
    local values = st.zeros({3}, "float32")
    for message, settings in pairs{
      ["bins must be from 1 to 2147483647, got 0"] = {bins = 0},
      ["got 2147483648"] = {bins = two_to(31)},
      ["bins must be an integer, got 2.5"] = {bins = 2.5},
      ["bins must be a count or a tensor of edges, got 'auto'"] = {bins = "auto"},
      ["must have one axis, of length 2 to 2147483648, got shape {1}"] = {bins = st.zeros{1}},
      ["got shape {2, 2}"] = {bins = st.zeros{2, 2}},
      ["the edges must not decrease"] = {bins = st.tensor{0, 2, 1}},
      ["nor hold a NaN"] = {bins = st.tensor{0, NAN, 1}},
      ["a range cannot go with a tensor of edges"] = {bins = st.tensor{0, 1}, range = {0, 1}},
      ["low not above high, got {2, 1}"] = {range = {2, 1}},
      ["the range must be finite"] = {range = {0, INF}},
      ["does not fit the float32 edges"] = {range = {0, 1e39}},
      ["the range must be {low, high}, got 3 entries"] = {range = {0, 1, 2}},
      ["the high end of the range must be a number, got '1'"] = {range = {0, "1"}},
    } do
      raises(function() histogram(values, settings) end, "histogram: ", message)
    end
    raises(function() st.histogram(values, {density = true}) end, "density")
  end)
end)

describe("histogram on the CPU", function()
  it("adds up weights of any dtype and layout", function()
    local values = counting.matrix(40, 141, -200, 200, "float32") / 8
    for _, dtype in ipairs{"float64", "float16", "int8"} do
      local weights = counting.matrix(141, 40, -9, 9, dtype):transpose()
      for name, view in pairs(counting.views) do
        local sums, edges = st.histogram(view(values), {range = {-20, 22}, weights = view(weights)})
        assert.equal("float64", sums:dtype())
        assert.tensor_equal(model(view(values), edges, view(weights)), sums, name)
      end
    end
  end)

  it("drops the weight of a dropped value, even a NaN", function()
    local settings = {bins = 2, range = {0, 2}, weights = st.tensor{NAN, 0.25, INF, 2}}
    assert.tensor_equal({0.25, 2}, (st.histogram(st.tensor{-1, 0, NAN, 2}, settings)))
  end)

  it("refuses weights of another shape", function()
    raises(function() st.histogram(st.zeros{3}, {weights = st.zeros{2}}) end,
      "the weights must have the shape {3} of the values, got {2}")
  end)

  it("gives the same bits with any number of threads #threads", function()
    local steps = st.range(1, 700001)
    local values, weights = steps:sin():astype "float32", (steps * 0.37):tan()
    local function results()
      return values:histogram{bins = 33}, (st.histogram(values, {bins = 33, weights = weights}))
    end
    local counts, sums = helpers.with_threads(1, results)
    assert.equal(700001, counts:sum())
    assert.near(weights:sum(), sums:sum(), 1e-5)
    for _, threads in ipairs{2, 3, 7} do
      local other_counts, other_sums = helpers.with_threads(threads, results)
      assert.tensor_equal(counts, other_counts)
      assert.tensor_equal(sums, other_sums)
    end
  end)

  it("finds the range of a view that is larger than the memory limit", function()
    local values = st.ones({600, 600}, "float32"):pad({{1, 1}, {1, 1}}, {value = -INF})
    assert.tensor_equal({0, 360000}, helpers.within_memory(20000, function()
      return (st.histogram(values, {bins = 2}))
    end))
  end)
end)

devices.describe_device("histogram", function(device)
  it("mixes no devices", function()
    local here = st.tensor({0, 1}, "float32")
    local there = here:to(device)
    raises(function() st.histogram(there, {weights = here}) end, "different devices")
    raises(function() st.histogram(there, {bins = here}) end, "different devices")
  end)

  it("counts in local and in global memory #oclgrind", function()
    for _, dtype in ipairs{"float16", "float32", "int64"} do
      local values = counting.matrix(10, 500, -900, 900, dtype)
      for _, bins in ipairs{20, 2500} do
        local counts, edges = st.histogram(values:to(device), {bins = bins, range = {-800, 800}})
        assert.tensor_equal(model(values, edges), counts)
      end
    end
  end)
end)
