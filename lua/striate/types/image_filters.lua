---@meta _
-- luacheck: no unused

---@class striate.IntegralSettings: striate.OutSettings
---@field dtype? striate.Dtype That of the sums. By default it is the one that `cumsum` gives.

---@class striate.image
local image = {}

---The sum of all pixels up to each one, down and across.
---@param picture striate.Tensor
---@param settings? striate.IntegralSettings
---@return striate.Tensor
function image.integral(picture, settings) end
