---What the filters of st.image share.
---
---Each filter has two forms, which give the same values. The CPU has a primitive, which is the quicker by itself. The
---composed form is math on a view of the windows. It runs on devices, and inside `st.fuse` it shares a pass with the
---caller's own steps.
---@type striate.Library
local library = ...
local checks = library.import "image.checks" ---@type striate.ImageChecks

---@class striate.ImageWindows
local windows = {}

local MOST_SIDE = 1048576

---The rows and columns of a window, and then how many of each lie before the pixel that it belongs to.
---@alias striate.Window integer[]

---@param rows number
---@param columns number
function windows.check_size(rows, columns)
  if rows > MOST_SIDE or columns > MOST_SIDE then
    library.raise("a window may have at most %s rows and columns, got %s x %s", MOST_SIDE, rows, columns)
  end
end

---A window around its pixel. An even side has one more before it than after.
---@param rows integer
---@param columns integer
---@return striate.Window
function windows.centred(rows, columns)
  windows.check_size(rows, columns)
  return {rows, columns, library.round_down(rows / 2), library.round_down(columns / 2)}
end

---Reads the argument `size`.
---@param size any
---@return striate.Window
function windows.of_size(size)
  return windows.centred(checks.pair(size, "the size", checks.positive))
end

---Whether to use the composed form of a filter.
---@param picture striate.Tensor
---@param is_small boolean Whether that form is quick on the CPU.
---@return boolean
function windows.is_composed(picture, is_small)
  if picture:device() ~= "cpu" then return true end
  -- With a side of 1, a sum would run along the window instead, and so add in another order than the primitive.
  return is_small and library.is_traced(picture) and picture:size() > 0 and picture:size(1) > 1 and picture:size(2) > 1
end

---A view of each pixel's window along some axes. Their places come last.
---@param picture striate.Tensor
---@param axes integer[] 1 for the rows, 2 for the columns, or both.
---@param window striate.Window
---@param border string
---@return striate.Tensor
function windows.view(picture, axes, window, border)
  local widths, shape = {}, picture:shape()
  for axis = 1, #shape do widths[axis] = {0, 0} end
  for i = 1, #axes do
    local length, before = window[axes[i]], window[axes[i] + 2]
    widths[axes[i]], shape[#shape + 1] = {before, length - 1 - before}, length
  end
  if picture:size() == 0 then return picture:reshape(shape) end
  local view = picture:pad(widths, {mode = border})
  for i = 1, #axes do view = view:unfold(axes[i], window[axes[i]]) end
  return view
end

return windows
