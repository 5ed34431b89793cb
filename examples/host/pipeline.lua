---Turns BGRA camera frames into a network's input: crop, flip, grey, equalise, normalise.
local st = require "striate"

local MEAN, DEVIATION = 0.5, 0.25

local to_grey = st.fuse(function(blue, green, red)
  local sum = blue:astype "uint16" * 29 + green:astype "uint16" * 150 + red:astype "uint16" * 77
  return (sum + 128):shr(8):astype "uint8"
end)

local normalize = st.fuse(function(level)
  return (level:astype "float32" / 255 - MEAN) / DEVIATION
end)

---Makes the views and the one buffer that every frame needs. The host rebinds `frame` to each new
---picture, and the views follow it.
---@param frame striate.Tensor height × width × 4, uint8
---@param input striate.Tensor channels × rows × columns, float32
---@return fun() process fills `input` from the middle of the frame, mirrored
return function(frame, input)
  local rows, columns = input:size(2), input:size(3)
  local top, left = math.floor((frame:size(1) - rows) / 2) + 1, math.floor((frame:size(2) - columns) / 2) + 1
  local mirrored = frame:narrow(1, top, rows):narrow(2, left, columns):flip(2)
  local blue, green, red = mirrored:select(3, 1), mirrored:select(3, 2), mirrored:select(3, 3)
  local grey = st.empty({rows, columns}, "uint8")

  return function()
    to_grey(blue, green, red, {out = grey})
    st.equalize(grey, {out = grey})
    normalize(grey, {out = input})
  end
end
