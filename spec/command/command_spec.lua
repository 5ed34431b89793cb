-- The `striate` command: scripts, and the prompt on a pseudo-terminal.
local st = require "striate"
local helpers = require "spec.support.helpers"

local quote = helpers.quote
local CTRL_A, CTRL_C, CTRL_D, UP = "\1", "\3", "\4", "\27[A"

-- The command must find Striate by itself, and do without what the specs add to an older Lua.
local UNSET = ("LUA_PATH LUA_CPATH LUA_INIT"):gsub("%S+", "-u %0 -u %0_5_3 -u %0_5_4 -u %0_5_5")
local COMMAND = ("env %s %s"):format(UNSET, quote(helpers.build .. "/bin/striate"))

local function has(text, ...)
  for _, piece in ipairs{...} do assert.matches(piece, text, 1, true) end
end

-- Returns what a shell command printed, and its status.
local function run(command)
  local _, output = helpers.shell(command .. "; echo \"status $?\"")
  local printed, status = output:match "^(.*)status (%d+)\n$"
  return printed:gsub("\r", ""), tonumber(status)
end

-- `pairs` alternates between what to wait for and what to type then.
local function converse(pairs, arguments, history)
  local command = "TERM=xterm EDITRC=/dev/null STRIATE_HISTORY=%s exec %s %s"
  local words = {quote(helpers.build .. "/host/typist"),
    quote(command:format(quote(history or ""), COMMAND, arguments or ""))}
  for _, word in ipairs(pairs) do words[#words + 1] = quote(word) end
  return run(table.concat(words, " "))
end

local function finishes(...)
  local output, status = converse(...)
  assert.equal(0, status, output)
  return output
end

describe("the striate command", function()
  it("runs a script with its arguments, and the module in st", function()
    helpers.with_folder(function(folder)
      local script = folder .. "/a script.lua"
      helpers.write_file(script, "#!/usr/bin/env striate\n" ..
        "assert(st == require 'striate' and require 'striate.unsafe'.wrap)\n" ..
        "print(arg[0], #arg, st.ones(3):sum() + x, ...)")
      local command = ("%s -e x=1.5 %s -v 'b c'"):format(COMMAND, quote(script))
      assert.same({script .. "\t2\t4.5\t-v\tb c\n", 0}, {run(command)})
    end)
  end)

  it("runs its standard input, and keeps a script's status", function()
    assert.same({"{2}\n", 3}, {run("echo 'print(st.ones(2):shape()) os.exit(3)' | " .. COMMAND)})
    assert.same({"a\n", 0}, {run(("echo 'print(...)' | %s -- - a"):format(COMMAND))})
  end)

  it("shows its version and its usage", function()
    has(run(COMMAND .. " --version"), "Striate " .. st.version .. " on Lua")
    assert.equal(1, select(2, run(COMMAND .. " -v -i < /dev/null"):gsub("Striate", "")))
    local output, status = run(COMMAND .. " -x")
    has(output, "unknown option -x", "usage: striate")
    assert.equal(2, status)
  end)

  it("reports an error with the script's frames and none of its own", function()
    local output, status = run(COMMAND .. " -e 'local function inner() st.zeros(2):reshape(3) end inner()'")
    has(output, "striate: (command line):1: reshape:", "stack traceback:", "'inner'")
    assert.is_nil(output:find "xpcall" or output:find "run%.lua", output)
    assert.equal(1, status)
    has(run(COMMAND .. " no-such-script.lua"), "striate: cannot open no-such-script.lua")
  end)

  it("keeps its powers from a script that has require but no package.loadlib", function()
    has(run(COMMAND .. [[ -e 'package.loadlib = nil
      for _, name in ipairs{"terminal", "editor"} do
        assert(not pcall(require, "striate.command." .. name) and not pcall(require "striate.command.native", name))
      end
      io.write("re", "fused")']]), "refused")
  end)

  it("suggests the right name or form", function()
    for line, hint in pairs{
      ["st.arange(5)"] = "For arange, use st.range.\n\nst.range(first",
      ["t:clone()"] = "For clone, use t:copy().",
      ["t.T:sum()"] = "For T, use t:transpose().",
      ["st.solve(t, t)"] = "st.linalg.solve(a, b",
      ["st.zeors(2)"] = "Did you mean st.zeros?",
      ["t.shape[1]"] = "shape is a function, so call it:\n\nt:shape()",
      ["np.zeros(2)"] = "Striate is in the global st",
      ["('a b'):split()"] = "\n\nIn Striate:\nst.unstack(",
      ["exit"] = "Ctrl-D or os.exit() leaves.",
      ["help"] = "Striate is in the global st",
      ["zeros(2)"] = "st.zeros(",
      ["t ** 2"] = "A power is a ^ b.",
      ["t[1:2, :]"] = "A slice is t[{{first, last}}]",
      ["t += 1"] = "a:add_(b)",
      ["st.linalg"] = "st.linalg.solve(a, b",
      ["t.nothing_like_it()"] = false,
      ["mian()"] = false,
    } do
      local output = run(("echo %s | %s -e 't = st.ones{2, 2}' -i"):format(quote(line), COMMAND))
      if hint then has(output, hint) else assert.matches("nil value[^\n]*\n> \n$", output) end
    end
  end)

  it("explains a tensor where Lua wants a number #lua54", function()
    has(run(COMMAND .. " -e 'for _ = 1, st.ones(2):sum(1) do end'"), "t:item()")
  end)
end)

describe("the prompt", function()
  it("shows values, keeps a local, reads several lines and outlives errors", function()
    local output = finishes{
      "\n> ", "local t = st.range(1, 4):reshape{2, 2}\n",
      "\n> ", "t\n",
      "\n> ", "t:shape(), t:totable()[2], nil, 'é'\n",
      "\n> ", "function twice(x)\n", ">> ", "return 2 * x end\n",
      "\n> ", "twice(t):sum() +\n", ">> ", "1000\n",
      "\n> ", "t:sum(3)\n",
      "\n> ", "error{}\n",
      "\n> ", "x = = 1\n",
      "\n> ", "t.ndim\n",
      "\n> ", CTRL_D}
    has(output, "Striate " .. st.version, "tensor int64 {2, 2}\n{{1, 2},\n {3, 4}}\n", "{2, 2}\t{3, 4}\tnil\té\n",
      "\n1020\n", "stdin:1: sum: axis 3", "the error is a table value", "unexpected symbol", "\nt:ndim()\n")
    assert.is_nil(output:find "traceback")
  end)

  it("edits lines, completes names, and remembers lines from one run to the next", function()
    helpers.with_folder(function(folder)
      local history = folder .. "/history"
      has(finishes({
        "\n> ", "11 * 11" .. CTRL_A .. "1\n",
        "\n1221", "", "\n> ", "t = st.linsp\t", "ace", "(0, 1, 3)\n",
        "\n> ", "t:argm\t", "argmin", "a\t", "x", "() * 1001\n",
        "\n> ", CTRL_D}, "", history), "argmax  argmin", "\n3003\n")
      has(finishes({"\n> ", UP .. UP .. UP .. " + 1\n", "\n> ", CTRL_D}, "", history), "\n1222\n")
    end)
  end)

  it("moves by words at Ctrl-Left and Ctrl-Right", function()
    local LEFT, RIGHT = "\27[1;5D", "\27[1;5C"
    has(finishes{"\n> ", "10 + 20" .. LEFT .. LEFT .. "3" .. RIGHT .. "4\n", "\n> ", CTRL_D}, "\n3124\n")
  end)

  it("keeps the tabs in pasted code", function()
    local output = finishes{
      "\n> ", "function f()\n\tne\t= 1000\n\treturn\tne + #'\t'\nend\nf()\n", "\n1001", "", "\n> ", CTRL_D}
    assert.is_nil(output:find "next", output)
  end)

  it("recalls lines where it cannot save them, and overwrites nothing but a history", function()
    helpers.with_folder(function(folder)
      helpers.write_file(folder .. "/notes", "Buy milk.\n")
      for _, path in ipairs{folder .. "/notes", folder .. "/no folder/history", folder} do
        has(finishes({"\n> ", "6 * 7\n", "\n42", "", "\n> ", UP .. " + 1\n", "\n> ", CTRL_D}, "", path), "\n43\n")
      end
      assert.equal("Buy milk.\n", helpers.read_file(folder .. "/notes"))
    end)
  end)

  it("works whichever globals the user has replaced", function()
    local output = finishes({
      "\n> ", "local t = st.tens\t", "or", "{{1, 0}, {0, 1}}\n",
      "\n> ", "t:argm\t", "argmin", "ax(), {t:totable()}\n",
      "\n> ", "st.linalg\n", "\n> ", "st.eye\n", "\n> ", "t:clone()\n", "\n> ", "t +\n", ">> ", "= 1\n",
      "\n> ", CTRL_D},
      [[-e 'local G = _G for name in pairs(G) do G[name] = name == "st" and st or 0 end' -e x=1 -i]])
    has(output, "\n1\t{{{1", "st.linalg.solve(", "an identity matrix", "use t:copy()", "near '+'")
    assert.is_nil(output:find "command/", output)
  end)

  it("drops the line at Ctrl-C", function()
    local output = finishes{
      "\n> ", "if true then\n", ">> ", "os.exit(7) ", "(7) ", CTRL_C,
      "\n> ", "6 * 7\n", "\n> ", CTRL_D}
    has(output, "\n42\n")
  end)
end)

-- The sum would take hours, and no Lua code runs inside it.
describe("the first Ctrl-C", function()
  local LONG = "st.ones(1):broadcast_to{1e7, 1e7}"
  local START = "print(('%s%s'):format('be', 'gun'))"

  it("stops a long operation or a loop, and the prompt goes on", function()
    local output = finishes{
      "\n> ", ("x = %s %s x:sum()\n"):format(LONG, START), "begun", CTRL_C,
      "\n> ", ("if jit then jit.off() end %s while true do end\n"):format(START), "begun", CTRL_C,
      "\n> ", "x[1]:sum() + 0.5\n", "\n> ", CTRL_D}
    has(output, "stdin:1: sum: interrupted", "\n10000000.5\n")
    assert.equal(2, select(2, output:gsub("interrupted", "")))
  end)

  it("is one error, which a script may catch", function()
    local script = ("x = %s %s print(pcall(x.sum, x)) print(x[1]:sum() + 0.5) %s x:sum()"):format(LONG, START, START)
    local output, status = converse({"begun", CTRL_C, "begun", CTRL_C}, "-e " .. quote(script))
    has(output, "false\t", "\n10000000.5\n", "striate: (command line):1: sum: interrupted")
    assert.equal(1, status)
  end)
end)
