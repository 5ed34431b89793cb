-- Devices as scripts and hosts see them: finding one, memory, and every way to fail.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local prelude = [[
  local st = require "striate"
  local function raises(body, ...)
    local ok, message = pcall(body)
    assert(not ok, "expected an error")
    for _, piece in ipairs{...} do assert(message:find(piece, 1, true), message) end
  end
]]

-- Runs a script in a new process, where the CPU must still work afterwards.
local function passes(script, environment)
  local source = prelude .. script .. "\nprint(st.range(1, 100):sum())"
  local ok, output = helpers.run_lua(source, environment)
  assert.is_true(ok, output)
  assert.matches("5050\n$", output)
  return output
end

describe("without OpenCL", function()
  local function finds_none(environment, reason)
    passes(([[
      assert(#st.devices() == 0)
      st.synchronize()
      raises(function() st.ones{2}:to "opencl" end, "to: there is no OpenCL device", %q)
    ]]):format(reason), environment)
  end

  it("says that there is no loader", function()
    helpers.with_folder(function(folder)
      helpers.write_file(folder .. "/libOpenCL.so.1", "")
      finds_none(('LD_LIBRARY_PATH=%s:"$LD_LIBRARY_PATH"'):format(helpers.quote(folder)), "no OpenCL loader")
    end)
  end)

  it("loads nothing until a device is named", function()
    passes [[
      st.synchronize()
      assert(not io.open "/proc/self/maps":read "a":find "libOpenCL")
    ]]
  end)

  devices.describe_device("but with its loader,", function()
    it("says that there is no driver", function()
      helpers.with_folder(function(folder)
        finds_none("OCL_ICD_VENDORS=" .. helpers.quote(folder), "no OpenCL driver")
      end)
    end)

    it("says how to name NVIDIA's driver when nothing registers it", function()
      helpers.with_folder(function(folder)
        helpers.write_file(folder .. "/libnvidia-opencl.so.1", helpers.read_file(helpers.build .. "/opencl_layer.so"))
        finds_none(('OCL_ICD_VENDORS=%s LD_LIBRARY_PATH=%s:"$LD_LIBRARY_PATH"'):format(folder, folder),
          "set OCL_ICD_VENDORS=libnvidia-opencl.so.1")
      end)
    end)
  end)
end)

devices.describe_device("a device", function(device)
  it("is listed with its facts", function()
    for number, facts in ipairs(st.devices()) do
      assert.equal("opencl:" .. number, facts.id)
      assert.matches("%w", facts.name)
      assert.is_true(({gpu = true, cpu = true, other = true})[facts.type])
      assert.is_true(math.type(facts.memory) == "integer" and facts.memory > 1 << 20)
      assert.is_boolean(facts.fp64)
    end
  end)

  it("holds tensors of every dtype, and gives back their elements and bytes", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local t = st.tensor({{0, 1, 2}, {3, 0, 5}}):astype(dtype)
      local moved = t:to(device)
      assert.equal(moved, moved:to(device))
      assert.equal(device, moved:device())
      assert.tensor_equal(t, moved:to "cpu")
      moved:set(2, 2, t:get(1, 2))
      assert.equal(t:get(1, 2), moved[{2, 2}])
      assert.equal(t[1]:tobytes(), moved[1]:tobytes())
    end
  end)

  it("holds empty tensors", function()
    local empty = st.zeros({4, 0}, {device = device})
    assert.same({0, 4}, (empty + empty):transpose():copy():cumsum():to "cpu":shape())
  end)

  it("refuses unknown names, mixed operands and oversized buffers", function()
    local t = st.ones{2}
    for _, name in ipairs{"opencl:0", "opencl:", "opencl:1x", "opencl:-1", "opencl2"} do
      helpers.raises(function() t:to(name) end, "unknown device '" .. name .. "'")
    end
    helpers.raises(function() t:to "opencl:999" end, "there is no device 'opencl:999'")
    helpers.raises(function() return t + t:to(device) end, "different devices", device)
    helpers.raises(function() st.empty({1 << 50}, {device = device}) end,
      "9007199254740992 bytes are more than", "one buffer on " .. device)
  end)

  it("refuses a bad STRIATE_DEVICE", function()
    passes([[raises(function() st.ones{1}:to "opencl" end, "'gpu' in STRIATE_DEVICE")]],
      "STRIATE_DEVICE=gpu")
    passes([[
      raises(function() st.ones{1}:to "opencl" end, "no device 'opencl:99' in STRIATE_DEVICE")
      assert(st.ones{1}:to "opencl:1":device() == "opencl:1")
    ]], "STRIATE_DEVICE=opencl:99")
  end)

  it("counts its memory, and collects to stay within the limit", function()
    collectgarbage()
    local before = st.memory().used
    local t = st.empty({1 << 20}, {dtype = "uint8", device = device})
    assert.equal(before + (1 << 20), st.memory().used)
    helpers.within_memory(4 << 20, function()
      for _ = 1, 50 do t:copy() end
      helpers.raises(function() st.empty({1 << 20}, {device = device}) end, "memory limit")
    end)
    t:free()
    collectgarbage()
    assert.equal(before, st.memory().used)
  end)

  it("bounds a loop of temporaries with no limit set", function()
    local most, before = 0, st.memory().used
    for _ = 1, 100 do
      st.empty({64 << 20}, {dtype = "uint8", device = device})
      most = math.max(most, st.memory().used - before)
    end
    assert.is_true(most < 1 << 30, most)
  end)

  -- A sanitizer maps terabytes, and so do some drivers of cards.
  if st.devices()[tonumber(device:match "%d+")].name:find "^pthread" and not os.getenv "STRIATE_SANITIZER" then
    -- PoCL aborts if it has no room to compile, so the first sum builds all that the rest launches.
    -- It also aborts if it cannot allocate in the way that a GPU's shape asks for.
    it("raises an error when PoCL runs out of address space, and then works", function()
      passes([[
        local settings, kept = {dtype = "uint8", device = "opencl"}, {}
        assert(st.ones({5e7}, settings):sum() == 5e7)
        raises(function()
          for i = 1, 100 do kept[i] = st.ones({5e7}, settings) end
        end, "not enough memory")
        for _, t in ipairs(kept) do t:free() end
        assert(st.ones({5e7}, settings):sum() == 5e7)
      ]], "STRIATE_OPENCL_SHAPE=cpu POCL_MAX_PTHREAD_COUNT=2 prlimit --as=1258291200")
    end)
  end

  it("runs the example", function()
    local ok, output = helpers.shell(helpers.lua .. " examples/device.lua")
    assert.is_true(ok, output)
    assert.matches("agrees with the CPU: true", output)
  end)

  describe("under a layer that watches the driver", function()
    local layer = helpers.build .. "/opencl_layer.so"

    local function watched(script, environment)
      return passes(([[
        local layer = assert(package.loadlib(%q, "luaopen_layer"))()
        local function moved(data, dtype) return st.tensor(data, dtype or "int32"):to "opencl" end
      ]]):format(layer) .. script, ("OPENCL_LAYERS=%s %s"):format(helpers.quote(layer), environment or ""))
    end

    it("leaves the host's signal handlers, and prints nothing", function()
      assert.equal("5050\n", watched [[
        layer.handle_signals()
        local before = layer.signals()
        local t = moved{7, -2147483648} // moved{0, -1}
        assert(t[1] == 0 and t[2] == -2147483648)
        assert(layer.signals() == before, layer.signals())
      ]])
    end)

    it("builds once for any shape and number, and reuses buffers", function()
      watched [[
        local f = st.fuse(function(x, k) return x * k + 1 end)
        f(moved{1, 2, 3}, 2)
        local builds = layer.counts()
        assert(f(moved{{1, 2}, {3, 4}}, 5):get(2, 2) == 21 and f(moved{6}, -1):item() == -5)
        local t = st.ones({9, 1000}, "int32"):to "opencl"
        local _, _, made = layer.counts()
        for k = 1, 600 do f(t[{{2, 9}}], k):free() end
        local builds_after, _, made_after = layer.counts()
        assert(builds_after == builds and made_after == made + 1)
      ]]
    end)

    it("gives every buffer back when the state closes", function()
      local _, output = helpers.run_lua(([[
        local layer = assert(package.loadlib(%q, "luaopen_layer"))()
        last = setmetatable({}, {__gc = function() print("alive", (select(2, layer.counts()))) end})
        local st = require "striate"
        kept = st.ones{100}:to "opencl"
        kept:pad{{1, 1}}:copy():free()
        print("made", (select(3, layer.counts())))
      ]]):format(layer), "STRIATE_OPENCL_SHAPE=cpu OPENCL_LAYERS=" .. helpers.quote(layer))
      -- They are the two tensors, the table of the padded view, and the memory that uploads go through.
      assert.equal("made\t4\nalive\t0\n", output)
    end)

    it("names a failed call, quotes a failed build, and recovers", function()
      watched [[
        local t = moved{1, 2}
        local function divide() return t // t end
        layer.fail("build", 1)
        raises(divide, "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE", "planted_mistake")
        layer.fail("launch", 1, -5)
        raises(divide, "idiv: clEnqueueNDRangeKernel failed with CL_OUT_OF_RESOURCES (-5)")
        layer.fail("launch", 1, -4)
        assert(divide()[2] == 1)
        layer.fail("create", 2, -4)
        assert(moved{1, 2, 3}[3] == 3)
        collectgarbage()
        local used = st.memory().used
        layer.fail("create", 99, -4)
        raises(function() moved{1, 2, 3, 4} end, "not enough memory on the device: clCreateBuffer")
        assert(st.memory().used == used)
      ]]
    end)

    if os.getenv "STRIATE_NVIDIA_COMPILER" then
      it("fails a build that only NVIDIA's compiler refuses", function()
        local output = passes(([[
          local t = st.ones{2}:to "opencl"
          assert(package.loadlib(%q, "luaopen_layer"))().fail("variadic", 1)
          raises(function() return t + t end, "clBuildProgram failed")
        ]]):format(layer))
        assert.matches("variadic macros not supported", output)
      end)
    end

    it("collects when the device is full", function()
      watched [[
        layer.pretend("GLOBAL_MEM_SIZE", 100000)
        local settings = {dtype = "uint8", device = "opencl"}
        for i = 1, 20 do st.empty({40000 + i}, settings) end
        local kept = st.empty({70000}, settings)
        raises(function() kept:copy() end, "not enough memory on opencl:1", "70000 of its 100000")
      ]]
    end)

    it("gives up its spare buffers for the table of a padded view", function()
      watched([[
        local t, out = moved{1, 2}, moved{9, 9, 9, 9}
        for _, status in ipairs{-4, -5} do
          for length = 1000, 1001 do st.empty({length}, {device = "opencl"}):free() end
          local _, before = layer.counts()
          layer.fail("create", 1, status)
          t:pad({{1, 1}}, {value = status}):copy{out = out}
          assert(select(2, layer.counts()) < before)
          assert(out[1] == status and out[3] == 2)
        end
      ]], "STRIATE_OPENCL_SHAPE=cpu")
    end)

    it("reuses large buffers, also for slightly smaller tensors", function()
      watched [[
        for extra = 3, 1, -1 do st.empty({6e8 + extra}, {dtype = "uint8", device = "opencl"}):free() end
        assert(select(3, layer.counts()) == 1)
      ]]
    end)

    it("lets a card hold more than the machine, unless a limit is set", function()
      watched [[
        layer.pretend("HOST_UNIFIED_MEMORY", 0)
        layer.pretend("GLOBAL_MEM_SIZE", math.floor(2 ^ 50))
        layer.fail("shrink", 1e6)
        local machine, kept, settings = st.memory().limit, {}, {dtype = "uint8", device = "opencl"}
        while st.memory().used <= machine do kept[#kept + 1] = st.empty({2 ^ 28}, settings) end
        assert(st.ones{1000}:sum() == 1000)
        st.set_memory_limit(machine - 1)
        raises(function() st.empty({1000}, settings) end, "memory limit")
        st.set_memory_limit(machine)
      ]]
    end)

    it("uploads to a card without waiting, and moves any length whole", function()
      watched [[
        layer.pretend("HOST_UNIFIED_MEMORY", 0)
        local sent = {}
        for i, length in ipairs{1, 70001, 2 ^ 22, 2 ^ 22 + 1, 3, 5 * 2 ^ 22 + 7, 2 ^ 22 - 5} do
          local bytes = st.random(i):integers(1, 255, {length}, "uint8")
          sent[i] = {bytes:copy(), bytes:to "opencl"}
          bytes:fill(0)
        end
        local uploads, blocking = layer.transfers()
        assert(uploads > #sent and blocking == 0)
        for _, pair in ipairs(sent) do assert(st.equal(pair[1], pair[2]:to "cpu")) end
      ]]
    end)

    it("reports a transfer that failed, and then makes others", function()
      watched [[
        layer.pretend("HOST_UNIFIED_MEMORY", 0)
        local t = st.range(1, 2 ^ 22, "int64")
        layer.fail("event", 1)
        raises(function() t:to "opencl" end, "clWaitForEvents failed")
        assert(st.equal(t, t:to "opencl":to "cpu"))
      ]]
    end)

    it("repeats no call that has overwritten part of an input", function()
      watched [[
        local function add_flipped(device, spared)
          local padded = st.ones({128, 128}, "int32"):to(device):pad{{1, 1}, {1, 1}}
          local y = st.range(1, 130 * 130, "int32"):reshape{130, 130}:to(device)
          layer.fail("launch", 2, -4, spared)
          st.add(padded, y:flip(1), {out = y})
          layer.fail("", 0)
          return y:to "cpu"
        end
        for spared = 0, 5 do assert(st.equal(add_flipped("cpu", 0), add_flipped("opencl", spared))) end
      ]]
    end)

    it("repeats no scan or softmax on a source that it has overwritten", function()
      for shape, name in pairs{cpu = "cumsum", gpu = "softmax"} do
        watched(("local name = %q"):format(name) .. [[
          for spared = 0, 2 do
            local t = st.range(1, 8, "float32"):to "opencl"
            local expected = st[name](t:flip(1))
            layer.fail("launch", 2, -4, spared)
            st[name](t:flip(1), {out = t})
            layer.fail("", 0)
            assert(t:tobytes() == expected:tobytes())
          end
        ]], "STRIATE_OPENCL_SHAPE=" .. shape)
      end
    end)

    it("launches one kernel on a GPU for a padded view, with its borders", function()
      watched([[
        local padded = st.ones({200, 200}, "int32"):to "opencl":pad{{1, 1}, {1, 1}}
        layer.activity()
        local sums, doubled = padded:unfold(1, 3):unfold(2, 3):sum{axis = {3, 4}}, padded * 2
        assert(layer.activity() == 2)
        assert(sums:get(1, 1) == 4 and sums:get(2, 2) == 9 and doubled:sum() == 2 * 200 * 200)
      ]], "STRIATE_OPENCL_SHAPE=gpu")
    end)

    it("uploads no table twice", function()
      watched [[
        local t = moved({0.5, 1.5, 1.75}, "float32")
        local function count_and_pad()
          layer.transfers()
          local counts, padded = t:histogram{bins = 2, range = {0, 2}}, t:pad{{1, 1}}:copy()
          local uploads, blocking = layer.transfers()
          assert(counts[2] == 2 and padded[2] == 0.5 and blocking == 0)
          return uploads
        end
        assert(count_and_pad() > 1)
        assert(count_and_pad() == 1, "only the edges, which are a result, are uploaded again")
        for value = 1, 40 do assert(t:pad({{1, 1}}, {value = value}):copy()[1] == value) end
        assert(count_and_pad() >= 1)
      ]]
    end)

    it("queues few commands for an in-place transpose #slow", function()
      watched [[
        for _, shape in ipairs{{4099, 4001}, {3000, 5003}, {1000003, 17}} do
          local t = st.random(1):integers(0, 255, shape, "uint8")
          local there = t:to "opencl"
          layer.activity()
          layer.transfers()
          there = st.inplace.transpose(there)
          local commands = layer.activity() + select(4, layer.transfers())
          assert(commands <= 100, commands)
          assert(st.equal(there:to "cpu", t:transpose()))
        end
      ]]
    end)

    it("tells a driver that fails to list its devices from one that has none", function()
      for status, reason in pairs{[-1] = "list no device", [-6] = "clGetDeviceIDs failed"} do
        watched(([[
          layer.fail("list", 99, %d)
          raises(function() moved{1} end, "no OpenCL device", %q)
        ]]):format(status, reason))
      end
    end)

    it("leaves out a device that cannot compile", function()
      watched [[
        layer.fail("build", 99)
        assert(#st.devices() == 0)
        raises(function() moved{1} end, "no OpenCL device", "does not work: clBuildProgram")
      ]]
    end)

    it("leaves out a device that would give wrong numbers, or cannot hold the kernels", function()
      for _, case in ipairs{
        {"VERSION", "OpenCL 1.1 old", "it has OpenCL 1.1 old, and 1.2 is needed"},
        {"ENDIAN_LITTLE", 0, "big-endian"},
        {"SINGLE_FP_CONFIG", 8, "do not round to nearest"},
        {"MAX_PARAMETER_SIZE", 256, "256 bytes for arguments"},
        {"LOCAL_MEM_SIZE", 1024, "1024 of local memory"},
      } do
        watched(([[
          layer.pretend(%q, %q)
          raises(function() moved{1} end, "no OpenCL device", %q)
        ]]):format(table.unpack(case)))
      end
    end)

    it("moves float64 without fp64, and refuses to compute with it", function()
      watched [[
        layer.pretend("DOUBLE_FP_CONFIG", 0)
        assert(not st.devices()[1].fp64)
        local t = moved({{0.1, 2}, {3, 4}}, "float64")
        t[2]:fill(0.3)
        assert(st.equal(t:to "cpu":transpose(), t:transpose():to "cpu") and t:get(2, 1) == 0.3)
        for _, body in ipairs{st.sqrt, st.sum, st.cumsum, function() return moved{1} / 2 end} do
          raises(function() body(t) end, "cannot compute in float64", "no fp64")
        end
      ]]
    end)

    for _, shape in ipairs{"cpu", "gpu"} do
      for _, group in ipairs{shape == "cpu" and "endless" or "endless #slow", "large #slow"} do
        it(("slices long jobs, in %s launch shapes: %s"):format(shape, group), function()
          watched(('loadfile "spec/opencl/long_jobs.lua"(layer, %q)'):format(group:match "%a+"),
            "STRIATE_OPENCL_SHAPE=" .. shape)
        end)
      end
    end

    it("is an error in a forked child, where the CPU still works", function()
      watched [[
        local t = moved{1, 2}
        assert(layer.in_child(function()
          for _, body in ipairs{t.copy, t.totable, t.sum} do
            raises(function() body(t) end, "forked")
          end
          raises(st.devices, "forked")
          raises(st.synchronize, "forked")
          assert(st.ones{3}:sum() == 3)
        end))
        assert(t:copy()[2] == 2)
      ]]
    end)
  end)
end)
