---@meta _
-- luacheck: no unused

---@class striate.BorderSettings
---@field border? "reflect"|"edge"|"wrap"|"constant" What lies beyond the picture. "reflect" by default.

---@class striate.FilterSettings: striate.BorderSettings
---@field dtype? striate.Dtype That of the result, which is the picture's by default.
---@field out? striate.Tensor

---@class striate.GaussianSettings: striate.FilterSettings
---@field size? integer|integer[] The window's odd rows and columns. By default it reaches three sigmas.

---@class striate.IntegralSettings: striate.OutSettings
---@field dtype? striate.Dtype That of the sums. By default integers have 64 bits, and floats at least 32.

---@class striate.image
local image = {}

---The correlation with a matrix of weights.
---@param picture striate.Tensor
---@param kernel striate.Tensor|number[][]
---@param settings? striate.FilterSettings|striate.Dtype
---@return striate.Tensor
function image.filter(picture, kernel, settings) end

---The correlation with the outer product of two vectors of weights.
---@param picture striate.Tensor
---@param down striate.Tensor|number[]
---@param across striate.Tensor|number[]
---@param settings? striate.FilterSettings|striate.Dtype
---@return striate.Tensor
function image.filter_separable(picture, down, across, settings) end

---A Gaussian blur.
---@param picture striate.Tensor
---@param sigma number|number[] One for both axes, or those down and across.
---@param settings? striate.GaussianSettings|striate.Dtype
---@return striate.Tensor
function image.gaussian(picture, sigma, settings) end

---The mean of each window.
---@param picture striate.Tensor
---@param size integer|integer[]
---@param settings? striate.FilterSettings|striate.Dtype
---@return striate.Tensor
function image.box(picture, size, settings) end

---Sobel's gradients, as float32, or as float64 for float64.
---@param picture striate.Tensor
---@param settings? striate.BorderSettings
---@return striate.Tensor down
---@return striate.Tensor across
function image.sobel(picture, settings) end

---The sum of all pixels up to each one, down and across.
---@param picture striate.Tensor
---@param settings? striate.IntegralSettings|striate.Dtype
---@return striate.Tensor
function image.integral(picture, settings) end

---The middle pixel of each window, or the greater of the middle two.
---@param picture striate.Tensor
---@param size integer|integer[]
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.median(picture, size, settings) end

---A size, or a matrix of bools that says which pixels count.
---@alias striate.Footprint integer|integer[]|striate.Tensor|boolean[][]

---The least pixel of each window.
---@param picture striate.Tensor
---@param window striate.Footprint
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.erode(picture, window, settings) end

---The greatest pixel of each window.
---@param picture striate.Tensor
---@param window striate.Footprint
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.dilate(picture, window, settings) end

---An erosion and then a dilation, which removes small bright details.
---@param picture striate.Tensor
---@param window striate.Footprint
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.open(picture, window, settings) end

---A dilation and then an erosion, which fills small dark details.
---@param picture striate.Tensor
---@param window striate.Footprint
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.close(picture, window, settings) end

---A mask of Canny's edges: the peaks of the gradient above `high`, and those above `low` that lead to them.
---@param picture striate.Tensor
---@param low number
---@param high number
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.canny(picture, low, high, settings) end
