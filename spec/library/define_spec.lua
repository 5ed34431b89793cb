-- `define` is internal, so these specs find it in the registry and take their functions out again.
local st = require "striate"
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local raises = helpers.raises

local library
for _, value in pairs(debug.getregistry()) do
  if type(value) == "table" and rawget(value, "define") then library = value end
end

local function define(name, arguments, settings, body)
  library.define{name = name, arguments = arguments, settings = settings, body = body}
  local defined = library.st[name]
  library.st[name] = nil
  return defined
end

local function message_of(...)
  local ok, message = pcall(...)
  assert.is_false(ok)
  return message
end

-- The start of an error that is raised on the caller's line.
local function here()
  local caller = debug.getinfo(2, "Sl")
  return caller.short_src .. ":" .. caller.currentline .. ": "
end

local function used()
  return st.memory().used
end

local function without_collector(body)
  collectgarbage()
  collectgarbage "stop"
  local ok, message = pcall(body)
  collectgarbage "restart"
  if not ok then error(message, 0) end
end

local scaled = define("scaled", 2, {"axis", "dtype", "out"}, function(t, factor)
  return (t + 0) * library.check.finite(factor, "the factor")
end)

describe("a defined function", function()
  local t = st.range(1, 600):reshape{20, 30}

  it("keeps a body from changing the settings that calls with none share", function()
    local careless = define("careless", 0, {"axis"}, function(settings) settings.axis = 1 end)
    raises(careless, "careless: a body must not change its settings")
    assert.equal(600, t:count_nonzero())
  end)

  it("gives its body the arguments, and a copy of the settings", function()
    local echo = define("echo", 2, {"axis", "dtype", "flag"}, function(...) return {...}, select("#", ...) end)
    local settings = setmetatable({flag = false}, {__index = function() error "a metamethod ran" end})
    assert.same({{1, 2, {flag = false}}, 3}, {echo(1, 2, settings)})
    assert.is_false(rawequal(settings, echo(1, 2, settings)[3]))
    assert.same({{nil, nil, {}}, 3}, {echo()})
    assert.same({dtype = "int8"}, echo(1, 2, "int8")[3])
    assert.same({axis = -1}, echo(1, 2, -1)[3])
    assert.same({1, 5}, {define("count", 1, nil, function(...) return select("#", ...), ... end)(5, nil)})
  end)

  it("refuses bad settings and extra arguments in the words of a C function", function()
    local like_cumsum = define("like_cumsum", 1, {"axis", "dtype", "out"}, function() end)
    for _, arguments in ipairs{{{axes = 1}}, {{1, 2}}, {true}, {t}, {{out = 5}}, {{}, 1}} do
      local expected = message_of(st.cumsum, t, arguments[1], arguments[2]):match "cumsum: .*"
      assert.equal(expected, message_of(like_cumsum, t, arguments[1], arguments[2]):match "cumsum: .*")
    end
  end)

  it("is a method if it asks to be, and then takes only a tensor first", function()
    assert.tensor_equal(st.colormap(t), t:colormap())
    assert.is_nil(t.scaled)
    raises(function() st.colormap{{1}} end, "colormap: the first argument must be a tensor, got a table")
  end)

  it("takes numbers and booleans too, if its arguments are operands", function()
    assert.same({true, true, false}, {st.equal(1, 1.0), st.allclose(true, st.ones{2}), t:allclose(1)})
    raises(function() st.allclose(t, "1") end, "allclose: an operand must be a tensor, a number or a boolean, got '1'")
    raises(function() t:equal() end, "equal: an operand must be a tensor, a number or a boolean, got nil")
  end)

  it("goes in a group that exists, and not in the module itself", function()
    assert.is_function(st.packet.lanes)
    assert.is_nil(st.lanes)
    local definition = {name = "lanes", group = "packet", arguments = 0, body = print}
    raises(function() library.define(definition) end, "lanes is already defined")
    definition.group = "zeros"
    raises(function() library.define(definition) end, "group must be the name of a table in the module, got 'zeros'")
  end)

  it("copies its result to out, which may overlap, broadcast or convert", function()
    local flipped = define("flipped", 1, {"out"}, function(x) return x:flip(1) end)
    local x, wide = st.range(1, 3), st.zeros{2, 3}
    assert.equal(x, flipped(x, {out = x}))
    assert.tensor_equal({3, 2, 1}, x)
    assert.equal(wide, flipped(x, {out = wide}))
    assert.tensor_equal({{1, 2, 3}, {1, 2, 3}}, wide)
  end)

  it("refuses an out that cannot hold the result, and leaves it unchanged", function()
    for _, out in ipairs{st.ones({30}, "int64"), st.ones({20, 30}, "int64"), st.ones{1}:broadcast_to{20, 30}} do
      local expected = message_of(st.mul, t, 0.5, {out = out}):match "mul(: .*)"
      assert.equal(expected, message_of(scaled, t, 0.5, {out = out}):match "scaled(: .*)")
      assert.is_true(out:eq(1):all())
    end
  end)

  it("raises under its own name, at the caller's line", function()
    local tail = define("tail", 1, nil, function(x) return x:flip(3) end)
    local caller = define("caller", 1, nil, function(x) return (tail(x)) end)
    local guarded = define("guarded", 1, nil, function(x) error(select(2, pcall(x.flip, x, 3)), 0) end)
    local reason = message_of(t.flip, t, 3):match "flip: (.*)"
    assert.equal(here() .. "tail: " .. reason, message_of(function() tail(t) end))
    -- In LuaJIT, a tail call leaves no line to name.
    if _VERSION ~= "Lua 5.1" then
      assert.equal(here() .. "tail: " .. reason, message_of(function() return tail(t) end))
    end
    assert.equal(here() .. "tail: " .. reason, select(2, pcall(tail, t)))
    assert.equal(here() .. "caller: " .. reason, select(2, pcall(caller, t)))
    assert.equal(here() .. "guarded: " .. reason, select(2, pcall(guarded, t)))
    assert.equal(here() .. "tail: " .. reason, select(2, coroutine.resume(coroutine.create(function() tail(t) end))))
    assert.equal("tail: " .. reason, select(2, coroutine.resume(coroutine.create(tail), t)))
    assert.equal(here() .. "scaled: the factor must be finite, got inf", select(2, pcall(scaled, t, math.huge)))
    assert.equal(here() .. "flip: " .. reason, select(2, pcall(t.flip, t, 3)))
  end)

  it("shows values in its messages as a C function does", function()
    local refuse = define("refuse", 0, nil, function() library.raise("%s, %s and %s: 5%", {2, 3}, 1.5, "%s") end)
    raises(refuse, "refuse: {2, 3}, 1.5 and '%s': 5%")
  end)

  it("has one row in a profile, with the traffic of its whole body", function()
    local twice = define("twice", 1, nil, function(x) return scaled(scaled(x, 2), 2) end)
    local report = st.profile(twice, t)
    assert.same({1, "twice", 1, "cpu"}, {#report, report[1].op, report[1].calls, report[1].backend})
    assert.equal(4 * 2 * t:nbytes(), report[1].bytes)
    assert.equal(0, #st.profile(pcall, scaled, t, "x"))
  end)

  it("is traced through inside st.fuse, and raises there under its own name", function()
    local fused = st.fuse(function(x) return scaled(x, 2) + 1 end)
    assert.tensor_equal(scaled(t, 2) + 1, fused(t))
    assert.equal(1, #st.explain(fused, t))
    local peek = define("peek", 1, nil, function(x) return x:get(1, 1) end)
    raises(function() st.fuse(peek)(t) end, "peek: reading a value cannot be fused")
    assert.tensor_equal(t + st.tensor(6.0), st.fuse(function(x) return x + scaled(st.tensor(3), 2) end)(t))
  end)

  it("frees its temporaries as it returns or fails #integers", function()
    without_collector(function()
      local before, source, out = used(), t:copy(), st.zeros{20, 30}
      local held = used()
      scaled(source, 2):free()
      scaled(source, 2, {out = out})
      message_of(scaled, source, "x")
      message_of(scaled, source, 2, {out = source})
      define("caller", 1, nil, function(x) return scaled(x:flip(1), 2):sum() end)(source)
      assert.equal(held, used())
      source:free()
      out:free()
      assert.equal(before, used())
    end)
  end)

  it("keeps its arguments, and the tensors that it returns, also in a table", function()
    local parts = define("parts", 1, nil, function(x) return x, (x * 2):flip(1), {x:flip(1), sum = x:cumsum()} end)
    for _, x in ipairs{st.tensor{1, 2}, st.range(1, 200)} do
      local same, view, list = define("caller", 1, nil, parts)(x)
      assert.equal(x, same)
      assert.tensor_equal(x:flip(1) * 2, view)
      assert.tensor_equal(x:flip(1), list[1])
      assert.tensor_equal(x:cumsum(), list.sum)
    end
  end)

  it("lets the collector take a long loop's temporaries", function()
    local count_up = define("count_up", 1, nil, function(x)
      for _ = 1, 50 do x = x + 1 end
      return x
    end)
    assert.tensor_equal(t + 50, helpers.within_memory(5 * t:nbytes(), function() return count_up(t) end))
  end)

  it("leaves the results of earlier calls alone, however many tensors those made", function()
    local rows = define("rows", 1, nil, function(x)
      local list = {}
      for i = 1, #x do list[i] = (x + i)[i] end
      return list
    end)
    for _, count in ipairs{3, 1000, 5} do
      local source = st.zeros{count, 40}
      local first = rows(source)
      message_of(scaled, source, "x")
      rows(source + 1)
      assert.tensor_equal(source + st.range(1, count):unsqueeze(2), st.stack(first))
    end
  end)

  it("uses the handles of its temporaries again, but never those of its results", function()
    local flipped = define("flipped", 2, nil, function(x, count)
      for _ = 1, count do x = x:flip(1) end
      return x
    end)
    without_collector(function()
      local results = {}
      for i, count in ipairs{5, 2, 8, 1, 5} do results[i] = flipped(t, count) end
      results[2]:free()
      flipped(t, 100)
      local before = collectgarbage "count"
      flipped(t, 99)
      assert.is_true(collectgarbage "count" - before < 8)
      raises(function() return results[2]:sum() end, "freed")
      assert.tensor_equal(t, results[3])
      for _, i in ipairs{1, 4, 5} do assert.tensor_equal(t:flip(1), results[i]) end
    end)
  end)

  it("does not take a finalizer's calls for its own", function()
    local made, defined, message, line
    local interrupted = define("interrupted", 0, nil, function()
      local kept = t * 3
      setmetatable({}, {__gc = function()
        made, defined = t + 1, coroutine.wrap(scaled)(t, 2)
        line, message = here(), select(2, pcall(t.flip, t, 3))
      end})
      collectgarbage()
      return kept
    end)
    assert.tensor_equal(t * 3, interrupted())
    assert.tensor_equal(t + 1, made)
    assert.tensor_equal(t * 2.0, defined)
    assert.matches(line .. "flip: ", message, 1, true)
  end)

  it("hides its body from hooks #lua53", function()
    local sources, sethook = {}, debug.sethook
    sethook(function() sources[debug.getinfo(2, "S").source] = true end, "l")
    st.colormap(t)
    sethook()
    assert.same({[debug.getinfo(1, "S").source] = true}, sources)
    assert.equal("C", debug.getinfo(st.colormap, "S").what)
  end)

  it("cannot replace another function", function()
    raises(function() library.define{name = "sum", arguments = 1, body = print} end, "sum is already defined")
    raises(function() library.define{name = "flip", method = true, arguments = 1, body = print} end, "already")
    assert.is_nil(library.st.flip)
  end)
end)

devices.describe_device("a defined function", function(device)
  it("is listed under the device in a profile", function()
    local report = st.profile(scaled, st.ones({100}, {dtype = "float32", device = device}), 2)
    assert.same({1, "scaled", device}, {#report, report[1].op, report[1].backend})
  end)
end)

describe("the library", function()
  it("adds nothing but its functions to the module", function()
    for name in pairs(library) do assert.is_nil(st[name], name) end
    for name, member in pairs(library.st) do assert.equal(type(member), type(rawget(st, name)), name) end
    assert.is_nil(getmetatable(st))
  end)

  it("needs no file, and nothing that a script can change", function()
    local ok, output = helpers.run_lua [[
      package.path = ""
      local st, pairs, write = require "striate.core", pairs, io.write
      local t = st.eye(2)
      for _, victim in pairs{st, string, table, math, _G} do
        for name in pairs(victim) do victim[name] = nil end
      end
      write(t:colormap():get(1, 1, 1), "\n")]]
    assert.same({true, "253\n"}, {ok, output})
  end)
end)
