---@meta _
-- luacheck: no unused

---@class striate.HistogramSettings
---@field bins? integer|striate.Tensor A count, 10 by default, or the edges.
---@field range? number[] `{low, high}`. By default it spans the finite values.
---@field weights? striate.Tensor Each bin gets the sum of its values' weights instead of their count.

---@class striate.DistributionSettings
---@field device? striate.Device

---@class striate.MapSettings
---@field blocking? boolean If false, `map` returns at once, and the tensor's first use waits.

---@class striate.Operations
local operations = {}

---Counts values by bin. The last bin includes its upper edge; NaN and values outside are not counted.
---@param t striate.Tensor
---@param settings? striate.HistogramSettings
---@return striate.Tensor counts
---@return striate.Tensor edges
function operations.histogram(t, settings) end

---Changes the values of a uint8 tensor so that they spread evenly over 0 to 255.
---@param t striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function operations.equalize(t, settings) end

---@class striate
local striate = {}

---Zeroed counters for the integers from `offset` to `offset + range - 1`.
---@param num_bins integer
---@param offset integer
---@param range integer
---@param settings? striate.DistributionSettings
---@return striate.Distribution
function striate.distribution(num_bins, offset, range, settings) end

---uint32 counters. A value `v` in range counts in bin `1 + (v - offset) * num_bins // range`.
---@class striate.Distribution
local Distribution = {}

---How many counters there are.
---@return integer
function Distribution:num_bins() end

---The lowest value that counts.
---@return integer
function Distribution:offset() end

---How many consecutive values count.
---@return integer
function Distribution:range() end

---`range // num_bins`.
---@return integer
function Distribution:window() end

---Bytes that the counters take.
---@return integer
function Distribution:size() end

---Always 1.
---@return integer
function Distribution:dimensions() end

---Replaces the counts by those of an integer tensor.
---@param values striate.Tensor
---@return striate.Distribution self
function Distribution:compute(values) end

---Adds an integer tensor to the counts. It is an error if a counter would overflow.
---@param values striate.Tensor
---@return striate.Distribution self
function Distribution:accumulate(values) end

---Zeroes the counters.
---@return striate.Distribution self
function Distribution:clear() end

---Changes the range, and zeroes the counters.
---@param range integer
---@return striate.Distribution self
function Distribution:set_range(range) end

---The counts, copied to the CPU as int64.
---@param settings? striate.OutSettings
---@return striate.Tensor
function Distribution:counts(settings) end

---The running totals of the counts, on the CPU as int64.
---@param settings? striate.OutSettings
---@return striate.Tensor
function Distribution:cumulative(settings) end

---A read-only uint32 view of the counters, on their device.
---@return striate.Tensor
function Distribution:counters() end

---A writable CPU tensor that shares the counters' memory. Counting is an error until `unmap`.
---@param settings? striate.MapSettings
---@return striate.Tensor
function Distribution:map(settings) end

---What `map` returned, or nil when not mapped.
---@return striate.Tensor?
function Distribution:buffer() end

---Ends the mapping. Using the mapped tensor, or a view of it, is then an error.
---@return striate.Distribution self
function Distribution:unmap() end
