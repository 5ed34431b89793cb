---Designs second-order sections, and runs them forward and backward.
---@type striate.Library
local library = ...
local st, define = library.st, library.define
local bands = library.import "signal.bands" ---@type striate.SignalBands
local common = library.import "common" ---@type striate.Common
local lines = library.import "signal.lines" ---@type striate.SignalLines

local PI, GREATEST_ORDER = 3.141592653589793, 500

---A real root of a polynomial with real coefficients, or a complex one that also stands for its conjugate.
---@class striate.Root
---@field re number
---@field im number It is 0 or more.

---The poles of the analogue filter. Each has a conjugate too, unless it is listed among the real ones.
---@param order integer
---@param kind striate.FilterType
---@param low number
---@param high number
---@return striate.Tensor complex
---@return number[] real
local function analogue_poles(order, kind, low, high)
  local angles = (st.range(1, lines.quotient(order, 2), "float64") * 2 - 1) * (PI / 2 / order)
  -- The prototype's poles lie on the unit circle, so their reciprocals are the same set, and a high-pass or a band-stop
  -- filter has the poles of its opposite.
  local prototype, is_odd = st.complex(-angles:sin(), angles:cos()), order % 2 == 1
  if kind == "lowpass" or kind == "highpass" then return prototype * low, {is_odd and -low or nil} end
  local half_width, product = (high - low) / 2, low * high
  local scaled = prototype * half_width
  local poles = scaled - (scaled * scaled - product):sqrt()
  poles = st.concat{poles, product / poles}
  if not is_odd then return poles, {} end
  local square = half_width ^ 2 - product
  if square < 0 then return st.concat{poles, st.tensor{st.complex(-half_width, (-square) ^ 0.5)}}, {} end
  local far = -half_width - square ^ 0.5
  return poles, {far, product / far}
end

