-- The jobs of the device benchmark: those of jobs.lua that work on whole tensors, and the ones
-- below. bench/device_peers.py has a function for each `kind`.
local st = require "striate"
local random = require "bench.random"

local LARGE, SQUARE = 16777216, {4096, 4096}

---@type bench.Job[]
local jobs = {}
for _, shared in ipairs(require "bench.jobs") do
  if not shared.is_cpu_only then jobs[#jobs + 1] = shared end
end

---Adds a job that makes new results, and frees those of the call before, as Python would.
---@param name string
---@param kind string
---@param inputs fun(): striate.Tensor[]
---@param body fun(...: striate.Tensor): ...
---@param extra? table
local function job(name, kind, inputs, body, extra)
  local entry = extra or {}
  entry.name, entry.kind, entry.inputs = name, kind, inputs
  entry.prepare = entry.prepare or function(a, b)
    local results = {}
    return function()
      for _, result in ipairs(results) do
        if st.is_tensor(result) then result:free() end
      end
      results = {body(a, b)}
      return results[1]
    end
  end
  jobs[#jobs + 1] = entry
end

---Inputs that `change` makes from random float32 values.
---@param shape integer[]
---@param change fun(a: striate.Tensor, b: striate.Tensor): ...
---@return fun(): striate.Tensor[]
local function derived(shape, change)
  return function()
    local pair = random("float32", shape, 2)()
    return {change(pair[1], pair[2])}
  end
end

---@param shares striate.Tensor
---@param length integer
---@return striate.Tensor
local function to_indices(shares, length)
  return (shares * length):astype "int64" + 1
end

local square, line = random("float32", SQUARE), random("float32", {LARGE})
local BORDER = {{1, 1}, {1, 1}}

job("transpose uint8 8192 × 16384", "transpose", random("uint8", {8192, 16384}), function(t)
  return t:transpose():copy()
end)
job("histogram 2²⁷ uint8 random", "count", random("uint8", {8 * LARGE}), function(t)
  return st.distribution(256, 0, 256, {device = t:device()}):compute(t):counters()
end, {rtol = 0})
job("uint8 `+ 1` 2²⁶", "increment", random("uint8", {4 * LARGE}), function(t) return t + 1 end)
job("float32 `+ 1`, 8 × 12", "increment", random("float32", {8, 12}), function(t) return t + 1 end)
job("adding a row, float32 4099 × 4001", "add_row", random("float32", {4099, 4001}), function(t) return t + t[1] end)
job("adding the transpose, float32 4096²", "add_transposed", square, function(t) return t + t:transpose() end)
job("padded copy float32 4096²", "pad", square, function(t) return t:pad(BORDER):copy() end)
job("3 × 3 mean through `pad` and `unfold`, float32 4096²", "blur", square, function(t)
  return t:pad(BORDER, {mode = "edge"}):unfold(1, 3):unfold(2, 3):mean{axis = {3, 4}}
end)
job("`cumsum` float32 2²⁴", "cumsum", line, function(t) return t:cumsum() end, {rtol = 1e-3})
job("`cumsum` along axis 1, float32 4096²", "cumsum_down", square, function(t) return t:cumsum(1) end, {rtol = 1e-4})
job("`cumsum` along axis 2, float32 4096²", "cumsum", square, function(t) return t:cumsum(2) end, {rtol = 1e-4})
job("`softmax` float32 16384 × 1024", "softmax", random("float32", {16384, 1024}), function(t) return t:softmax() end)
job("`take` 4096 rows of float32 4096²", "take", derived(SQUARE, function(a, b)
  return a, to_indices(b[1], 4096)
end), st.take)

job("`sort` float32 2²⁴", "sort", line, function(t) return t:sort() end)
job("`argsort` float32 4096 × 1024", "argsort", random("float32", {4096, 1024}), function(t) return t:argsort() end)
job("`topk` 10, float32 4096²", "topk", square, function(t) return t:topk(10) end)
job("`median` float32 2²⁴ − 1", "median", random("float32", {LARGE - 1}), function(t) return t:median() end)
local places = derived({LARGE / 4}, function(a) return to_indices(a, 65536) end)
job("`unique` int64 2²², 65536 values", "unique", places, function(t) return t:unique() end)
job("`searchsorted` 2²² in 2²²", "searchsorted", derived({LARGE / 4}, function(a, b) return a:sort(), b end),
  st.searchsorted)
job("`t[mask]` float32 2²⁴", "mask", derived({LARGE}, function(a, b) return a, b:lt(0.5) end), function(t, mask)
  return t[mask]
end)
job("`nonzero` 4096²", "nonzero", derived(SQUARE, function(a) return a:lt(0.5) end), function(t) return t:nonzero() end)
job("`put` adding 2²² into 65536", "put", derived({LARGE / 4}, function(a, b) return to_indices(a, 65536), b end),
  function(indices, values)
    return st.zeros({65536}, {dtype = "float32", device = values:device()}):put(indices, values, {combine = "+"})
  end)
job("`bincount` 2²² into 65536", "bincount", places, function(t) return t:bincount() end)
job("weighted histogram 2²² float32", "weighted", random("float32", {LARGE / 4}, 2), function(t, weights)
  return t:histogram{bins = 256, range = {0, 1}, weights = weights}
end)

job("`matmul` float32 2048²", "matmul", random("float32", {2048, 2048}, 2), st.matmul, {rtol = 1e-4})
job("`matmul` float32 96 × 128 × 128", "matmul", random("float32", {96, 128, 128}, 2), st.matmul, {rtol = 1e-4})
job("`conv2d` 3 × 3, float32 8 × 64 × 56 × 56", "conv2d", function()
  return {random("float32", {8, 64, 56, 56})()[1], random("float32", {64, 64, 3, 3})()[1]}
end, function(images, weights) return images:conv2d(weights, {padding = 1}) end, {rtol = 1e-4})
job("`resize` float32 1080p RGB to 1440p", "resize", random("float32", {1080, 1920, 3}), function(t)
  return t:resize{1440, 2560}
end, {atol = 1e-3})
for _, law in ipairs{"uniform", "normal"} do
  job(("`%s` float32 2²⁴"):format(law), law, line, function(t)
    local rng = st.random(1)
    return rng[law](rng, t:shape(), {dtype = "float32", device = t:device()})
  end, {is_random = true, bytes = 4 * LARGE})
end

for _, kind in ipairs{"upload", "download"} do
  job(kind .. " 64 MiB", kind, line, error, {bytes = 4 * LARGE, prepare = function(t)
    local source, target = t, t:to "cpu":copy()
    if kind == "upload" then source, target = target, source end
    return function() return source:to(target:device(), {out = target}) end
  end})
end

return jobs
