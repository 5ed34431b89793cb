-- Heat spreading through an insulated plate: padded views for the neighbours, and one fused step.
-- usage: lua5.4 heat.lua [OUTPUT_FOLDER]
local st = require "striate"

local SIZE, STEPS, RATE = 256, 500, 0.2

local diffuse = st.fuse(function(here, north, south, west, east, rate)
  return here + rate * (north + south + west + east - 4 * here)
end)

---A plate, and views of each cell's neighbours. They see every later write to the plate.
---@return striate.Tensor[]
local function new_plate()
  local plate = st.zeros({SIZE, SIZE}, "float32")
  local padded = plate:pad({{1, 1}, {1, 1}}, {mode = "edge"})
  local before, inside, after = {1, -3}, {2, -2}, {3, -1}
  return {
    plate,
    padded[{before, inside}], padded[{after, inside}],
    padded[{inside, before}], padded[{inside, after}],
  }
end

local now, soon = new_plate(), new_plate()
now[1][{{40, 90}, {1, 110}}] = 100
now[1][{{150, 230}, {160, 190}}] = 80
now[1][{{190, 210}, {50, 70}}] = 150
local heat = now[1]:sum()

for _ = 1, STEPS do
  diffuse(now[1], now[2], now[3], now[4], now[5], RATE, {out = soon[1]})
  now, soon = soon, now
end

local path = (arg[1] or ".") .. "/heat.png"
st.save(path, st.colormap(now[1]))
print(("after %d steps the hottest cell is at %.1f, and %.1f%% of the heat is left"):format(
  STEPS, now[1]:max(), 100 * now[1]:sum() / heat))
print("saved " .. path)
