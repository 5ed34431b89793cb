---Lays out a figure: finds the ranges of its axes, and turns each layer into marks on the picture. There are never many
---more marks than pixels, however large the data.
---@type striate.Library
local library = ...
local st = library.st

---@class striate.PlotMarks
local plot_marks = {}

---Marks are placed in whole numbers from 0 to this along each axis, whatever its scale.
local SPAN = 100000
plot_marks.span = SPAN

local INFINITY, NAN = 1 / 0, 0 / 0

-- An axis reaches no further than these, since gnuplot computes with the differences of its ends.
local MOST_DECADES = 300
local LARGEST = 10 ^ MOST_DECADES

---@class striate.PlotAxis
---@field is_log boolean
---@field is_whole? boolean Whether it numbers the cells of a heatmap, or has bars at whole numbers.
---@field pixels integer An upper bound.
---@field low number On a logarithmic axis, the ends and the bounds are logarithms.
---@field high number
---@field data number[] The bounds of what needs a margin.
---@field frame number[] The bounds of what may touch the frame.

local find_bounds = st.fuse(function(t)
  local is_finite = t:isfinite()
  return st.where(is_finite, t, INFINITY):min(), st.where(is_finite, t, -INFINITY):max()
end)

---Widens `bounds` to hold the finite elements of `t`.
---@param bounds number[]
---@param t striate.Tensor
local function include(bounds, t)
  if t:size() == 0 then return end
  local low, high = find_bounds(t)
  if low < bounds[1] then bounds[1] = low end
  if high > bounds[2] then bounds[2] = high end
end

---@param axis striate.PlotAxis
---@param t striate.Tensor
---@return striate.Tensor
local function scaled(axis, t)
  return axis.is_log and t:log10() or t
end

---Widens a range that is empty, or too narrow for its ticks to differ.
---@param low number
---@param high number
---@return number
---@return number
local function open_range(low, high)
  if low > high then return 0, 1 end
  if low < -LARGEST or high > LARGEST then library.raise("cannot draw a value beyond 1e300") end
  local size = -low > high and -low or high
  if high - low > size * 1e-11 and high - low > 1 / LARGEST then return low, high end
  local slack = size > 1e-290 and size / 20 or 1
  return low - slack, high + slack
end

---@param axis striate.PlotAxis
local function settle(axis)
  local data, frame = axis.data, axis.frame
  local has_low_margin, has_high_margin = data[1] < frame[1], data[2] > frame[2]
  local low, high = open_range(has_low_margin and data[1] or frame[1], has_high_margin and data[2] or frame[2])
  local margin = (high - low) / 25
  if axis.is_log and high - low < 2 then
    -- A short logarithmic axis goes from one power of ten to another, or else it might have no tick.
    axis.low = has_low_margin and library.round_down(low - 1e-9) or low
    axis.high = has_high_margin and library.round_down(high) + 1 or high
  else
    axis.low, axis.high = has_low_margin and low - margin or low, has_high_margin and high + margin or high
  end
  if axis.is_log and (axis.low < -MOST_DECADES or axis.high > MOST_DECADES) then
    library.raise("cannot draw a logarithmic axis beyond 1e-300 or 1e300")
  end
end

local place = st.fuse(function(t, low, high)
  return st.where(t:isfinite(), ((t - low) / (high - low) * SPAN):round(), NAN)
end)

---@param axis striate.PlotAxis
---@param t striate.Tensor Already scaled.
---@return striate.Tensor
local function placed(axis, t)
  return place(t, axis.low + 0.0, axis.high + 0.0)
end

