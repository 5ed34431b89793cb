-- Heat spreading through an insulated plate. One fused function takes several steps in each pass.
-- usage: lua5.4 heat.lua [OUTPUT_FOLDER]
local st = require "striate"

local SIZE, STEPS, STEPS_AT_ONCE, RATE = 256, 500, 10, 0.2
local BEFORE, INSIDE, AFTER = {1, -3}, {2, -2}, {3, -1}

local diffuse = st.fuse(function(plate, rate)
  for _ = 1, STEPS_AT_ONCE do
    local padded = plate:pad(1, {mode = "edge"})
    local around = padded[{BEFORE, INSIDE}] + padded[{AFTER, INSIDE}]
      + padded[{INSIDE, BEFORE}] + padded[{INSIDE, AFTER}]
    plate = plate + rate * (around - 4 * plate)
  end
  return plate
end)

local plate = st.zeros({SIZE, SIZE}, "float32")
plate[{{40, 90}, {1, 110}}] = 100
plate[{{150, 230}, {160, 190}}] = 80
plate[{{190, 210}, {50, 70}}] = 150
local heat = plate:sum()

for _ = 1, STEPS / STEPS_AT_ONCE do plate = diffuse(plate, RATE) end

local path = (arg[1] or ".") .. "/heat.png"
st.save(path, st.colormap(plate))
print(("after %d steps the hottest cell is at %.1f, and %.1f%% of the heat is left"):format(
  STEPS, plate:max(), 100 * plate:sum() / heat))
print("saved " .. path)
