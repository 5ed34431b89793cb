---The linear filters of st.image.
---@type striate.Library
local library = ...
local define = library.define
local checks = library.import "image_checks" ---@type striate.ImageChecks

define{
  name = "integral", group = "image", arguments = 1, settings = {"dtype", "out"},
  body = function(picture, settings)
    local down = checks.picture(picture):cumsum{axis = 1, dtype = settings.dtype}
    return down:cumsum{axis = 2, dtype = down:dtype(), out = settings.out}
  end,
}
