-- Products, convolutions and resizing on a device, against the CPU.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local rng = st.random(1)

-- Small whole numbers, so that float sums are exact in any order.
local function sample(shape, dtype)
  return rng:integers(-3, 4, shape):astype(dtype)
end

-- Integers from the whole range of their dtype.
local function noise(shape, dtype)
  return rng:integers(math.mininteger, math.maxinteger, shape):astype(dtype)
end

devices.describe_device("networks", function(device)
  local function agrees(body, ...)
    devices.assert_agrees(device, nil, body, ...)
  end

  local function multiplies(make, dtype, a_shape, b_shape)
    agrees(st.matmul, make(a_shape, dtype), make(b_shape, dtype))
  end

  local function convolves(make, dtype, images_shape, weights_shape, settings)
    agrees(function(images, weights, bias)
      settings.bias = nil
      local plain = images:conv2d(weights, settings)
      settings.bias = bias:narrow(1, 2, #weights)
      return plain, images:conv2d(weights, settings)
    end, make(images_shape, dtype), make(weights_shape, dtype), make({weights_shape[1] + 1}, dtype))
  end

  local function resizes(image, mode, ...)
    for _, size in ipairs{...} do
      agrees(function(t) return t:resize(size, {mode = mode}) end, image)
    end
  end

  describe("matmul #shaped", function()
    it("wraps integers around the edges of tiles #oclgrind", function()
      multiplies(noise, "int32", {33, 19}, {19, 10})
    end)

    it("multiplies batches of tiny matrices, with any axes broadcast #oclgrind", function()
      multiplies(noise, "int32", {2, 1, 3, 2, 3}, {3, 1, 3, 2})
      multiplies(noise, "int32", {5}, {5})
      agrees(st.dot, noise({2, 3, 4}, "int32"), noise({2, 4, 2}, "int32"))
    end)

    it("reads views where they lie, and overwrites NaN in out", function()
      agrees(function(a, b, out)
        local left, right = a:narrow(3, 2, 37):transpose(1, 2), b:transpose(2, 3):flip(1)
        st.matmul(left, right, {out = out[2]})
        return out, left[2]:matmul(right[3])
      end, sample({70, 3, 40}, "float32"), sample({3, 131, 37}, "float32"),
        st.full({2, 3, 70, 131}, 0 / 0, "float32"))
    end)

    it("makes large products, and carries long sums from launch to launch", function()
      multiplies(noise, "int32", {300, 41}, {41, 260})
      multiplies(noise, "int32", {9, 33000}, {33000, 11})
    end)
  end)

  describe("matmul", function()
    it("reduces products with a vector, and a few long sums", function()
      multiplies(sample, "float32", {5000}, {5000})
      multiplies(sample, "float32", {2, 30, 70}, {70})
      multiplies(sample, "float32", {3, 5000}, {5000, 2})
    end)

    it("takes empty and chained factors, and an out that is one of them", function()
      agrees(function(t)
        local none, copy = t:narrow(2, 1, 0), t:copy()
        return none:matmul(none:transpose()), none:transpose():matmul(t),
          t:pad{{1, 0}, {0, 0}}:matmul(t), copy:matmul(copy, {out = copy})
      end, noise({4, 4}, "int32"))
    end)

    it("gives the CPU's errors, and refuses to mix devices", function()
      local here = st.ones({1, 1, 2, 3}, "int32")
      local there = here:to(device)
      helpers.raises(function() there:matmul(there) end, "the inner lengths are 3 and 2")
      helpers.raises(function() there:conv2d(there, {dilation = 2}) end, "does not fit")
      helpers.raises(function() there:resize{2, 2} end, "must be height x width")
      for _, name in ipairs{"matmul", "dot", "conv2d"} do
        helpers.raises(function() st[name](there, here) end, "different devices")
        helpers.raises(function() st[name](here, there) end, "different devices")
      end
      helpers.raises(function() there:conv2d(there, {bias = st.ones{1}}) end, "different devices")
    end)
  end)

  describe("conv2d #shaped", function()
    local uneven = {stride = {2, 1}, padding = {1, 2}, dilation = {1, 2}}

    it("runs a few filters directly #oclgrind", function()
      convolves(noise, "int32", {2, 2, 5, 6}, {3, 2, 2, 3}, uneven)
    end)

    it("runs many filters in tiles #oclgrind", function()
      convolves(noise, "int32", {2, 2, 4, 3}, {5, 2, 2, 2}, uneven)
    end)

    it("runs groups in both ways, with an uneven padding #oclgrind", function()
      convolves(noise, "int32", {2, 6, 3, 4}, {6, 2, 2, 3}, {groups = 3, padding = "same"})
      convolves(noise, "int32", {2, 4, 4, 3}, {10, 2, 2, 2}, {groups = 2, padding = "same"})
    end)

    it("covers many tiles in float32", function()
      convolves(sample, "float32", {3, 5, 21, 19}, {70, 5, 3, 3}, uneven)
    end)
  end)

  describe("conv2d", function()
    it("takes views, and images with no channels or no pixels", function()
      agrees(function(t, weights)
        return t:permute{3, 1, 2}:conv2d(weights:flip(4)),
          t:narrow(1, 1, 0):conv2d(weights:narrow(2, 1, 0), {bias = t[1][1]}),
          t:narrow(1, 1, 0):permute{3, 1, 2}:conv2d(weights, {padding = 1})
      end, noise({4, 5, 3}, "int32"), noise({3, 3, 2, 2}, "int32"))
    end)

    it("counts positions in 64 bits where the padding needs that", function()
      local far = 2 ^ 33
      convolves(noise, "int32", {1, 3, 4}, {2, 1, 2, 2}, {padding = {far, 0}, stride = {far, 1}})
    end)
  end)

  describe("resize #shaped", function()
    it("blends uint8 as the CPU does #oclgrind", function()
      resizes(noise({5, 7, 3}, "uint8"), "linear", {11, 24}, {2, 3}, {5, 7})
    end)

    it("picks the CPU's nearest pixels", function()
      resizes(noise({49, 98, 2}, "uint8"), "nearest", {1, 1}, {21, 1100}, {147, 14})
    end)
  end)

  describe("resize", function()
    it("gives the CPU's float32 bits from any view, and keeps infinities", function()
      local image = rng:normal({9, 13, 2}, "float32")
      image:set(3, 3, 1, math.huge)
      agrees(function(t)
        return t:resize{27, 39}, t:transpose(1, 2):flip(3):resize{7, 700},
          t:select(3, 2):pad{{1, 1}, {0, 2}}:resize{4, 4}
      end, image)
    end)

    it("rounds wide integers as float64 does, with or without fp64", function()
      local image = noise({6, 5}, "int64")
      image[1], image[2], image[3], image[4] = math.maxinteger, math.mininteger, {1, 2, 3, 4, 5}, -2
      resizes(image, "linear", {18, 10}, {7, 3})
    end)
  end)

  -- Each of these takes another way through the kernels, or through the casts around them.
  for _, dtype in ipairs{"bool", "int8", "uint16", "uint32", "uint64", "float16", "float64"} do
    local tags = dtype == "float64" and " #fp64" or " #slow"
    it("multiplies, convolves and resizes " .. dtype .. tags, function()
      local make = dtype:find "int" and noise or sample
      for _, body in ipairs{
        function() multiplies(make, dtype, {17, 9}, {9, 18}) end,
        function() convolves(make, dtype, {2, 4, 5}, {2, 2, 2, 2}, {}) end,
        function() resizes(make({4, 5}, dtype), "linear", {7, 9}) end,
      } do
        devices.computing_in(device, dtype, body)
      end
    end)
  end

  describe("through CLBlast", function()
    local function run(script, environment)
      return helpers.run_lua(script, "STRIATE_OPENCL_GEMM=clblast " .. environment)
    end

    it("names the library when it is absent, and needs none for integers", function()
      helpers.with_folder(function(folder)
        helpers.write_file(folder .. "/libclblast.so.1", "")
        local _, output = run([[
          local t = require "striate".ones({20, 20}, {dtype = "int32", device = "opencl"})
          print(t:matmul(t):get(1, 1), pcall(t.matmul, t:bitcast "float32", t:bitcast "float32"))
        ]], ('LD_LIBRARY_PATH=%s:"$LD_LIBRARY_PATH"'):format(helpers.quote(folder)))
        assert.matches("^20\tfalse\t.*needs CLBlast: install the package libclblast%-dev", output)
      end)
    end)

    it("agrees with the CPU, and leaves the host as it was #slow", function()
      local layer = helpers.build .. "/opencl_layer.so"
      -- With its optimiser on, PoCL takes minutes over CLBlast's kernels.
      local is_cpu = st.devices()[tonumber(device:match "%d+")].type == "cpu"
      local _, output = run(('loadfile "spec/opencl/clblast_jobs.lua"(%q)'):format(layer),
        ("OPENCL_LAYERS=%s %s"):format(helpers.quote(layer),
          is_cpu and "CLBLAST_BUILD_OPTIONS='-w -cl-opt-disable '" or ""))
      assert.equal("done\n", output)
    end)
  end)

  devices.repeat_in_gpu_shape("spec/opencl/device_network_spec.lua", "shaped")
end)
