require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local function by_op(report)
  local entries = {}
  for _, entry in ipairs(report) do entries[entry.op] = entry end
  return entries
end

local function calls_of(report)
  local calls = {}
  for _, entry in ipairs(report) do calls[entry.op] = entry.calls end
  return calls
end

describe("st.profile", function()
  local t = st.ones({1000}, "float32")

  it("passes arguments in and results out", function()
    local results = table.pack(st.profile(function(...) return select("#", ...), ... end, 1, nil))
    assert.same({{}, 2, 1, n = 4}, results)
    assert.equal(1, select("#", st.profile(function() end)))
    assert.equal(501, select("#", st.profile(table.unpack, {}, 1, 500)))
    helpers.raises(function() st.profile(5) end, "profile: ", "a function, got 5")
  end)

  it("sums the calls of an operation, however it is spelt, with the slowest first", function()
    local start = st.clock()
    local report = st.profile(function() return (t + t):add(t):sum(), t[1], #t end)
    local elapsed, total = st.clock() - start, 0
    assert.same({add = 2, sum = 1, index = 1, len = 1}, calls_of(report))
    assert.equal(2 * 3 * 4000, by_op(report).add.bytes)
    assert.equal(0, by_op(report).len.bytes)
    for place, entry in ipairs(report) do
      assert.equal("cpu", entry.backend)
      assert.is_true(entry.seconds >= (report[place + 1] or {seconds = 0}).seconds)
      total = total + entry.seconds
    end
    assert.is_true(total > 0 and total <= elapsed)
  end)

  it("counts a fused function once, and what runs inside a call apart from it", function()
    local fused = st.fuse(function(a) return a * a + 1 end)
    local report = st.profile(fused, t)
    assert.same({fuse = 1}, calls_of(report))
    assert.equal(8000, report[1].bytes)
    local entries = by_op(st.profile(st.fuse(function(factor) return t * factor end), 2))
    assert.same({8000, 0}, {entries.mul.bytes, entries.fuse.bytes})
  end)

  it("holds any number of operations", function()
    local names = ("neg abs sign square sqrt rsqrt cbrt floor ceil trunc round exp exp2 expm1 log "
      .. "log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf sigmoid "
      .. "isnan isinf isfinite")
    local expected = {}
    local report = st.profile(function()
      for name in names:gmatch "%S+" do
        st[name](t)
        expected[name] = 1
      end
    end)
    assert.same(expected, calls_of(report))
  end)

  it("nests", function()
    local outer, inner = st.profile(function()
      t:neg()
      return (st.profile(function() return t:neg():abs() end))
    end)
    assert.same({neg = 2, abs = 1}, calls_of(outer))
    assert.same({neg = 1, abs = 1}, calls_of(inner))
  end)

  it("lets errors through, and leaves out calls that failed", function()
    local problem = {}
    assert.equal(problem, select(2, pcall(st.profile, error, problem)))
    assert.same({neg = 1}, calls_of(st.profile(function()
      pcall(st.add, t, "x")
      t:neg()
    end)))
  end)

  it("goes on across a yield, and survives being abandoned #lua53", function()
    local function start()
      local resume = coroutine.wrap(st.profile)
      resume(function() return t:neg(), coroutine.yield() end)
      return resume
    end
    start()
    local resume = start()
    collectgarbage()
    t:abs()
    local report, _, answer = resume(42)
    assert.same({neg = 1, abs = 1}, calls_of(report))
    assert.equal(42, answer)
  end)

  it("prints as a table", function()
    local report = st.profile(st.add, t, t)
    report[1].seconds = 0.25
    assert.equal("op                       backend         calls      seconds          bytes\n"
      .. "add                      cpu                 1     0.250000          12000",
      tostring(report))
    report[1].calls = "many"
    helpers.raises(function() return tostring(report) end, "calls must be an integer")
  end)
end)

devices.describe_device("st.profile", function(device)
  it("lists an operation once for each back end", function()
    local here = st.ones({1000}, "float32")
    local bytes = {}
    for _, entry in ipairs(st.profile(function() return here:to(device), here:to "cpu" end)) do
      bytes[entry.op .. " " .. entry.backend] = entry.bytes
    end
    assert.same({["to cpu"] = 0, ["to " .. device] = 4000}, bytes)
  end)
end)
