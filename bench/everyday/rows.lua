-- The everyday calls, by family. A row has its dtypes, Striate's expression, and those of its peers.
-- An expression may use the names of inputs.lua, the lengths H, W and N, the row's `dtype`, and a generator `rng`.
-- In Python, `xp` is NumPy or PyTorch, whichever is being timed, and `F` is torch.nn.functional.

---@class bench.Row
---@field [1] string the dtypes
---@field [2] string the Lua expression
---@field py? string the expression for both NumPy and PyTorch
---@field np? string NumPy's, where it differs
---@field torch? string PyTorch's, where it differs
---@field scipy? string SciPy's
---@field cv? string OpenCV's, which is timed in the dtypes that OpenCV has
---@field setup? string Lua statements that run once, beforehand
---@field is_index? boolean whether the peers' result is one less, because they count from 0
---@field is_random? boolean whether a peer's values are its own, so that only their count is checked
---@field atol? number the absolute difference allowed, where it is more than rounding

local F32, F64, U8, I64, BOOL = "float32", "float64", "uint8", "int64", "bool"
local FLOATS, INTEGERS, IMAGES = "float32 float64", "uint8 int64", "uint8 float32"
local WIDE, NUMBERS = "float32 float64 int64", "float32 float64 uint8 int64"

local arithmetic = {
  {NUMBERS, "x + y", py = "x + y", cv = "cv2.add(x, y)"},
  {FLOATS, "x - y", py = "x - y", cv = "cv2.subtract(x, y)"},
  {WIDE, "x * y", py = "x * y", cv = "cv2.multiply(x, y)"},
  {WIDE, "x / y", py = "x / y", cv = "cv2.divide(x, y)"},
  {NUMBERS, "x * 2", py = "x * 2"},
  {FLOATS, "x / 3", py = "x / 3"},
  {FLOATS, "x ^ 2", py = "x ** 2", cv = "cv2.pow(x, 2)"},
  {FLOATS, "x ^ 3", py = "x ** 3", cv = "cv2.pow(x, 3)"},
  {FLOATS, "x ^ 0.5", py = "x ** 0.5", cv = "cv2.pow(x, 0.5)"},
  {INTEGERS, "x:idiv(7)", py = "x // 7"},
  {"float32 int64", "x:idiv(y)", py = "x // y"},
  {INTEGERS, "x % 7", py = "x % 7"},
  {FLOATS, "x % 0.25", py = "x % 0.25"},
  {"float32 int64", "-x", py = "-x"},
  {WIDE, "signed:abs()", py = "abs(signed)"},
  {"float32 int64", "signed:sign()", py = "xp.sign(signed)"},
  {FLOATS, "x:square()", py = "xp.square(x)"},
  {FLOATS, "x:sqrt()", py = "xp.sqrt(x)", cv = "cv2.sqrt(x)"},
  {FLOATS, "x:rsqrt()", np = "1 / np.sqrt(x)", torch = "x.rsqrt()", cv = "cv2.pow(x, -0.5)"},
  {FLOATS, "signed:floor()", py = "xp.floor(signed)"},
  {F32, "signed:ceil()", py = "xp.ceil(signed)"},
  {F32, "signed:trunc()", py = "xp.trunc(signed)"},
  {FLOATS, "signed:round()", py = "xp.round(signed)"},
  {FLOATS, "st.fma(x, y, z)", np = "x * y + z", torch = "torch.addcmul(z, x, y)"},
  {FLOATS, "(x * y + x) * 0.5 - y", py = "(x * y + x) * 0.5 - y"},
  {FLOATS, "f(x, y)", py = "(x * y + x) * 0.5 - y",
    setup = "local f = st.fuse(function(a, b) return (a * b + a) * 0.5 - b end)"},
  {"float32 int64", "target:add_(y)", py = "target += y", cv = "cv2.add(target, y, target)"},
  {F64, "target:sub_(row)", py = "target -= row"},
  {F32, "target:mul_(ones)", py = "target *= ones"},
  {F64, "target:div_(ones)", py = "target /= ones"},
}

