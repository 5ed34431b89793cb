-- Each function of the reference runs on a device and gives the CPU's result, or else
-- docs/devices.md says why it does not.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local reference = require "spec.support.reference"
local st = require "striate"

-- A call of each function, as an expression of the operands below. `f` is the function, and `on`
-- holds the device and float32.
local calls = {}
local function called_as(source, names)
  for name in names:gmatch "%S+" do calls[name] = source end
end

called_as("f(t)", [[t:shape t:strides t:ndim t:size t:dtype t:itemsize t:nbytes t:pitch t:is_contiguous
  t:is_writable st.is_tensor t:totable t:diagonal t:transpose t:squeeze t:flatten t:copy t:contiguous t:tobytes
  t:copy_plan st.zeros_like st.ones_like st.sum st.prod st.mean st.var st.std st.min st.max st.argmin st.argmax
  st.any st.all st.median st.cumsum st.cumprod st.histogram st.nonzero st.sort st.argsort st.diff st.unique
  st.softmax st.colormap st.inplace.transpose st.inplace.transpose_square st.inplace.permute_to_half_width
  st.inplace.permute_to_double_width st.packet.check_align]])
called_as("f(t, t)", "st.complex")
called_as("f(st.complex(t, t:flip(1)))", "st.real st.imag st.conj st.angle")
called_as("f(t, 1)", "t:flip t:unsqueeze t:fill st.full_like st.roll st.topk st.quantile t:add_ t:sub_ t:mul_ t:div_")
called_as("f(t, 1, 2)", "t:get t:select t:unfold t:merge t:slice")
called_as("f(t, 1, 2, 3)", "t:set t:narrow")
called_as("f(t, t:flip(1))", "st.shares_storage t:assign st.equal st.allclose st.matmul st.dot")
called_as("f(t, {2, 1})", "t:permute st.tile st.take st.resize")
called_as("f(t, 'int32')", "t:astype t:bitcast")
called_as("f{t, t}", "st.concat st.stack")
called_as("f({3}, on)", "st.zeros st.ones")
called_as("f(3, on)", "st.tensor st.eye")
called_as("f(1, 3, on)", "st.range")
called_as("f(0, 1, 5, on)", "st.linspace")
called_as("f({3}, 2, on)", "st.full")
called_as("f({3}, on):fill(1)", "st.empty")
called_as("f(t):fill(1)", "st.empty_like")
called_as("f(t) == on.device", "t:device")
called_as("f(t:to 'cpu', on.device)", "t:to")
called_as("f(t:copy()), t", "t:free")
called_as("f(t:slice(1, 1))", "t:item")
called_as("f(t, {2, 4, 4})", "t:broadcast_to")
called_as("f(t, {2, 8})", "t:reshape")
called_as("f(t, 1, {2, 2}, {1, 1})", "t:embed")
called_as("f(t, {{1, 1}, {0, 2}})", "t:pad")
called_as("f(t, 1, st.transform.pad(4, 1, 1))", "t:transform")
called_as("f(t[1], t[2]), t", "t:copy_to")
called_as("f(function(x) return x * x end)(t)", "st.fuse")
called_as("f(bytes)", "st.equalize st.bincount")
called_as("f(t, bytes)", "st.lookup")
called_as("f(t, {2, 2}, 5, {combine = '+'})", "st.put")
called_as("f(t[1]:sort(), t)", "st.searchsorted")
called_as("f(t:unsqueeze(1), t:reshape{4, 1, 2, 2})", "st.conv2d")
called_as("f(4, 0, 8, {device = on.device}):counters()", "st.distribution")
called_as("f(t)", [[st.linalg.vector_norm st.linalg.matrix_norm st.linalg.diagonal st.linalg.matrix_transpose
  st.linalg.trace]])
