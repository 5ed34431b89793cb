-- docs/numpy.md maps the functions of the Array API standard, and each counterpart exists.
local helpers = require "spec.support.helpers"
local exported = require "spec.support.reference".exported

local FUNCTIONS_IN_THE_STANDARD = 174

local function codes_in(cell)
  local list = {}
  for code in cell:gmatch "`(.-)`" do list[#list + 1] = code end
  return list
end

-- A row has one target for each name, or one for them all.
local targets, count = {}, 0
local section = helpers.read_file "docs/numpy.md":match "\n## The Array API standard\n(.-)\n## "
for left, right in section:gmatch "\n| (`[^|]*) | ([^|]*) |" do
  local names, row = codes_in(left), codes_in(right)
  assert(#row == 1 or #row == #names, left)
  for i, name in ipairs(names) do
    assert(not targets[name], name .. " is listed twice")
    targets[name], count = (row[i] or row[1]):gsub("%*", name:match "[%w_]+$"), count + 1
  end
end

describe("the table of the Array API standard", function()
  it("has all of its functions", function()
    assert.equal(FUNCTIONS_IN_THE_STANDARD, count)
  end)

  it("names only counterparts that exist", function()
    local header, missing = helpers.read_file "src/striate_dlpack.h", {}
    for name, target in pairs(targets) do
      if not exported[target] and not header:find("STRIATE_API int " .. target .. "(", 1, true) then
        missing[name] = target
      end
    end
    assert.same({}, missing)
  end)
end)
