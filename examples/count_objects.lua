-- Counts and measures the objects in a photo, and saves a copy in which each has a colour of its own.
-- usage: lua5.4 examples/count_objects.lua [PHOTO [OUTPUT]]
local st = require "striate"
local image, output = st.image, arg[2] or "objects.ppm"

---Twelve discs of growing size on a grainy tray.
local function coins()
  local y, x = st.range(0, 359):unsqueeze(2), st.range(0, 479)
  local is_coin = st.hypot(y % 120 - 60, x % 120 - 60):lt(20 + 10 * y:idiv(120) + 3 * x:idiv(120))
  return (st.where(is_coin, 170, 70) + 25 * st.random(1):normal{360, 480}):astype "uint8"
end

local photo = (arg[1] or "") ~= "" and st.load(arg[1]) or coins()
if photo:ndim() == 3 then photo = photo:size(3) < 3 and photo:select(3, 1) or image.convert(photo, "rgb", "grey") end
local smooth = image.median(photo, 5)
local mask = smooth:gt(image.otsu(smooth))
if mask:mean() > 0.5 then mask = mask:bnot() end -- The background is whichever side has more of the photo.
local labels, count = image.label(image.open(mask, 3))
local found = image.regions(labels)
print(("%d objects\nobject     area      row   column"):format(count))
for i = 1, count do
  print(("%6d %8d %8.1f %8.1f"):format(i, found.area[i], found.centroid[i][1], found.centroid[i][2]))
end
local colours = st.random(1):integers(60, 255, {count + 1, 3}, "uint8")
colours[1] = 0
st.save(output, colours:take(labels + 1, {axis = 1}))
print("saved " .. output)
