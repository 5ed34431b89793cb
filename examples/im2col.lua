-- im2col by views: every 3 x 3 window of an image becomes a row, and nothing is copied.
local st = require "striate"

local image = st.tensor({
  {0, 0, 9, 9},
  {0, 0, 9, 9},
  {0, 0, 9, 9},
}, "int64")

local rows = image
  :pad({{1, 1}, {1, 1}}, {mode = "edge"}) -- 5 x 6
  :unfold(1, 3)                           -- 3 x 6 x 3
  :unfold(2, 3)                           -- 3 x 4 x 3 x 3
  :merge(3, 4)                            -- 3 x 4 x 9
  :merge(1, 2)                            -- 12 x 9

print(rows)
print("shares the image's storage: " .. tostring(st.shares_storage(rows, image)))

-- A convolution is then a weighted sum of each row. Fused, it reads the image where it lies.
local convolve = st.fuse(function(windows, weights) return (windows * weights):sum(2) end)
local sobel = st.tensor({{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}}, "int64")
print(convolve(rows, sobel:flatten()):reshape(image:shape()))
