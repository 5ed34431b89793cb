-- The transforms on a device, against the definition and against the CPU.
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local support = require "spec.fourier.support"
local st = require "striate"
local fft, close, random = st.fft, support.close, support.random

devices.describe_device("st.fft", function(device)
  local single, double = support.precisions[1], support.precisions[2]

  it("agrees with the definition for every radix, in rows and in columns", function()
    for _, n in ipairs{1, 6, 32, 35, 44} do
      local check = support.line_checker(3, n, single)
      check(device, 2)
      check(device, 1)
    end
    support.line_checker(1, 257, single)(device, 2)
  end)

  it("runs each kind of pass, and several passes in place #oclgrind", function()
    local z, x = random({280, 2}, "complex64"), random({2, 66}, "float32")
    close(fft.fft2(z), fft.fft2(z:to(device)))
    close(x, fft.irfft(fft.rfft(x:to(device))))
  end)

  it("takes several passes for long lines, of any length", function()
    for _, n in ipairs{251 * 6, 4096, 10007, 44100, 2 ^ 17} do
      for axis, shape in ipairs{{n, 3}, {2, n}} do
        local x = random(shape, "float32")
        local half = fft.rfft(x:to(device), axis)
        close(fft.rfft(x, axis), half)
        close(x, fft.irfft(half, {n = n, axis = axis}))
      end
    end
  end)

  it("goes through a batch that outgrows its scratch a part at a time #slow", function()
    local x = random({1, 8192}, "float32") * st.range(1, 1100, "float32"):unsqueeze(2)
    for axis, t in ipairs{x:transpose():copy(), x} do
      local there, expected = t:to(device), fft.rfft(t, axis)
      close(expected, helpers.within_memory(expected:nbytes() + 2 ^ 26 + 2 ^ 20, function()
        return fft.rfft(there, axis)
      end))
    end
  end)

  it("computes in double precision if it has fp64", function()
    devices.computing_in(device, "complex128", function()
      for _, n in ipairs{120, 77, 257} do support.line_checker(2, n, double)(device, 2) end
    end)
  end)

  it("reads views, pads, scales and ignores stray imaginary parts as the CPU does", function()
    local z = random({4, 6, 10}, "complex64")
    for _, run in ipairs{
      function(t) return fft.fft(t:permute{2, 1, 3}, {n = 16, norm = "ortho"}) end,
      function(t) return fft.ifft(t[2]:flip(2), {n = 7}) end,
      function(t) return fft.irfft(t:unfold(3, 4, 2), {n = 257}) end,
      function(t) return fft.irfftn(t, {shape = {5, 8}}) end,
    } do
      close(run(z), run(z:to(device)))
    end
    local bins = st.complex(st.tensor{4.0, 0, 2}, st.tensor{0 / 0, 0, 7}):astype "complex64"
    assert.same({1.5, 0.5, 1.5, 0.5}, fft.irfft(bins:to(device), {n = 4}):totable())
  end)

  devices.repeat_in_gpu_shape("spec/fourier/device_spec.lua", "device")
end)