called_as("f(t, t:flip(1))", "st.linalg.matmul st.linalg.tensordot st.linalg.vecdot")
called_as("f(t[1]:narrow(1, 1, 3), t[2]:narrow(1, 1, 3))", "st.linalg.cross st.linalg.outer")
called_as("f(t, 3)", "st.linalg.matrix_power")
called_as("f(t)", [[st.fft.fft st.fft.ifft st.fft.rfft st.fft.irfft st.fft.hfft st.fft.ihfft st.fft.fftn st.fft.ifftn
  st.fft.rfftn st.fft.irfftn st.fft.fft2 st.fft.ifft2 st.fft.rfft2 st.fft.irfft2 st.fft.fftshift st.fft.ifftshift]])
called_as("f(5, on)", "st.fft.fftfreq st.fft.rfftfreq")
called_as("f(t)", "st.image.integral st.image.sobel")
called_as("f(t, 2)", "st.image.gaussian st.image.box st.image.erode st.image.dilate st.image.open st.image.close")
called_as("f(t, t)", "st.image.filter")
called_as("f(t)", "st.nn.gelu st.nn.layer_norm st.nn.log_softmax")
called_as("f(t, 2)", "st.nn.max_pool2d st.nn.avg_pool2d")
called_as("f(t / 8, t, t)", "st.nn.attention")
called_as("f(t, t[1], t[2])", "st.image.filter_separable")
called_as("f(t, t[1])", "st.signal.convolve st.signal.correlate")
called_as("f(t, 3, 2)", "st.signal.resample")
called_as("f(t, 2)", "st.signal.stft st.signal.welch")
called_as("f(t, 6, {window = 'hamming', hop = 6})", "st.signal.istft")
called_as("f(t:astype 'uint8')", "st.image.otsu st.image.clahe")
called_as("f(t, 90)", "st.image.rotate")
called_as("f(t, t[1], t[2])", "st.image.sample")
called_as("f(t, {{1, 0, 0.5}, {0, 1, 0}}, 3)", "st.image.warp")
called_as("f(t, 'grey', 'rgb')", "st.image.convert")
called_as("f(d)", "d:num_bins d:offset d:range d:window d:size d:dimensions d:counters")
called_as("f(d, bytes):counters()", "d:compute d:accumulate")
called_as("f(d):counters()", "d:clear")
called_as("f(d, 4):counters()", "d:set_range")
called_as("f(rng, {5}, on)", "rng:uniform rng:normal")
called_as("f(rng, 1, 6, {5}, {device = on.device})", "rng:integers")
called_as("f(rng, 5, {device = on.device})", "rng:permutation")
called_as("f(t)", [[st.cummin st.cummax st.diag st.tril st.triu st.trace st.nan_to_num st.unique_all st.count_nonzero
  st.logsumexp st.gradient st.trapezoid]])
called_as("f(t, t:flip(1))", "st.isclose st.isin st.outer st.kron st.vecdot st.tensordot")
called_as("f(t, 'float32')", "st.cov st.corrcoef")
called_as("f(t, 1, 2)", "st.moveaxis")
called_as("f(t, 2)[2]", "st.split st.unstack")
called_as("f{t[1], t[2]}[2]", "st.meshgrid st.broadcast_tensors")
called_as("f(t, bytes)", "st.repeat_interleave")
called_as("f(t, t:argsort())", "st.take_along_axis")
called_as("f(t, bytes:unsqueeze(1), 5, {combine = 'min'})", "st.put_along_axis")
called_as("f('ij,kj,k->i', t, t, t[1])", "st.einsum")
called_as("f(t, {weights = t})", "st.average")
called_as("(f(t, {bins = 2}))", "st.histogramdd")
called_as("f(t, bytes, 'max')", "st.reduce_by")
called_as("f(t, t[2]:sort(), t[1], 'float32')", "st.interp")
called_as("f(t[2], t[1], 1, 'float32')", "st.polyfit")
called_as("f(t[1], t)", "st.polyval")
called_as("f()", "st.synchronize")

