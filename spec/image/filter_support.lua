-- Pictures for the specs of st.image's filters, and plain models of those filters.
local st = require "striate"

local support = {}

support.borders = {"constant", "edge", "reflect", "wrap"}

-- These are smaller than a window, as wide as a few packets, and wide enough for several strips.
support.shapes = {{1, 1}, {2, 3, 2}, {7, 1}, {19, 70}, {11, 23, 3}, {3, 9000}, {4, 1500, 3}}

-- Noise from 0 to 255, or for a dtype with a sign from -100 to 100.
function support.noise(seed, shape, dtype)
  local rng = st.random(seed)
  if dtype == "bool" then return rng:uniform(shape):lt(0.5) end
  if dtype:find "float" then return (rng:uniform(shape) * 200 - 100):astype(dtype) end
  return dtype:find "^u" and rng:integers(0, 255, shape, dtype) or rng:integers(-100, 100, shape, dtype)
end

-- Each pixel's window, along a new last axis.
function support.windows(picture, rows, columns, border)
  local function around(length) return {math.floor(length / 2), math.ceil(length / 2) - 1} end
  local widths = {around(rows), around(columns), picture:ndim() == 3 and {0, 0} or nil}
  return picture:pad(widths, {mode = border}):copy():unfold(1, rows):unfold(2, columns):copy():merge(-2, -1)
end

-- A correlation in float64.
function support.correlate(picture, kernel, border)
  return (support.windows(picture:astype "float64", kernel:size(1), kernel:size(2), border) * kernel:flatten()):sum(-1)
end

return support
