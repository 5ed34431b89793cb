-- A small image pipeline: count, equalise, blur, sharpen and transpose a picture.
-- usage: lua5.4 photo.lua [IMAGE [OUTPUT_FOLDER]]
local st = require "striate"

local image_path = arg[1] ~= "" and arg[1] or nil
local folder = arg[2] or "."

---@type string[]
local timings = {}

---Runs one stage, and notes how long it took.
---@generic T
---@param name string
---@param work fun(): T
---@return T
local function stage(name, work)
  local start = st.clock()
  local result = work()
  st.synchronize()
  timings[#timings + 1] = ("  %-22s %8.2f ms"):format(name, (st.clock() - start) * 1000)
  return result
end

---Calls a file function, and leaves with its one-line reason if it fails.
---@param action function
---@param ... any
---@return any
local function or_exit(action, ...)
  local ok, result = pcall(action, ...)
  if ok then return result end
  io.stderr:write("photo.lua: ", (result:gsub("^.-:%d+: ", "")), "\n")
  os.exit(1, true)
end

---A hazy sun over hills, in few greys, so that there is something to equalise.
---@return striate.Tensor
local function generate_scene()
  local y, x = st.linspace(0, 1, 480):unsqueeze(2), st.linspace(0, 4 / 3, 640)
  local sky = 140 - 25 * y + 30 * st.sigmoid((0.12 - st.hypot(x - 0.95, y - 0.25)) * 80)
  local far, near = 0.55 + 0.06 * st.sin(7 * x), 0.72 + 0.09 * st.cos(4 * x + 1)
  local furrows = 90 + 6 * st.sin(90 * (y - near))
  return st.where(y:gt(near), furrows, st.where(y:gt(far), 118 - 15 * y, sky)):astype "uint8"
end

---The colours of a picture as bytes, with no alpha channel.
---@param path string
---@return striate.Tensor
local function load_picture(path)
  local picture = or_exit(st.load, path)
  local is_picture = st.is_tensor(picture) and picture:size() > 0
    and (picture:dtype() == "uint8" or picture:dtype() == "uint16")
    and (picture:ndim() == 2 or picture:ndim() == 3 and picture:size(3) <= 4)
  if not is_picture then or_exit(error, path .. " holds data, not a picture", 0) end
  if picture:dtype() == "uint16" then picture = (picture >> 8):astype "uint8" end
  if picture:ndim() == 2 then return picture end
  return picture:size(3) < 3 and picture:select(3, 1) or picture:narrow(3, 1, 3)
end

---The mean of each 3 x 3 window. Padding and windows are views, so only the result takes memory.
---@param picture striate.Tensor
---@return striate.Tensor
local function blur(picture)
  local height, width = picture:size(1), picture:size(2)
  local widths = {{1, 1}, {1, 1}, picture:ndim() == 3 and {0, 0} or nil}
  local windows = picture:pad(widths, {mode = "edge"})
    :embed(2, {width, 3}, {1, 1})
    :embed(1, {height, 3}, {1, 1})
  return windows:mean{axis = {2, 4}, dtype = "float32"} --[[@as striate.Tensor]]
end

local sharpen = st.fuse(function(picture, blurred, amount)
  return (picture + (picture - blurred) * amount):round():astype "uint8"
end)

---@param picture striate.Tensor
---@return striate.Distribution
local function count(picture)
  return st.distribution(16, 0, 256, {device = picture:device()}):compute(picture)
end

---@param picture striate.Tensor
---@return striate.Tensor
local function transpose(picture)
  return picture:transpose(1, 2):copy()
end

local picture = stage("load", function()
  return image_path and load_picture(image_path) or generate_scene()
end)
local distribution = stage("histogram", function() return count(picture) end)
print(("%s: %s"):format(image_path or "generated scene", table.concat(picture:shape(), " x ")))
print(distribution)

local equalised = stage("equalise", function() return st.equalize(picture) end)
local blurred = stage("blur", function() return blur(equalised) end)
local sharpened = stage("sharpen", function() return sharpen(equalised, blurred, 1.5) end)
local transposed = stage("transpose", function() return transpose(sharpened) end)
local output_path = folder .. "/photo.png"
stage("save", function() return or_exit(st.save, output_path, transposed) end)
print("saved " .. output_path)
print("packets: " .. st.packet.arch())

local devices = st.devices()
if #devices == 0 then
  print "device: none found, so the OpenCL stages are left out"
else
  local on_device = stage("upload", function()
    return {picture:to "opencl", sharpened:to "opencl"}
  end)
  -- The first use of a kernel builds it.
  stage("build kernels", function() return {count(on_device[1]), transpose(on_device[2])} end)
  local counted = stage("histogram on device", function() return count(on_device[1]) end)
  local turned = stage("transpose on device", function() return transpose(on_device[2]) end)
  assert(st.equal(counted:counts(), distribution:counts()), "the device's histogram differs")
  assert(st.equal(turned:to "cpu", transposed), "the device's transpose differs")
  for _, device in ipairs(devices) do
    if device.id == turned:device() then
      print(("device: %s, %s"):format(device.id, device.name))
    end
  end
  print "the device's histogram and transpose equal the CPU's"
end
print(table.concat(timings, "\n"))