-- Element-wise functions are called together, inside fused functions, which saves a build for each.
local element_wise = {}
for name, operands in pairs(reference.element_wise) do
  element_wise[#element_wise + 1] = {name = name, operands = operands}
end
table.sort(element_wise, function(a, b) return a.name < b.name end)

-- Returns the names in the table of exceptions, each of whose rows must give a reason.
local function read_exceptions()
  local section = helpers.read_file "docs/devices.md":match "\n### What stays on the CPU\n(.-)\n## "
  local names = {}
  for cell, reason in section:gmatch "\n| (`[^|]*) | ([^|]*) |" do
    assert.matches("%a+ %a+ %a+", reason)
    for pattern in cell:gmatch "`([^`]+)`" do
      local matches = 0
      for name in pairs(reference.exported) do
        if name == pattern or name:sub(1, #pattern - 1) .. "*" == pattern then
          names[name], matches = true, matches + 1
        end
      end
      assert(matches > 0, pattern .. " is not exported")
    end
  end
  return names
end

-- A function that is also a method has one entry.
local function find(entries, name)
  return entries[name] or entries[(name:gsub("^t:", "st."))] or entries[(name:gsub("^st%.", "t:"))]
end

local function evaluate(name, device)
  local on = {device = device, dtype = "float32"}
  local t = st.tensor({{3, 1, 4, 1}, {5, 9, 2, 6}, {5, 3, 5, 8}, {9, 7, 9, 3}}, on)
  local bytes = st.tensor({3, 1, 2, 1}, {device = device, dtype = "uint8"})
  local d = st.distribution(4, 0, 8, {device = device}):compute(bytes)
  local call = assert(load("local st, f, on, t, bytes, d, rng = ... return " .. calls[name]))
  return {st.profile(call, st, reference.exported[name], on, t, bytes, d, st.random(1))}
end

describe("each function of the reference", function()
  it("has a call here or a reason in the manual, and not both", function()
    local exceptions, wrong = read_exceptions(), {}
    for name in pairs(reference.exported) do
      local is_called = find(calls, name) or find(reference.element_wise, name)
      if (is_called == nil) == (find(exceptions, name) == nil) then wrong[#wrong + 1] = name end
    end
    table.sort(wrong)
    assert.same({}, wrong)
  end)

  it("accepts its call on the CPU", function()
    local failures = {}
    for name in pairs(calls) do
      local ok, failure = pcall(evaluate, name, "cpu")
      if not ok then failures[name] = failure end
    end
    assert.same({}, failures)
  end)
end)

devices.describe_device("the reference", function(device)
  local function check(name)
    local expected, actual = evaluate(name, "cpu"), evaluate(name, device)
    for _, row in ipairs(actual[1]) do
      assert(row.backend == device or row.bytes == 0, row.op .. " ran on " .. row.backend)
    end
    for i = 2, math.max(#expected, #actual) do
      if st.is_tensor(expected[i]) then
        assert.equal(device, actual[i]:device())
        assert.tensor_close(expected[i], actual[i], {rtol = 1e-5})
      elseif type(expected[i]) == "number" then
        assert.near(expected[i], actual[i], 1e-5 * math.abs(expected[i]))
      else
        assert.same(expected[i], actual[i])
      end
    end
  end

  it("runs every function there #slow", function()
    for name in pairs(calls) do
      local ok, failure = pcall(check, name)
      assert(ok, ("%s: %s"):format(name, tostring(failure)))
    end
  end)

  it("runs every element-wise function there #slow", function()
    for first = 1, #element_wise, 16 do
      devices.assert_agrees(device, {rtol = 1e-5}, st.fuse(function(x, k)
        local results = {}
        for i = first, math.min(first + 15, #element_wise) do
          local name, operands = element_wise[i].name, element_wise[i].operands
          local operand = (name:find "^st%.b" or name:find "^st%.sh" or name == "st.sar") and k or x
          local arguments = {name == "st.where" and x:gt(1) or operand, operand, operand}
          results[#results + 1] = reference.exported[name](table.unpack(arguments, 1, operands))
        end
        return table.unpack(results)
      end), st.tensor({0.25, 1.5}, "float32"), st.tensor({1, 2}, "int32"))
    end
  end)
end)
