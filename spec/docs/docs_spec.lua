-- Runs the Lua blocks of each page, in order, as one script in an empty folder.
local helpers = require "spec.support.helpers"

local _, listing = helpers.shell "ls README.md docs/*.md"

-- Everything else becomes blank lines, so that an error has the page's line number.
local function script_of(page)
  local lines, is_inside = {}, false
  for line in io.lines(page) do
    if line:find "^```" then is_inside = false end
    lines[#lines + 1] = is_inside and line or ""
    if line == "```lua" then is_inside = true end
  end
  return table.concat(lines, "\n")
end

describe("the manual", function()
  for page in listing:gmatch "[^\n]+" do
    local script = script_of(page)
    if script:find "%S" then
      it("runs the examples in " .. page, function()
        helpers.with_folder(function(folder)
          helpers.write_file(folder .. "/page.lua", script)
          local preload = page == "README.md" and "" or "-l st=striate"
          local ok, output = helpers.shell(("cd %s && %s %s page.lua"):format(folder, helpers.lua, preload))
          assert.is_true(ok, output)
        end)
      end)
    end

    it("has no broken link in " .. page, function()
      for target in helpers.read_file(page):gmatch "%]%(([^):#]+)[)#]" do
        assert.is_true((helpers.shell("test -e " .. page:match "^(.-)[^/]*$" .. target)), target)
      end
    end)
  end
end)
