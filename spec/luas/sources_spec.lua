-- What other specs may not reach: code that only some Luas can run.
local helpers = require "spec.support.helpers"

local function lines_of(command)
  local lines = {}
  for line in select(2, helpers.shell(command)):gmatch "[^\n]+" do lines[#lines + 1] = line end
  return lines
end

describe("the sources", function()
  it("in Lua compile in this version", function()
    local paths = lines_of "find lua examples -name '*.lua'"
    assert.is_true(#paths > 50)
    for _, path in ipairs(paths) do assert(loadfile(path)) end
  end)

  -- The specs add the first two to LuaJIT, so they would not miss them.
  it("use nothing that LuaJIT's library lacks", function()
    assert.same({}, lines_of [[grep -rnE '(string\.|:)(un)?pack\b|table\.(un)?pack\(|utf8\.' lua examples]])
    assert.same({}, lines_of [[grep -rnE 'math\.(type|tointeger|m..integer|ult)\b' lua examples]])
    assert.same({}, lines_of [[grep -rnE '"[^"]*%[IU]' src/bind]])
  end)
end)
