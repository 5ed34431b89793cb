---st.eye and st.diff.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define

define{
  name = "eye", arguments = 1, settings = {"dtype", "device"},
  ---@param length any
  ---@param settings striate.FillSettings
  ---@return striate.Tensor
  body = function(length, settings)
    length = check.count(length, "the length")
    local matrix = st.zeros({length, length}, settings)
    matrix:diagonal():fill(true)
    return matrix
  end,
}

define{
  name = "diff", method = true, arguments = 1, settings = {"axis", "out"},
  ---@param t striate.Tensor
  ---@param settings striate.AxisSettings
  ---@return striate.Tensor
  body = function(t, settings)
    local axis, length = check.axis(settings.axis, t, -1)
    local count = length > 0 and length - 1 or 0
    local difference = t:dtype() == "bool" and st.ne or st.sub
    return difference(t:narrow(axis, 2, count), t:narrow(axis, 1, count), settings.out and {out = settings.out})
  end,
}
