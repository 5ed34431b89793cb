-- Prepares a batch of images for a network on an OpenCL device: one upload, a few kernels, and one
-- download. Usage: lua5.4 examples/device.lua [device]
local st = require "striate"

local brightness = st.fuse(function(x) return (x:astype "float32" / 255):mean(2) end)
local centre = st.fuse(function(x, mean) return x:astype "float32" / 255 - mean end)

---Turns N x H x W x C bytes into N x C x H x W floats, where each channel has a mean of 0.
---The code is the same wherever the images are.
---@param images striate.Tensor
---@return striate.Tensor
local function prepare(images)
  local planes = images:permute{1, 4, 2, 3}:copy()
  local rows = planes:reshape{planes:size(1) * planes:size(2), -1}
  return centre(rows, brightness(rows):unsqueeze(2)):reshape(planes:shape())
end

for _, device in ipairs(st.devices()) do
  print(("%s is %s (%s, %d MiB)"):format(device.id, device.name, device.type, math.floor(device.memory / 2 ^ 20)))
end

local shape = {8, 96, 128, 3}
local images = (st.range(1, 8 * 96 * 128 * 3) * 7 % 253):astype "uint8":reshape(shape)

local prepared = prepare(images:to(arg[1] or "opencl"))
print(("prepared {%s} on %s"):format(table.concat(prepared:shape(), ", "), prepared:device()))
local agrees = st.allclose(prepared:to "cpu", prepare(images), {atol = 1e-6})
print("agrees with the CPU: " .. tostring(agrees))
