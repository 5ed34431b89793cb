-- The functions of st.fft, and their settings.
local helpers = require "spec.support.helpers"
local support = require "spec.fourier.support"
local st = require "striate"
require "striate.assertions"
local fft, close, random = st.fft, support.close, support.random

local ALONG_ONE = {"fft", "ifft", "rfft", "irfft", "hfft", "ihfft"}
local ALONG_SEVERAL = {"fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"}

local function each_transform(body)
  for _, name in ipairs(ALONG_ONE) do body(name) end
  for _, name in ipairs(ALONG_SEVERAL) do body(name) end
end

local function takes_reals(name) return name:find "^rfft" or name == "ihfft" end
local function gives_reals(name) return name:find "^irfft" or name == "hfft" end

describe("st.fft", function()
  it("is also a module", function()
    assert.equal(fft, require "striate.fft")
  end)

  it("gives exact bins for four points", function()
    assert.same({{10, -2, -2, -2}, {0, 2, 0, -2}},
      {fft.fft(st.tensor{1, 2, 3, 4}):real():totable(), fft.fft(st.tensor{1, 2, 3, 4}):imag():totable()})
  end)

  it("keeps single precision, and takes integers to double", function()
    for dtype, precision in pairs{bool = 2, uint8 = 2, float16 = 1, bfloat16 = 1, float32 = 1, float64 = 2} do
      local expected = support.precisions[precision]
      each_transform(function(name)
        local result = fft[name](st.eye(3, dtype))
        assert.equal(gives_reals(name) and expected.real or expected.complex, result:dtype())
        close(fft[name](st.eye(3)), result, name)
      end)
    end
  end)

  it("cuts or pads the input to n points", function()
    for _, present in ipairs{7, 300} do
      local x = random({2, present}, "float64")
      for _, n in ipairs{1, 4, 5, 12, 131, 400} do
        local fitted = x:pad{{0, 0}, {0, 400}}:narrow(2, 1, n)
        close(support.sums(fitted), fft.fft(x, {n = n}))
        close(fft.rfft(fitted), fft.rfft(x, {n = n}))
        close(fft.irfft(x:pad{{0, 0}, {0, 400}}, {n = n}), fft.irfft(x, {n = n}))
      end
    end
  end)

  it("scales as norm says", function()
    local x = random({4, 9}, "float64")
    each_transform(function(name)
      local plain, size = fft[name](x), gives_reals(name) and 16 or 9
      if name:find "[2n]$" then size = 4 * size end
      local factor = name:find "^i" and size or 1 / size
      assert.tensor_equal(plain, fft[name](x, {norm = "backward"}))
      close(plain * factor, fft[name](x, {norm = "forward"}), name)
      close(plain * math.sqrt(factor), fft[name](x, {norm = "ortho"}), name)
    end)
  end)

  it("transforms a Hermitian signal from its first half, and back", function()
    for _, n in ipairs{8, 9} do
      local x = random({n}, "float64")
      local half = fft.ihfft(x)
      close(fft.ifft(x):narrow(1, 1, 5), half)
      close(x, fft.hfft(half, {n = n}))
    end
  end)

  it("ignores the imaginary parts that the bins of real values cannot have", function()
    local bins = st.complex(st.tensor{4.0, 0, 2}, st.tensor{100.0, 0, 7})
    assert.same({1.5, 0.5, 1.5, 0.5}, fft.irfft(bins, {n = 4}):totable())
    for _, n in ipairs{2, 7, 8, 131, 262, 600, 625} do
      local clean = fft.rfft(random({n}, "float32"))
      for _, stray in ipairs{1e30, 0 / 0} do
        local dirty = clean:copy()
        dirty:imag()[1] = stray
        if n % 2 == 0 then dirty:imag()[-1] = stray end
        assert.tensor_equal(fft.irfft(clean, {n = n}), fft.irfft(dirty, {n = n}))
        assert.tensor_equal(fft.hfft(clean, {n = n}), fft.hfft(dirty, {n = n}))
      end
      assert.equal(0, clean[1].im)
      assert.is_true(n % 2 == 1 or clean[-1].im == 0)
    end
  end)

  it("keeps a NaN to its own line", function()
    for _, n in ipairs{7, 16, 131} do
      local x = random({5, n}, "float32")
      local expected = fft.rfft(x)
      x:set(1, 2, 0 / 0)
      assert.is_true(fft.rfft(x)[1]:isnan():all())
      assert.tensor_equal(expected[{{2, 5}}], fft.rfft(x)[{{2, 5}}])
    end
  end)

  it("transforms several axes one after another", function()
    local z, x = random({3, 40, 5}, "complex128"), random({3, 4, 6}, "float64")
    close(fft.fft(fft.fft(fft.fft(z, 1), 2), 3), fft.fftn(z))
    close(fft.ifft(fft.ifft(z, 2), 3), fft.ifft2(z))
    close(fft.fft(fft.fft(z, {n = 7}), {n = 2, axis = 1}), fft.fftn(z, {shape = {7, 2}, axes = {-1, 1}}))
    close(fft.fft(fft.fft(z, {n = 50, axis = 2}), 3), fft.fftn(z, {shape = {50, -1}}))
    close(fft.fft(fft.rfft(x, 1), 3), fft.rfftn(x, {axes = {3, 1}}))
    close(x, fft.irfftn(fft.rfftn(x)))
    close(x, fft.irfft2(fft.rfft2(x, {axes = {3, 1}}), {axes = {3, 1}, shape = {6, 3}}))
    local long = random({600, 2}, "complex64"):transpose():copy()
    close(fft.fft2(long), fft.fft2(long, {axes = {2, 1}}))
    assert.tensor_equal(x:astype "complex128", fft.fftn(x, {axes = {}}))
    assert.equal(st.complex(2, 0), fft.fftn(st.tensor(2)):item())
  end)

  it("reads any view, and writes to any out", function()
    each_transform(function(name)
      local t = random({6, 40}, takes_reals(name) and "float32" or "complex64")
      for _, view in ipairs{t:flip(2), t:transpose(), t:pad(1), t[{{}, {1, -1, 3}}], t[1]:broadcast_to{3, 40},
        t:unfold(2, 8, 3), t:select(2, 1):unsqueeze(2):broadcast_to{6, 4}} do
        close(fft[name](view:copy()), fft[name](view), name)
      end
      local expected = fft[name](t)
      local out = st.empty({expected:size(2), 6}, "complex128"):transpose()
      assert.equal(out, fft[name](t, {out = out}))
      assert.tensor_equal(expected:astype "complex128", out)
    end)
    local z = random({600}, "complex64")
    local expected = fft.fft(z)
    assert.tensor_equal(expected, fft.fft(z, {out = z}))
  end)

  it("takes an empty batch, and pads empty lines", function()
    assert.same({0, 3}, fft.rfft(st.zeros{0, 4}):shape())
    assert.tensor_equal(st.zeros({2, 3}, "complex128"), fft.fft(st.zeros{2, 0}, {n = 3}))
    assert.same({0, 2}, fft.fftshift(st.zeros{0, 2}):shape())
  end)

  it("says what is wrong with a call", function()
    local x = st.ones{3, 4}
    for message, call in pairs{
      ["fft: the first argument must be a tensor"] = function() fft.fft{1, 2} end,
      ["n must be 1 or more, got 0"] = function() fft.fft(x, {n = 0}) end,
      ["axis 3 is out of range for rank 2"] = function() fft.ifft(x, 3) end,
      ["axis -2 is out of range for rank 1"] = function() fft.fft2(x[1]) end,
      ["axis 2 is repeated"] = function() fft.fftn(x, {axes = {2, -1}}) end,
      ["unknown norm 'none'"] = function() fft.fft(x, {norm = "none"}) end,
      ["expected real values, got complex128"] = function() fft.rfft(fft.fft(x)) end,
      ["axis 1, of length 0, gives a transform of no points"] = function() fft.fft(st.zeros{0}) end,
      ["axis 1, of length 1, gives a transform of no points"] = function() fft.irfft(st.zeros{1}) end,
      ["must be positive or -1, got {0, 2}"] = function() fft.fftn(x, {shape = {0, 2}}) end,
      ["has more axes than a tensor of rank 2"] = function() fft.fftn(x, {shape = {1, 2, 3}}) end,
      ["needs one length for each of the axes {-2, -1}"] = function() fft.fft2(x, {shape = {2}}) end,
      ["needs at least one axis"] = function() fft.rfftn(x, {axes = {}}) end,
      ["not enough memory"] = function() fft.fft(x, {n = 2 ^ 50}) end,
      ["fftfreq: n must be 1 or more"] = function() fft.fftfreq(0) end,
      ["spacing must not be 0"] = function() fft.rfftfreq(4, {spacing = 0}) end,
      ["must be a float's"] = function() fft.fftfreq(4, "complex64") end,
    } do
      helpers.raises(call, message)
    end
  end)

  it("lists frequencies, and puts them in order", function()
    assert.same({0, 0.25, -0.5, -0.25}, fft.fftfreq(4):totable())
    assert.same({0, 2, 4, -4, -2}, fft.fftfreq(5, {spacing = 0.1}):totable())
    assert.tensor_equal(st.tensor({0, 2, 4}, "float32"), fft.rfftfreq(5, {spacing = 0.1, dtype = "float32"}))
    assert.same({{0}, {0}}, {fft.fftfreq(1):totable(), fft.rfftfreq(1):totable()})
    local t = st.range(1, 6):reshape{2, 3}
    assert.same({{6, 4, 5}, {3, 1, 2}}, fft.fftshift(t):totable())
    assert.same({{2, 3, 1}, {5, 6, 4}}, fft.ifftshift(t, {axes = 2}):totable())
    assert.same({{1, 2, 3}, {4, 5, 6}}, fft.ifftshift(fft.fftshift(t, {out = t})):totable())
    local cube = st.range(1, 3 * 4 * 5):reshape{3, 4, 5}
    assert.tensor_equal(cube:roll(-1, 1):roll(-2, 3), fft.ifftshift(cube, {axes = {3, 1}}))
    for _ = 1, 8 do t = t:pad(1) end
    assert.tensor_equal(fft.fftshift(t:copy()), fft.fftshift(t))
  end)

  it("gives the same results inside st.fuse", function()
    local x = random({4, 10}, "float32")
    each_transform(function(name)
      local function run(t) return fft[name](t * 2, {norm = "ortho"}):abs() + 1 end
      assert.tensor_equal(run(x), st.fuse(run)(x))
    end)
    local function low_pass(t)
      local n = t:size(-1)
      return fft.irfft(fft.rfft(t) * fft.rfftfreq(n):lt(0.2), {n = n}), fft.ifftshift(fft.fftshift(t) + 1, {axes = 2})
    end
    local fused = st.fuse(low_pass)
    for _, t in ipairs{x, x[{{}, {1, 7}}]} do
      local expected, actual = {low_pass(t)}, {fused(t)}
      for i = 1, 2 do assert.tensor_equal(expected[i], actual[i]) end
    end
  end)
end)
