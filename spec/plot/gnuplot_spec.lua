-- How Striate deals with the gnuplot process. spec/host/files.c interrupts one.
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

describe("gnuplot", function()
  local scratch = files.scratch()
  local function listing() return select(2, helpers.shell("ls -A " .. helpers.quote(scratch.folder))) end

  it("takes titles, labels, names and paths for text", function()
    local touch = "touch " .. scratch.path "ran"
    for _, text in ipairs{
      "it's \"`" .. touch .. "`\"", "'; system '" .. touch .. "'; print '", "a\nsystem '" .. touch .. "'\nb\\",
      "x_1^2 @a {/:Bold b} \\n \\101 100%s%n #1 é", "<b>&amp; &#x41;</b>",
    } do
      local figure = st.plot.bars({text}, {1}, {title = text, xlabel = text, ylabel = text, label = text})
        + st.plot.heatmap(st.eye(2), {label = text})
      local name = "|" .. text:gsub("/", "-") .. ".svg"
      figure:save(scratch.path(name))
      local shown = {}
      for escaped in helpers.read_file(scratch.path(name)):gmatch ">([^<>\n][^<\n]*)</t[es]" do
        local line = escaped:gsub("&[#%w]+;", {["&lt;"] = "<", ["&gt;"] = ">", ["&amp;"] = "&", ["&#x26;"] = "&"})
        shown[line] = (shown[line] or 0) + 1
      end
      for line in text:gmatch "[^\n]+" do assert.equal(text:find "\n" and 4 or 6, shown[line], line) end
      assert.equal(text:find "\n" and 2 or 6, shown[text:gsub("\n", " ")])
      assert(os.remove(scratch.path(name)))
      assert.equal("", listing())
    end
  end)

  it("sends no control character to a terminal", function()
    assert.matches("a %[31mb c", tostring(st.plot.line({1}, {title = "a\27[31mb\rc"})))
  end)

  -- Saves a large plot over an old file, in a process whose gnuplot is the given shell script.
  local function save_with(script)
    if script then
      helpers.shell("chmod +x " .. helpers.quote(scratch.write("gnuplot", "#!/bin/sh\n" .. script)))
    end
    local source = [[local st = require "striate"
      print(select(2, pcall(function() st.plot.heatmap(st.eye(300)):save(%q) end)))]]
    local lua = select(2, helpers.shell("command -v " .. helpers.lua)):match "[^\n]+"
    local ok, output = helpers.shell(("PATH=%s %s -e %s"):format(scratch.folder, lua,
      helpers.quote(source:format(scratch.write("old.png", "old")))))
    assert(ok, output)
    assert.equal("old", helpers.read_file(scratch.path "old.png"))
    assert.equal(script and "gnuplot\nold.png\n" or "old.png\n", listing())
    return output
  end

  it("is named when it is absent", function()
    assert.matches("this needs gnuplot: install the package gnuplot-nox", save_with(nil), 1, true)
  end)

  it("may fail or die before it has read its script, and the old file stays", function()
    assert.matches("gnuplot failed: it ended without drawing", save_with "exit 0")
    assert.matches("gnuplot was ended by signal 15", save_with "echo half a picture; kill -TERM $$")
    assert.matches("gnuplot failed: unknown terminal\n", save_with "echo 'line 1: unknown terminal' >&2; exit 1")
  end)

  it("does not read the user's start-up file", function()
    scratch.write(".gnuplot", "set label 'intruder' at graph 0.5, 0.5")
    local ok, output = helpers.run_lua("print(require 'striate'.plot.line({1}, {title = 'mine'}))",
      "HOME=" .. scratch.folder)
    assert(ok, output)
    assert.matches("mine", output)
    assert.is_nil(output:find "intruder")
  end)
end)
