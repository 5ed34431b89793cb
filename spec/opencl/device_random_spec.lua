-- Random numbers on a device, against the CPU's for the same seed.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local SEED = -0x123456789abcdef

devices.describe_device("random numbers", function(device)
  -- Calls a method of two equal generators, the second time on the device. Both have drawn before.
  local function draw_both(method, arguments, settings)
    local results = {}
    for i, home in ipairs{"cpu", device} do
      local rng, all = st.random(SEED), {table.unpack(arguments)}
      rng:permutation(0)
      settings.device, all[#all + 1] = home, settings
      results[i] = rng[method](rng, table.unpack(all))
      assert.equal(home, results[i]:device())
    end
    return results[1], results[2]:to "cpu"
  end

  local function same_bits(method, arguments, settings)
    local expected, actual = draw_both(method, arguments, settings)
    assert.tensor_equal(expected, actual)
    assert.is_true(expected:tobytes() == actual:tobytes(), "the signs of zeros differ")
  end

  local function uniform_agrees(dtype, count)
    for _, range in ipairs{{0, 1}, {-0.3, 7.1}, {1000, 1000.01}, {-1e-7, 3e-8}, {-2.5, -2.5},
      {1e-320, 0.1}} do
      same_bits("uniform", {{count}}, {low = range[1], high = range[2], dtype = dtype})
    end
  end

  local function normal_agrees(dtype, count, ulp)
    local expected, actual = draw_both("normal", {{count}}, {dtype = dtype})
    assert.tensor_close(expected, actual, {rtol = 8 * ulp, atol = 0})
    expected, actual = draw_both("normal", {{count}}, {dtype = dtype, mean = -3, std = 0.25})
    assert.tensor_close(expected, actual, {rtol = 8 * ulp, atol = 0})
  end

  describe("of each law #shaped", function()
    it("are the CPU's uniform values #oclgrind", function()
      uniform_agrees("float32", 77)
    end)

    it("are close to the CPU's normal values #oclgrind", function()
      normal_agrees("float32", 201, 2 ^ -23)
    end)

    it("are the CPU's integers, also where many words are rejected #oclgrind", function()
      for _, range in ipairs{{1, 6}, {-5, -5}, {math.mininteger, 1},
        {math.mininteger, math.maxinteger}} do
        same_bits("integers", {range[1], range[2], {3, 23}}, {})
      end
    end)

    it("are the CPU's permutation #oclgrind", function()
      for _, count in ipairs{0, 1, 2, 3, 300} do same_bits("permutation", {count}, {}) end
    end)

    it("cover many work-groups", function()
      same_bits("uniform", {{200003}}, {dtype = "float32", low = -0.1})
      same_bits("permutation", {200003}, {})
      normal_agrees("float32", 200003, 2 ^ -23)
    end)
  end)

  it("follow out's device and dtype, and write only there", function()
    devices.assert_agrees(device, nil, function(floats, integers)
      local rng = st.random(SEED)
      rng:uniform({5}, {out = floats[1]:narrow(1, 2, 5)})
      rng:uniform({7}, {out = floats[2]:flip(1)})
      rng:integers(1, 9, {4}, {out = integers:narrow(1, 2, 4)})
      rng:permutation(3, {out = integers:narrow(1, 7, 3)})
      return floats, integers
    end, st.zeros({2, 7}, "float32"), st.zeros({10}, "int64"))
  end)

  it("count an empty draw but not a refused one", function()
    local rng, model = st.random(1), st.random(1)
    helpers.raises(function() rng:permutation(2, {device = device, out = st.zeros{2}}) end,
      "different devices")
    helpers.raises(function() rng:integers(2, 1, {2}, {device = device}) end, "above high")
    assert.same({0, 3}, rng:normal({0, 3}, {dtype = "float32", device = device}):shape())
    model:normal{0}
    assert.tensor_equal(model:permutation(9), rng:permutation(9, {device = device}))
  end)

  it("are float64 by default, where the device has that #fp64", function()
    devices.computing_in(device, "float64", function() uniform_agrees(nil, 999) end)
    devices.computing_in(device, "float64", function() normal_agrees(nil, 999, 2 ^ -52) end)
  end)

  it("are the CPU's uniform values in 16-bit floats", function()
    uniform_agrees("float16", 9999)
    uniform_agrees("bfloat16", 9999)
  end)

  it("come in every other dtype #slow", function()
    for _, dtype in ipairs(helpers.integer_dtypes) do
      same_bits("integers", {dtype:find "^u" and 3 or -100, 127, {1001}}, {dtype = dtype})
    end
    same_bits("integers", {5, -7, {1001}}, {dtype = "uint64"})
    normal_agrees("bfloat16", 1001, 2 ^ -10)
  end)

  devices.repeat_in_gpu_shape("spec/opencl/device_random_spec.lua", "shaped")
end)
