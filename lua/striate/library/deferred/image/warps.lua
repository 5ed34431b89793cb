---The functions of st.image that read a picture between its pixels.
---@type striate.Library
local library = ...
local st, check, define, vision = library.st, library.check, library.define, library.vision
local common = library.import "common" ---@type striate.Common
local checks = library.import "image.checks" ---@type striate.ImageChecks

local SETTINGS = {"mode", "border", "value", "out"}

---@param value any
---@param what string
---@param beside? striate.Tensor
---@return striate.Tensor
local function real_tensor(value, what, beside)
  local t = common.tensor_like(value, what, beside)
  common.refuse_complex(t, what)
  return t
end

define{
  name = "sample", group = "image", arguments = 3, settings = SETTINGS,
  body = function(picture, rows, columns, settings)
    check.picture(picture)
    rows, columns = real_tensor(rows, "the rows", picture), real_tensor(columns, "the columns", picture)
    return common.result(vision.sample(picture, rows, columns, settings), settings.out)
  end,
}

define{
  name = "warp", group = "image", arguments = 3, settings = SETTINGS,
  body = function(picture, matrix, shape, settings)
    check.picture(picture)
    matrix = real_tensor(matrix, "the matrix")
    if matrix:ndim() ~= 2 or matrix:size(2) ~= 3 or (matrix:size(1) ~= 2 and matrix:size(1) ~= 3) then
      library.raise("the matrix must be 2 x 3 or 3 x 3, got shape %s", matrix:shape())
    end
    local rows, entries = matrix:totable(), {0, 0, 0, 0, 0, 0, 0, 0, 1}
    for i = 1, #rows do
      for j = 1, 3 do entries[3 * i + j - 3] = check.finite(rows[i][j], "each entry of the matrix") end
    end
    return vision.warp(picture, entries, {checks.pair(shape, "the shape", check.count)}, settings)
  end,
}

---Whole quarter turns are taken out first, so that they are exact.
---@param degrees number
---@return number sine
---@return number cosine
local function sine_and_cosine(degrees)
  degrees = degrees % 360
  local quarters = library.round_down(degrees / 90)
  local angle = st.tensor((degrees - 90 * quarters) * (3.141592653589793 / 180))
  local sine, cosine = angle:sin():item(), angle:cos():item()
  for _ = 1, quarters do sine, cosine = cosine, -sine end
  return sine --[[@as number]], cosine --[[@as number]]
end

define{
  name = "rotate", group = "image", arguments = 2, settings = SETTINGS,
  body = function(picture, degrees, settings)
    check.picture(picture)
    local height, width = picture:size(1), picture:size(2)
    local sine, cosine = sine_and_cosine(check.finite(degrees, "the angle"))
    local row, column = (height + 1) / 2, (width + 1) / 2
    return vision.warp(picture, {
      cosine, sine, row - cosine * row - sine * column,
      -sine, cosine, column + sine * row - cosine * column,
      0, 0, 1,
    }, {height, width}, settings)
  end,
}
