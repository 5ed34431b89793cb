-- A map from a seed: fractal noise, a sea level, hill shading, and colours from a table.
-- usage: lua5.4 examples/terrain.lua [PICTURE [SEED [SIDE]]]
local st = require "striate"

local path = arg[1] or "terrain.png"
local seed, side = tonumber(arg[2] or 7), tonumber(arg[3] or 512)
assert(seed and side and seed % 1 == 0 and side % 1 == 0 and side >= 8,
  "SEED must be an integer, and SIDE one of 8 or more")
seed, side = math.floor(seed), math.floor(side)

local SEA_SHARE = 0.45
local RELIEF = 0.15 -- the height of the highest peak, as a share of the side

-- From the deepest sea to the highest peak. The shore lies between the middle two.
local palette = st.tensor({
  {12, 36, 84}, {18, 52, 112}, {26, 74, 140}, {40, 104, 168}, {96, 164, 200},
  {214, 202, 150}, {88, 144, 72}, {48, 104, 58}, {128, 114, 100}, {250, 250, 252},
}, "uint8")

---Sums octaves of smooth noise, each twice as fine and about half as high as the one before.
---@return striate.Tensor
local function fractal_noise()
  local rng, heights, cells = st.random(seed), st.zeros({side, side}, "float32"), 4
  while cells <= side do
    local octave = rng:normal({cells, cells}, {std = cells ^ -1.1, dtype = "float32"})
    -- Doubling step by step rounds the corners that one linear resize would leave.
    while 2 * #octave < side do octave = octave:resize{2 * #octave, 2 * #octave} end
    heights:add_(octave:resize{side, side})
    cells = 2 * cells
  end
  return heights
end

---The rise per pixel towards the east and towards the south, by Sobel's filters.
---@param heights striate.Tensor
---@return striate.Tensor east
---@return striate.Tensor south
local function slopes(heights)
  local sobel = st.tensor({{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}}, "float32") / 8
  local filters = st.stack{sobel, sobel:transpose()}:unsqueeze(2)
  local rises = heights:pad({{1, 1}, {1, 1}}, {mode = "edge"}):unsqueeze(1):conv2d(filters)
  return rises[1], rises[2]
end

-- Lit from the north-west, so that level ground keeps its colour.
local shade = st.fuse(function(colour, east, south)
  local light = (1 + 0.7 * (east + south)) * (1 + east * east + south * south):rsqrt()
  return (colour * (0.45 + 0.55 * light)):astype "uint8"
end)

local heights = fractal_noise()
local above = heights - heights:quantile(SEA_SHARE)
local is_land = above:gt(0)
local level = st.where(is_land, above / above:max(), above / -above:min()) -- from -1 to 1

-- Each half of the palette is stretched to 128 entries by itself, which keeps the shore sharp.
local ramp = st.concat{palette:slice{1, 5}:resize{128, 3}, palette:slice{6, 10}:resize{128, 3}}
local colours = ramp:lookup((128 + 128 * level):astype "uint8")

local east, south = slopes(level:maximum(0) * (RELIEF * side))
st.save(path, shade(colours, east:unsqueeze(3), south:unsqueeze(3)))

local steepness = st.hypot(east, south)[is_land]:atan() * (180 / math.pi)
print(("%s: %.0f%% land, with a median slope of %.0f degrees")
  :format(path, 100 * is_land:mean(), steepness:median()))
