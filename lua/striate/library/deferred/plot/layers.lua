---Makes the layers of figures from the arguments of st.plot's functions. Each layer has its own copy of the data, on
---the CPU.
---@type striate.Library
local library = ...
local st, check = library.st, library.check
local common = library.import "common" ---@type striate.Common

---A layer starts as the table of its call's settings.
---@class striate.Layer: striate.PlotSettings
---@field kind "line"|"scatter"|"bars"|"histogram"|"heatmap"
---@field x striate.Tensor The places of points and bars, or the edges of bins.
---@field y striate.Tensor
---@field names? string[] Of bars, in place of `x`.
---@field bins? any
---@field values striate.Tensor A heatmap's matrix.
---@field across number[] The outer edges of a heatmap's first and last columns.
---@field down number[] The same for its rows.
---@field is_picture? boolean Whether a heatmap has its first row at the top.
---@field low? number
---@field high? number

---@param value any
---@param what string
---@return striate.Tensor
local function real_tensor(value, what)
  if not st.is_tensor(value) and library.type(value) ~= "table" then
    library.raise(what .. " must be a tensor or a list of numbers, got %s", value)
  end
  local t = common.tensor_like(value, what)
  common.refuse_complex(t, what)
  return t
end

---@param value any
---@param what string
---@return striate.Tensor
local function vector(value, what)
  local t = real_tensor(value, what)
  if t:ndim() ~= 1 then library.raise(what .. " must have one axis, got shape %s", t:shape()) end
  return t:to "cpu":astype "float64"
end

---@param layer striate.Layer
---@param x any
---@param y any
---@param what string The name of `y`.
local function set_points(layer, x, y, what)
  layer.y = vector(y, what)
  layer.x = x == nil and st.range(1, #layer.y, "float64") or vector(x, "x")
  if #layer.x ~= #layer.y then
    library.raise("x and " .. what .. " must be of one length, got %s and %s", #layer.x, #layer.y)
  end
end

local makers = {}

function makers.line(layer, x, y)
  if y == nil then x, y = nil, x end
  set_points(layer, x, y, "y")
end
makers.scatter = makers.line

function makers.bars(layer, x, heights)
  set_points(layer, x, heights, "the heights")
  if not layer.x:isfinite():all() then library.raise("the places of bars must be finite") end
end

function makers.named_bars(layer, names, heights)
  layer.kind, layer.names, layer.y = "bars", names, vector(heights, "the heights")
  if #names ~= #layer.y then library.raise("expected a height for each of %s names, got %s", #names, #layer.y) end
end

local FEWEST_BINS, MOST_BINS, MOST_LEVELS, BIN_LIMIT = 10, 60, 256, 1000000

---Integers of few levels get a bin each, since bins that hold different numbers of levels would draw a comb.
---@param t striate.Tensor
---@return integer|striate.Tensor
local function default_bins(t)
  if t:size() > 0 and not common.is_inexact(t:dtype()) then
    local low, high = 0.0, 1.0
    if t:dtype() ~= "bool" then
      low, high = check.finite(t:min(), "a value"), check.finite(t:max(), "a value")
    end
    if high - low < MOST_LEVELS and -2 ^ 50 < low and high < 2 ^ 50 then
      return st.range(low - 0.5, high + 0.5)
    end
  end
  local bins = library.round_down(t:size() ^ 0.5)
  return bins < FEWEST_BINS and FEWEST_BINS or bins > MOST_BINS and MOST_BINS or bins
end

function makers.histogram(layer, values)
  local t = real_tensor(values, "the values"):to "cpu"
  local bins = layer.bins
  if st.is_tensor(bins) or library.type(bins) == "table" then
    bins = vector(bins, "bins")
    if not bins:isfinite():all() then library.raise("the edges of bins must be finite") end
  end
  local count = st.is_tensor(bins) and #bins - 1 or bins
  if library.type(count) == "number" and count > BIN_LIMIT then
    library.raise("a plot has at most %s bins, got %s", BIN_LIMIT, count)
  end
  local counts, edges = st.histogram(t, {bins = bins == nil and default_bins(t) or bins})
  layer.x, layer.y, layer.bins = edges:astype "float64", counts:astype "float64", nil
end

function makers.distribution(layer, distribution)
  if layer.bins ~= nil then library.raise("a distribution has its own bins") end
  local bins = distribution:num_bins()
  layer.kind, layer.y = "histogram", distribution:counts():astype "float64"
  layer.x = st.range(0, bins, "float64") * (distribution:range() / bins) + (distribution:offset() - 0.5)
end

---The outer edges of `count` cells, whose centres are given by their first and last, or in full.
---@param centres any
---@param count integer
---@param what string
---@return number[]
local function outer_edges(centres, count, what)
  if centres == nil then return {0.5, count + 0.5} end
  local given = vector(centres, what)
  if #given ~= 2 and #given ~= count then
    library.raise(what .. " must have 2 or %s values, got %s", count, #given)
  end
  local first, last = check.finite(given:get(1), what), check.finite(given:get(-1), what)
  if count == 1 then return first == last and {first - 0.5, last + 0.5} or {first, last} end
  local step = (last - first) / (count - 1)
  local slack = (step < 0 and -step or step) / 2
  if step == 0 or #given > 2 and not (given - st.linspace(first, last, count)):abs():le(slack):all() then
    library.raise(what .. " must rise or fall in even steps")
  end
  return {first - step / 2, last + step / 2}
end

function makers.heatmap(layer, values)
  local t = real_tensor(values, "the values")
  if t:ndim() ~= 2 or t:size() == 0 then library.raise("expected a matrix with elements, got shape %s", t:shape()) end
  layer.across, layer.down = outer_edges(layer.x, t:size(2), "x"), outer_edges(layer.y, t:size(1), "y")
  layer.is_picture, layer.x, layer.y = layer.y == nil, nil, nil
  layer.low = layer.low ~= nil and check.finite(layer.low, "low") or nil
  layer.high = layer.high ~= nil and check.finite(layer.high, "high") or nil
  if layer.low and layer.high and layer.low >= layer.high then
    library.raise("low must be below high, got %s and %s", layer.low, layer.high)
  end
  layer.values = t:to "cpu":astype(common.promote(t:dtype(), "float32"))
end

---@param maker string
---@param first any
---@param second any
---@param layer striate.Layer
---@return striate.Layer
return function(maker, first, second, layer)
  layer.kind = maker --[[@as any]]
  layer.xlog, layer.ylog = check.boolean(layer.xlog, "xlog"), check.boolean(layer.ylog, "ylog")
  makers[maker](layer, first, second)
  return layer
end