---The roots and the gain of a Butterworth filter, by the bilinear transform z = (1 + s) / (1 - s).
---@param order integer
---@param kind striate.FilterType
---@param low number
---@param high number
---@return striate.Root[] zeros
---@return striate.Root[] poles
---@return number gain
local function butterworth(order, kind, low, high)
  local warped = st.tensor{low * PI / 2, high * PI / 2}:tan()
  low, high = warped[1], warped[2]
  local complex, real = analogue_poles(order, kind, low, high)
  local zeros, poles, gain, product = {}, {}, 1, low * high
  -- This is each pole's share of the gain's numerator. Taking it pole by pole keeps the product in range.
  local share = ({lowpass = low, highpass = 1, bandpass = (high - low) ^ 0.5, bandstop = (1 + product) ^ 0.5})[kind]
  for i = 1, #complex do
    local re, im = complex[i].re, complex[i].im
    local norm = (1 - re) ^ 2 + im ^ 2
    poles[i] = {re = (1 - re ^ 2 - im ^ 2) / norm, im = 2 * (im < 0 and -im or im) / norm}
    gain = gain * (share ^ 2 / norm)
  end
  for i = 1, #real do
    poles[#poles + 1], gain = {re = (1 + real[i]) / (1 - real[i]), im = 0}, gain * (share / (1 - real[i]))
  end
  local notch = {re = (1 - product) / (1 + product), im = 2 * product ^ 0.5 / (1 + product)}
  for _ = 1, order do
    if kind == "bandstop" then zeros[#zeros + 1] = notch end
    if kind == "lowpass" or kind == "bandpass" then zeros[#zeros + 1] = {re = -1, im = 0} end
    if kind == "highpass" or kind == "bandpass" then zeros[#zeros + 1] = {re = 1, im = 0} end
  end
  if #real == 1 then zeros[#zeros + 1], poles[#poles + 1] = {re = 0, im = 0}, {re = 0, im = 0} end
  return zeros, poles, gain
end

---Takes the root of the least cost out of a list, and a second if that one is real. Returns the first, and the last two
---coefficients of their quadratic.
---@param roots striate.Root[]
---@param cost fun(root: striate.Root): number
---@return striate.Root, number, number
local function take_quadratic(roots, cost)
  local function take(only_real)
    local best, least
    for i = 1, #roots do
      local price = (not only_real or roots[i].im == 0) and cost(roots[i])
      if price and (not best or price < least) then best, least = i, price end
    end
    local root = roots[best]
    for i = best, #roots do roots[i] = roots[i + 1] end
    return root
  end
  local first = take(false)
  if first.im > 0 then return first, -2 * first.re, first.re ^ 2 + first.im ^ 2 end
  local second = take(true)
  return first, 0 - (first.re + second.re), 0 + first.re * second.re
end

local function depth_in_circle(pole)
  return 1 - (pole.re ^ 2 + pole.im ^ 2)
end

define{
  name = "butter", group = "signal", arguments = 2, settings = {"rate", "type"},
  body = function(order, cutoff, settings)
    order = lines.check_positive(order, "the order")
    if order > GREATEST_ORDER then library.raise("the order must be at most %s, got %s", GREATEST_ORDER, order) end
    local kind, low, high = bands.check(cutoff, settings)
    local zeros, poles, gain = butterworth(order, kind, low, high)
    for i = 1, #poles do
      if not (gain >= 2 ^ -1022 and depth_in_circle(poles[i]) > 0) then
        library.raise("float64 cannot hold a filter of order %s with so narrow a band", order)
      end
    end
    -- As in SciPy, the poles nearest to the unit circle go last, each with the zeros nearest to it.
    local sections = {}
    for place = low < high and order or lines.quotient_up(order, 2), 1, -1 do
      local pole, a1, a2 = take_quadratic(poles, depth_in_circle)
      local function distance(zero) return (zero.re - pole.re) ^ 2 + (zero.im - pole.im) ^ 2 end
      local _, b1, b2 = take_quadratic(zeros, distance)
      local b0 = place == 1 and gain or 1
      sections[place] = {b0, b0 * b1, b0 * b2, 1, a1, a2}
    end
    return st.tensor(sections, "float64")
  end,
}

---The state that a constant input of 1 settles in, and the number of samples to add at each end of a signal.
---@param sections striate.Tensor
---@return striate.Tensor state
---@return integer margin
local function steady_state(sections)
  local rows, state, level, short_b, short_a = sections:astype "float64":totable(), {}, 1, 0, 0
  for i = 1, #rows do
    local b0, b1, b2, a0, a1, a2 = rows[i][1], rows[i][2], rows[i][3], rows[i][4], rows[i][5], rows[i][6]
    if a0 ~= 0 and a0 + a1 + a2 == 0 then library.raise("section %s has a pole at 1, and so no steady state", i) end
    local gain = (b0 + b1 + b2) / (a0 + a1 + a2)
    state[i] = {level * (gain - b0 / a0), level * (b2 - a2 * gain) / a0}
    level, short_b, short_a = level * gain, short_b + (b2 == 0 and 1 or 0), short_a + (a2 == 0 and 1 or 0)
  end
  return st.tensor(state, "float64"), 3 * (2 * #rows + 1 - lines.least(short_b, short_a))
end

define{
  name = "sosfiltfilt", group = "signal", arguments = 2, settings = {"axis", "out"},
  body = function(given_sections, given, settings)
    local x, axis = lines.of(given, settings.axis)
    local sosfilt, sections = st.signal.sosfilt, common.tensor_like(given_sections, "the sections", x)
    if not st.is_tensor(given_sections) then sections = sections:astype "float64" end
    -- Filtering no samples checks the sections and the device.
    local dtype = sosfilt(sections, x:narrow(-1, 1, 0)):dtype()
    local unit_state, margin = steady_state(sections)
    if x:size(-1) <= margin then
      library.raise("these sections need a signal of more than %s samples, got %s", margin, x:size(-1))
    end
    local wide = common.kinds[dtype] == "complex" and "complex128" or "float64"
    local function mirrored(ending)
      ending = ending:narrow(-1, 1, margin + 1):astype(wide)
      return (2 * ending:narrow(-1, 1, 1) - ending:narrow(-1, 2, margin)):flip(-1)
    end
    unit_state = unit_state:to(x:device())
    while unit_state:ndim() <= x:ndim() do unit_state = unit_state:unsqueeze(2) end
    local function state_after(lead)
      local state = unit_state * lead:narrow(-1, 1, 1)
      sosfilt(sections, lead, {state = state})
      return state
    end

    local tail, state = mirrored(x:flip(-1)):flip(-1), state_after(mirrored(x))
    local y = sosfilt(sections, x, {state = state, out = library.new_result(x, x:shape(), common.working_dtype(dtype))})
    tail = sosfilt(sections, tail, {state = state})
    local backward = y:flip(-1)
    sosfilt(sections, backward, {state = state_after(tail:flip(-1)), out = backward})
    return lines.result(y, axis, dtype)
  end,
}
