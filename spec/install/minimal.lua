-- Run by `make test-install`, against a build that saw none of the optional headers.
local st = require "striate"

local function needs(package, ...)
  local ok, message = pcall(...)
  assert(not ok and message:find(package, 1, true), ("%s: got %s"):format(package, message))
end

local t = st.range(0, 255, "uint8"):reshape{16, 16}
assert(t:transpose():copy():sum() == 255 * 128)
for _, name in ipairs{"t.npy", "t.pgm", "t.csv"} do
  st.save(name, t)
  assert(st.equal(st.load(name), t), name)
end

needs("libspng", st.save, "t.png", t)
needs("libturbojpeg", st.save, "t.jpg", t)
needs("libtiff", st.save, "t.tif", t)
needs("libsndfile", st.save, "t.wav", t, {rate = 8000})
needs("libmpg123", st.decode, "\255\251\144\0", "mp3")
needs("libzip", st.save, "t.npz", {t = t})
needs("libjansson", st.save, "t.safetensors", {t = t})
if #st.devices() > 0 then
  local square = st.ones({32, 32}, {dtype = "float32", device = "opencl"})
  needs("libclblast", st.matmul, square, square)
end
