---Writes the gnuplot script that draws a figure, as a list of pieces that src/bind/api/files/plot.c joins. A string is
---part of a command, a number is itself, a list of one string is text to quote, and a matrix is lines of data.
---
---The axes x and y carry only the ticks. Marks are placed on x2 and y2, which are hidden and linear.
---@type striate.Library
local library = ...
local st = library.st
local plot_marks = library.import "plot.marks" ---@type striate.PlotMarks
local SPAN, LEVELS = plot_marks.span, plot_marks.levels

-- The first six are from Okabe and Ito's palette for colour-blind readers.
local COLOURS = {"0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "56b4e9", "7b3294", "666666"}
local SYMBOLS, SHADES = {"*", "#", "$", "%", "@", "&", "="}, {".", ":", "-", "=", "+", "*", "#", "@"}

---@class striate.GnuplotScript
---@field commands any[]
---@field data any[]
---@field is_text boolean
---@field scale number How much larger than usual text and lines are.
---@field columns number About how many characters fit across the picture.

---@param list any[]
---@param ... any
local function add(list, ...)
  local pieces = {...}
  for i = 1, #pieces do list[#list + 1] = pieces[i] end
end

---Text that does not fit would make gnuplot drop the legend, or leave no room for the plot. So this cuts the middle out
---of a text that has a line of more than `most` characters. It also returns the length of the longest line.
---@param text string
---@param most number
---@param line_break string What a line break becomes.
---@return string
---@return number
local function fitted(text, most, line_break)
  local characters, longest, length = library.characters(text, "the text"), 0, 0
  for i = 1, #characters do
    if characters[i] == "\n" then characters[i] = line_break end
    length = characters[i] == "\n" and 0 or length + 1
    longest = length > longest and length or longest
  end
  local joined, kept = "", longest > most and library.round_down((most - 1) / 2) or #characters
  for i = 1, #characters do
    if i <= kept or i > #characters - kept then
      joined = joined .. characters[i]
    elseif i == kept + 1 then
      joined = joined .. "…"
    end
  end
  return joined, longest > most and most or longest
end

---@param script striate.GnuplotScript
---@param format string
---@param width integer
---@param height integer
local function set_terminal(script, format, width, height)
  local commands, scale = script.commands, script.scale
  add(commands, "set encoding utf8; set terminal ")
  if format == "text" then
    add(commands, "dumb nofeed noenhanced size ", width, ",", height, "; set border 3; set tics nomirror scale 0; ")
    return
  elseif format == "pdf" then
    add(commands, "pdfcairo size ", width / 96, "in,", height / 96, "in font 'sans,11' fontscale ", 0.75 * scale,
      " linewidth ", 0.75 * scale, " pointscale ", 0.75 * scale)
  elseif format == "svg" then
    add(commands, "svg size ", width, ",", height, " font 'sans-serif,11' fontscale ", 1.25 * scale,
      " linewidth ", scale)
  else
    add(commands, "pngcairo size ", width, ",", height, " font 'sans,11' fontscale ", scale, " linewidth ", scale,
      " pointscale ", 1.2 * scale)
  end
  add(commands, " noenhanced rounded background 'white'; set border 3 front linecolor '#555555'; ",
    "set tics out nomirror scale 0.6,0.3 textcolor '#333333'; set grid back linetype 1 linecolor '#e6e6e6'; ")
end

---The least step of 1, 2 or 5 times a power of ten that leaves room for the number at each tick. Gnuplot takes up to
---about ten ticks, however long their numbers are, so this is nil if those fit.
---@param axis striate.PlotAxis
---@param columns number
---@return number?
local function roomy_step(axis, columns)
  local span, size = axis.high - axis.low, -axis.low > axis.high and -axis.low or axis.high
  local decades = st.tensor{size, span / 10}:log10():floor()
  -- Such numbers have an exponent, which takes as much room as four more digits.
  if decades[1] >= 12 or decades[1] < -4 then decades:sub_(decades[1] - 4) end
  local width = (decades[1] > 0 and decades[1] or 0) + 3 + (decades[2] < 0 and 1 - decades[2] or 0)
  if 10 * width <= columns then return nil end
  local least = span * width / columns
  local unit = 10 ^ st.tensor{least}:log10():floor():get(1) --[[@as number]]
  return unit * (least <= 2 * unit and 2 or least <= 5 * unit and 5 or 10)
end

---@param commands any[]
---@param name "x"|"y"
---@param axis striate.PlotAxis
---@param is_reversed? boolean
---@param columns? number How many characters fit along the axis, if its numbers stand side by side.
local function set_axis(commands, name, axis, is_reversed, columns)
  local ends = axis.is_log and {10 ^ axis.low, 10 ^ axis.high} or {axis.low, axis.high}
  local first, last = is_reversed and 2 or 1, is_reversed and 1 or 2
  add(commands, "set ", name, "range [", ends[first], ":", ends[last], "]; ")
  add(commands, "set ", name, "2range [", (first - 1) * SPAN, ":", (last - 1) * SPAN, "]; unset ", name, "2tics; ")
  if axis.is_log then
    add(commands, "set logscale ", name, "; ")
  else
    local step = columns and roomy_step(axis, columns)
    if axis.is_whole and axis.high - axis.low < 10 and (step or 0) < 1 then step = 1 end
    if step then add(commands, "set ", name, "tics ", step, "; ") end
  end
  add(commands, "set format ", name, axis.is_log and " '%g'; " or " '%.12g'; ")
end

---@param script striate.GnuplotScript
---@param figure striate.PlotLayout
---@param label string
local function set_colour_scale(script, figure, label)
  local commands = script.commands
  if script.is_text then
    local shades = " "
    for i = 1, #SHADES do shades = shades .. SHADES[i] end
    add(commands, "set x2label sprintf('%s %.4g%s %.4g', ", {label}, ", ", figure.low,
      ", ", {shades}, ", ", figure.high, "); ")
    return
  end
  local stops = st.colormap(st.range(0, 32):unsqueeze(1))[1] / 255
  add(commands, "set palette defined (")
  for i = 1, #stops do
    add(commands, i > 1 and ", " or "", i, " ", stops:get(i, 1), " ", stops:get(i, 2), " ", stops:get(i, 3))
  end
  add(commands, "); set cbrange [", figure.low, ":", figure.high, "]; set format cb '%.12g'; ",
    "set colorbox noborder; unset grid; set cblabel ", {label}, "; ")
end

---Adds one clause to the command `plot`, and the data that it reads.
---@param script striate.GnuplotScript
---@param rows striate.Tensor
---@param ... any
local function add_plot(script, rows, ...)
  add(script.commands, ", '-' ", ...)
  -- Some versions of gnuplot crash on a plot with no points, so such a plot gets one outside the frame.
  add(script.data, #rows > 0 and rows:contiguous() or st.full({1, 4}, -SPAN, "float64"), "e\n")
end

---@param script striate.GnuplotScript
---@param figure striate.PlotLayout
---@param levels striate.Tensor
local function plot_image(script, figure, levels)
  local down, across = SPAN / levels:size(1), SPAN / levels:size(2)
  if script.is_text then
    local shades = (levels * (#SHADES / (LEVELS + 1))):floor() + 1
    for i = 1, #SHADES do
      add_plot(script, ((shades:eq(i):nonzero() - 0.5) * st.tensor{down, across}):round(),
        "using 2:1 axes x2y2 notitle with points pointtype ", {SHADES[i]})
    end
    return
  end
  -- The first row and the first column hold the places of the others.
  local rows = levels:pad{{1, 0}, {1, 0}}:copy()
  rows[1]:assign((st.range(0, levels:size(2)) - 0.5) * across)
  rows:select(2, 1):assign((st.range(0, #levels) - 0.5) * down)
  add_plot(script, rows, "nonuniform matrix using 1:2:($3 * ", (figure.high - figure.low) / LEVELS, " + ", figure.low,
    ") axes x2y2 notitle with image")
end

---@param script striate.GnuplotScript
---@param mark striate.PlotMark
---@param series integer Counts the distinct labels, and the layers with none.
---@param label string
---@param is_sheer boolean Whether what lies under boxes shows through.
local function plot_mark(script, mark, series, label, is_sheer)
  local commands, style, colour = script.commands, mark.style, COLOURS[(series - 1) % #COLOURS + 1]
  -- In text, gnuplot leaves no room between a sample and its label.
  if script.is_text and label ~= "" then label = " " .. label end
  add_plot(script, mark.rows, style == "boxes" and "using 1:4:1:2:3:4" or "using 1:2", " axes x2y2 title ", {label},
    style == "boxes" and " with boxxyerror" or style == "line" and " with lines" or " with points")
  if script.is_text then
    add(commands, " linetype ", series)
    if style ~= "line" and style ~= "boxes" then
      add(commands, " pointtype ", {SYMBOLS[(series - 1) % #SYMBOLS + 1]})
    end
  elseif style == "line" then
    add(commands, " linewidth ", #mark.rows > 2000 and 1 or 2, " linecolor '#" .. colour .. "'")
  elseif style == "boxes" then
    add(commands, " fillcolor '#" .. colour .. "' fillstyle ", is_sheer and "transparent solid 0.55" or "solid 1",
      #mark.rows <= 100 and " border linecolor 'white'" or is_sheer and " noborder" or " border")
  else
    add(commands, style == "dots" and " pointtype 7 pointsize 0.7 linecolor '#50"
      or " pointtype 5 pointsize 0.25 linecolor '#", colour .. "'")
  end
end

local MOST_NAMES = 60
-- The frame takes about this share of a picture's width, and a legend needs this many characters beside its labels.
local FRAME_SHARE, LEGEND_MARGIN = 0.8, 12

---Names go in an array, since gnuplot reads those in `set xtics` as formats. Of many, only every so many are shown.
---@param script striate.GnuplotScript
---@param names string[]
---@param height integer
---@return striate.Tensor The places that have names.
local function set_names(script, names, height)
  local most = script.is_text and 12 or MOST_NAMES
  local places, longest = st.range(1, #names, library.round_down((#names - 1) / most) + 1, "float64"), 0
  -- A name lies under its bar, or else is turned, and takes up to half the height.
  local across, down = script.columns / #places - 1, script.is_text and 5 or height / script.scale / 20
  add(script.commands, "array names[", #places, "]; ")
  for i = 1, #places do
    local name, length = fitted(names[places:get(i)], across > down and across or down, "\n")
    longest = length > longest and length or longest
    add(script.commands, "names[", i, "] = ", {name}, "; ")
  end
  add(script.commands, script.is_text and "" or "set grid noxtics; set xtics scale 0; ")
  if not script.is_text and (longest + 1) * #places > script.columns then
    add(script.commands, "set xtics rotate by ", longest > 12 and 90 or 45, " right; ")
  end
  return places:unsqueeze(2)
end

---@param layers striate.Layer[]
---@param format "png"|"svg"|"pdf"|"text"
---@param width integer
---@param height integer
---@param find_new_segments function
---@return any[]
return function(layers, format, width, height, find_new_segments)
  local scale = (width / 800 < height / 500 and width / 800 or height / 500)
  local script = {commands = {}, data = {}, is_text = format == "text", scale = scale < 0.75 and 0.75 or scale}
  script.columns = script.is_text and width or width / script.scale / 10
  local commands, figure = script.commands, plot_marks.lay_out(layers, width, height, script.is_text, find_new_segments)
  local texts, histograms, labels, longest_label = {}, 0, {}, 0
  for i = 1, #layers do
    local layer = layers[i]
    texts.title, texts.xlabel = layer.title or texts.title, layer.xlabel or texts.xlabel
    texts.ylabel = layer.ylabel or texts.ylabel
    local label, length = fitted(layer.label or "", script.columns - LEGEND_MARGIN, " ")
    labels[i], longest_label = label, length > longest_label and length or longest_label
    if layer.kind == "heatmap" and layer.label then texts.colours = label end
    if layer.kind == "histogram" then histograms = histograms + 1 end
  end
  set_terminal(script, format, width, height)
  set_axis(commands, "x", figure.x, false, #figure.names == 0 and script.columns * FRAME_SHARE or nil)
  set_axis(commands, "y", figure.y, figure.is_picture)
  add(commands, "set title ", {texts.title or ""}, script.is_text and "; " or " font ',13'; ")
  add(commands, "set xlabel ", {texts.xlabel or ""}, "; set ylabel ", {texts.ylabel or ""}, "; ")
  local is_key_below = figure.low or longest_label > script.columns / 3
  add(commands, "set key noenhanced Left reverse samplen 2 ",
    script.is_text and "below; " or is_key_below and "below height 1; " or "outside right top; ")
  if figure.low then set_colour_scale(script, figure, texts.colours or "") end
  local places = #figure.names > 0 and set_names(script, figure.names, height)

  -- The first clause draws nothing. It puts the axes x and y to use.
  add(commands, "plot NaN notitle")
  if places then add_plot(script, places, "using 1:(NaN):xticlabels(names[int($0) + 1]) notitle") end
  -- The first colour would hardly show on a heatmap.
  local series_of, count = {}, figure.low and not script.is_text and 1 or 0
  for i = 1, #layers do
    local label, mark = layers[i].label, figure.marks[i]
    if mark.style == "image" then
      plot_image(script, figure, mark.rows)
    elseif label or #mark.rows > 0 then
      local is_new = not series_of[label or i]
      if is_new then count, series_of[label or i] = count + 1, count + 1 end
      plot_mark(script, mark, series_of[label or i], is_new and labels[i] or "",
        histograms > 1 and layers[i].kind == "histogram")
    end
  end
  add(commands, "; unset output; print 'drawn'; exit\n")
  for i = 1, #script.data do add(commands, script.data[i]) end
  return commands
end