---Keeps four points of each run that stays within half a pixel across: its first, lowest, highest and last. They cover
---the pixels that the whole run would.
---@param x striate.Tensor
---@param y striate.Tensor
---@param pixels integer
---@return striate.Tensor
local function thin_line(x, y, pixels)
  if #x <= 8 * pixels then return st.stack({x, y}, {axis = 2}) end
  local columns = (x * (2 * pixels / SPAN)):floor():nan_to_num{nan = -1}
  local starts = st.concat{st.tensor{true}, columns:diff():ne(0)}
  if 4 * starts:sum() > #x then return st.stack({x, y}, {axis = 2}) end
  local runs, first = starts:cumsum(), starts:nonzero():flatten()
  local last = st.concat{first[{{2, -1}}] - 1, st.tensor{#x}}
  local lowest, highest = y:reduce_by(runs, "min", {skipnan = true}), y:reduce_by(runs, "max", {skipnan = true})
  local xs = st.stack({x[first], x[first], x[last], x[last]}, {axis = 2})
  local ys = st.stack({y[first], lowest, highest, y[last]}, {axis = 2})
  return st.stack({xs:flatten(), ys:flatten()}, {axis = 2})
end

local MOST_DOTS, MOST_BOXES = 10000, 400

---Drops the segments that cross only pixels which earlier ones have covered, if there are many. That thins a line
---that turns back on itself.
---@param points striate.Tensor
---@param figure striate.PlotLayout
---@return striate.Tensor
local function untangle(points, figure)
  local columns, rows = figure.x.pixels, figure.y.pixels
  if #points <= 12 * columns then return points end
  local cells = points * (st.tensor{columns, rows} / (SPAN + 1))
  local has_moved = st.concat{st.tensor{true}, cells:floor():diff{axis = 1}:ne(0):any(2)}
  points, cells = points[has_moved], cells[has_moved]
  local is_new = st.zeros({#points + 1}, "bool")
  figure.find_new_segments(cells, columns, rows, is_new)
  local ends, starts = is_new[{{1, -2}}], is_new[{{2, -1}}]
  -- Each point has a gap before it, which is kept only where a new piece of the line starts.
  local is_kept = st.stack({starts:band(ends:bnot()), starts:bor(ends)}, {axis = 2})
  return st.stack({st.full_like(points, NAN), points}, {axis = 2})[is_kept]
end

---Keeps one point in each square of two pixels, if there are many.
---@param x striate.Tensor
---@param y striate.Tensor
---@param figure striate.PlotLayout
---@return striate.Tensor
local function thin_dots(x, y, figure)
  local points = st.stack({x, y}, {axis = 2})
  if #x <= MOST_DOTS then return points[(x + y):isfinite()] end
  local pixels = figure.is_text and 0.5 or 2
  local columns, rows = library.round_down(figure.x.pixels / pixels), library.round_down(figure.y.pixels / pixels)
  local cells = (x * (columns / SPAN)):floor() + (y * (rows / SPAN)):floor() * (columns + 1) + 2
  local kept = st.zeros({(columns + 1) * (rows + 1) + 1}, "int64")
  kept:put(cells:nan_to_num{nan = 1}:astype "int64", st.range(1, #x), {combine = "max"})
  kept[1] = 0
  return points[kept[kept:gt(0)]]
end

---Resamples the rows of a matrix to `count` cells that span the axis. A cell takes the mean of the rows that it
---holds, or else the row under its centre.
---@param values striate.Tensor
---@param edges number[]
---@param axis striate.PlotAxis
---@param count integer
---@return striate.Tensor
local function resample(values, edges, axis, count)
  local rows = #values
  local step, cell = (edges[2] - edges[1]) / rows, (axis.high - axis.low) / count
  local centres = (st.range(1, count) - 0.5) * cell + axis.low
  local under = (((axis.is_log and 10 ^ centres or centres) - edges[1]) / step):floor() + 1
  local nearest = values[under:clamp(1, rows):astype "int64"]
  local cells = ((scaled(axis, (st.range(1, rows) - 0.5) * step + edges[1]) - axis.low) / cell):floor() + 1
  cells = st.where(cells:ge(1) * cells:le(count), cells, count + 1):astype "int64"
  local is_shared = cells:bincount{length = count + 1}:narrow(1, 1, count):gt(1)
  nearest = st.where((under:ge(1) * under:le(rows)):unsqueeze(2), nearest, NAN)
  if not is_shared:any() then return nearest end
  local means = values:reduce_by(cells, "mean", {length = count + 1, skipnan = true}):narrow(1, 1, count)
  return st.where(is_shared:unsqueeze(2), means, nearest)
end

-- An axis of fewer pixels is drawn in text, where each character needs a cell.
local FEWEST_PIXELS = 100
local MOST_CELLS, LEVELS = 1200, 255
plot_marks.levels = LEVELS

---How many cells a heatmap gets along an axis. Where it can, it has as many to each of its own `count`, and enough
---that a viewer's smoothing does not show.
---@param axis striate.PlotAxis
---@param edges number[]
---@param count integer
---@return integer
local function cell_count(axis, edges, count)
  local most = axis.pixels < MOST_CELLS and axis.pixels or MOST_CELLS
  local share = (edges[2] - edges[1]) / (axis.high - axis.low)
  if axis.is_log or count > most or most < FEWEST_PIXELS or share * share < 1 - 1e-6 then return most end
  return count * (library.round_down(most / 3 / count) + 1)
end

---@param layer striate.Layer
---@param figure striate.PlotLayout
---@return striate.Tensor
local function heatmap_levels(layer, figure)
  local values = layer.values:clamp(figure.low, figure.high)
  values = resample(values, layer.down, figure.y, cell_count(figure.y, layer.down, #values)):transpose()
  values = resample(values, layer.across, figure.x, cell_count(figure.x, layer.across, #values))
  values = values:transpose():astype "float64"
  return ((values - figure.low) / (figure.high - figure.low) * LEVELS):round():clamp(0, LEVELS)
end

---The scaled bounds of a heatmap. An edge at or below 0 on a logarithmic axis gives way to the first one above 0.
---@param axis striate.PlotAxis
---@param edges number[]
---@param count integer
local function include_cells(axis, edges, count)
  include(axis.frame, scaled(axis, st.linspace(edges[1], edges[2], count + 1)))
  axis.is_whole = edges[1] == 0.5 and edges[2] == count + 0.5
end

---Bars of the same place stand side by side, and together fill most of the least distance between two places.
---@param layers striate.Layer[]
---@param figure striate.PlotLayout
---@return table<integer, striate.Tensor[]> The left and right edges of each layer of bars, by its index.
local function bar_edges(layers, figure)
  local indices, places, code_of = {}, {}, {}
  for index = 1, #layers do
    local names = layers[index].names
    if names then
      local codes = {}
      for i = 1, #names do
        code_of[names[i]] = code_of[names[i]] or #figure.names + 1
        codes[i], figure.names[code_of[names[i]]] = code_of[names[i]], names[i]
      end
      indices[#indices + 1], places[#places + 1] = index, scaled(figure.x, st.tensor(codes, "float64"))
    elseif layers[index].kind == "bars" then
      indices[#indices + 1], places[#places + 1] = index, scaled(figure.x, layers[index].x)
    end
  end
  local edges, gaps = {}, {INFINITY, -INFINITY}
  local distinct = #places > 0 and st.concat(places):unique()
  if distinct and #distinct > 1 then include(gaps, distinct:diff()) end
  local width = 0.8 * (gaps[1] < INFINITY and gaps[1] or 1) / #places
  if distinct and #distinct > 0 then
    include(figure.x.data, st.concat{distinct - width * #places / 2, distinct + width * #places / 2})
    figure.x.is_whole = st.equal(distinct, distinct:floor())
  end
  for i = 1, #places do
    local left = places[i] + (i - 1 - #places / 2) * width
    edges[indices[i]] = {left, left + width}
  end
  return edges
end

---A few bars are boxes, with a row of left, right, base and top to each. Many are the outline of them all.
---@param left striate.Tensor
---@param right striate.Tensor
---@param top striate.Tensor
---@param figure striate.PlotLayout
---@return striate.PlotMark
local function bar_marks(left, right, top, figure)
  local is_drawn = (left + right + top):isfinite()
  left, right, top = left[is_drawn], right[is_drawn], top[is_drawn]
  local base = figure.y.is_log and st.zeros_like(top) or placed(figure.y, st.zeros_like(top))
  if #top <= MOST_BOXES then return {style = "boxes", rows = st.stack({left, right, base, top}, {axis = 2})} end
  local order = left:argsort()
  local x, y = st.stack({left, left, right, right}, {axis = 2}), st.stack({base, top, top, base}, {axis = 2})
  return {style = "line", rows = thin_line(x[order]:flatten(), y[order]:flatten(), figure.x.pixels)}
end

---@class striate.PlotMark
---@field style "line"|"dots"|"specks"|"boxes"|"image"
---@field rows striate.Tensor

---@class striate.PlotLayout
---@field x striate.PlotAxis
---@field y striate.PlotAxis
---@field is_text boolean
---@field find_new_segments function See src/io/plots/coverage.h.
---@field is_picture? boolean Whether the y axis points down.
---@field names string[] Of the places 1, 2, … on the x axis.
---@field low? number The ends of the colour scale, if there is a heatmap.
---@field high? number
---@field marks striate.PlotMark[] One for each layer.

---@param layers striate.Layer[]
---@param figure striate.PlotLayout
local function settle_colours(layers, figure)
  local bounds, low, high = {INFINITY, -INFINITY}, nil, nil
  for i = 1, #layers do
    local layer = layers[i]
    if layer.kind == "heatmap" then
      include(bounds, layer.values)
      low, high, figure.is_picture = layer.low or low, layer.high or high, layer.is_picture
    end
  end
  if figure.is_picture == nil then return end
  low = low or (high and high < bounds[1] and high or bounds[1])
  high = high or (low > bounds[2] and low < INFINITY and low or bounds[2])
  figure.low, figure.high = open_range(low, high)
end

---@param layers striate.Layer[]
---@param width integer
---@param height integer
---@param is_text boolean
---@param find_new_segments function
---@return striate.PlotLayout
function plot_marks.lay_out(layers, width, height, is_text, find_new_segments)
  local function new_axis(setting, pixels)
    local axis = {is_log = false, pixels = pixels, data = {INFINITY, -INFINITY}, frame = {INFINITY, -INFINITY}}
    for i = 1, #layers do axis.is_log = axis.is_log or layers[i][setting] end
    return axis
  end
  local x, y = new_axis("xlog", width), new_axis("ylog", height)
  local figure = {x = x, y = y, is_text = is_text, names = {}, marks = {}, find_new_segments = find_new_segments}
  local sides, heights = bar_edges(layers, figure), {}
  for i = 1, #layers do
    local layer = layers[i]
    if layer.kind == "heatmap" then
      include_cells(x, layer.across, layer.values:size(2))
      include_cells(y, layer.down, layer.values:size(1))
    else
      local across = sides[i] and sides[i][1] or scaled(x, layer.x)
      if layer.kind == "histogram" then sides[i] = {across[{{1, -2}}], across[{{2, -1}}]} end
      sides[i], heights[i] = sides[i] or {across}, scaled(y, layer.y)
      for side = 1, #sides[i] do include(x.data, sides[i][side]) end
      include(y.data, heights[i])
      if #sides[i] == 2 and not y.is_log then include(y.frame, st.zeros{1}) end
    end
  end
  settle(x)
  settle(y)
  settle_colours(layers, figure)

  for i = 1, #layers do
    local kind = layers[i].kind
    local across, up = sides[i] and placed(x, sides[i][1]), sides[i] and placed(y, heights[i])
    if kind == "heatmap" then
      figure.marks[i] = {style = "image", rows = heatmap_levels(layers[i], figure)}
    elseif kind == "line" then
      local points = thin_line(across, st.where(across:isnan(), NAN, up), width)
      figure.marks[i] = {style = "line", rows = untangle(points, figure)}
    elseif kind == "scatter" then
      figure.marks[i] = {style = #up > MOST_DOTS / 5 and "specks" or "dots", rows = thin_dots(across, up, figure)}
    else
      figure.marks[i] = bar_marks(across, placed(x, sides[i][2]), up, figure)
    end
  end
  return figure
end

return plot_marks
