require "striate.assertions"
local helpers = require "spec.support.helpers"
local st = require "striate"

local two_to = helpers.two_to
local MB = two_to(20)

local function used()
  return st.memory().used
end

-- In a process of its own, whose memory no other spec has touched.
local function run_alone(source, environment)
  local ok, output = helpers.run_lua("local st, MB = require 'striate', 1048576 " .. source,
    environment)
  assert(ok, output)
  return output
end

describe("tensor memory", function()
  before_each(function()
    collectgarbage()
    collectgarbage()
  end)

  for _, mode in ipairs{"incremental", "generational"} do
    local title = mode == "generational" and mode .. " #lua54" or mode
    it("stays bounded in a loop that keeps its last two results: " .. title, function()
      local peak, resident, mode_after = run_alone(([[
        collectgarbage %q
        local older, newer = nil, st.ones{8 * MB}
        for _ = 1, 32 do older, newer = newer, newer + 1 end
        assert(older[1] == 32)
        local resident = io.open "/proc/self/status":read "a":match "VmHWM:%%s*(%%d+) kB"
        print(st.memory().peak, tonumber(resident) * 1024, collectgarbage "incremental")
      ]]):format(mode)):match "(%d+)%s+(%d+)%s+(%a+)"
      assert.equal(mode, mode_after)
      assert.is_true(tonumber(peak) < 900 * MB, peak)
      -- A sanitizer holds on to freed memory, and adds its own.
      if os.getenv "STRIATE_SANITIZER" then return end
      assert.is_true(tonumber(resident) < 1e9, resident)
    end)

    it("keeps Lua's heap bounded in a loop of views: " .. title, function()
      run_alone(([[
        collectgarbage %q
        local t, most = st.ones{30, 30}, 0
        for _ = 1, 300 do
          for _ = 1, 1000 do local _ = t[2] end
          most = math.max(most, collectgarbage "count")
        end
        assert(most < 4096, most)
      ]]):format(mode))
    end)

    it("stays bounded in a loop of small temporaries: " .. title, function()
      run_alone(([[
        collectgarbage %q
        for _ = 1, 20000 do st.empty{8192} end
        assert(st.memory().peak < 300 * MB, st.memory().peak)
      ]]):format(mode))
    end)
  end

  it("is reused before a generational collector takes temporaries for old #lua54", function()
    run_alone [[
      collectgarbage "generational"
      local heap, x = {}, st.zeros{60000}
      for i = 1, 20000 do heap[i] = {i} end
      collectgarbage()
      for _ = 1, 100 do x = (x * x + x * x) * 0.5 + 1 end
      assert(st.memory().peak < 45 * MB, st.memory().peak)
    ]]
  end)

  it("starts no cycle for scratch memory that is already freed #lua54", function()
    run_alone [[
      collectgarbage "generational"
      local x = st.range(1, 200000):flip(1):copy()
      local settings, weak = {out = x:copy()}, setmetatable({}, {__mode = "v"})
      x:argsort(settings)
      collectgarbage()
      x:sum()
      weak[1] = {}
      for _ = 1, 8 do x:argsort(settings) end
      assert(weak[1])
    ]]
  end)

  -- What one call sweeps stands for its stall, since that does not depend on the machine.
  it("advances the collector in short steps beside a large heap", function()
    local most, total = run_alone [[
      collectgarbage "incremental"
      local block, heap = st.ones({512}, "float32"), {}
      while collectgarbage "count" < 28 * 1024 do heap[#heap + 1] = {} end
      collectgarbage()
      for i = 1, #heap do heap[i] = false end
      heap[1] = {}   -- Lua sweeps at once all that is newer than its newest live object.
      local most, total = 0, 0
      for _ = 1, 20000 do
        local before = collectgarbage "count"
        local _ = block * 2 + 1
        local swept = math.max(before - collectgarbage "count", 0)
        most, total = math.max(most, swept), total + swept
      end
      print(most, total)
    ]]:match "(%S+)%s+(%S+)"
    assert.is_true(tonumber(total) > 20 * 1024, total)
    assert.is_true(tonumber(most) < 10 * 1024, most)
  end)

  it("lets the collector pause between its cycles, beside a large heap", function()
    local cycles = run_alone [[
      collectgarbage "incremental"
      local block, heap, cycles = st.ones({512}, "float32"), {}, 0
      while collectgarbage "count" < 8 * 1024 do heap[#heap + 1] = {} end
      local marker = setmetatable({}, {__mode = "v"})
      local function count_cycle() cycles, marker[1] = cycles + 1, {} end
      for _ = 1, 20000 do
        if not marker[1] then count_cycle() end
        local _ = block + #heap
      end
      print(cycles)
    ]]
    assert.is_true(tonumber(cycles) > 1 and tonumber(cycles) < 20, cycles)
  end)

  it("spends few cycles on temporaries that are as large as the heap, and little memory", function()
    local cycles, peak = run_alone [[
      collectgarbage "incremental"
      local block, heap, cycles = st.ones({MB}, "uint8"), {}, 0
      while collectgarbage "count" < 1024 do heap[#heap + 1] = {} end
      local marker = setmetatable({}, {__mode = "v"})
      local function count_cycle() cycles, marker[1] = cycles + 1, {} end
      for _ = 1, 600 do
        if not marker[1] then count_cycle() end
        local _ = block + #heap % 2
      end
      print(cycles, st.memory().peak)
    ]]:match "(%S+)%s+(%S+)"
    assert.is_true(tonumber(cycles) > 10 and tonumber(cycles) < 100, cycles)
    assert.is_true(tonumber(peak) < 40 * MB, peak)
  end)

  it("is not taken afresh for the partial totals of each reduction", function()
    local grown = run_alone [[
      local function resident() return io.open "/proc/self/status":read "*a":match "VmRSS:%s*(%d+) kB" * 1024 end
      local pixels = st.ones({600, 233, 3}, "uint8")
      pixels:mean{axis = {1, 2}}
      collectgarbage()
      collectgarbage "stop"
      local before = resident()
      for _ = 1, 300 do pixels:mean{axis = {1, 2}} end
      print(resident() - before)
    ]]
    if os.getenv "STRIATE_SANITIZER" then return end
    assert.is_true(tonumber(grown) < 8 * MB, grown)
  end)

  it("is counted by the byte, but for tiny tensors", function()
    local before = used()
    local t, tiny = st.zeros({1000}, "int16"), st.zeros{4}
    local views = {t:flip(1), t:pad{{1, 1}}, tiny:flip(1)}
    assert.equal(before + 2000, used())
    assert.is_true(st.memory().peak >= used() and #views == 3)
  end)

  it("goes at once with the last handle that is freed or closed #lua54", function()
    local before = used()
    local t = st.range(1, 1000)
    helpers.closing(t:flip(1), function(view)
      t:free()
      t:free()
      assert.equal(1000, view[1])
      assert.equal(before + 8000, used())
    end)
    assert.equal(before, used())
    helpers.raises(function()
      helpers.closing(st.zeros{1000}, function() error "left early" end)
    end, "left early")
    assert.equal(before, used())
  end)

  it("cannot be reached through a freed handle", function()
    for _, t in ipairs{st.zeros{2}, st.zeros{2000}, st.zeros{2}:flip(1)} do
      t:free()
      assert.is_true(st.is_tensor(t))
      for _, use in ipairs{st.sum, tostring, t.shape, t.flatten, function() return t[1] end} do
        helpers.raises(function() return use(t) end, "the tensor has been freed")
      end
    end
  end)

  it("is collected when a request is over the limit, and then refused", function()
    helpers.within_memory(MB, function(limit)
      for _ = 1, 20 do st.zeros({math.floor(MB / 3)}, "uint8") end
      local kept = st.zeros({MB}, "uint8")
      helpers.raises(function() return kept + 1 end, "add: not enough memory", MB .. " bytes",
        "limit of " .. limit)
      assert.equal(limit, used())
      assert.equal(0, kept:add_(0):sum())
    end)
  end)

  it("is not needed for small Lua values, though the limit bounds large ones", function()
    run_alone [[
      local row, rows, wide = st.ones{100}, st.zeros{2, 100}, st.ones{1}:broadcast_to{MB}
      local line, values = rows:flatten(), wide:narrow(1, 1, 100000):totable()
      st.set_memory_limit(0)
      assert(st.stack({row, row}, {out = rows}):sum() == 200)
      assert(st.concat({row, row}, {out = line}) == line)
      assert(st.tensor{1, 2}[2] == 2 and #rows:totable()[2] == 100 and #row:tobytes() == 800)
      rows[{1, {1, 2}}] = {5, 6}
      assert(line[2] == 6)
      for use, value in pairs{[wide.totable] = wide, [wide.tobytes] = wide, [st.tensor] = values} do
        assert(select(2, pcall(use, value)):find "more than the memory limit of 0")
      end
    ]]
  end)

  it("has a limit that starts within the machine, and takes only byte counts", function()
    local installed = helpers.read_file "/proc/meminfo":match "MemTotal:%s*(%d+) kB" * 1024
    local limit = tonumber(run_alone "print(st.memory().limit)")
    assert.is_true(limit > 0 and limit <= installed)
    helpers.raises(function() st.empty({two_to(50)}, "uint8") end, "not enough memory")
    for _, bad in ipairs{-1, 1.5, 0 / 0, "1000"} do
      helpers.raises(function() st.set_memory_limit(bad) end, "set_memory_limit: the limit")
    end
  end)

  it("is reused from a cache, which is bounded and yields to the limit", function()
    run_alone [[
      st.empty{MB}:free()
      assert(st.memory().cached == 8 * MB)
      local again = st.empty{MB}
      assert(st.memory().cached == 0)
      local many = {}
      for i = 1, 24 do many[i] = st.empty{(4 + i % 3) * MB} end
      for _, t in ipairs(many) do t:free() end
      assert(st.memory().cached > 0 and st.memory().cached <= 512 * MB)
      st.set_memory_limit(50 * MB)
      assert(st.memory().cached + again:nbytes() <= 50 * MB)
    ]]
  end)

  it("is left alone while the collector is stopped", function()
    run_alone [[
      collectgarbage "stop"
      for _ = 1, 10 do st.empty{8 * MB} end
      st.set_memory_limit(650 * MB)
      assert(not pcall(st.empty, {8 * MB}))
      assert(st.memory().used == 640 * MB and not collectgarbage "isrunning")
      collectgarbage()
      assert(st.memory().used == 0)
    ]]
  end)

  it("can be freed by a finalizer in the middle of any call", function()
    run_alone [[
      collectgarbage("incremental", 100, 400)
      local twice = st.fuse(function(x) return x * 2 end)
      local uses = {
        st.sum, st.neg, st.tensor, st.ones_like, twice, tostring, st.cumsum,
        function(t) return t:totable() end, function(t) return t:flip(1):tobytes() end,
        function(t) return t:pad{{1, 1}} + t[1] end, function(t) return t:reshape{2, -1}[1] end,
        function(t) return twice(t, {out = t}) end, function(t) t[{{1, 2}}] = {1, 1} end,
        function(t) return t + t end, function(t) return 2 / t end,
      }
      for round = 1, 50 * #uses do
        local t, use = st.ones{round % 2 == 0 and 4 or 40}, uses[round % #uses + 1]
        setmetatable({}, {__gc = function() t:free() end})
        local _, message = pcall(function() for _ = 1, 1e6 do use(t) end end)
        assert(message:find "has been freed", message)
      end
      collectgarbage()
      assert(st.memory().used == 0)
    ]]
  end)

  it("can be freed by the collection that a refused request brings about", function()
    run_alone [[
      local t = st.ones{1000}
      st.set_memory_limit(10000)
      collectgarbage()
      setmetatable({}, {__gc = function() t:free() end})
      local ok, message = pcall(st.neg, t)
      assert(not ok and message:find "has been freed", message)
    ]]
  end)
end)

describe("the thread count", function()
  it("starts at the processors that the process may use, or STRIATE_THREADS", function()
    local report = "print(st.threads())"
    local first = helpers.read_file "/proc/self/status":match "Cpus_allowed_list:%s*(%d+)"
    assert.equal("1\n", run_alone(report, "STRIATE_THREADS= taskset -c " .. first))
    assert.equal("5\n", run_alone(report, "STRIATE_THREADS=5"))
    local ok, output = helpers.run_lua("require 'striate'", "STRIATE_THREADS=0")
    assert.is_false(ok)
    assert.matches("STRIATE_THREADS must be from 1 to 256, got '0'", output, 1, true)
  end)

  it("can be set within its bounds", function()
    assert.equal(3, helpers.with_threads(3, function() return st.threads() end))
    for _, bad in ipairs{0, 257, 1.5} do
      helpers.raises(function() st.set_threads(bad) end, "set_threads: ", "got " .. bad)
    end
  end)

  it("starts no thread on loading, nor for tiny tensors", function()
    assert.equal("1\n", run_alone([[
      local t = st.tensor{1, 2, 3}
      for _ = 1, 10000 do t = (t + t:sum()) % 7 end
      print(io.open "/proc/self/status":read "a":match "Threads:%s*(%d+)")
    ]], "STRIATE_THREADS=4"))
  end)
end)

describe("st.clock", function()
  it("counts wall time, not the processor's", function()
    local start = st.clock()
    helpers.shell "sleep 0.02"
    assert.is_true(st.clock() - start >= 0.02)
  end)
end)
