---@meta _
-- luacheck: no unused

---@class striate.PoolingSettings: striate.OutSettings
---@field stride? integer|integer[] The step between windows, which is their size by default.
---@field padding? integer|integer[] At most half the size.

---@class striate.LayerNormSettings: striate.OutSettings
---@field weight? striate.Tensor Multiplies the result. Its shape is that of the axes to normalise.
---@field bias? striate.Tensor Is added last, and has the same shape.
---@field epsilon? number Is added to the variance. 1e-5 by default.

---@class striate.AttentionSettings: striate.OutSettings
---@field mask? striate.Tensor Bools that are true where a query may see a key, or floats to add to the scores.
---@field causal? boolean Whether query `i` sees only the first `i` keys.

---@class striate.nn
local nn = {}

---The largest element in each window of the last two axes.
---@param x striate.Tensor
---@param size integer|integer[]
---@param settings? striate.PoolingSettings
---@return striate.Tensor
function nn.max_pool2d(x, size, settings) end

---The mean of each window of the last two axes, in which padding counts as zeros.
---@param x striate.Tensor
---@param size integer|integer[]
---@param settings? striate.PoolingSettings
---@return striate.Tensor
function nn.avg_pool2d(x, size, settings) end

---Gives the last axis, or the axes of the weight or the bias, a mean of 0 and a variance of 1.
---@param x striate.Tensor
---@param settings? striate.LayerNormSettings
---@return striate.Tensor
function nn.layer_norm(x, settings) end

---The logarithm of `softmax`, along the last axis by default.
---@param x striate.Tensor
---@param settings? striate.AxisSettings|integer
---@return striate.Tensor
function nn.log_softmax(x, settings) end

---`x` times the normal distribution function of `x`.
---@param x striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function nn.gelu(x, settings) end

---Scaled dot-product attention. Each tensor ends in tokens × features, and their other axes broadcast.
---@param queries striate.Tensor
---@param keys striate.Tensor
---@param values striate.Tensor
---@param settings? striate.AttentionSettings
---@return striate.Tensor
function nn.attention(queries, keys, values, settings) end
