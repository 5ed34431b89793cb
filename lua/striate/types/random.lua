---@meta _
-- luacheck: no unused

---@class striate.PermutationSettings: striate.OutSettings
---@field device? striate.Device That of `out` by default, or else "cpu".

---@class striate.DrawSettings: striate.PermutationSettings
---@field dtype? striate.Dtype

---@class striate.UniformSettings: striate.DrawSettings
---@field low? number 0 by default.
---@field high? number 1 by default, and left out.

---@class striate.NormalSettings: striate.DrawSettings
---@field mean? number 0 by default.
---@field std? number 1 by default.

---@class striate
local striate = {}

---A generator. A seed gives the same numbers in every release. With none, the system supplies one.
---@param seed? integer
---@return striate.Generator
function striate.random(seed) end

---@class striate.Generator
local Generator = {}

---Uniformly distributed floats, float64 by default.
---@param shape integer[]|integer
---@param settings? striate.UniformSettings|striate.Dtype
---@return striate.Tensor
function Generator:uniform(shape, settings) end

---Normally distributed floats, float64 by default.
---@param shape integer[]|integer
---@param settings? striate.NormalSettings|striate.Dtype
---@return striate.Tensor
function Generator:normal(shape, settings) end

---Uniformly distributed integers, both ends included, int64 by default.
---@param low integer
---@param high integer
---@param shape integer[]|integer
---@param settings? striate.DrawSettings|striate.Dtype
---@return striate.Tensor
function Generator:integers(low, high, shape, settings) end

---The integers from 1 to `n`, shuffled.
---@param n integer
---@param settings? striate.PermutationSettings
---@return striate.Tensor
function Generator:permutation(n, settings) end
