---Spectra of overlapping frames.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common
local lines = library.import "signal.lines" ---@type striate.SignalLines
local windows = library.import "signal.windows" ---@type striate.SignalWindows
local quotient, quotient_up, least = lines.quotient, lines.quotient_up, lines.least

---A real signal's lines in the floats that transforms take, and its axis.
---@param given any
---@param setting any
---@return striate.Tensor
---@return integer axis
local function real_lines(given, setting)
  local x, axis = lines.of(given, setting)
  common.refuse_complex(x, "the signal")
  return common.in_dtype(x, common.working_dtype(common.inexact_dtype(x:dtype()))), axis
end

---@param setting any A window's name or its values.
---@param size integer
---@param dtype striate.Dtype
---@param beside striate.Tensor
---@return striate.Tensor
local function check_window(setting, size, dtype, beside)
  if setting == nil or library.type(setting) == "string" then
    return common.in_dtype(windows.make(setting or "hann", size), dtype):to(beside:device())
  end
  local window = common.tensor_like(setting, "window", beside)
  common.refuse_complex(window, "window")
  if window:ndim() ~= 1 or #window ~= size then
    library.raise("window must be a name or have shape {%s}, got shape %s", size, window:shape())
  end
  return common.in_dtype(window, dtype)
end

---@param setting any
---@param size integer
---@return integer
local function check_hop(setting, size)
  if setting == nil then return size < 4 and 1 or quotient(size, 4) end
  return lines.check_positive(setting, "hop")
end

define{
  name = "stft", group = "signal", arguments = 2, settings = {"hop", "window", "axis", "out"},
  body = function(given, size, settings)
    local x, axis = real_lines(given, settings.axis)
    size = lines.check_positive(size, "the size")
    if size > x:size(-1) then library.raise("a window of %s does not fit in %s samples", size, x:size(-1)) end
    local frames = x:unfold(-1, size, check_hop(settings.hop, size))
    local z = st.fft.rfft(frames * check_window(settings.window, size, x:dtype(), x))
    return axis == x:ndim() and z or z:moveaxis({-2, -1}, {axis, axis + 1}):contiguous()
  end,
}

---Adds up frames that start `hop` apart. It takes them in pieces of that length, which do not overlap.
---@param frames striate.Tensor
---@param hop integer
---@param total striate.Tensor Its lines are at least as long as the frames reach.
local function overlap_add(frames, hop, total)
  local count, size = frames:size(-2), frames:size(-1)
  for first = 0, size - 1, hop do
    library.poll()
    local width = least(hop, size - first)
    total:embed(-1, {count, width}, {hop, 1}, first):add_(frames:narrow(-1, first + 1, width))
  end
end

-- Where the windows all but vanish, dividing by them would only magnify rounding errors.
local unweight = st.fuse(function(sums, weights, eps)
  return st.where(weights:le(weights:max() * eps * eps), 0, sums / weights)
end)

define{
  name = "istft", group = "signal", arguments = 2, settings = {"hop", "window", "length", "axis", "out"},
  body = function(z, size, settings)
    size = lines.check_positive(size, "the size")
    if check.tensor(z, "the spectra"):ndim() < 2 then
      library.raise("the spectra must be frames x bins, got shape %s", z:shape())
    end
    local axis = check.axis(settings.axis, z:narrow(-1, 1, 0):sum(-1), -1)
    if axis < z:ndim() - 1 then z = z:moveaxis({axis, axis + 1}, {-2, -1}) end
    local hop, count, bins = check_hop(settings.hop, size), z:size(-2), quotient(size, 2) + 1
    if z:size(-1) ~= bins then library.raise("a size of %s needs %s bins, got %s", size, bins, z:size(-1)) end
    if count == 0 then library.raise("the spectra have no frames") end
    if (count - 1) / 2 ^ 52 * hop > 1 then library.raise("%s frames are too many for a hop of %s", count, hop) end
    local reach = (count - 1) * hop + size
    local length = settings.length == nil and reach or check.count(settings.length, "length")

    local frames = st.fft.irfft(z, {n = size})
    local window = check_window(settings.window, size, frames:dtype(), z)
    local place = {dtype = frames:dtype(), device = z:device()}
    local sums, weights = st.zeros(lines.shape(frames:select(-1, 1), reach), place), st.zeros({reach}, place)
    overlap_add(frames:mul_(window), hop, sums)
    overlap_add(window:square():broadcast_to{count, size}, hop, weights)
    local x = unweight(sums, weights, st.finfo(place.dtype).eps)
    return lines.result(lines.stretch(x, 0, length), axis, place.dtype)
  end,
}

local detrend = st.fuse(function(frames, window) return (frames - frames:mean{axis = -1, keepdims = true}) * window end)
local total_power = st.fuse(function(z) return (z:real():square() + z:imag():square()):sum(-2) end)

define{
  name = "welch", group = "signal", arguments = 2, settings = {"rate", "axis"},
  body = function(given, size, settings)
    local x, axis = real_lines(given, settings.axis)
    local rate = lines.check_rate(settings.rate, 1)
    size = least(lines.check_positive(size, "the size"), x:size(-1))
    if size == 0 then library.raise("the signal has no samples") end
    local window, frames = windows.make("hann", size), x:unfold(-1, size, quotient_up(size, 2))
    local power = total_power(st.fft.rfft(detrend(frames, check_window(nil, size, x:dtype(), x))))
    power:mul_(1 / (rate * window:dot(window) * frames:size(-2)))
    -- Each bin but those at 0 and at half the rate also stands for a negative frequency.
    if size > 2 then power:narrow(-1, 2, quotient(size - 1, 2)):mul_(2) end
    local frequencies = st.range(0, power:size(-1) - 1, "float64") * (rate / size)
    return common.in_dtype(frequencies, common.wide_dtype(nil, x)):to(x:device()), lines.result(power, axis, x:dtype())
  end,
}
