-- What figures look like. Text and SVG are quick to draw, so few specs use PNG.
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"
local plot = require "striate.plot"

local NAN = 0 / 0

-- The characters inside the frame of a figure in text, as a list of lines.
local function inside_frame(figure)
  local lines = {}
  for line in tostring(figure):gmatch "[^\n]+" do lines[#lines + 1] = line:match "|(.*)" end
  return lines
end

-- The mean column and line of a character, or nothing if it is absent.
local function centre_of(lines, character)
  local columns, rows, count = 0, 0, 0
  for row, line in ipairs(lines) do
    for column in line:gmatch("()%" .. character) do columns, rows, count = columns + column, rows + row, count + 1 end
  end
  if count > 0 then return columns / count, rows / count end
end

-- How many runs of neighbouring columns hold a mark.
local function pieces(lines)
  local marked = {}
  for column = 1, 79 do
    marked[column] = " "
    for _, line in ipairs(lines) do
      if line:sub(column, column):find "%S" then marked[column] = "x" end
    end
  end
  return select(2, table.concat(marked):gsub("x+", ""))
end

describe("st.plot", function()
  local scratch = files.scratch()
  local function saved(figure, name, settings)
    figure:save(scratch.path(name), settings)
    return helpers.read_file(scratch.path(name))
  end

  it("saves PNG, SVG and PDF at the size that is asked", function()
    local figure = plot.line(st.range(1, 5, "uint8"), {1, 4, 9, 16, 25}) + plot.heatmap(st.eye(3))
    assert.same({240, 320}, {table.unpack(st.decode(saved(figure, "a.PNG", {size = {320, 240}}), "png"):shape(), 1, 2)})
    assert.matches('viewBox="0 0 800 500".*</svg>', saved(figure, "a.svg"))
    assert.matches("^%%PDF.*%%%%EOF", saved(figure, "a.pdf"))
  end)

  it("puts points where their values say, on linear and logarithmic axes", function()
    for _, is_log in ipairs{false, true} do
      local function dot(value) return plot.scatter({value}, {value}, {xlog = is_log, ylog = is_log}) end
      local lines = inside_frame(dot(1) + dot(is_log and 100 or 5000) + dot(10000))
      local left, bottom = centre_of(lines, "*")
      local column, row = centre_of(lines, "#")
      local right, top = centre_of(lines, "$")
      assert.is_true(left < 8 and right > 55 and top < 3 and bottom > 17)
      assert.near((left + right) / 2, column, 1)
      assert.near((top + bottom) / 2, row, 1)
    end
  end)

  it("leaves a gap at NaN, at an infinity, and below a logarithmic axis", function()
    assert.equal(1, pieces(inside_frame(plot.line{1, 2, 3, 4, 5})))
    assert.equal(3, pieces(inside_frame(plot.line{1, 2, NAN, 4, 5, math.huge, 1, 2})))
    assert.equal(2, pieces(inside_frame(plot.line({1, 2, NAN, 4, 5}, {1, 2, 3, 4, 5}))))
    assert.equal(2, pieces(inside_frame(plot.line({1, 2, 0, 4, 5}, {ylog = true}))))
    assert.equal(2, pieces(inside_frame(plot.bars({1, 2, 3}, {1, NAN, 2}))))
  end)

  it("thins large data, and keeps its gaps and its lone extremes", function()
    local y = st.zeros{200000}
    y[{{90000, 110000}}], y[30001] = NAN, 1
    local lines = inside_frame(plot.line(y))
    assert.equal(2, pieces(lines))
    assert.matches("^ +%*+$", lines[2])
    local rng = st.random(1)
    local a, b = rng:uniform{100000}, rng:uniform{100000}
    a[777], b[777] = 3, 3
    for _, figure in ipairs{plot.line(a, b), plot.scatter(a, b)} do
      lines = inside_frame(figure)
      assert.matches("^ +%*+$", lines[2] ~= "" and lines[2] or lines[1])
      assert.matches(("%*"):rep(18), lines[#lines - 3])
      assert.is_true(#saved(figure, "a.svg", {size = {200, 200}}) < 300000)
    end
    assert.equal(1, pieces(inside_frame(plot.bars(st.range(1, 5000), st.ones{5000}))))
  end)

  it("lines up bars by name, and stands those of two plots side by side", function()
    local figure = plot.bars({"pear", "fig"}, {1, 3}) + plot.bars({"plum", "pear"}, {2, 2})
    assert.matches("pear +fig +plum", tostring(figure))
    assert.equal(3, pieces(inside_frame(figure)))
  end)

  it("counts a tensor or a distribution", function()
    local values = st.tensor({1, 1, 1, 3, 5, 5}, "uint8")
    local expected = tostring(plot.histogram(values, {bins = {0.5, 1.5, 2.5, 3.5, 4.5, 5.5}}))
    assert.matches("\n +3 |%s+%*+\n", expected)
    assert.equal(expected, tostring(plot.histogram(values)))
    assert.equal(expected, tostring(plot.histogram(st.distribution(5, 1, 5):compute(values))))
  end)

  it("draws a heatmap as a picture, or upward along the axes that it is given", function()
    local values = st.tensor{{0, 0, 9}, {NAN, 0, -math.huge}}
    local lines = inside_frame(plot.heatmap(values))
    local column, row = centre_of(lines, "@")
    assert.is_true(column > 45 and row < 8)
    assert.matches("^ +%.+$", lines[#lines - 1])
    local upward = plot.heatmap(values, {x = {0, 0.5, 1}, y = {1000, 3000}, low = -1, high = 9, label = "dB"})
    assert.is_true(select(2, centre_of(inside_frame(upward), "@")) > 12)
    assert.matches("dB %-1 %S+ 9\n +4000 ", tostring(upward))
  end)

  it("colours a heatmap as st.colormap does, and averages the cells of one pixel", function()
    local stripes = st.tensor{{0, 1}}:tile{1, 1500}
    local picture = st.decode(saved(plot.heatmap(stripes), "a.png", {size = {300, 200}}), "png")
    local middle = st.colormap(st.tensor{{0, 0.5, 1}})[1][2]
    assert.is_true((picture[80][120]:narrow(1, 1, 3):astype "int32" - middle):abs():max() <= 3)
  end)

  it("gives a label one colour and one entry, and a figure its last title", function()
    local svg = saved(plot.line({1, 2}, {label = "same", title = "first"})
      + plot.line({2, 1}, {label = "same", title = "second"}), "a.svg")
    assert.equal(1, select(2, svg:gsub(">same</t[es]", "")))
    assert.is_nil(svg:find "first" or svg:find "213, +94, +0")
    assert.matches(">second<", svg)
  end)

  it("cuts the middle out of a label or a name that would leave no room for the plot", function()
    local long = "first" .. ("é"):rep(200) .. "last"
    for _, figure in ipairs{plot.line({1, 2}, {label = long}), plot.bars({long, "b", "c"}, {1, 2, 3})} do
      local head, tail = saved(figure, "a.svg"):match ">first([é]*)…([é]*)last<"
      assert.is_true(utf8.len(head .. tail) < 70)
      assert.matches("first[é]*…[é]*last", tostring(figure))
    end
  end)

  it("leaves room between long numbers, and numbers whole places of bars in whole steps", function()
    local function ticks(figure) return tostring(figure):match "[^\n]*$" end
    for _, ends in ipairs{{1700000000, 1700001000}, {-100.0008, -100.0001}} do
      local count = 0
      for word in ticks(plot.line(ends, {1, 2})):gmatch "%S+" do
        count = count + 1
        assert.near(ends[1], tonumber(word), 1.1 * (ends[2] - ends[1]))
      end
      assert.is_true(count >= 2)
    end
    assert.matches("^ +2020 +2021 +2022$", ticks(plot.bars({2020, 2021, 2022}, {1, 2, 3})))
  end)

  it("sets a label apart from its sample in text", function()
    assert.matches("%* sine", tostring(plot.line({1, 2}, {label = "sine"})))
  end)

  it("keeps its own copy of the data, and frees it when it is collected", function()
    collectgarbage()
    local before, y = st.memory().used, st.range(1, 1000, "float64")
    local figures = {plot.line(y, y)}
    local text = tostring(figures[1])
    y:fill(0):free()
    assert.equal(text, tostring(figures[1]))
    figures[1] = nil
    collectgarbage()
    collectgarbage()
    assert.is_true(st.memory().used <= before)
  end)

  it("draws empty, constant and extreme data", function()
    for _, figure in ipairs{
      plot.line({}, {}) + plot.scatter({NAN}, {1}) + plot.bars({}, {}) + plot.histogram{},
      plot.line({1e299, 1e299}, {1e-320, 2e-320}), plot.scatter({-1}, {5}, {xlog = true, ylog = true}),
      plot.heatmap{{NAN}}, plot.heatmap({{7}}, {x = {2}, high = 0}),
    } do
      assert.matches("%+%-%-%-%-", tostring(figure))
    end
  end)

  it("refuses bad arguments", function()
    local figure = plot.line{1, 2}
    for message, call in pairs{
      ["line: x and y must be of one length, got 2 and 1"] = function() plot.line({1, 2}, {1}) end,
      ["y must have one axis, got shape {2, 2}"] = function() plot.scatter({1, 2}, st.eye(2)) end,
      ["y must be real"] = function() plot.line(st.zeros({2}, "complex64")) end,
      ["a bar's name must be a string, got 2"] = function() plot.bars({"a", 2}, {1, 2}) end,
      ["a height for each of 1 names, got 2"] = function() plot.bars({"a"}, {1, 2}) end,
      ["title is not valid UTF-8"] = function() plot.line({1}, {title = "\xff"}) end,
      ["label must have at most 1000 bytes"] = function() plot.line({1}, {label = ("a"):rep(1001)}) end,
      ["unknown setting 'bins'"] = function() plot.line({1}, {1}, {bins = 1}) end,
      ["at most 1000000 bins, got 1000001"] = function() plot.histogram({1}, {bins = 1000001}) end,
      ["its own bins"] = function() plot.histogram(st.distribution(1, 0, 1), {bins = 2}) end,
      ["x must rise or fall in even steps"] = function() plot.heatmap(st.eye(3), {x = {1, 1, 100}}) end,
      ["y must have 2 or 3 values, got 1"] = function() plot.heatmap(st.eye(3), {y = {1}}) end,
      ["a matrix with elements"] = function() plot.heatmap(st.zeros{0, 3}) end,
      ["low must be below high"] = function() plot.heatmap(st.eye(2), {low = 1, high = 1}) end,
      ["beyond 1e300"] = function() return tostring(plot.line{1e308, -1e308}) end,
      ["each operand must be a figure, got 1"] = function() return figure + 1 end,
      ["at most 1000 plots"] = function() local sum = figure for _ = 1, 10 do sum = sum + sum end end,
      ["must end in .png, .svg or .pdf"] = function() figure:save(scratch.path "a.gif") end,
      ["each from 200 to 8192"] = function() figure:save(scratch.path "a.png", {size = {1e6, 300}}) end,
      ["cannot create a file in its folder"] = function() figure:save(scratch.path "absent/a.png") end,
      ["cannot be fused"] = function() st.fuse(function(t) return plot.histogram(t) end)(st.ones{3}) end,
    } do
      helpers.raises(call, message)
    end
  end)
end)
