local helpers = require "spec.support.helpers"
local st = require "striate"

describe("examples/fit_groups.lua", function()
  local function run(arguments)
    local ok, output = helpers.shell(helpers.lua .. " examples/fit_groups.lua " .. arguments)
    assert(ok, output)
    return output
  end

  it("finds the rates at which its seedlings grow", function()
    helpers.with_folder(function(folder)
      local output = run(folder .. "/fit.png")
      for rank, name in ipairs{"dwarf", "bush", "climber"} do
        assert.near(0.4 * rank, tonumber(output:match(name .. ": %d+ rows, slope ([%d.]+)")), 0.1)
      end
      assert.equal(800, st.load(folder .. "/fit.png"):size(2))
    end)
  end)

  it("fits a user's file, less its gaps", function()
    helpers.with_folder(function(folder)
      helpers.write_file(folder .. "/a.csv",
        "site,t,v\nnorth,1,3\nsouth,1,5\nnorth,2,5\nnorth,3,NA\nsouth,3,1\nlone,1,1\n")
      local output = run(("%s/fit.svg %s/a.csv site t v"):format(folder, folder))
      assert.matches("north: 2 rows, slope 2.000, intercept 1.000\nsouth: 2 rows, slope -2.000, intercept 7.000\nsaved",
        output, 1, true)
      assert.matches(">v by site<", helpers.read_file(folder .. "/fit.svg"), 1, true)
      local command = ("%s examples/fit_groups.lua %s/fit.svg %s/a.csv "):format(helpers.lua, folder, folder)
      assert.matches("no column of text is named t", select(2, helpers.shell(command .. "t t v")))
      assert.matches("no column of numbers is named site", select(2, helpers.shell(command .. "site site v")))
    end)
  end)
end)
