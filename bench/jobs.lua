-- The jobs of the benchmark. bench/peers.py has a function for each `kind`.
local st = require "striate"
local random = require "bench.random"

---@class bench.Job
---@field name string
---@field kind string
---@field goal? number the least ratio to the fastest peer that the project wants
---@field inputs fun(): striate.Tensor[]
---@field prepare fun(...: striate.Tensor): fun(): any gives the work, which returns its result
---@field reads_only? boolean whether to compare with read bandwidth, not copy bandwidth
---@field calls? integer how many calls the work makes, where one is too short to time
---@field rtol? number
---@field atol? number
---@field is_random? boolean whether a peer's values are its own
---@field is_device_only? boolean
---@field is_cpu_only? boolean
---@field bytes? integer what it must read and write, where that is not its inputs and its result
---@field is_file? boolean shown in MB/s, and left out of the mean

local LARGE, CALLS = 1 << 24, 1000

---@param view fun(t: striate.Tensor): striate.Tensor
---@return fun(t: striate.Tensor): fun(): striate.Tensor
local function copying(view)
  return function(t)
    local out = st.empty_like(view(t))
    return function() return out:assign(view(t)) end
  end
end

---@param body function
---@return fun(...: striate.Tensor): fun(): striate.Tensor
local function fused(body)
  return function(a, b, c, d, e)
    local run, settings = st.fuse(body), {out = st.empty_like(a)}
    return function() return run(a, b, c, d, e, settings) end
  end
end

local function polynomial(a, b, c, d, e) return a * b + c * d - e end

local jobs = {}

