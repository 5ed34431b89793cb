-- Groups the rows of a CSV by a text column, fits a line to each group, and plots them.
-- usage: lua5.4 examples/fit_groups.lua [PICTURE [CSV GROUP_COLUMN X_COLUMN Y_COLUMN]]
local st = require "striate"

local picture, path = arg[1] or "fit_groups.png", arg[2]
local group, x_name, y_name = arg[3] or "variety", arg[4] or "days", arg[5] or "height (cm)"

---The text of a table of seedlings, in which each variety grows at its own rate.
local function seedlings()
  local rng, variety = st.random(1), {}
  local kind, days = rng:integers(1, 3, {150}), rng:uniform{150} * 30 + 5
  for row = 1, #kind do variety[row] = ({"dwarf", "bush", "climber"})[kind[row]] end
  local height = 3 + 0.4 * kind * days + 2 * rng:normal{150}
  return st.encode({variety = variety, days = days, ["height (cm)"] = height}, "csv")
end

local columns = path and st.load(path, {named = true}) or st.decode(seedlings(), "csv", {named = true})
assert(type(columns[group]) == "table", "no column of text is named " .. group)
for _, name in ipairs{x_name, y_name} do
  assert(st.is_tensor(columns[name]), "no column of numbers is named " .. name)
end
local codes, names = st.factorize(columns[group])
local is_known = (columns[x_name] + columns[y_name]):isfinite()

local figure = st.plot.line({}, {}, {title = y_name .. " by " .. group, xlabel = x_name, ylabel = y_name})
for code, name in ipairs(names) do
  local rows = codes:eq(code):band(is_known)
  local x, y = columns[x_name][rows], columns[y_name][rows]
  if #x > 1 then
    local fit, ends = st.polyfit(x, y, 1), st.tensor{x:min(), x:max()}
    print(("%s: %d rows, slope %.3f, intercept %.3f"):format(name, #x, fit[1], fit[2]))
    figure = figure + st.plot.scatter(x, y, {label = name}) + st.plot.line(ends, fit:polyval(ends), {label = name})
  end
end
figure:save(picture)
print("saved " .. picture)
