---st.colormap, which turns numbers into a picture.
---@type striate.Library
local library = ...
local st, check = library.st, library.check

local INFINITY = 1 / 0

-- Evenly spaced colours of viridis, by Stéfan van der Walt and Nathaniel Smith (CC0).
local STOPS = {
  {68, 1, 84}, {71, 45, 123}, {59, 82, 139}, {44, 114, 142}, {33, 145, 140},
  {40, 174, 128}, {94, 201, 98}, {173, 220, 48}, {253, 231, 37},
}

---@param t striate.Tensor
---@param has_float64 boolean
---@return striate.Tensor
local function to_widest_float(t, has_float64)
  return t:astype(has_float64 and "float64" or "float32")
end

local fused_extreme = st.fuse(function(t, has_float64, is_lowest)
  local values = to_widest_float(t, has_float64)
  if is_lowest then return st.where(values:isfinite(), values, INFINITY):min() end
  return st.where(values:isfinite(), values, -INFINITY):max()
end)

---The lowest or highest finite value, or 0 if there is none.
---@param t striate.Tensor
---@param is_lowest boolean
---@return number
local function finite_extreme(t, is_lowest)
  if t:size() == 0 then return 0.0 end
  local extreme = fused_extreme(t, library.has_float64(t), is_lowest) --[[@as number]]
  return -INFINITY < extreme and extreme < INFINITY and extreme or 0.0
end

-- Gives the red, green and blue of each element, whose place on the scale from 0 to 1 is
-- (t * scale - start) / span. A channel is its first stop plus a ramp for each pair of stops, which
-- needs no table look-up.
local paint = st.fuse(function(t, has_float64, scale, start, span)
  local place = ((to_widest_float(t, has_float64) * scale - start) / span):astype "float32" * (#STOPS - 1)
  ---@type any[]
  local levels = {STOPS[1][1] + 0.5, STOPS[1][2] + 0.5, STOPS[1][3] + 0.5}
  for stop = 2, #STOPS do
    local ramp = place:clamp(0, 1)
    for channel = 1, 3 do
      levels[channel] = ramp * (STOPS[stop][channel] - STOPS[stop - 1][channel]) + levels[channel]
    end
    place = place - 1
  end
  return levels[1]:astype "uint8", levels[2]:astype "uint8", levels[3]:astype "uint8"
end)

library.define{
  name = "colormap", method = true, arguments = 1, settings = {"low", "high", "out"},
  ---@param t striate.Tensor
  ---@param settings striate.ColormapSettings
  ---@return striate.Tensor
  body = function(t, settings)
    local low = settings.low ~= nil and check.finite(settings.low, "low")
    local high = settings.high ~= nil and check.finite(settings.high, "high")
    local shape = t:shape()
    if #shape ~= 2 then library.raise("the tensor must have 2 axes, but has shape %s", shape) end
    if low and high and low >= high then library.raise("low must be below high, got %s and %s", low, high) end
    low = low or finite_extreme(t, true)
    -- If no element is below the given `high`, any lower `low` gives them all the top colour.
    if high and low >= high then low = high - 1 - (high < 0 and -high or high) * 2 ^ -52 end
    high = high or finite_extreme(t, false)

    -- The ends may be further apart than the largest float, but their halves are not.
    local scale = (high - low == INFINITY or low - high == INFINITY) and 0.5 or 1.0
    local span = high * scale - low * scale
    local picture = library.new_result(t, {shape[1], shape[2], 3}, "uint8", settings.out)
    local planes = {picture:select(3, 1), picture:select(3, 2), picture:select(3, 3)}
    paint(t, library.has_float64(t), scale, low * scale, span > 0 and span or 1.0, {out = planes})
    return picture
  end,
}
