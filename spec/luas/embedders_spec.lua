-- Loads the module into programs other than its own interpreter.
local helpers = require "spec.support.helpers"

local quote = helpers.quote

-- Runs a command in a folder that holds the manual's recipe of this name, and a file of input.
local function run_recipe(name, input, command)
  local script = assert(helpers.read_file "docs/luas.md":match("```lua " .. name .. "\n(.-)```"))
  return helpers.with_folder(function(folder)
    helpers.write_file(folder .. "/" .. name, script)
    helpers.write_file(folder .. "/input", input)
    local ok, output = helpers.shell(
      ("cd %s && HOME=. env -u LUA_INIT -u LUA_INIT_5_3 %s"):format(quote(folder), command))
    assert(ok, output)
    return output
  end)
end

describe("the manual's recipe", function()
  if _VERSION == "Lua 5.3" then
    it("summarises a table in pandoc", function()
      local _, version = helpers.shell "pandoc --version"
      if version:find "Lua 5%.[4-9]" then return pending "needs a pandoc that embeds Lua 5.3" end
      assert.equal("Results\n\n1.  2.0 ± 1.0\n2.  30.0 ± 10.0\n",
        run_recipe("summary.lua", "Results\n\n```summary\n1,20\n3,40\n```\n",
          "pandoc --lua-filter summary.lua --from markdown --to plain input"))
    end)
  elseif _VERSION == "Lua 5.1" then
    it("summarises some lines in Neovim #luajit", function()
      assert.equal("6 values, median 3.5, from 1 to 60", run_recipe("init.lua", "title\n1,2\n3,4\n5,60\n",
        "nvim --headless -n -i NONE -u init.lua -c 2,4Stats -c quit input"))
    end)
  end
end)

describe("a build for another Lua", function()
  local function check_refusal(lua, build)
    local script = ([[
      package.path, package.cpath = "lua/?/init.lua", %q
      print(pcall(require, "striate"))]]):format(build .. "/?.so")
    local ok, output = helpers.shell(("env -i PATH=\"$PATH\" %s -e %s"):format(lua, quote(script)))
    assert(ok, output)
    assert.matches("^false\t.*Striate was built for [^\n]*, and cannot run in Lua 5%.%d", output)
  end

  -- A sanitizer's runtime is not loaded into the other interpreters.
  if os.getenv "STRIATE_SANITIZER" then return end

  for lua, version in pairs{["lua5.3"] = "Lua 5.3", ["lua5.4"] = "Lua 5.4", luajit = "Lua 5.1"} do
    if version ~= _VERSION and helpers.shell("command -v " .. lua) then
      it("is refused by " .. lua, function() check_refusal(lua, helpers.build) end)
    end
  end

  local default = os.getenv "STRIATE_ENGINE_BUILD"
  if default and default ~= helpers.build and helpers.shell("test -e " .. quote(default .. "/striate/core.so")) then
    it("is refused by this one", function() check_refusal(helpers.lua, default) end)
  end
end)
