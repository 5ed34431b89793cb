---The filters of st.image that compare the pixels of a window: morphology, medians and Canny's edges.
---@type striate.Library
local library = ...
local st, check, define, filters = library.st, library.check, library.define, library.filters
local checks = library.import "image.checks" ---@type striate.ImageChecks
local windows = library.import "image.windows" ---@type striate.ImageWindows

local MOST_FUSED_SIDE, MOST_FUSED_FOOTPRINT = 7, 9

---Reads a size or a footprint. A rectangle is cut down to what can reach a pixel, since the border only repeats.
---@param value any
---@param picture striate.Tensor
---@return striate.Window
---@return striate.Tensor? footprint
local function read_shape(value, picture)
  if library.type(value) == "table" and library.type(check.list(value, "the size")[1]) == "table" then
    value = st.tensor(value, {device = picture:device()})
  end
  if st.is_tensor(value) then
    if value:dtype() ~= "bool" or value:ndim() ~= 2 or value:size() == 0 then
      library.raise("a footprint must be a matrix of bools, got " .. value:dtype() .. " of shape %s", value:shape())
    end
    return windows.centred(value:size(1), value:size(2)), value
  end
  local size = {checks.pair(value, "the size", checks.positive)}
  for axis = 1, 2 do
    if size[axis] > 2 * picture:size(axis) then size[axis] = 2 * picture:size(axis) + 1 end
  end
  return windows.centred(size[1], size[2])
end

local fold_windows = st.fuse(function(picture, footprint, window, fold)
  if not footprint then
    local across = st[fold](windows.view(picture, {2}, window, "edge"), -1)
    return st[fold](windows.view(across, {1}, window, "edge"), -1)
  end
  -- A cast saturates, so this is a value that no pixel loses to.
  local dtype, bound = picture:dtype(), fold == "min" and 1 / 0 or -1 / 0
  local neutral = st.tensor(dtype == "bool" and bound < 0 and 0 or bound, "float32"):astype(dtype)
  return st[fold](st.where(footprint, windows.view(picture, {1, 2}, window, "edge"), neutral), {axis = {-2, -1}})
end, {static = {3, 4}})

---@param fold "min"|"max"
---@param picture striate.Tensor
---@param window striate.Window
---@param footprint? striate.Tensor
---@param out? striate.Tensor
---@return striate.Tensor
local function find_extremes(fold, picture, window, footprint, out)
  local is_small = window[1] <= MOST_FUSED_SIDE and window[2] <= MOST_FUSED_SIDE
  if footprint then is_small = footprint:size() <= MOST_FUSED_FOOTPRINT and not library.is_traced(footprint) end
  if not windows.is_composed(picture, is_small) then
    return (fold == "min" and filters.erode or filters.dilate)(picture, out, window, footprint)
  end
  if footprint and not footprint:any() then library.raise("the footprint has no true element") end
  return fold_windows(picture, footprint or false, window, fold)
end

---Defines a function of one or two steps. The second turns the window around, and so puts back what the first moved.
---@param name string
---@param first "min"|"max"
---@param second? "min"|"max"
local function define_morphology(name, first, second)
  define{
    name = name, group = "image", arguments = 2, settings = {"out"},
    body = function(picture, shape, settings)
      check.picture(picture)
      local window, footprint = read_shape(shape, picture)
      if not second then return find_extremes(first, picture, window, footprint, settings.out) end
      local halfway = find_extremes(first, picture, window, footprint)
      local turned = {window[1], window[2], window[1] - 1 - window[3], window[2] - 1 - window[4]}
      return find_extremes(second, halfway, turned, footprint and footprint:flip(1):flip(2), settings.out)
    end,
  }
end

define_morphology("erode", "min")
define_morphology("dilate", "max")
define_morphology("open", "min", "max")
define_morphology("close", "max", "min")

define{
  name = "median", group = "image", arguments = 2, settings = {"out"},
  body = function(picture, size, settings)
    check.picture(picture)
    return filters.median(picture, settings.out, windows.of_size(size))
  end,
}

define{
  name = "canny", group = "image", arguments = 3, settings = {"out"},
  body = function(picture, low, high, settings)
    check.picture(picture)
    low, high = check.nonnegative(low, "low"), check.nonnegative(high, "high")
    if low > high then library.raise("low must not exceed high, got %s and %s", low, high) end
    return filters.canny(picture, settings.out, low, high)
  end,
}
