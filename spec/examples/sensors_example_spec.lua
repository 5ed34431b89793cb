local helpers = require "spec.support.helpers"
local st = require "striate"

describe("examples/sensors.lua", function()
  it("prints what plain Lua finds in the table that it makes", function()
    helpers.with_folder(function(folder)
      local ok, output = helpers.shell(helpers.lua .. " examples/sensors.lua " .. folder)
      assert(ok, output)
      local all, groups = {}, {{}, {}, {}}
      local text = helpers.read_file(folder .. "/readings.csv")
      for sensor, whole, tenths in text:gmatch ";(%d);(%d+),(%d)\n" do
        table.insert(all, tonumber(whole .. "." .. tenths))
        table.insert(groups[tonumber(sensor)], all[#all])
      end
      local function mean(values, count)
        local sum = 0
        for i = 1, count do sum = sum + values[i] end
        return sum / count
      end
      local function expect(...) assert.matches(string.format(...), output, 1, true) end

      expect("144 readings, %d missing", 144 - #all)
      expect "warmest: 2024-06-01 12:00"
      for id, values in ipairs(groups) do expect("sensor %d: mean %.2f", id, mean(values, #values)) end
      table.sort(all)
      expect(" %.2f ", (all[math.floor((#all + 1) / 2)] + all[math.floor(#all / 2) + 1]) / 2)
      assert.equal(#all, select(2, output:gsub("#", "")))
      local rolling = st.load(folder .. "/rolling.csv")
      assert.same({43, 1}, rolling:shape())
      assert.near(mean(groups[1], 6), rolling:get(1, 1), 1e-12)
    end)
  end)
end)
