local helpers = require "spec.support.helpers"

describe("examples/pipeline", function()
  local function run_copy(change)
    return helpers.with_folder(function(folder)
      local source = helpers.read_file "examples/pipeline/sensors.lua"
      helpers.write_file(folder .. "/sensors.lua", change(source))
      helpers.write_file(folder .. "/sensors_spec.lua",
        helpers.read_file "examples/pipeline/sensors_spec.lua")
      return helpers.shell(('cd %s && %s "$(command -v busted)" -o plainTerminal sensors_spec.lua')
        :format(helpers.quote(folder), helpers.lua))
    end)
  end

  it("passes its spec in a user's folder", function()
    local ok, output = run_copy(tostring)
    assert(ok, output)
    assert.matches("5 successes / 0 failures / 0 errors", output)
  end)

  it("fails it, with the elements at fault, once the module is broken", function()
    local ok, output = run_copy(function(source) return (source:gsub('"edge"', '"wrap"')) end)
    assert.is_false(ok)
    assert.matches(("at {1, 1}: expected %s, got %s"):format(1.0, 4.0), output, 1, true)
  end)
end)
