---Convolves and correlates, directly or by Fourier transforms.
---@type striate.Library
local library = ...
local st, define = library.st, library.define
local common = library.import "common" ---@type striate.Common
local lines = library.import "signal.lines" ---@type striate.SignalLines

-- Transforms are quicker with more taps than this, unless the whole job has fewer products than LEAST_PRODUCTS.
local MOST_DIRECT_TAPS = {float32 = 128, float64 = 128, complex64 = 8, complex128 = 8}
local LEAST_PRODUCTS = 2 ^ 18

---@param x striate.Tensor
---@param h striate.Tensor
---@param skipped integer
---@param count integer
---@return striate.Tensor
local function directly(x, h, skipped, count)
  local taps = h:size(-1)
  if h:ndim() > 1 or common.kinds[x:dtype()] == "complex" then
    local windows = lines.stretch(x, skipped - taps + 1, count + taps - 1):unfold(-1, taps)
    return common.sum_products(windows, h:flip(-1):unsqueeze(-2), {-1})
  end
  local dtype, length = x:dtype(), x:size(-1)
  local rows, lead = lines.quotient(x:size(), length), taps - 1 - skipped
  -- The CPU's filter of pictures is the quickest, but takes only floats, and gives a result for every sample.
  local is_cpu_float = x:device() == "cpu" and common.kinds[dtype] == "float"
  if is_cpu_float and taps <= MOST_DIRECT_TAPS[dtype] and count > length - taps then
    local picture = lines.stretch(x:ndim() == 2 and x or x:reshape{rows, length}, 0, count > length and count or length)
    local kernel = h:flip(1):unsqueeze(1)
    local y = library.filters.correlate(picture, nil, {1, taps, 0, lead}, "constant", dtype, dtype, kernel)
    y = lines.stretch(y, 0, count)
    return x:ndim() == 2 and y or y:reshape(lines.shape(x, count))
  end
  local images = lines.stretch(x:reshape{rows, 1, 1, length}, -lead, count + taps - 1)
  return st.conv2d(images, h:flip(1):reshape{1, 1, 1, taps}):reshape(lines.shape(x, count))
end

---Overlap-save: each block of the result is the part of a circular convolution that did not wrap round.
---@param x striate.Tensor
---@param h striate.Tensor
---@param skipped integer
---@param count integer
---@return striate.Tensor
local function by_transforms(x, h, skipped, count)
  local taps, size = h:size(-1), 256
  while size < 4 * taps and size < count + taps - 1 do size = 2 * size end
  local hop = size - taps + 1
  local blocks = lines.quotient_up(count, hop)
  local frames = lines.stretch(x, skipped - taps + 1, blocks * hop + taps - 1):unfold(-1, size, hop)
  local is_complex = common.kinds[x:dtype()] == "complex"
  local forward, back = is_complex and st.fft.fft or st.fft.rfft, is_complex and st.fft.ifft or st.fft.irfft
  local y = back(forward(frames) * forward(h, {n = size}):unsqueeze(-2), {n = size})
  return y:narrow(-1, taps, hop):merge(-2, -1):narrow(-1, 1, count)
end

---Returns how many values of the full convolution a mode skips, and how many it keeps.
---@param mode any
---@param length integer
---@param taps integer
---@return integer, integer
local function span_of(mode, length, taps)
  if mode == nil or mode == "full" then return 0, length + taps - 1 end
  if mode == "same" then return lines.quotient(taps - 1, 2), length end
  if mode ~= "valid" then
    library.raise("mode must be 'full', 'same' or 'valid', got %s", library.type(mode) == "table" and "a table" or mode)
  end
  local shorter = lines.least(length, taps)
  return shorter - 1, length + taps + 1 - 2 * shorter
end

---@param given any
---@param given_taps any
---@param settings table
---@param correlates boolean
---@return striate.Tensor
local function convolve(given, given_taps, settings, correlates)
  local x, axis = lines.of(given, settings.axis)
  local h = common.tensor_like(given_taps, "the taps", x)
  if h:ndim() ~= 1 and h:ndim() ~= x:ndim() then
    library.raise("the taps must be a vector or have the rank of the signal, got shapes %s and %s",
      given:shape(), h:shape())
  end
  if h:ndim() > 1 then
    h = lines.of(h, axis)
    for other = 1, h:ndim() - 1 do
      if h:size(other) ~= x:size(other) and h:size(other) ~= 1 and x:size(other) ~= 1 then
        library.raise("%s lines of taps do not match %s of the signal; for two axes at once, use st.image.filter",
          h:size(other), x:size(other))
      end
    end
  end
  if x:size(-1) == 0 or h:size(-1) == 0 then library.raise("the signal and the taps must each have a sample") end
  local skipped, count = span_of(settings.mode, x:size(-1), h:size(-1))
  local dtype = common.promote(x:dtype(), h:dtype())
  if dtype == "bool" then dtype = "int64" end
  local working = common.working_dtype(dtype)
  x, h = common.in_dtype(x, working), common.in_dtype(h, working)
  if correlates then h = common.conjugate(h):flip(-1) end
  if h:size(-1) > x:size(-1) then x, h = h, x end
  local taps, lines_in_all = h:size(-1), x:size() / x:size(-1)
  local most_taps = MOST_DIRECT_TAPS[h:ndim() > 1 and common.is_inexact(working) and "complex64" or working]
  local is_direct = not most_taps or taps <= most_taps or count <= 8 or lines_in_all * count * taps < LEAST_PRODUCTS
  return lines.result((is_direct and directly or by_transforms)(x, h, skipped, count), axis, dtype)
end

define{
  name = "convolve", group = "signal", arguments = 2, settings = {"mode", "axis", "out"},
  body = function(x, h, settings) return convolve(x, h, settings, false) end,
}

define{
  name = "correlate", group = "signal", arguments = 2, settings = {"mode", "axis", "out"},
  body = function(x, h, settings) return convolve(x, h, settings, true) end,
}