---@param name string
---@param kind string
---@param goal number
---@param inputs fun(): striate.Tensor[]
---@param prepare function
---@param extra? table
local function job(name, kind, goal, inputs, prepare, extra)
  local entry = extra or {}
  entry.name, entry.kind, entry.goal, entry.inputs, entry.prepare = name, kind, goal, inputs, prepare
  jobs[#jobs + 1] = entry
end

for _, case in ipairs{
  {"float32", 4096, 4096}, {"float32", 4099, 4001}, {"uint8", 4096, 4096}, {"float64", 2048, 4096},
} do
  job(("transpose %s %d × %d"):format(table.unpack(case)), "transpose", 1.5,
    random(case[1], {case[2], case[3]}), copying(function(t) return t:transpose() end))
end

for _, case in ipairs{{4096, 4096, 1.7}, {3000, 5003, 1}} do
  job(("in-place transpose float32 %d × %d"):format(table.unpack(case)), "transpose_in_place", case[3],
    random("float32", {case[1], case[2]}), function(t)
      local own = t:copy()
      return function() return st.inplace.transpose(own) end
    end)
end

job("HWC → CHW uint8 2160 × 3840 × 3", "to_planes", 1.3, random("uint8", {2160, 3840, 3}),
  copying(function(t) return t:permute{3, 1, 2} end))
job("NCHW → NHWC float32 32 × 64 × 56 × 56", "channels_last", 1.3, random("float32", {32, 64, 56, 56}),
  copying(function(t) return t:permute{1, 3, 4, 2} end))
job("crop float32 3000² of 4096²", "crop", 1.3, random("float32", {4096, 4096}),
  copying(function(t) return t[{{501, 3500}, {501, 3500}}] end), {bytes = 2 * 4 * 3000 * 3000})

for _, case in ipairs{{"10³", 1000}, {"10⁵", 100000}, {"2²⁴", LARGE}} do
  job("fused `a*b + c*d − e` float32 " .. case[1], "polynomial", 1, random("float32", {case[2]}, 5),
    fused(polynomial))
end
job("the same unfused, new outputs, 2²⁴", "unfused", 1, random("float32", {LARGE}, 5), function(a, b, c, d, e)
  return function() return polynomial(a, b, c, d, e) end
end)

job("uint8 HWC → normalised float32 CHW, 4K", "normalise", 1, function()
  return {random("uint8", {2160, 3840, 3})()[1], st.tensor({124, 116, 104}, "float32"),
    1 / st.tensor({58, 57, 57.5}, "float32")}
end, function(image, mean, scale)
  local normalise = st.fuse(function(pixels, shift, factor) return (pixels - shift) * factor end)
  local settings = {out = st.empty({3, 2160, 3840}, {dtype = "float32", device = image:device()})}
  local shifts, factors = mean:reshape{3, 1, 1}, scale:reshape{3, 1, 1}
  return function() return normalise(image:permute{3, 1, 2}, shifts, factors, settings) end
end)

job("fused `sum((a − b)²)` float32 2²⁴", "distance", 1, random("float32", {LARGE}, 2), function(a, b)
  local distance = st.fuse(function(x, y) return ((x - y) ^ 2):sum() end)
  return function() return distance(a, b) end
end, {reads_only = true, rtol = 1e-2})

job("sigmoid float32 2²⁴", "sigmoid", 1.3, random("float32", {LARGE}), function(t)
  local settings = {out = st.empty_like(t)}
  return function() return st.sigmoid(t, settings) end
end)

for _, name in ipairs{"sum", "max"} do
  job(name .. " float32 2²⁴", name .. "_all", 1.1, random("float32", {LARGE}), function(t)
    return function() return st[name](t) end
  end, {reads_only = true, rtol = 1e-3})
end
for axis, kind in ipairs{"sum_down", "sum_across"} do
  job(("sum along axis %d, float32 4096²"):format(axis), kind, 1.1, random("float32", {4096, 4096}), function(t)
    local settings = {axis = axis, out = st.empty_like(t[1])}
    return function() return t:sum(settings) end
  end, {reads_only = true, rtol = 1e-4})
end

for _, case in ipairs{
  {"uint8 random", 1.1, 256, random("uint8", {4096, 4096})},
  {"uint16 random, 65536 bins", 1, 65536, random("uint16", {4096, 4096})},
  {"uint8 constant", 4, 256, function() return {st.full({4096, 4096}, 7, "uint8")} end},
} do
  job("histogram 2²⁴ " .. case[1], "count", case[2], case[4], function(t)
    local distribution = st.distribution(case[3], 0, case[3], {device = t:device()})
    local counters = distribution:counters()
    return function() return distribution:compute(t) and counters end
  end, {reads_only = true, rtol = 0})
end
for _, case in ipairs{
  {"random", random("float32", {4096, 4096})},
  {"constant", function() return {st.full({4096, 4096}, 0.3, "float32")} end},
} do
  job("histogram 2²⁴ float32 " .. case[1], "histogram", 4, case[2], function(t)
    local settings = {bins = 256, range = {0, 1}}
    return function() return (st.histogram(t, settings)) end
  end, {reads_only = true, rtol = 0, is_device_only = case[1] == "constant"})
end

job("3 × 3 stencil through padded views, float32 2048²", "stencil", 0.8, random("float32", {2048, 2048}), function(t)
  local padded, arguments = t:pad{{1, 1}, {1, 1}}, {}
  for place = 0, 8 do
    arguments[place + 1] = padded:narrow(1, place // 3 + 1, 2048):narrow(2, place % 3 + 1, 2048)
  end
  arguments[10] = {out = st.empty_like(t)}
  local mean = st.fuse(function(a, b, c, d, e, f, g, h, i) return (a + b + c + d + e + f + g + h + i) * (1 / 9) end)
  return function() return mean(table.unpack(arguments)) end
end)

job("adding 4-element tensors", "tiny_add", 2.5, random("float64", {4}, 2), function(a, b)
  return function()
    local sum
    for _ = 1, CALLS do sum = a + b end
    return sum
  end
end, {calls = CALLS, is_cpu_only = true})
job("making a view", "view", 1, random("float64", {100, 100}), function(t)
  return function()
    local row
    for _ = 1, CALLS do row = t[8] end
    return row
  end
end, {calls = CALLS, is_cpu_only = true})
job("reading an element", "element", 1, random("float64", {100, 100}), function(t)
  return function()
    local value
    for _ = 1, CALLS do value = t:get(8, 9) end
    return value
  end
end, {calls = CALLS, is_cpu_only = true})

for _, case in ipairs{{"4 decimals", "%.4f"}, {"17 digits", "%.17g"}} do
  job("loading a CSV of 100,000 × 10, " .. case[1], "load_csv", 1, function()
    local format, lines = (case[2] .. ","):rep(10):sub(1, -2) .. "\n", {}
    for i, row in ipairs((1000 * random("float64", {100000, 10})()[1]):totable()) do
      lines[i] = format:format(table.unpack(row))
    end
    local text = table.concat(lines)
    return {st.frombytes(text, "uint8", {#text})}
  end, function(text)
    local file = setmetatable({path = os.tmpname()}, {__gc = function(self) os.remove(self.path) end})
    assert(assert(io.open(file.path, "wb")):write(text:tobytes())):close()
    return function() return (st.load(file.path, {format = "csv"})) end
  end, {is_file = true, is_cpu_only = true, rtol = 0})
end

return jobs --[=[@as bench.Job[]]=]
