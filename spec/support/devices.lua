-- Runs the same specs on the CPU and on an OpenCL device.
local busted = require "busted"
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

return devices
