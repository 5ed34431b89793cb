-- The everyday functions give the same results inside st.fuse and on a device, and leave no memory in use.
local st = require "striate"
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"

local ints = helpers.ints

-- Expressions of a float32 matrix `x` of 4 × 5, a sorted vector `v` of 5, and 4 indices `k` from 1 to 3.
local CALLS = {}
for source in ([[
  x:copysign(-v); x:nextafter(v); x:logaddexp(v); x:reciprocal():deg():rad(); x:signbit(); k:sar(1); x:erfc()
  x:abs():lgamma(); x:isclose(v, {atol = 1}); x:log():nan_to_num{nan = 2}
  st.meshgrid{v, k}[2] * 2; v:diag{offset = -1}; x:diag{offset = 1}; x:tril(); x:triu{offset = 1}; x:moveaxis(1, 2)
  st.broadcast_tensors{x, v}[2] + x; x:unstack(2)[3]; x:split{1, 3}[2]; x:repeat_interleave(2, 2)
  x:repeat_interleave{1, 0, 2, 1}; x:take_along_axis(x:argsort()); x[{k, k}]; x[{{2, 3}, k}]; k:isin{1, 3}
  x:isin(x:repeat_interleave(2) * x:gt(0):repeat_interleave(2)); v:outer(k:astype "int8"); x:kron(v); x:trace()
  x:vecdot(v); v:vecdot(v); x:tensordot(x); x:tensordot(v, {axes = 1}); st.einsum("ij,kj,j->ki", x, x, v)
  st.einsum("i,i", v, v); x:count_nonzero(1); x:logsumexp(2); x:logsumexp(); x:average{weights = v:abs(), axis = 2}
  x:cummax(2); (-k):cummin(); x:gt(0):cummax(); x:cov "float32"; x:corrcoef "float32"; x:histogramdd{bins = 2}
  x:reduce_by(k, "mean", {length = 3}); (-k):reduce_by(k, "min", {length = 4})
  x:reduce_by(k, "max", {length = 3, skipnan = true}); x:interp(v, v * v, "float32")
  st.interp(x:mean(), v, v, "float32"); x:gradient(); x:gradient{spacing = v}; x:trapezoid{x = v}; v:trapezoid()
  v:polyval(x); v:polyfit(x[1], 2, "float32"); x:astype "float16":nextafter(9)
]]):gmatch "%s*([^;\n]+)" do
  CALLS[#CALLS + 1] = {source = source, run = assert(load("local st, x, v, k = ... return (" .. source .. ")"))}
end

local rng = st.random(1)
local x, v, k = rng:normal({4, 5}, "float32"), rng:normal({5}, "float32"):sort(), ints{3, 1, 3, 2}

local function assert_same_result(call, actual)
  local expected = call.run(st, x, v, k)
  assert.equal(st.is_tensor(expected), st.is_tensor(actual), call.source)
  local is_same, reason = pcall(assert.tensor_close, st.tensor(expected), st.tensor(actual), {rtol = 1e-5, atol = 1e-5})
  assert(is_same, ("%s: %s"):format(call.source, tostring(reason)))
end

describe("the everyday functions", function()
  it("can be fused", function()
    for _, call in ipairs(CALLS) do
      assert_same_result(call, st.fuse(function(...) return call.run(st, ...) end)(x, v, k))
    end
  end)

  it("say so where they cannot", function()
    for source, message in pairs{
      ["x:repeat_interleave(k)"] = "depends on values", ["x:unique_all()"] = "depends on values",
      ["x:unique(1)"] = "depends on values", ["x[{{}, x[1]:gt(0)}]"] = "depends on values",
      ["x:reduce_by(k, 'sum')"] = "give the setting length", ["x:put_along_axis(x:argsort(), 0)"] = "writing",
    } do
      local run = assert(load("local x, k = ... return " .. source))
      helpers.raises(function() st.fuse(run)(x, k) end, message)
    end
  end)

  it("free their temporaries as they end", function()
    local large = st.random(2):normal({200, 200}, "float32")
    collectgarbage()
    collectgarbage "stop"
    local before = st.memory().used
    st.einsum("ij,jk,kl->", large, large, large)
    large:cov():free()
    large[{{}, ints{1, 2}}]:free()
    local after = st.memory().used
    collectgarbage "restart"
    assert.is_true(after - before < large:nbytes() / 10)
  end)
end)

devices.describe_device("the everyday functions", function(device)
  it("index on several axes, and keep extremes", function()
    local function run(t, places)
      t[{places, places}] = t[{{}, places}][2]
      return t:put(places, t:flip(2), {combine = "max"}):cummin(2)
    end
    assert.tensor_equal(run(x:copy(), k), run(x:to(device), k:to(device)))
  end)

  it("keep extremes along long lines, with signs and NaN #slow", function()
    for _, dtype in ipairs{"int8", "uint64", "float16", "float32"} do
      local t = rng:integers(-99, 99, {2, 70000}):astype(dtype)
      if dtype:find "float" then t[{2, 60000}] = 0 / 0 end
      devices.assert_agrees(device, nil, function(values, places)
        local line, combined = values[2]:narrow(1, 59900, 300), {}
        for i, how in ipairs{"min", "max"} do
          combined[i] = values[1]:narrow(1, 1, 7):copy():put(places, line, {combine = how})
        end
        return values:cummax(2), values:cummin(2), values:cummax(1), combined[1], combined[2]
      end, t, rng:integers(1, 7, {300}))
    end
  end)

  it("give the CPU's results #slow", function()
    for _, call in ipairs(CALLS) do assert_same_result(call, call.run(st, x:to(device), v:to(device), k:to(device))) end
  end)
end)
