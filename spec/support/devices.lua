-- Runs the same specs on the CPU and on an OpenCL device.
local assert = require "luassert"
local busted = require "busted"
local helpers = require "spec.support.helpers"
local st = require "striate"

local devices = {}

-- Describes `body(device)` for the default OpenCL device, tagged #device. With no device, that is a
-- failure in CI and a skip elsewhere.
function devices.describe_device(name, body)
  busted.describe(name .. " on OpenCL #device", function()
    if #st.devices() > 0 then
      body(st.empty({1}, {device = "opencl"}):device())
    elseif os.getenv "CI" then
      busted.it("has a device", function() error "CI must have an OpenCL device" end)
    else
      busted.pending "needs an OpenCL device"
    end
  end)
end

-- The same, for "cpu" first.
function devices.describe_each(name, body)
  busted.describe(name .. " on the CPU", function() body "cpu" end)
  devices.describe_device(name, body)
end

-- Whether `device`, which is "cpu" or an id, can compute in float64.
function devices.has_fp64(device)
  return device == "cpu" or st.devices()[tonumber(device:match "%d+")].fp64
end

-- Runs `body`, which computes in `dtype` on `device`. Where that is float64 or complex128 and the
-- device has no fp64, it asserts the refusal instead.
function devices.computing_in(device, dtype, body)
  if dtype ~= "float64" and dtype ~= "complex128" or devices.has_fp64(device) then return body() end
  helpers.raises(body, "cannot compute in " .. (dtype == "float64" and dtype or ""), "no fp64")
end

local function to_device(values, device)
  local moved = {}
  for i, value in ipairs(values) do moved[i] = st.is_tensor(value) and value:to(device) or value end
  return table.unpack(moved)
end

-- Asserts that `body(...)` gives the same results with its tensors on `device` as on the CPU:
-- exactly, or with floats within `tolerance`.
function devices.assert_agrees(device, tolerance, body, ...)
  local actual = {body(to_device({...}, device))}
  local expected = {body(...)}
  assert.equal(#expected, #actual)
  for i, wanted in ipairs(expected) do
    local got = actual[i]
    if st.is_tensor(wanted) then
      assert.equal(device, got:device())
    else
      wanted, got = st.tensor(wanted), st.tensor(got)
    end
    local is_close = tolerance and (wanted:dtype():find "float" or wanted:dtype():find "complex")
    local ok, failure = pcall(assert[is_close and "tensor_close" or "tensor_equal"], wanted, got,
      is_close and tolerance or nil)
    if not ok then error(("result %d: %s"):format(i, tostring(failure)), 2) end
  end
end

-- Adds a spec that runs the specs of `file` with `tag` again, in a new process whose device has the
-- launch shapes of a GPU.
function devices.repeat_in_gpu_shape(file, tag)
  if os.getenv "STRIATE_OPENCL_SHAPE" then return end
  local is_slow = tag == "slow"
  busted.it(("passes its %s specs with the launch shapes of a GPU #slow"):format(tag), function()
    local ok, output = helpers.shell(
      ('STRIATE_OPENCL_SHAPE=gpu %s "$(command -v busted)" --tags=%s %s %s'):format(helpers.lua,
        tag, is_slow and "" or "--exclude-tags=slow", file))
    assert.is_true(ok, output)
    assert.matches("[1-9]%d* passed, 0 failed", output)
  end)
end

return devices
