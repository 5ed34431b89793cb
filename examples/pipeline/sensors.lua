---A small pipeline for sensor readings, to copy along with its spec. Rows are moments in time, and
---columns are sensors.
local st = require "striate"

local sensors = {}

---The mean of the `width` readings around each one. The first and last rows stand in for those
---beyond the ends.
---@param readings striate.Tensor
---@param width integer an odd number
---@return striate.Tensor
function sensors.smooth(readings, width)
  if width % 2 ~= 1 then error(("smooth: the width must be odd, got %s"):format(width), 2) end
  local half = math.floor(width / 2)
  local padded = readings:pad({{half, half}, {0, 0}}, {mode = "edge"})
  return padded:unfold(1, width):mean(3) --[[@as striate.Tensor]]
end

local to_scores = st.fuse(function(readings, mean, deviation)
  return st.where(deviation:eq(0), 0, (readings - mean) / deviation)
end)

---How many standard deviations each reading is from its sensor's mean. A sensor that never changes
---scores 0.
---@param readings striate.Tensor
---@return striate.Tensor
function sensors.standardize(readings)
  return to_scores(readings, readings:mean(1), readings:std(1))
end

---A mask of the readings that are further than `limit` from the mean of their neighbourhood.
---@param readings striate.Tensor
---@param limit number
---@return striate.Tensor
function sensors.find_spikes(readings, limit)
  return (readings - sensors.smooth(readings, 5)):abs():gt(limit)
end

return sensors
