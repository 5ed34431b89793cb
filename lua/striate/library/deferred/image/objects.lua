---The functions of st.image that find and measure objects.
---@type striate.Library
local library = ...
local st, check, define, vision = library.st, library.check, library.define, library.vision
local common = library.import "common" ---@type striate.Common
local checks = library.import "image.checks" ---@type striate.ImageChecks

---Gives the last bin of the dark class, from 0. Of equally good bins it gives the first, which is not empty.
local best_split = st.fuse(function(counts, dtype)
  local bins = counts:ge(0):cumsum() -- A range would be a constant, whose memory the trace keeps.
  local dark, dark_sum = counts:cumsum(), (counts * bins):cumsum()
  local light, light_sum = dark:narrow(1, -1, 1) - dark, dark_sum:narrow(1, -1, 1) - dark_sum
  local gap = st.div(dark_sum, dark, dtype) - st.div(light_sum, light, dtype)
  local variance = st.where(light:gt(0), st.mul(dark, light, dtype) * gap:square(), 0)
  return st.where(counts:gt(0), variance, -1):argmax() - 1
end, {static = {2}})

---@param bins striate.Tensor
---@param count integer
---@return integer
local function last_dark_bin(bins, count)
  local counts = bins:histogram{bins = count, range = {0, count}}
  -- The CPU's one loop saves the formula's passes, which take longer than counting a small picture does.
  if counts:device() == "cpu" and not library.is_traced(counts) then return vision.best_split(counts) end
  return best_split(counts, common.wide_dtype(nil, bins))
end

---Floats go in 256 bins between the least and the greatest, and what is not finite goes in none. Integers have a bin
---each, unless that makes more than 65,536.
local level_by_bins = st.fuse(function(picture)
  local is_float, wide = common.kinds[picture:dtype()] == "float", common.wide_dtype(nil, picture)
  local count, values = is_float and 256 or 65536, picture:astype(wide) / 2 -- Halves cannot overflow in a difference.
  values = st.where(values:isfinite(), values, 0 / 0)
  local along = {axis = picture:ndim() == 2 and {1, 2} or {1, 2, 3}, skipnan = true}
  local low, high = values:min(along), values:max(along)
  local span = is_float and st.where(high:gt(low), high - low, 1) or st.maximum(high - low, count / 2)
  local bins = st.where(values:isnan(), count + 1, st.minimum((values - low) / span * count, count - 1)):astype "int32"
  local lowest = is_float and -1 / 0 or picture:min()
  return st.where(bins:le(last_dark_bin(bins, count)), picture, lowest):max()
end)

local LEVELS = {uint8 = 256, uint16 = 65536}

define{
  name = "otsu", group = "image", arguments = 1,
  body = function(picture)
    local dtype = check.picture(picture)
    if picture:size() == 0 then library.raise("shape %s has no elements", picture:shape()) end
    if dtype == "bool" then library.raise "the picture must have numbers, got bool" end
    local levels = LEVELS[dtype]
    if levels then return last_dark_bin(picture, levels) end
    return level_by_bins(picture)
  end,
}

define{
  name = "clahe", group = "image", arguments = 1, settings = {"clip", "tiles", "out"},
  body = function(picture, settings)
    check.picture(picture)
    local clip = settings.clip == nil and 40 or check.nonnegative(settings.clip, "clip")
    local tiles = settings.tiles == nil and {8, 8} or {checks.pair(settings.tiles, "tiles", checks.positive)}
    if picture:ndim() == 2 or picture:size() == 0 then return vision.clahe(picture, tiles, clip, settings.out) end
    local planes = {}
    for channel = 1, picture:size(3) do planes[channel] = vision.clahe(picture:select(3, channel), tiles, clip) end
    return st.stack(planes, {axis = 3})
  end,
}

define{
  name = "label", group = "image", arguments = 1, settings = {"connectivity"},
  body = function(mask, settings)
    checks.plane(mask, "the mask")
    local connectivity = settings.connectivity == nil and 8 or settings.connectivity
    if connectivity ~= 4 and connectivity ~= 8 then
      library.raise("connectivity must be 4 or 8, got %s", connectivity)
    end
    return vision.label(mask, connectivity == 8)
  end,
}

local extremes = st.fuse(function(labels) return labels:min(), labels:max() end)

define{
  name = "regions", group = "image", arguments = 2,
  body = function(labels, count) -- The count lets both results of `label` be passed on.
    library.shapes_result(checks.plane(labels, "the labels"))
    if common.is_inexact(labels:dtype()) then
      library.raise("the labels must be integers, got " .. labels:dtype())
    end
    if labels:dtype() == "bool" then labels = labels:astype "int32" end
    local least, greatest = 0, 0
    if labels:size() > 0 then least, greatest = extremes(labels) end
    if least < 0 or greatest < 0 or greatest > 2147483647 then
      library.raise("each label must be from 0 to 2^31 - 1, got %s", least < 0 and least or greatest)
    end
    count = count == nil and greatest or check.count(count, "the count")
    if greatest > count then library.raise("label %s is more than the count, %s", greatest, count) end
    local area, centroid, box = vision.regions(labels, count)
    return {area = area, centroid = centroid, box = box}
  end,
}

define{
  name = "distance", group = "image", arguments = 1, settings = {"dtype", "out"},
  body = function(mask, settings)
    checks.plane(mask, "the mask")
    local dtype = checks.dtype(settings.dtype, "float32")
    if not common.is_inexact(dtype) then library.raise("the dtype must be a float's, got %s", dtype) end
    return vision.distance(mask, dtype, settings.out)
  end,
}
