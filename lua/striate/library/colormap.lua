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

-- Each pair of stops has this many steps, so neighbouring entries differ by less than one level.
local STEPS = 128
local ENTRIES = STEPS * (#STOPS - 1) + 2

-- A picture is painted in bands of about this many pixels, so that its entries' numbers take little memory.
local BAND_PIXELS = {cpu = 2 ^ 17, device = 2 ^ 22}

local palette_bytes ---@type string?

---Makes the table of colours. Its first entry is black, and the others run through the stops.
---@return striate.Tensor
local function make_palette()
  if not palette_bytes then
    local stops = st.tensor(STOPS, "float64"):unsqueeze(2)
    local shares = (st.range(0, STEPS - 1) / STEPS):unsqueeze(2)
    local ramps = stops:narrow(1, 1, #STOPS - 1) * (1 - shares) + stops:narrow(1, 2, #STOPS - 1) * shares
    local colours = st.concat{st.zeros{1, 3}, ramps:reshape{-1, 3}, stops[#STOPS]}
    palette_bytes = (colours + 0.5):astype "uint8":tobytes()
  end
  return st.frombytes(palette_bytes, "uint8", {ENTRIES, 3})
end

-- Gives the nearest entry to each element, whose place on the scale from 0 to 1 is
-- (t * scale - start) / span. A NaN converts to 0.
local find_entries = st.fuse(function(t, has_float64, scale, start, span)
  local place = ((to_widest_float(t, has_float64) * scale - start) / span):astype "float32"
  return (place * (ENTRIES - 2) + 1.5):clamp(1, ENTRIES - 1):astype "uint16"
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
    if t:size() == 0 then return picture end
    local device = t:device()
    local palette = make_palette():to(device)
    local band = library.round_down(BAND_PIXELS[device == "cpu" and "cpu" or "device"] / shape[2]) + 1
    for top = 1, shape[1], band do
      local rows = top + band <= shape[1] and band or shape[1] - top + 1
      local is_whole = rows == shape[1]
      local entries = find_entries(is_whole and t or t:narrow(1, top, rows), library.has_float64(t), scale,
        low * scale, span > 0 and span or 1.0)
      st.lookup(palette, entries, {out = is_whole and picture or picture:narrow(1, top, rows)})
      entries:free()
    end
    return picture
  end,
}
