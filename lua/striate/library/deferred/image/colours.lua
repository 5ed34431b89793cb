---st.image.convert. Every conversion goes through red, green and blue, as floats from 0 to `white`.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common
local checks = library.import "image.checks" ---@type striate.ImageChecks

---How a dtype holds colours. Only bytes and floats have the last three.
---@class striate.ColourScale
---@field white number
---@field neutral number The chroma of a grey, in YCbCr.
---@field sector? number The hue of a sixth of the circle.
---@field lightness? number What one unit of Lab's L is stored as.
---@field centre? number What is added to Lab's a and b.

---@type striate.ColourScale
local FLOATS = {white = 1, neutral = 0.5, sector = 60, lightness = 1, centre = 0}
---@type table<string, striate.ColourScale>
local SCALES = {
  uint8 = {white = 255, neutral = 128, sector = 30, lightness = 2.55, centre = 128},
  uint16 = {white = 65535, neutral = 32768},
  float16 = FLOATS, bfloat16 = FLOATS, float32 = FLOATS, float64 = FLOATS,
}

local function luma(red, green, blue)
  return red * 0.299 + green * 0.587 + blue * 0.114
end

-- These take linear sRGB to XYZ over the D65 white point, and back.
local WHITE_X, WHITE_Z = 0.950456, 1.088754
local TO_XYZ = {
  {0.412453 / WHITE_X, 0.357580 / WHITE_X, 0.180423 / WHITE_X},
  {0.212671, 0.715160, 0.072169},
  {0.019334 / WHITE_Z, 0.119193 / WHITE_Z, 0.950227 / WHITE_Z},
}

---@param m number[][]
---@return number[][]
local function inverse(m)
  local function cofactor(i, j)
    local below, last, next, far = m[i % 3 + 1], m[(i + 1) % 3 + 1], j % 3 + 1, (j + 1) % 3 + 1
    return below[next] * last[far] - below[far] * last[next]
  end
  local determinant = m[1][1] * cofactor(1, 1) + m[1][2] * cofactor(1, 2) + m[1][3] * cofactor(1, 3)
  local rows = {{}, {}, {}}
  for i = 1, 3 do
    for j = 1, 3 do rows[i][j] = cofactor(j, i) / determinant end
  end
  return rows
end

local FROM_XYZ = inverse(TO_XYZ)

---Multiplies three planes by a matrix, and applies `finish` to each product.
local function transform(matrix, finish, a, b, c)
  local function product(row) return finish(a * row[1] + b * row[2] + c * row[3]) end
  return product(matrix[1]), product(matrix[2]), product(matrix[3])
end

local function to_linear(level)
  level = level:clamp(0, 1)
  return st.where(level:le(0.04045), level * (1 / 12.92), ((level + 0.055) * (1 / 1.055)) ^ 2.4)
end

local function from_linear(light)
  light = light:clamp(0, 1)
  local root = light:maximum(0.0031308):cbrt() -- The power of 5/12 is this times its own fourth root.
  return st.where(light:le(0.0031308), light * 12.92, root * root:sqrt():sqrt() * 1.055 - 0.055)
end

-- Lab's cube root becomes a line below this, with the same value and slope where they meet.
local KNEE = 6 / 29

local function compress(ratio)
  return st.where(ratio:gt(KNEE ^ 3), ratio:maximum(KNEE ^ 3):cbrt(), ratio * (1 / (3 * KNEE ^ 2)) + 4 / 29)
end

local function expand(root)
  return st.where(root:gt(KNEE), root * root * root, (root - 4 / 29) * (3 * KNEE ^ 2))
end

---@class striate.ColourModel
---@field needs? string The field of the scale that it cannot do without.
---@field to_rgb function Takes the scale and the planes, and gives three planes.
---@field from_rgb function

---@type table<string, striate.ColourModel>
local SPACES = {}

local function unchanged(_, ...) return ... end
SPACES.rgb = {to_rgb = unchanged, from_rgb = unchanged}

SPACES.grey = {
  to_rgb = function(_, grey) return grey, grey, grey end,
  from_rgb = function(_, ...) return luma(...) end,
}

SPACES.ycbcr = {
  needs = "neutral",
  to_rgb = function(scale, y, cb, cr)
    cb, cr = cb - scale.neutral, cr - scale.neutral
    return y + cr * 1.403, y - cb * 0.344 - cr * 0.714, y + cb * 1.773
  end,
  from_rgb = function(scale, red, green, blue)
    local y = luma(red, green, blue)
    return y, (blue - y) * 0.564 + scale.neutral, (red - y) * 0.713 + scale.neutral
  end,
}

SPACES.hsv = {
  needs = "sector",
  to_rgb = function(scale, hue, saturation, value)
    local sixths = hue * (1 / scale.sector)
    sixths = sixths - (sixths * (1 / 6)):floor() * 6
    local chroma = value * saturation * (1 / scale.white)
    local function less(share) return value - chroma * share:clamp(0, 1) end
    return less(2 - (sixths - 3):abs()), less((sixths - 2):abs() - 1), less((sixths - 4):abs() - 1)
  end,
  from_rgb = function(scale, red, green, blue)
    local value = red:maximum(green):maximum(blue)
    local chroma = value - red:minimum(green):minimum(blue)
    local is_grey = chroma:eq(0)
    local turn = st.where(value:eq(red), green - blue,
      st.where(value:eq(green), blue - red + chroma * 2, red - green + chroma * 4))
    local hue = turn * scale.sector / st.where(is_grey, 1, chroma)
    if scale.white > 1 then hue = hue:round() end -- A hue that rounds to a full circle is then 0.
    hue = st.where(hue:lt(0), hue + 6 * scale.sector, hue)
    return hue, chroma * scale.white / st.where(value:eq(0), 1, value:abs()), value
  end,
}

