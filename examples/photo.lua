-- A small image pipeline: count a picture's levels, then equalise, sharpen and transpose it in one fused function.
-- usage: lua5.4 photo.lua [IMAGE [OUTPUT_FOLDER]]
local st = require "striate"

local image_path = arg[1] ~= "" and arg[1] or nil
local folder = arg[2] or "."
local AMOUNT = 1.5 -- of sharpening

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
  -- A JPEG or PNG may say which way up the camera was held.
  local is_photo = path:lower():find "%.j%a+$" or path:lower():find "%.png$"
  local picture = or_exit(st.load, path, {orient = is_photo and true})
  local is_picture = st.is_tensor(picture) and picture:size() > 0
    and (picture:dtype() == "uint8" or picture:dtype() == "uint16")
    and (picture:ndim() == 2 or picture:ndim() == 3 and picture:size(3) <= 4)
  if not is_picture then or_exit(error, path .. " holds data, not a picture", 0) end
  if picture:dtype() == "uint16" then picture = picture:shr(8):astype "uint8" end
  if picture:ndim() == 2 then return picture end
  return picture:size(3) < 3 and picture:select(3, 1) or picture:narrow(3, 1, 3)
end

---The mean of each 3 x 3 window. Padding and windows are views.
---@param picture striate.Tensor
---@return striate.Tensor
local function blur(picture)
  local widths = {{1, 1}, {1, 1}, picture:ndim() == 3 and {0, 0} or nil}
  local windows = picture:pad(widths, {mode = "edge"}):unfold(1, 3):unfold(2, 3)
  return windows:mean{axis = {-2, -1}, dtype = "float32"} --[[@as striate.Tensor]]
end

-- The whole pipeline. It runs wherever the picture is, and its result stays there.
local enhance = st.fuse(function(picture, amount)
  local equalised = st.equalize(picture)
  local sharpened = equalised + (equalised - blur(equalised)) * amount
  return sharpened:round():astype "uint8":transpose(1, 2)
end)

---@param picture striate.Tensor
---@param step fun(name: string, work: function): any runs each stage
---@return striate.Tensor transposed
---@return striate.Distribution distribution
local function process(picture, step)
  local distribution = step("histogram", function()
    return st.distribution(16, 0, 256, {device = picture:device()}):compute(picture)
  end)
  return step("enhance", function() return enhance(picture, AMOUNT) end), distribution
end

local picture = stage("load", function()
  return image_path and load_picture(image_path) or generate_scene()
end)
local transposed, distribution = process(picture, stage)
print(("%s: %s"):format(image_path or "generated scene", table.concat(picture:shape(), " x ")))
print(distribution)
print(st.explain(enhance, picture, AMOUNT))

local output_path = folder .. "/photo.png"
stage("save", function() return or_exit(st.save, output_path, transposed) end)
print("saved " .. output_path)
print("packets: " .. st.packet.arch())

local devices = st.devices()
if #devices == 0 then
  print "device: none found, so the OpenCL stages are left out"
else
  local uploaded = stage("upload", function() return picture:to "opencl" end)
  -- The first use of a kernel builds it, so the stages are timed on a second run.
  stage("build kernels", function() return process(uploaded, function(_, work) return work() end) end)
  local result, counted = process(uploaded, function(name, work) return stage(name .. " on device", work) end)
  local downloaded = stage("download", function() return result:to "cpu" end)
  for _, device in ipairs(devices) do
    if device.id == result:device() then print(("device: %s, %s"):format(device.id, device.name)) end
  end
  assert(st.equal(counted:counts(), distribution:counts()), "the device's histogram differs")
  -- A device that cannot round a division correctly may move a pixel by one level.
  assert(st.allclose(downloaded, transposed, {rtol = 0, atol = 1}), "the device's picture differs")
  print(st.equal(downloaded, transposed) and "the device's histogram and picture equal the CPU's"
    or "the device's counts equal the CPU's, and its picture is within one level")
end
print(table.concat(timings, "\n"))
