---Lists the functions of the files in `deferred`, so that each exists before its file is compiled.
---@type striate.Library
local library = ...

local results = {}

function library.import(file)
  if results[file] == nil then results[file] = library.compile(file)(library) or true end
  return results[file]
end

---@param file string
---@param methods string[] The functions that are also methods.
---@param others string[]
---@param group? string The table of the module that holds the others.
local function defer(file, methods, others, group)
  for i = 1, #methods do library.defer(file, methods[i], true) end
  for i = 1, #others do library.defer(file, others[i], false, group) end
end

defer("allclose", {"allclose", "isclose"}, {})
defer("calculus", {"gradient", "interp", "polyval", "trapezoid"}, {})
defer("dtypes", {}, {"can_cast", "finfo", "iinfo", "isdtype", "result_type"})
defer("einsum", {}, {"einsum"})
defer("elementwise", {"deg", "logaddexp", "nan_to_num", "rad", "reciprocal"}, {})
defer("fitting", {"polyfit"}, {})
defer("grouping", {"reduce_by"}, {})
defer("matrices", {"diag", "trace", "tril", "triu"}, {})
defer("products", {"kron", "outer", "tensordot", "vecdot"}, {})
defer("selecting", {"isin", "unique_all"}, {})
defer("shapes", {"moveaxis", "repeat_interleave", "split", "unstack"},
  {"broadcast_shapes", "broadcast_tensors", "meshgrid"})
defer("statistics", {"average", "corrcoef", "count_nonzero", "cov", "histogramdd", "logsumexp"}, {})

defer("frequencies", {}, {"fftfreq", "fftshift", "ifftshift", "rfftfreq"}, "fft")
defer("linalg", {}, {"cross", "diagonal", "matrix_power", "matrix_rank", "matrix_transpose", "outer", "pinv"}, "linalg")
defer("norms", {}, {"matrix_norm", "vector_norm"}, "linalg")

defer("signal.convolution", {}, {"convolve", "correlate"}, "signal")
defer("signal.resample", {}, {"resample"}, "signal")
defer("signal.sections", {}, {"butter", "sosfiltfilt"}, "signal")
defer("signal.spectra", {}, {"istft", "stft", "welch"}, "signal")
defer("signal.windows", {}, {"firwin", "window"}, "signal")

library.st.image = {}
defer("image.filters", {}, {"box", "filter", "filter_separable", "gaussian", "integral", "sobel"}, "image")
defer("image.ranks", {}, {"canny", "close", "dilate", "erode", "median", "open"}, "image")
defer("image.colours", {}, {"convert"}, "image")
defer("image.objects", {}, {"clahe", "distance", "label", "otsu", "regions"}, "image")
defer("image.warps", {}, {"rotate", "sample", "warp"}, "image")

defer("layers", {}, {"avg_pool2d", "gelu", "layer_norm", "log_softmax", "max_pool2d"}, "nn")

local st = library.st
st.linalg.matmul, st.linalg.tensordot, st.linalg.trace, st.linalg.vecdot = st.matmul, st.tensordot, st.trace, st.vecdot

function library.plot_layer(...)
  return library.import "plot.layers"(...)
end

function library.plot_script(...)
  return library.import "plot.gnuplot"(...)
end

function library.unique_slices(t, axis)
  return library.import "selecting".unique_slices(t, axis)
end
