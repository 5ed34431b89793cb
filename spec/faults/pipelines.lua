-- Short programs that cover each family of the interface. Each returns values to compare, and
-- `on` holds the settings that put a tensor on the device under test.
return {
  {name = "starting", [[return st.empty({0}, {dtype = "int8", device = on.device}):device()]]},
  {name = "making", on_device = true, [[
    local t = st.tensor({{1, 2}, {3, 4}}, on)
    t[1], t[{2, 1}] = {5, 6}, 7
    return t, t:totable()[2][1], tostring(t), st.range(1, 50, on), st.linspace(0, 1, 40, on),
      st.eye(9, on), st.full_like(t, 2), st.frombytes(("ab"):rep(200), "int16", {200})]]},
  {name = "views", on_device = true, [[
    local t = st.range(1, 900, on):reshape{30, 30}
    local x = st.transform.embed({2, 2}, {2, 1})
    return t:pad{{1, 1}, {1, 1}}:unfold(1, 2, 2):unfold(2, 2, 2):merge(3, 4):merge(1, 2):copy(),
      t:transpose():flatten(), t[{{1, 4}}]:transform(1, x), tostring(x), x:lower_index{2, 1}[1] ]]},
  {name = "copying", on_device = true, [[
    local t, raw = st.range(1, 1600, on):reshape{40, 40}, st.zeros({99}, "uint8"):to(on.device)
    t:assign(t:transpose())
    return t, t:flip(1):astype "float32", t:flip(2):tobytes(2000), t:transpose():copy_to(raw), raw]]},
  {name = "math", on_device = true, [[
    local t = st.range(1, 200, on):astype "float32"
    local f = st.fuse(function(x, k) return x * k + 1, (x * x):sum() end)
    t:add_(t:flip(1))
    return st.where(t:gt(3), t, 0), st.tensor{1, 2} + 1, f(t, 2)]]},
  {name = "tensors in brackets", [[
    local t, k = st.range(1, 200, on):reshape{10, 20}, st.tensor({3, 1, 3}, on)
    t[{k, k}] = t[{t:select(2, 1):lt(50), k}]
    return t:cummax()]]},
  {name = "fused pipelines", on_device = true, [[
    local t, weights = st.range(1, 600, on):astype "float32":reshape{20, 30}, st.tensor({1, 2, 1}, "float32")
    local f = st.fuse(function(x, k)
      local soft = (x:pad(1, {mode = "wrap"}):unfold(2, 3) * weights):sum(3)
      return soft * (k / soft:max()), st.concat{soft, soft}:sort(), soft:flatten():argmax()
    end)
    return #st.explain(f, t, 2), f(t, 2)]]},
  {name = "fused pipelines on threads", [[
    local t = st.range(1, 300000, "float32"):reshape{300, 1000}
    local f = st.fuse(function(x) return x:pad(1):unfold(1, 3):max(3):sum(), (x - x:std{axis = 2, keepdims = true}) end)
    local total = st.tensor(0.0)
    f(t, {out = {total, t}})
    return total, t:max()]]},
  {name = "reductions", on_device = true, [[
    local t = st.range(1, 6000, on):reshape{60, 100}
    return t:sum(), t:var(1), t:argmax(2), t:cumsum(), st.equal(t, t), st.allclose(t, t)]]},
  {name = "results over their source", on_device = true, [[
    local t, x = st.range(1, 90, on), (st.range(1, 90, on) % 7):astype "float32"
    local y = x:copy()
    return t:flip(1):cumsum{out = t}, x:flip(1):softmax{out = x}, y:softmax{out = y}]]},
  {name = "totals that are finished after an out is written", [[
    local t, sums, peak = st.range(1, 90, "float64"), st.ones{90}, st.tensor(1.0)
    st.fuse(function(x) return x * 2, x:max() end)(t, {out = {sums, peak}, combine = "+"})
    local rows = t:reshape{9, 10}
    return sums, peak, rows:mean{axis = 1, skipnan = true, out = rows[1]}]]},
  {name = "threads", [[
    local t = st.range(1, 300000, "float32"):reshape{300, 1000}
    return (t + t):max(), t:sum(1), t:transpose():copy():mean(),
      t:astype "uint8":equalize():flatten():sort()[7], (t:histogram())]]},
  {name = "linear algebra", [[
    local a, linalg = st.eye(12, "int8") * 2, st.linalg
    return linalg.solve(a, a), linalg.det(a), (linalg.svd(a:astype "float16")),
      linalg.inv(st.eye(3), {out = st.eye(3)})]]},
  {name = "a matrix in blocks", [[
    local a = st.eye(130, "float32") + 1
    return st.linalg.inv(a):sum(), st.linalg.cholesky(a):sum(), st.linalg.qr(a):sum()]]},
  {name = "batches of matrices", [[
    return st.linalg.det(st.eye(3):broadcast_to{20000, 3, 3}):sum(),
      st.linalg.inv(st.eye(20):broadcast_to{300, 20, 20}):sum()]]},
  {name = "filters of pictures", [[
    local t, image = st.range(1, 1200, "uint16"):reshape{30, 40}:transpose(), st.image
    return image.gaussian(t, 1), image.open(t, t:narrow(1, 1, 2):gt(5)), image.median(t:astype "uint8", 13),
      image.canny(t, 1, 2), image.integral(t)]]},
  {name = "depthwise convolution and attention", [[
    local t = st.range(1, 768, "float32"):reshape{16, 6, 8} / 768
    local x = t:conv2d(t:narrow(2, 1, 2):unsqueeze(2), {groups = 16, padding = "same"})
    return st.nn.attention(x, t, t, {causal = true, mask = st.ones({6}, "bool")})]]},
  {name = "warps and local contrast", on_device = true, [[
    local t, image = st.range(1, 1200, on):astype "uint8":reshape{30, 40}:transpose(), st.image
    return t:resize({9, 50}, {mode = "cubic"}), image.rotate(t, 90), image.sample(t, t[1], 2), image.clahe(t)]]},
  {name = "objects in pictures", [[
    local t, image = (st.range(1, 1200) % 7):astype "uint8":reshape{30, 40}:transpose(), st.image
    local found = image.regions(image.label(t:gt(3)))
    return found.area, found.box, image.distance(t), image.convert(t:reshape{20, 20, 3}, "rgb", "hsv")]]},
  {name = "Fourier transforms", on_device = true, [[
    local t, fft = st.range(1, 786, on):reshape{6, 131}:astype "float32", st.fft
    return fft.irfft2(fft.rfft2(t, {shape = {8, 514}})), fft.hfft(t:pad(1), {axis = 1}), fft.fftshift(t)]]},
  {name = "sound files", [[
    st.save("a.flac", st.linspace(-1, 1, 600):reshape{2, 300}:flip(2), {rate = 8000})
    return st.decode(st.encode(st.load "a.flac", "wav", {rate = 8000}), "wav")]]},
  {name = "a stream's state", [[
    local x, state, y = st.range(1, 90, "int16"), st.ones{1, 2}, st.zeros({90}, "float16")
    st.signal.sosfilt({{1, 2, 1, 4, -1, 0.5}}, x, {state = state, out = y})
    return y, state, st.signal.find_peaks(x % 7, {distance = 2, prominence = 1})]]},
  {name = "in-place transposition", on_device = true, [[
    local function matrix() return st.range(1, 1440, on):reshape{30, 48} end
    return st.inplace.transpose(matrix()), st.inplace.transpose_square(matrix()),
      st.inplace.permute_to_half_width(matrix()), st.inplace.permute_to_double_width(matrix())]]},
  {name = "histograms", on_device = true, [[
    local t, d = st.range(0, 255, on):astype "uint8", st.distribution(16, 0, 256, on)
    d:compute(t):accumulate(t)
    return d:counts(), d:cumulative(), d:counters(), tostring(d), t:equalize(), t:histogram()]]},
  {name = "mapping", on_device = true, [[
    local d = st.distribution(16, 0, 256, on)
    d:map{blocking = false}[1] = 5
    d:unmap()
    d:accumulate(st.frombytes("abc", "uint8", {3}):to(on.device))
    return d:map()]]},
  {name = "joining", on_device = true, [[
    local t, picks = st.range(1, 200, on), st.range(1, 40, on)
    return t:take(picks), t:lookup(picks:astype "uint8"), st.concat{t, t}, st.stack{t, t}, t:roll(3)]]},
  {name = "selecting", on_device = true, [[
    local t = st.range(1, 200, on)
    t[t:gt(150)] = 0
    return t[t:gt(9)], t:nonzero(), t:reshape{20, 10}:nonzero(), t:tile{2},
      t:copy():put(st.range(1, 40, on), t[{{2, 41}}], {combine = "+"})]]},
  {name = "ordering", on_device = true, [[
    local t = st.range(1, 2100, on) * 7919 % 101 + 1
    local values, inverse, counts = t:unique()
    return values, inverse, counts, t:argsort(), t:diff(), values:searchsorted(t), t:bincount(),
      t:median(), t:quantile(0.3), t:histogram{weights = t}, t:topk(5)]]},
  {name = "networks", on_device = true, [[
    local t = st.range(1, 400, on):reshape{20, 20} % 7
    local x = t:astype "float32"
    return t:matmul(t), x:matmul(x:flip(1)), x[1]:dot(x[2]), x:softmax(), x:resize{9, 31},
      x:reshape{1, 4, 10, 10}:conv2d(x[{{1, 8}, {1, 9}}]:reshape{2, 4, 3, 3}, {padding = 1})]]},
  {name = "complex numbers", on_device = true, [[
    local t = st.range(1, 40, on):reshape{5, 8}:astype "float32"
    local z = t * st.complex(1, 2)
    return z:pad(1):transpose():merge(1, 2):imag():copy(), z:matmul(z:transpose()):abs(),
      z:std{axis = 2, skipnan = true}, tostring(z:sum() ^ 2), z[1]:totable()[2].im]]},
  {name = "random numbers", on_device = true, [[
    local rng = st.random(1)
    return rng:uniform({99}, on), rng:normal({99}, on), rng:integers(1, 6, {99}, on),
      rng:permutation(99, on)]]},
  {name = "array files", [[
    local t = st.range(1, 400):reshape{20, 20}:transpose()
    st.save("a.npy", t)
    st.save("a.npz", {x = t, y = t[1]}, {compress = true})
    st.save("a.safetensors", {x = t, y = t[1]})
    return st.load "a.npy", st.load("a.npy", {mmap = true}), st.load "a.npz".x,
      st.load "a.safetensors".y, st.load("a.safetensors", {mmap = true}).x]]},
  {name = "tables", [[
    st.save("a.csv", st.range(1, 60):reshape{20, 3} / 4, {columns = {"a", "b", "c"}})
    local t, names, text = st.load("a.csv", {columns = {"c", "a"}, text = {"a"}, missing = {"-"}})
    return t, names[1], text.a[2], (st.load "a.csv")]]},
  {name = "tables by column", [[
    st.save("a.csv", {n = st.range(1, 3), name = {"=x", "Zoë", "7"}, [1] = st.eye(3):select(2, 1)})
    local columns, order = st.load("a.csv", {named = true, encoding = "UTF-8"})
    return columns[1], columns.n, columns.name[1], order[3] ]]},
  {name = "pictures", [[
    local picture = st.colormap(st.range(1, 400):reshape{20, 20})
    for _, name in ipairs{"a.ppm", "a.png", "a.jpg", "a.tif"} do st.save(name, picture:flip(1)) end
    return st.load "a.ppm", st.load "a.png", st.load "a.jpg", st.load "a.tif"]]},
  {name = "files in strings", [[
    local t = st.range(1, 400):reshape{20, 20}:transpose()
    st.save("a.safetensors", {x = t}, {metadata = {note = "a\0b"}})
    local turned = st.encode(t, "jpg", {range = {0, 400}}):gsub("\255\219",
      "\255\225\0\34Exif\0\0II*\0\8\0\0\0\1\0\18\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0\0%0", 1)
    return st.metadata "a.safetensors".note, st.decode(turned, "jpg", {orient = true}),
      st.decode(st.encode({x = t, y = t[1]}, "npz"), "npz", {names = {"y"}}).y,
      st.decode(st.encode(t:gt(99), "pbm"), "pbm"), (st.decode(st.encode(t[1], "csv"), "csv"))]]},
  {name = "profiling", on_device = true, [[
    local report, sum = st.profile(function() return (st.range(1, 99, on) * 2):sum() end)
    return #report, #tostring(report) > 0, sum]]},
  {name = "loans", [[
    local t = lend()
    return t:fill(3):transpose() + 1]]},
}