local function lab_of_lights(scale, lights)
  local x, y, z = transform(TO_XYZ, compress, lights[1], lights[2], lights[3])
  return (y * 116 - 16) * scale.lightness, (x - y) * 500 + scale.centre, (y - z) * 200 + scale.centre
end

SPACES.lab = {
  needs = "lightness",
  to_rgb = function(scale, lightness, a, b)
    local y = lightness * (1 / (116 * scale.lightness)) + 16 / 116
    local x, z = y + (a - scale.centre) * (1 / 500), y - (b - scale.centre) * (1 / 200)
    local function finish(light) return from_linear(light) * scale.white end
    return transform(FROM_XYZ, finish, expand(x), expand(y), expand(z))
  end,
  from_rgb = function(scale, ...)
    local lights = {...}
    for i = 1, 3 do lights[i] = to_linear(lights[i] * (1 / scale.white)) end
    return lab_of_lights(scale, lights)
  end,
}

local function merged(planes, dtype)
  for i = 1, #planes do planes[i] = checks.rounded(planes[i], dtype) end
  return #planes == 1 and planes[1] or st.stack(planes, {axis = 3})
end

---Bytes have few levels, so a table of their lights saves a power for each pixel.
local bytes_to_lab = st.fuse(function(picture, levels)
  local entries, lights = to_linear(levels), {}
  for i = 1, 3 do lights[i] = st.lookup(entries, picture:select(3, i)) end
  return merged({lab_of_lights(SCALES.uint8, lights)}, "uint8")
end)

local convert = st.fuse(function(picture, from, to)
  local dtype, scale = picture:dtype(), SCALES[picture:dtype()]
  local working = common.promote(dtype, "float32")
  local function plane(channel)
    local values = from == "grey" and picture or picture:select(3, channel)
    return common.in_dtype(values, working)
  end
  local rgb = {SPACES[from].to_rgb(scale, plane(1), plane(2), plane(3))}
  if from ~= "rgb" and to ~= "rgb" and not common.is_inexact(dtype) then
    for i = 1, 3 do rgb[i] = rgb[i]:clamp(0, scale.white) end
  end
  return merged({SPACES[to].from_rgb(scale, rgb[1], rgb[2], rgb[3])}, dtype)
end, {static = {2, 3}})

-- The CPU has a primitive for these pairs in bytes and float32, and for grey in uint16, with the same values. It is
-- several times quicker than the formulas, but cannot share a pass. The numbers must match st_conversion.
local CONVERSIONS = {rgb = {grey = 0, ycbcr = 1, hsv = 3}, ycbcr = {rgb = 2}, hsv = {rgb = 4}, grey = {}, lab = {}}
local GREY_TO_RGB = 5 -- This one takes any dtype.

---@param name any
---@param dtype string
local function check_space(name, dtype)
  local space = SPACES[name]
  if not space then library.raise("a colour space must be 'rgb', 'grey', 'hsv', 'ycbcr' or 'lab', got %s", name) end
  if space.needs and not (SCALES[dtype] or {})[space.needs] then
    local dtypes = SCALES.uint16[space.needs] and "uint8, uint16" or "uint8"
    library.raise("%s needs " .. dtypes .. " or floats, got " .. dtype .. "; convert the picture with astype", name)
  end
end

define{
  name = "convert", group = "image", arguments = 3, settings = {"out"},
  body = function(picture, from, to, settings)
    local dtype, last_length, is_on_cpu = check.picture(picture)
    check_space(from, dtype)
    check_space(to, dtype)
    local channels = last_length or 1
    if channels ~= (from == "grey" and 1 or 3) and not (from == "rgb" and channels == 4) then
      local wanted = from == "grey" and "one channel" or from == "rgb" and "3 or 4 channels" or "3 channels"
      library.raise("a picture in %s must have " .. wanted .. ", got shape %s", from, picture:shape())
    end
    if from == "grey" and last_length then picture = picture:select(3, 1) end
    if from == to then return (channels == 4 and picture:narrow(3, 1, 3) or picture):copy() end
    if from == "grey" and to == "rgb" then
      if is_on_cpu then return library.vision.convert(picture, GREY_TO_RGB, settings.out) end
      return st.stack({picture, picture, picture}, {axis = 3})
    end
    local has_primitive = dtype == "uint8" or dtype == "float32" or dtype == "uint16" and to == "grey"
    local conversion = has_primitive and CONVERSIONS[from][to]
    if conversion and is_on_cpu then return library.vision.convert(picture, conversion, settings.out) end
    if from == "rgb" and to == "lab" and dtype == "uint8" then
      local levels = st.linspace(0, 1, 256, {dtype = "float32", device = picture:device()})
      return bytes_to_lab(picture, levels, settings.out and settings)
    end
    return convert(picture, from, to, settings.out and settings)
  end,
}
