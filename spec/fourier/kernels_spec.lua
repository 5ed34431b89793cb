-- The CPU's transforms, by each route and on each architecture, against the definition.
local helpers = require "spec.support.helpers"
local support = require "spec.fourier.support"
local st = require "striate"
require "striate.assertions"
local fft = st.fft

describe("the CPU's Fourier transforms", function()
  it("agree with the definition for every radix, in rows and in columns #math", function()
    local batches = {[1] = {1, 2, 3, 14, 64, 105, 127, 131, 262}, [5] = {4, 9, 22, 40}, [19] = {1, 6, 35, 32}}
    for count, lengths in pairs(batches) do
      for _, n in ipairs(lengths) do
        for _, precision in ipairs(support.precisions) do
          local check = support.line_checker(count, n, precision)
          helpers.each_arch(function()
            check("cpu", 2)
            if count > 1 then check("cpu", 1) end
          end)
        end
      end
    end
  end)

  it("agree with it for strided lines that are too long for a bundle", function()
    for _, n in ipairs{131, 134, 135} do
      for _, precision in ipairs(support.precisions) do support.line_checker(2, n, precision)("cpu", 1) end
    end
  end)

  it("agree with it at some bins of long lines and columns, and return to the values", function()
    for _, shape in ipairs{{1, 4096}, {1, 3 * 5 * 7 * 11 * 13}, {2, 25013}, {1, 100000}, {9, 2560}} do
      local n = shape[2]
      local bins = helpers.ints{0, 1, 77, math.floor(n / 3), math.floor(n / 2)}
      local z = support.random(shape, "complex128")
      local expected, real_expected = support.sums(z, bins), support.sums(z:real(), bins)
      for _, precision in ipairs(support.precisions) do
        local columns = z:transpose():astype(precision.complex)
        local spectrum, half = fft.fft(columns, 1), fft.rfft(columns:real():copy(), 1)
        support.close(expected:transpose(), spectrum:take(bins + 1))
        support.close(real_expected:transpose(), half:take(bins + 1))
        support.close(columns, fft.ifft(spectrum, 1))
        support.close(columns:real(), fft.irfft(half, {n = n, axis = 1}))
      end
    end
  end)

  it("give the same bits for any number of threads #threads", function()
    for _, shape in ipairs{{300, 100}, {40, 1000}, {100002}, {25013}} do
      local x = support.random(shape, "float32")
      local function round_trip() return fft.irfftn(fft.rfftn(x), {shape = shape}) end
      assert.tensor_equal(helpers.with_threads(1, round_trip), helpers.with_threads(3, round_trip))
    end
  end)

  it("count scratch and plans toward the memory limit, and give them back", function()
    local smooth, prime = st.ones({20000}, "complex64"), st.ones({20011}, "complex64")
    collectgarbage()
    local used = st.memory().used
    for _ = 1, 2 do
      helpers.within_memory(2 * smooth:nbytes(), function()
        assert.equal(20000, fft.fft(smooth)[1].re)
        helpers.raises(function() fft.fft(prime) end, "not enough memory")
      end)
      helpers.within_memory(14 * prime:nbytes(), function() assert.near(20011, fft.fft(prime)[1].re, 0.1) end)
    end
    collectgarbage()
    assert.equal(used, st.memory().used)
  end)

  it("stay right when there are more lengths than cached plans", function()
    for _ = 1, 2 do
      for n = 1, 40 do assert.near(n, fft.rfft(st.ones{n})[1].re, 1e-12) end
    end
  end)
end)
