---@meta _
-- luacheck: no unused

---@class striate.SampleSettings: striate.OutSettings
---@field mode? "linear"|"nearest"|"cubic" "linear" by default.
---@field border? "constant"|"edge"|"reflect"|"wrap" What lies beyond the picture. "constant" by default.
---@field value? number|boolean That of a constant border, which is 0 by default.

---@class striate.ClaheSettings: striate.OutSettings
---@field clip? number The most pixels of one level in a tile, over the mean. 40 by default, and 0 for no limit.
---@field tiles? integer|integer[] How many there are down and across. 8 by default.

---@class striate.LabelSettings
---@field connectivity? 4|8 The neighbours that touch a pixel. 8 by default.

---@class striate.DistanceSettings: striate.OutSettings
---@field dtype? striate.Dtype A float's. float32 by default.

---Each tensor has a row for each label from 1.
---@class striate.Regions
---@field area striate.Tensor The count of pixels.
---@field centroid striate.Tensor The mean row and column.
---@field box striate.Tensor The top, left, bottom and right, all of which are inside.

---@alias striate.ColourSpace "rgb"|"grey"|"hsv"|"ycbcr"|"lab"

---@class striate.image
local image = {}

---The picture's values at places that may lie between pixels. The centre of the first pixel is at (1, 1).
---@param picture striate.Tensor
---@param rows striate.Tensor|number|table
---@param columns striate.Tensor|number|table These broadcast with the rows.
---@param settings? striate.SampleSettings
---@return striate.TensorOrValue
function image.sample(picture, rows, columns, settings) end

---An affine or perspective warp.
---@param picture striate.Tensor
---@param matrix striate.Tensor|number[][] 2 × 3 or 3 × 3. It takes a result's (row, column, 1) to its source.
---@param shape integer|integer[] The result's rows and columns.
---@param settings? striate.SampleSettings
---@return striate.Tensor
function image.warp(picture, matrix, shape, settings) end

---The picture turned anticlockwise about its centre, in the same frame.
---@param picture striate.Tensor
---@param degrees number
---@param settings? striate.SampleSettings
---@return striate.Tensor
function image.rotate(picture, degrees, settings) end

---The picture in another colour space, with OpenCV's scales.
---@param picture striate.Tensor
---@param from striate.ColourSpace
---@param to striate.ColourSpace
---@param settings? striate.OutSettings
---@return striate.Tensor
function image.convert(picture, from, to, settings) end

---Otsu's threshold, which is the last level of the dark class.
---@param picture striate.Tensor
---@return number
function image.otsu(picture) end

---Contrast-limited local equalisation of uint8 or uint16.
---@param picture striate.Tensor
---@param settings? striate.ClaheSettings
---@return striate.Tensor
function image.clahe(picture, settings) end

---Numbers the connected regions of a mask from 1, in row-major order of appearance.
---@param mask striate.Tensor
---@param settings? striate.LabelSettings
---@return striate.Tensor labels These are int32, and are 0 where the mask is false.
---@return integer count
function image.label(mask, settings) end

---Measures labelled regions.
---@param labels striate.Tensor
---@param count? integer How many rows the results have. It is the greatest label by default.
---@return striate.Regions
function image.regions(labels, count) end

---The exact Euclidean distance from each pixel to the nearest false.
---@param mask striate.Tensor
---@param settings? striate.DistanceSettings|striate.Dtype
---@return striate.Tensor
function image.distance(mask, settings) end
