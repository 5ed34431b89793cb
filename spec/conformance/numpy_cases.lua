-- Runs the cases that numpy_cases.py prints, on every architecture. A device builds kernels for
-- nearly every case, so it gets only the first few.
-- usage: numpy_cases.lua FILE DEVICE_CASES
local st = require "striate"
require "striate.assertions"
local luassert = require "luassert"

local device_cases = #st.devices() > 0 and tonumber(arg[2]) or 0
assert(#st.devices() > 0 or not os.getenv "CI", "CI must have an OpenCL device")

-- OpenCL allows its functions up to 16 ULP where the cases allow 6.
local DEVICE_SLACK = 3

local function from_hex(hex, dtype, shape)
  local bytes = hex:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end)
  return st.frombytes(bytes, dtype, shape)
end

local function check(fields, device)
  local source, dtype, shape, hex, relative, absolute = table.unpack(fields)
  local function make(...) return from_hex(...):to(device) end
  local ok, result = pcall(assert(load("return " .. source, "=case", "t", {st = st, T = make})))
  if dtype == "error" then return assert(not ok, "NumPy refuses this") end
  assert(ok, result)
  local expected = from_hex(hex, dtype, load("return " .. shape)())
  if tonumber(relative) == 0 then return luassert.tensor_equal(expected, result) end
  local slack = device == "cpu" and 1 or DEVICE_SLACK
  luassert.tensor_close(expected, result, {rtol = slack * relative, atol = slack * absolute})
end

local passed, failed, number = 0, 0, 0

local function try(fields, device, label)
  local ok, reason = pcall(check, fields, device)
  passed, failed = passed + (ok and 1 or 0), failed + (ok and 0 or 1)
  if ok or failed > 20 then return end
  print(("case %d on %s: %s\n  %s"):format(number, label, fields[1]:gsub('"%x+"', "..."), reason))
end

for line in io.lines(arg[1]) do
  local fields = {}
  for field in (line .. "\t"):gmatch "([^\t]*)\t" do fields[#fields + 1] = field end
  number = number + 1
  for _, arch in ipairs(st.packet.archs()) do
    st.packet.set_arch(arch)
    try(fields, "cpu", arch)
  end
  if number <= device_cases then try(fields, "opencl", "the device") end
end
print(("numpy: %d passed, %d failed"):format(passed, failed))
os.exit(passed > 0 and failed == 0, true)