local COMPLEX = "complex64 complex128"
local complex = {
  {COMPLEX, "x * y", py = "x * y"},
  {COMPLEX, "x * st.complex(1, 2)", py = "x * (1 + 2j)"},
  {COMPLEX, "x + y", py = "x + y"},
  {COMPLEX, "x / y", py = "x / y"},
  {COMPLEX, "x:abs()", py = "abs(x)"},
  {COMPLEX, "x:angle()", py = "xp.angle(x)"},
  {COMPLEX, "x:conj()", np = "x.conj()", torch = "x.conj_physical()"},
  {COMPLEX, "x:real() * x:imag()", py = "x.real * x.imag"},
  {FLOATS, "st.complex(x, y)", np = "x + 1j * y", torch = "torch.complex(x, y)"},
  {COMPLEX, "x:exp()", py = "xp.exp(x)"},
  {COMPLEX, "x:log()", py = "xp.log(x)"},
  {COMPLEX, "x:sqrt()", py = "xp.sqrt(x)"},
  {COMPLEX, "x:sum()", py = "x.sum()"},
  {COMPLEX, "x:matmul(tall)", py = "x @ tall"},
  {COMPLEX, "tall:transpose():copy()", np = "tall.T.copy()", torch = "tall.T.contiguous()"},
}

local layouts = {
  {NUMBERS, "x + row", py = "x + row"},
  {WIDE, "x * column", py = "x * column"},
  {FLOATS, "column * row", py = "column * row"},
  {"float32 float64 uint8", "tall:transpose() + y", py = "tall.T + y"},
  {FLOATS, "tall:transpose() * 2", py = "tall.T * 2"},
  {"float32 float64 uint8", "wide[{{}, {1, -1, 2}}] + y", py = "wide[:, ::2] + y"},
  {FLOATS, "x[{{}, {2, -1}}] - x[{{}, {1, -2}}]", py = "x[:, 1:] - x[:, :-1]"},
  {F32, "x:flip(2) + y", np = "x[:, ::-1] + y", torch = "x.flip(1) + y"},
  {IMAGES, "pixels * colour", py = "pixels * colour"},
  {U8, "pixels:astype 'float32' / 255", np = "pixels.astype('float32') / 255", torch = "pixels.float() / 255"},
  {FLOATS, "points - points[1]", py = "points - points[0]"},
  {F32, "points / points[{{}, {3, 3}}]", py = "points / points[:, 2:]"},
  {F32, "matrices + others:transpose()", py = "matrices + others.mT"},
}

