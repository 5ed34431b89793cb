---@meta _
-- luacheck: no unused

---@alias striate.PlotValues striate.Tensor|number[]

---@class striate.PlotSettings
---@field label? string The plot's name in the legend, or that of a heatmap's colour scale.
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field xlog? boolean Make the x axis logarithmic.
---@field ylog? boolean Make the y axis logarithmic.

---@class striate.HistogramPlotSettings: striate.PlotSettings
---@field bins? integer|striate.PlotValues A count, or the edges.

---@class striate.HeatmapSettings: striate.PlotSettings
---@field x? striate.PlotValues The centres of the columns, or of the first and the last.
---@field y? striate.PlotValues The same for the rows. With it, the y axis points up.
---@field low? number The value at the bottom of the colour scale. The least finite one by default.
---@field high? number The value at its top. The greatest finite one by default.

---@class striate.FigureSettings
---@field size? integer[] The width and the height in pixels, `{800, 500}` by default.

---One or more plots on the same axes. `a + b` lays `b` over `a`, and `tostring` draws a figure in text.
---@class striate.Figure
---@operator add(striate.Figure): striate.Figure
local Figure = {}

---Draws the figure as PNG, SVG or PDF, by the path's extension. A failure leaves the old file whole.
---@param path string
---@param settings? striate.FigureSettings
function Figure:save(path, settings) end

---@class striate.plot
local plot = {}

---A line through the points, in their order, with a gap at each NaN.
---@param x striate.PlotValues With no `y`, these are the heights, at 1, 2, and so on.
---@param y? striate.PlotValues|striate.PlotSettings
---@param settings? striate.PlotSettings
---@return striate.Figure
function plot.line(x, y, settings) end

---A dot at each point.
---@param x striate.PlotValues With no `y`, these are the heights, at 1, 2, and so on.
---@param y? striate.PlotValues|striate.PlotSettings
---@param settings? striate.PlotSettings
---@return striate.Figure
function plot.scatter(x, y, settings) end

---A bar at each place, or for each name.
---@param x striate.PlotValues|string[]
---@param heights striate.PlotValues
---@param settings? striate.PlotSettings
---@return striate.Figure
function plot.bars(x, heights, settings) end

---The counts of all of a tensor's values, or those of a distribution.
---@param t striate.PlotValues|striate.Distribution
---@param settings? striate.HistogramPlotSettings
---@return striate.Figure
function plot.histogram(t, settings) end

---A matrix in colours, with their scale beside it.
---@param t striate.Tensor|number[][]
---@param settings? striate.HeatmapSettings
---@return striate.Figure
function plot.heatmap(t, settings) end
