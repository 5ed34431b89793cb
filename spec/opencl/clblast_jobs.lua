-- Run by spec/opencl/device_network_spec.lua in a process of its own, where float products go to CLBlast.
-- The argument is the path of the OpenCL layer.
local layer = assert(package.loadlib(..., "luaopen_layer"))()
local st = require "striate"

local rng = st.random(1)
local function sample(shape) return rng:integers(-3, 4, shape):astype "float32" end

-- The result goes over NaN, which CLBlast must not scale by its beta of 0.
local function agrees(body, a, b)
  local expected = body(a, b)
  local out = st.full_like(expected, 0 / 0):to "opencl"
  assert(st.equal(expected, body(a:to "opencl", b:to "opencl", out):to "cpu"))
end

layer.handle_signals()
local signals = layer.signals()

agrees(function(a, b, out)
  return a:narrow(4, 2, 37):transpose(2, 3):matmul(b:transpose(2, 3), {out = out})
end, sample{2, 35, 3, 40}, sample{3, 21, 37})

agrees(function(images, weights, out)
  return images:narrow(1, 2, 2):conv2d(weights:narrow(1, 2, 33), {
    stride = {2, 1}, padding = {1, 2}, dilation = {1, 2}, bias = images[1][1][1], out = out})
end, sample{3, 4, 9, 33}, sample{34, 4, 3, 2})

assert(io.open "/proc/self/maps":read "a":find "libclblast")
assert(layer.signals() == signals, layer.signals())

local square = sample{20, 20}:to "opencl"
local out = square:copy()
assert(layer.in_child(function()
  local ok, message = pcall(st.matmul, square, square, {out = out})
  assert(not ok and message:find "forked", message)
end))
print "done"
