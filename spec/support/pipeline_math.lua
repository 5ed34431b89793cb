-- The steps of random pipelines that compute. Each takes a graph and a tensor value, and returns the new value.
--
-- Fusion may reorder a float reduction. One whose elements give the same result in any order is held to the
-- same bits all the same, and most are made so by rounding their input. Any other gets a slack, which only
-- views and the steps in `tolerant` can carry on, until `snap` rounds it away.
local Graph = require "spec.support.pipeline_graph"
local st = require "striate"
local views = require "spec.support.pipeline_views"

local chance, pick, list, need = Graph.chance, Graph.pick, Graph.list, Graph.need
local random = math.random

local function words(text)
  local found = {}
  for word in text:gmatch "%S+" do found[#found + 1] = word end
  return found
end

local EPSILON = {float16 = 2 ^ -10, bfloat16 = 2 ^ -7, float32 = 2 ^ -23, float64 = 2 ^ -52}
local TINY = {float16 = 2 ^ -24, bfloat16 = 2 ^ -126, float32 = 2 ^ -126, float64 = 2 ^ -1022}
-- Values with a slack stay below these, so that no order of rounding overflows.
local MODERATE = {float16 = 1e4, bfloat16 = 1e12, float32 = 1e12, float64 = 1e12}

local UNARY = words "neg bnot abs sign square floor ceil trunc round isnan isinf isfinite"
local BINARY = words "add sub mul mod band bor bxor shl shr minimum maximum eq ne lt le gt ge"
local REDUCTIONS = words "sum sum sum mean mean min max max prod any all argmin argmax var std"
local TOLERANT_REDUCTIONS = words "sum mean min max"
-- A device need not round these as the CPU does.
local ROUNDED_UNARY = words [[sqrt sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh
  cosh tanh asinh acosh atanh erf sigmoid]]
local ROUNDED_BINARY = words "div div div pow atan2 hypot"

local function as_float64(data)
  return (st.is_tensor(data) and data or st.tensor(data)):astype "float64"
end

-- Returns the magnitudes of the elements, with 0 for those that are not finite.
local function magnitudes(data)
  local t = as_float64(data)
  return st.where(t:isfinite(), t:abs(), 0)
end

local function peak(data)
  local t = magnitudes(data)
  return t:size() > 0 and t:max() or 0
end

local function is_finite(value) return as_float64(value.data):isfinite():all() end

local function has_negative_zero(data) return as_float64(data):copy():flatten():bitcast "int64":eq(-2 ^ 63):any() end

-- The dtype in which a float value was rounded. A Lua number may stand for a narrower one.
local function precision(value) return value.precision or value.dtype end

local function working_epsilon(dtype) return math.min(EPSILON[dtype], EPSILON.float32) end

-- Gives `value` a slack of `bound` and its own rounding. The attempt is abandoned if that would hide a fault.
local function loosen(value, bound)
  local dtype, highest = precision(value), peak(value.data)
  value.slack = bound + 2 * EPSILON[dtype] * (highest + bound) + TINY[dtype]
  need(highest < MODERATE[dtype] and value.slack < 0.04 * math.max(highest, 1))
  return value
end

-- Zeros of both signs are equal, so the order of a reduction may pick either. Adding 0 leaves only +0.
local function with_plain_zeros(g, value)
  value.slack = 0
  local sum = g:step("%s + 0", value)
  sum.precision = value.precision
  return sum
end

local function rounded_by_device(g, value)
  if not (g.is_for_device and value.is_float) then return value end
  return loosen(value, 32 * working_epsilon(value.dtype) * peak(value.data))
end

local function dtype_setting() return chance(0.06) and (', "%s"'):format(Graph.dtype()) or "" end

local exact, tolerant = {}, {}

function exact.unary(g, x)
  if chance(0.55) then return g:step("st.%s(%s%s)", pick(UNARY), x, dtype_setting()) end
  return rounded_by_device(g, g:step("%s:%s()", x, pick(ROUNDED_UNARY)))
end

function exact.binary(g, x)
  local a, b = x, chance(0.1) and x or g:partner(x)
  if chance(0.35) then a, b = b, a end
  if chance(0.4) then return g:step("%s %s %s", a, pick{"+", "-", "*"}, b) end
  if chance(0.25) then return rounded_by_device(g, g:step("st.%s(%s, %s)", pick(ROUNDED_BINARY), a, b)) end
  local name = chance(0.06) and "idiv" or pick(BINARY)
  local value = g:step("st.%s(%s, %s%s)", name, a, b, dtype_setting())
  if not (g.is_for_device and value.is_float) then return value end
  need(name ~= "idiv")
  return name:find "imum" and with_plain_zeros(g, value) or value
end

function exact.ternary(g, x)
  local b = g:partner(x)
  local c = g:partner(b.size > x.size and b or x)
  need(c.size <= math.max(x.size, b.size) or b.size == 1)
  if chance(0.6) then return g:step("st.where(%s:gt(%s), %s, %s)", x, Graph.number(), b, c) end
  if chance(0.5) then return g:step("st.fma(%s, %s, %s)", x, b, c) end
  local value = g:step("st.clamp(%s, %s, %s)", x, b, c)
  return g.is_for_device and value.is_float and with_plain_zeros(g, value) or value
end

function exact.astype(g, x) return g:step('%s:astype "%s"', x, Graph.dtype()) end

function exact.bitcast(g, x)
  -- The bits of a NaN are unspecified, and so are those of a true bool.
  local dtype = Graph.dtype()
  need(dtype ~= "bool" and x.dtype ~= "bool" and not x.data:isnan():any())
  local value = g:step('%s:bitcast "%s"', x, dtype)
  -- Libraries differ on signalling NaNs, which arithmetic never makes.
  need(not value.data:isnan():any())
  return value
end

function exact.filled(g, x)
  local setting = chance(0.3) and ('"%s"'):format(Graph.dtype())
  if chance(0.5) then return g:step("%s:%s_like(%s)", x, pick{"zeros", "ones"}, setting or "") end
  return g:step("%s:full_like(%s%s)", x, Graph.number(), setting and ", " .. setting or "")
end

function exact.diff(g, x) return g:step("%s:diff(%d)", x, random(need(#x.shape > 0) and #x.shape)) end

function exact.sort(g, x)
  return g:step("%s:%s{axis = %d, descending = %s}", x, pick{"sort", "argsort"},
    random(need(#x.shape > 0) and #x.shape), tostring(chance(0.3)))
end

function exact.lookup(g, x)
  local count = pick{256, 256, 5}
  local entries = g:input(chance(0.8) and {count} or {count, 3}, Graph.dtype())
  return g:step('st.lookup(%s, %s:astype "uint8"%s)', entries, x, count < 256 and " % " .. count or "")
end

function exact.histogram(g, x)
  return g:step("(%s:histogram{bins = %d%s})", x, random(9), chance(0.7) and ", range = {-4, 8}" or "")
end

function exact.equalize(g, x) return g:step('%s:astype "uint8":equalize()', x) end

-- Unrolls a few steps of a stencil, each reading the one before at several shifts.
function exact.stencil_loop(g, x)
  need(#x.shape > 0 and x.dtype ~= "bool")
  local widths, terms, reach = {}, {}, {}
  for axis in ipairs(x.shape) do
    reach[axis] = pick{0, 1, 1, 2}
    widths[axis] = list{reach[axis], reach[axis]}
  end
  local kind = pick{"padded", "padded", "shrinking", "rolled"}
  for i = 1, random(2, 4) do
    local slices = {}
    for axis, width in ipairs(reach) do
      local shift = random(0, 2 * width)
      slices[axis] = width == 0 and "{}" or list{1 + shift, shift - 2 * width - 1}
    end
    terms[i] = (i == 1 and "p" or pick{"+ p", "+ p", "- p", "+ 2 * p"})
      .. (kind == "rolled" and (":roll(%d, %d)"):format(random(-2, 2), random(#x.shape)) or "[" .. list(slices) .. "]")
  end
  local source = kind == "padded" and ("@:pad(%s%s)"):format(list(widths), Graph.pad_mode()) or "@"
  local value = g:step("@ = %s\nfor _ = 1, %d do\n  local p = %s\n  @ = %s%s\nend", x, random(4), source,
    table.concat(terms, " "), kind ~= "shrinking" and pick{"", " - @", " + " .. x.name} or "")
  need(value.size > 0 or x.size == 0)
  return value
end

-- Whether `count` of these elements add up exactly in any order, in floats whose epsilon is given.
local function sums_exactly(t, count, epsilon)
  local sizes = magnitudes(t)
  for _, scale in ipairs{1, 16} do
    local scaled = sizes * scale
    if st.equal(scaled, scaled:floor()) then return peak(scaled) * count * epsilon <= 1 end
  end
  return false
end

local function multiplies_exactly(t, count, dtype)
  local sizes = magnitudes(t)
  return st.equal(sizes, sizes:floor()) and peak(sizes) ^ count * EPSILON[dtype] <= 1
end

-- Returns `x`, or small whole numbers made from it if its sums would be rounded.
local function summable(g, x, count)
  if not x.is_float or x.slack or sums_exactly(x.data, count, working_epsilon(x.dtype)) or chance(0.25) then
    return x
  end
  return g:step("(%s * 4):round() %% 7 - 3", x)
end

-- Returns how many elements a reduction takes to each result, and its settings. `axes` is random if left out.
local function some_axes(x, axes)
  local count, settings = 1, {}
  if not axes and #x.shape > 0 and chance(0.8) then
    axes = chance(0.35) and {#x.shape} or {table.unpack(Graph.permutation(#x.shape), 1, pick{1, 1, random(#x.shape)})}
  end
  for _, axis in ipairs(axes or {}) do count = count * x.shape[axis] end
  if axes then settings[1] = "axis = " .. (#axes == 1 and axes[1] - pick{0, 0, #x.shape + 1} or list(axes)) end
  if chance(axes and 0.45 or 0.15) then settings[#settings + 1] = "keepdims = true" end
  if chance(x.data:isnan():any() and 0.6 or 0.1) then settings[#settings + 1] = "skipnan = true" end
  return axes and count or x.size, settings
end

local function reduction(g, x, name, settings, dtype)
  local value = g:step(#settings > 0 and "%s:%s%s" or "%s:%s()", x, name, list(settings))
  if value.is_float and not value.is_tensor then value.precision = dtype or x.is_float and x.dtype or nil end
  return value
end

local function sum_or_mean(g, x, name, count, settings)
  x = summable(g, x, count)
  local dtype = not x.slack and chance(0.1) and Graph.dtype() or nil
  settings[#settings + 1] = dtype and ('dtype = "%s"'):format(dtype)
  local value = reduction(g, x, name, settings, dtype)
  if not value.is_float then return value end
  local terms, epsilon = x.data:astype(precision(value)), working_epsilon(precision(value))
  local divisor = name == "mean" and math.max(count, 1) or 1
  need(peak(terms) * count < 1e30)
  if x.slack or not sums_exactly(terms, count, epsilon) then
    return loosen(value, count / divisor * ((x.slack or 0) + 2 * math.min(count, 40) * epsilon * peak(terms)))
  end
  -- A mean may multiply by a reciprocal, which only a power of two makes exact.
  if name == "mean" and (2 ^ 30 % divisor ~= 0 or terms:isnan():any()) then return loosen(value, 0) end
  return has_negative_zero(terms) and with_plain_zeros(g, value) or value
end

local function multipliable(g, x, count)
  return (not x.is_float or multiplies_exactly(x.data, count, x.dtype)) and x or g:step("%s:sign()", x)
end

local function reduce(g, x, axes)
  local count, settings = some_axes(x, axes)
  local name = pick(x.slack and TOLERANT_REDUCTIONS or REDUCTIONS)
  if name == "sum" or name == "mean" then return sum_or_mean(g, x, name, count, settings) end
  if name == "prod" then return reduction(g, multipliable(g, x, count), name, settings) end
  if name == "var" or name == "std" then
    x = summable(g, x, count)
    settings[#settings + 1] = chance(0.3) and "ddof = 1" or nil
    local value = reduction(g, x, name, settings)
    need(peak(x.data) < 1e6)
    return loosen(value, 32 * working_epsilon(precision(value)) * peak(value.data))
  end
  local value = reduction(g, x, name, settings)
  value.slack = x.slack
  return value.is_float and not x.slack and has_negative_zero(x.data) and with_plain_zeros(g, value) or value
end

function tolerant.reduce(g, x) return reduce(g, x) end

-- Reduces sliding windows along one or two axes, perhaps padded or weighted.
function tolerant.window(g, x)
  local rank, axes, slack = #x.shape, {}, x.slack
  need(rank > 0)
  local windows = chance(0.5) and views.pad(g, x) or x
  for i, axis in ipairs{table.unpack(Graph.permutation(rank), 1, math.min(rank, random(2)))} do
    windows.slack = slack
    windows, axes[i] = views.unfold(g, windows, axis), rank + i
  end
  windows.slack = slack
  need(windows.size <= 9 * g.limit)
  if not slack and chance(0.3) then
    windows = g:step("%s * %s", windows, g:input({table.unpack(windows.shape, rank + 1)}, x.dtype))
  end
  return reduce(g, windows, axes)
end

function exact.scan(g, x)
  local axis = random(need(#x.shape > 0) and #x.shape)
  local count = x.shape[axis]
  if chance(0.25) then return g:step("%s:cumprod(%d)", multipliable(g, x, count), axis) end
  x = summable(g, x, count)
  local value = g:step("%s:cumsum(%d)", x, axis)
  if not value.is_float then return value end
  if not sums_exactly(x.data, count, EPSILON[x.dtype]) then
    return loosen(value, count * EPSILON[x.dtype] * 2 * (peak(value.data) + peak(x.data)))
  end
  return has_negative_zero(x.data) and with_plain_zeros(g, value) or value
end

function exact.softmax(g, x)
  local value = g:step("%s:softmax(%d)", x, random(need(#x.shape > 0) and #x.shape))
  return loosen(value, 64 * working_epsilon(value.dtype) * peak(value.data))
end

function exact.matmul(g, x)
  local count = need(x.shape[#x.shape])
  need(is_finite(x) and count <= g.limit)
  local other = #x.shape == 2 and x.shape[1] ^ 2 <= g.limit and chance(0.3) and g:step("%s:transpose()", x)
    or g:input(chance(0.25) and {count} or {count, random(5)}, x.dtype)
  need(is_finite(other))
  local value = g:step("%s:matmul(%s)", x, other)
  if not value.is_float then return value end
  value.precision = x.dtype
  local epsilon, a, b = working_epsilon(x.dtype), peak(x.data), peak(other.data)
  if sums_exactly(x.data, 16 * b * count, epsilon) and sums_exactly(other.data, 0, epsilon) then
    return with_plain_zeros(g, value)
  end
  return loosen(value, 2 * count * epsilon * count * a * b)
end

-- Applies + - * or / to values that may have a slack, and bounds the slack of the result.
local function arithmetic(g, a, operator, b)
  local value = g:step("%s %s %s", a, operator, b)
  if not (a.slack or b.slack) then
    return operator == "/" and value.is_tensor and rounded_by_device(g, value) or value
  end
  need(is_finite(a) and is_finite(b) and is_finite(value))
  -- An operand is first rounded to the result's dtype.
  local epsilon, top_a, top_b = EPSILON[value.dtype], peak(a.data), peak(b.data)
  local da = a.slack and a.slack + epsilon * top_a + TINY[value.dtype] or 0
  local db = b.slack and b.slack + epsilon * top_b + TINY[value.dtype] or 0
  if operator == "*" then return loosen(value, top_a * db + top_b * da + da * db) end
  if operator ~= "/" then return loosen(value, da + db) end
  local least = need(b.size > 0) and magnitudes(b.data):min()
  need(least > 4 * db)
  return loosen(value, 2 * (da + peak(value.data) * db) / least + 4 * working_epsilon(value.dtype) * peak(value.data))
end

function tolerant.arithmetic(g, x)
  local a, b = x, g:partner(x, true)
  if chance(0.4) then a, b = b, a end
  return arithmetic(g, a, pick{"+", "-", "*", "/"}, b)
end

-- Combines a tensor with a reduction of itself, as a norm does. A Lua number may go through Lua's arithmetic first.
function tolerant.normalise(g, x)
  local summary = reduce(g, x)
  if not summary.is_tensor and chance(0.6) then
    local other = chance(0.4) and g:find(function(value) return not value.is_tensor end)
      or {name = "3", data = 3, size = 1}
    if not summary.slack and chance(0.3) then
      summary = g:step(pick{"-%s", "%s %% 5", "%s ^ 2", "1 - %s"}, summary)
    elseif chance(0.5) then
      summary = arithmetic(g, summary, pick{"+", "-", "*", "/"}, other)
    else
      summary = arithmetic(g, other, pick{"+", "-", "*", "/"}, summary)
    end
  end
  if summary.is_tensor and #summary.shape < #x.shape then
    need(pcall(summary.data.broadcast_to, summary.data, x.shape))
  end
  return arithmetic(g, x, pick{"-", "-", "+", "*", "/"}, summary)
end

-- Rounds a slack away, if no element is near enough to a step of the rounding to fall on either side.
function tolerant.snap(g, x)
  local scale = need(x.slack) and pick{1, 8, 64}
  local scaled = as_float64(x.data) * scale + 0.3
  local margin = scale * x.slack + 2 * EPSILON[x.dtype] * (peak(scaled) + 1)
  need(peak(scaled) < MODERATE[x.dtype] and not (scaled - margin):floor():lt((scaled + margin):floor()):any())
  return g:step("(%s * %d + 0.3):floor()", x, scale)
end

return {exact = exact, tolerant = tolerant}
