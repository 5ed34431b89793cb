-- The rows for st.fft. rows.lua explains their form, and inputs.lua has the lengths at each size.
local REAL, COMPLEX = "float32 float64", "complex64 complex128"

---A small bin has the rounding error of the large ones, which `atol` allows for.
---@param dtypes string
---@param name string
---@param input string
---@return bench.Row
local function same(dtypes, name, input)
  local call = ("fft.%s(%s"):format(name, input)
  return {dtypes, "st." .. call .. ")", np = "np." .. call .. ")", scipy = "scipy." .. call .. ", workers=threads())",
    torch = "torch." .. call .. (name == "ihfft" and ").resolve_conj()" or ")"), atol = name:find "^i" and 1e-5 or 0.05}
end

---@type bench.Row[]
local rows = {
  same(COMPLEX, "fft2", "field"),
  same(REAL, "rfft2", "field"),
  same("complex64", "ifft2", "x"),
  same("complex64", "irfft2", "x"),
  same("float64", "fft", "samples"),
  same("complex128", "ifft", "samples"),
  same("complex128", "irfft", "x"),
  same("complex64", "hfft", "frames"),
  same("float32", "ihfft", "frames"),
  same("complex64", "fftn", "planes"),
  same("complex64", "ifftn", "pixels"),
  same("float32", "rfftn", "planes"),
  same("complex64", "irfftn", "planes"),
  {"complex64", "st.fft.fftshift(x)", py = "xp.fft.fftshift(x)"},
  {"float32", "st.fft.ifftshift(v)", py = "xp.fft.ifftshift(v)"},
  {"float64", "st.fft.fftfreq(N)", np = "np.fft.fftfreq(N)", torch = "torch.fft.fftfreq(N, dtype=dtype)"},
  {"float64", "st.fft.rfftfreq(N)", np = "np.fft.rfftfreq(N)", torch = "torch.fft.rfftfreq(N, dtype=dtype)"},
}

for _, input in ipairs{"samples", "long_samples", "smooth_samples", "prime_samples", "frames"} do
  rows[#rows + 1] = same(COMPLEX, "fft", input)
  rows[#rows + 1] = same(REAL, "rfft", input)
end

return rows
