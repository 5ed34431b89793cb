-- From a CSV with gaps to a rolling mean, quantiles, group means and a histogram.
-- usage: lua5.4 examples/sensors.lua [OUTPUT_FOLDER]
local st = require "striate"

-- In the current folder, a plain "readings.csv" might be the user's own.
local prefix = arg[1] and arg[1] .. "/" or "greenhouse-"
local WINDOW = 6

---Writes two days of hourly readings from three sensors, which now and then miss one.
---@param path string
local function write_readings(path)
  local file = assert(io.open(path, "w"))
  file:write "Greenhouse log\n\ntime;sensor;celsius\n"
  for hour = 0, 47 do
    for sensor = 1, 3 do
      local celsius = 16 + 2 * sensor - 5 * math.cos(hour / 12 * math.pi)
      local cell = (hour + 5 * sensor) % 13 == 0 and "" or ("%.1f"):format(celsius):gsub("%.", ",")
      file:write(("2024-06-%02d %02d:00;%d;%s\n"):format(1 + math.floor(hour / 24), hour % 24, sensor, cell))
    end
  end
  assert(file:close())
end

write_readings(prefix .. "readings.csv")

-- The title, the semicolons and the decimal commas need no settings. A gap becomes NaN.
local readings = st.load(prefix .. "readings.csv", {named = true})
local sensor, celsius = readings.sensor:astype "int64", readings.celsius
local is_present = celsius:isnan():bnot()
local present = celsius[is_present]
print(("%d readings, %d missing"):format(#celsius, #celsius - #present))
print("warmest: " .. readings.time[celsius:argmax{skipnan = true}])

-- The windows are a view, so a rolling mean copies nothing.
local rolling = celsius[sensor:eq(1)]:unfold(1, WINDOW):mean{axis = 2, skipnan = true}
st.save(prefix .. "rolling.csv", {["mean of 6 hours"] = rolling})
print(("rolling mean of sensor 1: %.2f to %.2f"):format(rolling:min(), rolling:max()))

print(("quartiles: %.2f %.2f %.2f"):format(
  present:quantile(0.25), present:median(), present:quantile(0.75)))

local sensors, group, sizes = sensor[is_present]:unique()
local means = group:bincount{weights = present} / sizes
for i, id in ipairs(sensors:totable()) do print(("sensor %d: mean %.2f"):format(id, means[i])) end

local counts, edges = present:histogram{bins = 8, range = {12, 28}}
for i, count in ipairs(counts:totable()) do
  print(("%2.0f to %2.0f %3d %s"):format(edges[i], edges[i + 1], count, ("#"):rep(count)))
end
print(("saved %sreadings.csv and %srolling.csv"):format(prefix, prefix))