local functions = {
  {FLOATS, "x ^ y", py = "x ** y"},
  {FLOATS, "x ^ 2.2", py = "x ** 2.2", cv = "cv2.pow(x, 2.2)"},
  {FLOATS, "st.atan2(signed, y)", py = "xp.arctan2(signed, y)"},
  {FLOATS, "st.hypot(x, y)", py = "xp.hypot(x, y)", cv = "cv2.magnitude(x, y)"},
  {FLOATS, "signed:exp()", py = "xp.exp(signed)", cv = "cv2.exp(signed)"},
  {FLOATS, "x:log()", py = "xp.log(x)", cv = "cv2.log(x)"},
  {FLOATS, "x:cbrt()", np = "np.cbrt(x)"},
  {FLOATS, "signed:erf()", torch = "signed.erf()"},
  {FLOATS, "signed:sigmoid()", np = "1 / (1 + np.exp(-signed))", torch = "signed.sigmoid()"},
  {FLOATS, "signed:softmax()", torch = "signed.softmax(1)"},
  {F32, "signed:softmax(1)", torch = "signed.softmax(0)"},
}
for input, names in pairs{
  signed = "exp2 expm1 sin cos tan atan sinh cosh tanh asinh", x = "log2 log10 log1p asin acos atanh",
  above_one = "acosh",
} do
  for name in names:gmatch "%w+" do
    functions[#functions + 1] = {FLOATS, ("%s:%s()"):format(input, name), py = ("xp.%s(%s)"):format(name, input)}
  end
end
table.sort(functions, function(a, b) return a[2] < b[2] end)

local logic = {
  {NUMBERS, "x:lt(y)", py = "x < y", cv = "cv2.compare(x, y, cv2.CMP_LT)"},
  {FLOATS, "x:gt(0.5)", py = "x > 0.5"},
  {U8, "grey:gt(128)", py = "grey > 128", cv = "cv2.threshold(grey, 128, 1, cv2.THRESH_BINARY)[1]"},
  {F32, "x:le(row)", py = "x <= row"},
  {F64, "x:ge(column)", py = "x >= column"},
  {INTEGERS, "x:eq(7)", py = "x == 7"},
  {F32, "x:ne(y)", py = "x != y", cv = "cv2.compare(x, y, cv2.CMP_NE)"},
  {"bool uint8 int64", "x:band(y)", py = "x & y", cv = "cv2.bitwise_and(x, y)"},
  {BOOL, "x:bor(y)", py = "x | y"},
  {I64, "x:bxor(y)", py = "x ^ y"},
  {"bool uint8", "x:bnot()", py = "~x", cv = "cv2.bitwise_not(x)"},
  {INTEGERS, "x:shl(1)", py = "x << 1"},
  {INTEGERS, "x:shr(4)", py = "x >> 4"},
  {FLOATS, "x:isnan()", py = "xp.isnan(x)"},
  {F32, "x:isinf()", py = "xp.isinf(x)"},
  {F64, "x:isfinite()", py = "xp.isfinite(x)"},
  {NUMBERS, "st.minimum(x, y)", py = "xp.minimum(x, y)", cv = "cv2.min(x, y)"},
  {FLOATS, "signed:maximum(0)", np = "np.maximum(signed, 0)", torch = "signed.relu()"},
  {NUMBERS, "st.where(mask, x, y)", py = "xp.where(mask, x, y)"},
  {FLOATS, "st.where(x:gt(0.5), x, 0)", py = "xp.where(x > 0.5, x, 0)"},
  {FLOATS, "x:clamp(0.2, 0.8)", py = "x.clip(0.2, 0.8)"},
  {INTEGERS, "x:clamp(20, 100)", py = "x.clip(20, 100)"},
  {IMAGES, "st.equal(ones, same)", np = "np.array_equal(ones, same)", torch = "torch.equal(ones, same)"},
  {FLOATS, "st.allclose(ones, same)", py = "xp.allclose(ones, same)"},
}

local reductions = {
  {NUMBERS, "x:sum()", py = "x.sum()", cv = "cv2.sumElems(x)[0]"},
  {BOOL, "x:sum()", np = "np.count_nonzero(x)", torch = "x.count_nonzero()"},
  {NUMBERS, "x:sum(1)", py = "x.sum(0)"},
  {NUMBERS, "x:sum(2)", py = "x.sum(1)"},
  {F32, "tall:transpose():sum(2)", py = "tall.T.sum(1)"},
  {F32, "wide[{{}, {1, -1, 2}}]:sum()", py = "wide[:, ::2].sum()"},
  {F64, "x:sum{skipnan = true}", py = "xp.nansum(x)"},
  {FLOATS, "near_one:prod(2)", py = "near_one.prod(1)"},
  {FLOATS, "x:mean()", py = "x.mean()", cv = "cv2.mean(x)[0]"},
  {FLOATS, "x:mean(1)", py = "x.mean(0)", cv = "cv2.reduce(x, 0, cv2.REDUCE_AVG)"},
  {IMAGES, "pixels:mean{axis = {1, 2}}", np = "pixels.mean((0, 1))", cv = "cv2.mean(pixels)[:3]"},
  {IMAGES, "pixels:mean(3)", np = "pixels.mean(2)", torch = "pixels.mean(2, dtype=torch.float32)"},
  {FLOATS, "points:square():sum(2):sqrt()", np = "np.linalg.norm(points, axis=1)", torch = "points.norm(dim=1)"},
  {F32, "matrices:sum{axis = {2, 3}}", py = "matrices.sum((1, 2))"},
  {FLOATS, "x:std()", np = "x.std()", torch = "x.std(correction=0)", cv = "cv2.meanStdDev(x)[1]"},
  {FLOATS, "x:var(1)", np = "x.var(0)", torch = "x.var(0, correction=0)"},
  {F32, "x:var(2)", np = "x.var(1)", torch = "x.var(1, correction=0)"},
  {NUMBERS, "x:max()", py = "x.max()", cv = "cv2.minMaxLoc(x)[1]"},
  {IMAGES, "x:min(1)", py = "xp.amin(x, 0)", cv = "cv2.reduce(x, 0, cv2.REDUCE_MIN)"},
  {FLOATS, "x:max(2)", py = "xp.amax(x, 1)", cv = "cv2.reduce(x, 1, cv2.REDUCE_MAX)"},
  {U8, "pixels:max(3)", py = "xp.amax(pixels, 2)"},
  {NUMBERS, "x:argmax()", py = "x.argmax()", is_index = true},
  {FLOATS, "x:argmin(2)", py = "x.argmin(1)", cv = "cv2.reduceArgMin(x, 1)", is_index = true},
  {F32, "x:argmax(1)", py = "x.argmax(0)", cv = "cv2.reduceArgMax(x, 0)", is_index = true},
  {BOOL, "x:any()", py = "x.any()"},
  {BOOL, "ones:all()", py = "ones.all()"},
  {BOOL, "sparse:any(2)", py = "sparse.any(1)"},
  {BOOL, "ones:all(1)", py = "ones.all(0)"},
  {WIDE, "v:cumsum()", py = "v.cumsum(0)"},
  {WIDE, "x:cumsum(1)", py = "x.cumsum(0)"},
  {FLOATS, "x:cumsum(2)", py = "x.cumsum(1)"},
  {F64, "near_one:cumprod(2)", py = "near_one.cumprod(1)"},
  {"float64 int64", "x:diff()", py = "xp.diff(x)"},
}

local ordering = {
  {NUMBERS, "v:sort()", np = "np.sort(v)"},
  {FLOATS, "x:sort()", np = "np.sort(x)", cv = "cv2.sort(x, cv2.SORT_EVERY_ROW)"},
  {F32, "x:sort(1)", np = "np.sort(x, 0)"},
  {F32, "points:sort()", np = "np.sort(points)"},
  {"float32 int64", "v:argsort()", py = "v.argsort(stable=True)", is_index = true},
  {F64, "v:argsort()", py = "v.argsort()", is_index = true},
  {F64, "x:argsort()", py = "x.argsort()", is_index = true},
  {F32, "v:topk(10)", np = "np.sort(np.partition(v, -10)[-10:])[::-1]", torch = "v.topk(10)[0]"},
  {F32, "x:topk(5)", torch = "x.topk(5)[0]"},
  {"float32 float64 uint8", "v:median()", np = "np.median(v)"},
  {F64, "x:median(1)", np = "np.median(x, 0)"},
  {F32, "x:median(2)", np = "np.median(x, 1)"},
  {F64, "v:quantile{0.25, 0.75}", np = "np.quantile(v, [0.25, 0.75])"},
  {"float32 uint8 int64", "v:unique()", py = "xp.unique(v, return_inverse=True, return_counts=True)[0]"},
  {WIDE, "sorted:searchsorted(v)", py = "xp.searchsorted(sorted, v)", is_index = true},
}

local indexing = {
  {NUMBERS, "v[picks]", np = "v.take(picks)", torch = "v.index_select(0, picks)"},
  {IMAGES, "x:take(some_rows)", np = "x.take(some_rows, 0)", torch = "x.index_select(0, some_rows)"},
  {FLOATS, "x:take(some_columns, 2)", np = "x.take(some_columns, 1)", torch = "x.index_select(1, some_columns)"},
  {F32, "points[labels]", np = "points.take(labels, 0)", torch = "points.index_select(0, labels)"},
  {F32, "target:put(some_rows, y)", py = "target[some_rows] = y"},
  {F64, "st.zeros{N}:put(picks, v, {combine = '+'})", np = "np.bincount(picks, v, N)",
    torch = "torch.zeros(N, dtype=dtype).index_add_(0, picks, v)"},
  {NUMBERS, "x[mask]", py = "x[mask]"},
  {F32, "x[sparse]", py = "x[sparse]"},
  {IMAGES, "target[mask] = 0", np = "target[mask] = 0", torch = "target.masked_fill_(mask, 0)"},
  {BOOL, "v:nonzero()", np = "np.flatnonzero(v)", torch = "v.nonzero()", is_index = true},
  {BOOL, "mask:nonzero()", py = "xp.argwhere(mask)", is_index = true},
  {BOOL, "sparse:nonzero()", py = "xp.argwhere(sparse)", is_index = true},
  {IMAGES, "st.lookup(curve, bytes)", np = "curve.take(bytes)", cv = "cv2.LUT(bytes, curve)"},
  {U8, "st.lookup(palette, bytes)", np = "palette.take(bytes, 0)"},
}

local histograms = {
  {FLOATS, "x:histogram{bins = 64, range = {0, 1}}", np = "np.histogram(x, 64, (0, 1))[0]",
    torch = "x.histc(64, 0, 1)"},
  {F64, "x:histogram()", np = "np.histogram(x)[0]", torch = "x.histc(10)"},
  {F64, "v:histogram{bins = sorted}", np = "np.histogram(v, sorted)[0]", torch = "v.histogram(sorted)[0]"},
  {U8, "grey:histogram{bins = 256, range = {0, 256}}", py = "xp.bincount(grey.ravel(), minlength=256)",
    cv = "cv2.calcHist([grey], [0], None, [256], [0, 256])"},
  {U8, "counter:compute(grey):counts()", cv = "cv2.calcHist([grey], [0], None, [256], [0, 256])",
    setup = "local counter = st.distribution(256, 0, 256)"},
  {U8, "counter:clear():accumulate(grey):cumulative()", setup = "local counter = st.distribution(256, 0, 256)",
    cv = "cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum()"},
  {U8, "grey:equalize()", cv = "cv2.equalizeHist(grey)", atol = 1},
  {I64, "labels:bincount()", py = "xp.bincount(labels)"},
  {F64, "labels:bincount{weights = v}", py = "xp.bincount(labels, v)"},
}

local copies = {
  {IMAGES, "x:copy()", np = "x.copy()", torch = "x.clone()"},
  {"float32 float64 uint8", "x:transpose():contiguous()", np = "x.T.copy()", torch = "x.T.contiguous()",
    cv = "cv2.transpose(x)"},
  {F32, "x:transpose():flatten()", py = "x.T.flatten()", cv = "cv2.transpose(x)"},
  {F32, "matrices:transpose():reshape{-1, 16}", py = "matrices.mT.reshape(-1, 16)"},
  {IMAGES, "x[{{1, -1, 2}, {1, -1, 2}}]:copy()", np = "x[::2, ::2].copy()", torch = "x[::2, ::2].contiguous()"},
  {IMAGES, "x:flip(2):copy()", np = "x[:, ::-1].copy()", torch = "x.flip(1)", cv = "cv2.flip(x, 1)"},
  {F32, "target:assign(y)", py = "target[...] = y"},
  {F64, "target:assign(row)", py = "target[...] = row"},
  {F32, "target:fill(3)", np = "target.fill(3)", torch = "target.fill_(3)"},
  {F32, "y:copy_to(target)", py = "target[...] = y"},
  {"float64 uint8 int64 bool", "x:astype 'float32'", np = "x.astype('float32')", torch = "x.float()"},
  {"float32 int64", "x:astype 'float64'", np = "x.astype('float64')", torch = "x.double()"},
  {FLOATS, "levels:astype 'int64'", np = "levels.astype('int64')", torch = "levels.long()"},
  {FLOATS, "levels:astype 'uint8'", np = "levels.astype('uint8')", torch = "levels.byte()"},
  {F32, "x:astype 'float16'", np = "x.astype('float16')", torch = "x.half()"},
  {IMAGES, "st.concat{x, y}", py = "xp.concatenate([x, y])", cv = "cv2.vconcat([x, y])"},
  {"float32 float64 uint8", "st.concat({x, y}, 2)", py = "xp.concatenate([x, y], 1)", cv = "cv2.hconcat([x, y])"},
  {F32, "st.stack{x, y, z}", py = "xp.stack([x, y, z])"},
  {F64, "st.stack({v, w}, 2)", py = "xp.stack([v, w], 1)"},
  {FLOATS, "x:roll(5)", py = "xp.roll(x, 5, 0)"},
  {IMAGES, "x:roll(1, 2)", py = "xp.roll(x, 1, 1)"},
  {IMAGES, "x:tile{2, 2}", py = "xp.tile(x, (2, 2))", cv = "cv2.repeat(x, 2, 2)"},
  {F64, "row:tile{H, 1}", py = "xp.tile(row, (H, 1))"},
  {IMAGES, "x:pad{{2, 2}, {2, 2}}:copy()", np = "np.pad(x, 2)", torch = "F.pad(x, (2, 2, 2, 2))",
    cv = "cv2.copyMakeBorder(x, 2, 2, 2, 2, cv2.BORDER_CONSTANT)"},
  {F32, "x:pad({{2, 2}, {2, 2}}, {mode = 'reflect'}):copy()", np = "np.pad(x, 2, 'reflect')",
    cv = "cv2.copyMakeBorder(x, 2, 2, 2, 2, cv2.BORDER_REFLECT_101)"},
  -- The peers have no transposes in place, and make new results.
  {F32, "st.inplace.transpose(own)", setup = "local own = x:copy()", np = "x.T.copy()", cv = "cv2.transpose(x)"},
  {F32, "st.inplace.transpose_square(own)[{{}, {1, H}}]", setup = "local own = x:copy()",
    np = "x[:, :H].T.copy()", cv = "cv2.transpose(x[:, :H])"},
  {F32, "st.inplace.permute_to_half_width(own)", setup = "local own = x:copy()",
    py = "xp.concatenate([x[:, :W // 2], x[:, W // 2:]])"},
  {F32, "st.inplace.permute_to_double_width(own)", setup = "local own = x:copy()",
    py = "xp.concatenate([x[:H // 2], x[H // 2:]], 1)"},
}

local images = {
  {IMAGES, "st.stack({x, y, z}, 3)", py = "xp.stack([x, y, z], 2)", cv = "cv2.merge([x, y, z])"},
  {IMAGES, "pixels:permute{3, 1, 2}:copy()", np = "pixels.transpose(2, 0, 1).copy()",
    torch = "pixels.permute(2, 0, 1).contiguous()"},
  {IMAGES, "planes:permute{2, 3, 1}:copy()", np = "planes.transpose(1, 2, 0).copy()", cv = "cv2.merge(list(planes))"},
  {U8, "pixels:select(3, 2):copy()", np = "pixels[..., 1].copy()", cv = "cv2.extractChannel(pixels, 1)"},
  {IMAGES, "pixels:flip(2):copy()", np = "pixels[:, ::-1].copy()", cv = "cv2.flip(pixels, 1)"},
  {U8, "pixels:flip(1):copy()", np = "pixels[::-1].copy()", cv = "cv2.flip(pixels, 0)"},
  {IMAGES, "pixels:flip(3):copy()", np = "pixels[..., ::-1].copy()", cv = "cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)"},
  {IMAGES, "pixels:transpose(1, 2):copy()", np = "pixels.swapaxes(0, 1).copy()", cv = "cv2.transpose(pixels)"},
  {U8, "pixels:pad({{2, 2}, {2, 2}, {0, 0}}, {mode = 'edge'}):copy()",
    cv = "cv2.copyMakeBorder(pixels, 2, 2, 2, 2, cv2.BORDER_REPLICATE)"},
  {U8, "grey:unsqueeze(3):tile{1, 1, 3}", np = "np.tile(grey[..., None], 3)",
    cv = "cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)"},
  {F32, "x:pad{{1, 1}, {1, 1}}:unfold(1, 3):unfold(2, 3):mean{axis = {3, 4}}",
    torch = "F.avg_pool2d(x[None], 3, 1, 1)", cv = "cv2.blur(x, (3, 3), borderType=cv2.BORDER_CONSTANT)"},
  {U8, "grey:pad{{1, 1}, {1, 1}}:unfold(1, 3):unfold(2, 3):max{axis = {3, 4}}", cv = "cv2.dilate(grey, None)"},
  {F32, "x:unfold(1, 2, 2):unfold(2, 2, 2):max{axis = {3, 4}}", torch = "F.max_pool2d(x[None], 2)"},
  {F64, "v:unfold(1, 16):mean(2)", np = "np.convolve(v, np.full(16, 1 / 16), 'valid')",
    torch = "v.unfold(0, 16, 1).mean(1)"},
  {U8, "pixels:resize{H * 2, W}", cv = "cv2.resize(pixels, (W, H * 2))", atol = 1},
  {U8, "grey:resize{H / 2, W / 2}", cv = "cv2.resize(grey, (W // 2, H // 2))", atol = 1},
  {F32, "x:resize{H * 3 / 2, W * 3 / 2}", cv = "cv2.resize(x, (W * 3 // 2, H * 3 // 2))", atol = 1e-3},
  {U8, "pixels:resize({H * 2, W}, {mode = 'nearest'})",
    cv = "cv2.resize(pixels, (W, H * 2), interpolation=cv2.INTER_NEAREST)"},
  -- Striate interpolates between nine of the 256 colours in OpenCV's table.
  {F32, "x:colormap{low = 0, high = 1}", atol = 24,
    cv = "cv2.applyColorMap(cv2.convertScaleAbs(x, alpha=255), cv2.COLORMAP_VIRIDIS)[..., ::-1]"},
}

local products = {
  {FLOATS, "x:matmul(tall)", py = "x @ tall"},
  {F64, "x:transpose():matmul(y)", py = "x.T @ y"},
  {FLOATS, "x:matmul(row)", py = "x @ row"},
  {F32, "row:matmul(tall)", py = "row @ tall"},
  {WIDE, "v:dot(w)", py = "v @ w"},
  {FLOATS, "matrices:matmul(others)", py = "matrices @ others"},
  {FLOATS, "points:matmul(rotation)", py = "points @ rotation"},
  {F32, "pixels:matmul(colour)", py = "pixels @ colour", cv = "cv2.transform(pixels, colour[None])"},
  {F32, "features:conv2d(filters, {padding = 1})", torch = "F.conv2d(features, filters, padding=1)"},
  {F32, "x:unsqueeze(1):conv2d(kernel, {padding = 2})", torch = "F.conv2d(x[None], kernel, padding=2)",
    cv = "cv2.filter2D(x, -1, kernel[0, 0], borderType=cv2.BORDER_CONSTANT)"},
}

local constructors = {
  {"float64 uint8", "st.zeros({H, W}, dtype)", py = "xp.zeros((H, W), dtype=dtype)"},
  {FLOATS, "st.ones({H, W}, dtype)", py = "xp.ones((H, W), dtype=dtype)"},
  {"float32 int64", "st.full({H, W}, 7, dtype)", py = "xp.full((H, W), 7, dtype=dtype)"},
  {F32, "x:zeros_like()", py = "xp.zeros_like(x)"},
  {F64, "x:ones_like()", py = "xp.ones_like(x)"},
  {U8, "x:full_like(7)", py = "xp.full_like(x, 7)"},
  {WIDE, "st.range(1, N, 1, dtype)", py = "xp.arange(1, N + 1, dtype=dtype)"},
  {FLOATS, "st.linspace(0, 1, N, dtype)", py = "xp.linspace(0, 1, N, dtype=dtype)"},
  {F64, "st.eye(H)", py = "xp.eye(H, dtype=dtype)"},
  {FLOATS, "rng:uniform({H, W}, dtype)", np = "rng.random((H, W), dtype)", torch = "torch.rand(H, W, dtype=dtype)",
    is_random = true},
  {FLOATS, "rng:normal({H, W}, dtype)", np = "rng.standard_normal((H, W), dtype)",
    torch = "torch.randn(H, W, dtype=dtype)", is_random = true},
  {INTEGERS, "rng:integers(0, 99, {H, W}, dtype)", np = "rng.integers(0, 100, (H, W), dtype)",
    torch = "torch.randint(100, (H, W), dtype=dtype)", is_random = true},
  {I64, "rng:permutation(N)", np = "rng.permutation(N)", torch = "torch.randperm(N)", is_random = true},
}

-- Each row converts a tensor and converts it back, so that its result can be checked.
local conversions = {
  {F64, "st.tensor(x:totable())", np = "np.array(x.tolist())"},
  {F32, "st.frombytes(x:tobytes(), dtype, {H, W})", np = "np.frombuffer(x.tobytes(), dtype).reshape(H, W).copy()"},
  {F32, "st.decode(st.encode(x, 'npy'), 'npy')", np = "np.load(written(np.save, x))"},
  {I64, "st.decode(st.encode(x, 'csv'), 'csv')",
    np = "np.loadtxt(written(np.savetxt, x, '%d', ','), delimiter=',')"},
  {U8, "st.decode(st.encode(pixels, 'png'), 'png')", cv = "cv2.imdecode(cv2.imencode('.png', pixels)[1], -1)"},
  {"uint8 float32", "st.decode(st.encode(grey, 'tif'), 'tif')",
    cv = "cv2.imdecode(cv2.imencode('.tif', grey, [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1], -1)"},
  {U8, "st.decode(st.encode(pixels, 'tif', {compress = true}), 'tif')",
    cv = "cv2.imdecode(cv2.imencode('.tif', pixels, [cv2.IMWRITE_TIFF_COMPRESSION, 8])[1], -1)"},
  {U8, "st.decode(st.encode(grey, 'jpg', {quality = 90}), 'jpg')", atol = 8,
    cv = "cv2.imdecode(cv2.imencode('.jpg', grey, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], -1)"},
}

---@type {name: string, rows: bench.Row[]}[]
return {
  {name = "arithmetic", rows = arithmetic},
  {name = "layouts", rows = layouts},
  {name = "functions", rows = functions},
  {name = "complex", rows = complex},
  {name = "logic", rows = logic},
  {name = "reductions", rows = reductions},
  {name = "ordering", rows = ordering},
  {name = "indexing", rows = indexing},
  {name = "histograms", rows = histograms},
  {name = "copies", rows = copies},
  {name = "images", rows = images},
  {name = "filters", rows = require "bench.everyday.filter_rows"},
  {name = "vision", rows = require "bench.everyday.vision_rows"},
  {name = "products", rows = products},
  {name = "composed", rows = require "bench.everyday.composed_rows"},
  {name = "fourier", rows = require "bench.everyday.fourier_rows"},
  {name = "linalg", rows = require "bench.everyday.linalg_rows"},
  {name = "networks", rows = require "bench.everyday.network_rows"},
  {name = "signal", rows = require "bench.everyday.signal_rows"},
  {name = "constructors", rows = constructors},
  {name = "conversions", rows = conversions},
}
