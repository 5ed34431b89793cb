---Windows, and the filters that are made by windowing a sinc.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local bands = library.import "signal.bands" ---@type striate.SignalBands
local lines = library.import "signal.lines" ---@type striate.SignalLines

local PI = 3.141592653589793
local DEFAULT_BETA, GREATEST_BETA = 12, 700

---@class striate.SignalWindows
local windows = {}

-- Each takes steps that run from `-half` to `half`. The factors make the ends of a window that falls to 0 exact.
local COSINES = {
  hann = st.fuse(function(steps, half) return (1 + (steps * (PI / half)):cos()) * 0.5 end),
  hamming = st.fuse(function(steps, half) return 0.54 + 0.46 * (steps * (PI / half)):cos() end),
  blackman = st.fuse(function(steps, half)
    local cosine = (steps * (PI / half)):cos()
    return (1 + cosine) * (0.34 + 0.16 * cosine)
  end),
}

local inside_circle = st.fuse(function(steps, half) return (half - steps) * (half + steps) / (half * half) end)

---I0(beta * sqrt(u)) / I0(beta), from the Bessel function's power series, whose terms are all positive.
---@param u striate.Tensor
---@param beta number
---@return striate.Tensor
local function kaiser(u, beta)
  local terms, total = {1}, 1
  while terms[#terms] > total * 2 ^ -55 do
    terms[#terms + 1] = terms[#terms] * (beta / 2 / #terms) ^ 2
    total = total + terms[#terms]
  end
  return st.polyval(st.tensor(terms, "float64"):flip(1) / total, u) --[[@as striate.Tensor]]
end

---@param length integer
---@param half number
---@return striate.Tensor
local function centred_steps(length, half)
  return st.range(0, length - 1, "float64"):sub_(half)
end

---A window as float64, on the CPU.
---@param name any
---@param length integer
---@param is_symmetric? boolean
---@param beta? number
---@return striate.Tensor
function windows.make(name, length, is_symmetric, beta)
  if name ~= "kaiser" and not COSINES[name] then
    library.raise("the window must be 'hann', 'hamming', 'blackman' or 'kaiser', got %s",
      library.type(name) == "table" and "a table" or name)
  end
  if length <= 1 then return st.ones{length} end
  local half = (is_symmetric and length - 1 or length) / 2
  local steps = centred_steps(length, half)
  if name == "kaiser" then return kaiser(inside_circle(steps, half), beta or DEFAULT_BETA) end
  return COSINES[name](steps, half)
end

define{
  name = "window", group = "signal", arguments = 2, settings = {"symmetric", "beta"},
  body = function(name, length, settings)
    local beta = settings.beta ~= nil and check.nonnegative(settings.beta, "beta") or nil
    if beta and name ~= "kaiser" then library.raise("only the window 'kaiser' takes beta") end
    if beta and beta > GREATEST_BETA then library.raise("beta must be at most %s, got %s", GREATEST_BETA, beta) end
    return windows.make(name, check.count(length, "the length"), check.boolean(settings.symmetric, "symmetric"), beta)
  end,
}

local ideal_band = st.fuse(function(steps, low, high)
  local angles = steps * PI
  return st.where(steps:eq(0), high - low, ((angles * high):sin() - (angles * low):sin()) / angles)
end)

---The taps of a filter that passes some bands, with a gain of 1 in the first.
---@param window striate.Tensor It is symmetric, and has a value for each tap.
---@param edges number[] Where each band starts and ends, as fractions of half the rate.
---@return striate.Tensor
function windows.sinc(window, edges)
  local steps, low, high = centred_steps(#window, (#window - 1) / 2), edges[1], edges[2]
  local taps = ideal_band(steps, low, high)
  if edges[3] then taps:add_(ideal_band(steps, edges[3], edges[4])) end
  taps:mul_(window)
  if low == 0 then return taps:div_(taps:sum()) end
  return taps:div_((taps * (steps * (PI * (high == 1 and 1 or (low + high) / 2))):cos()):sum())
end

define{
  name = "firwin", group = "signal", arguments = 2, settings = {"rate", "type"},
  body = function(count, cutoff, settings)
    count = lines.check_positive(count, "the number of taps")
    local kind, low, high = bands.check(cutoff, settings)
    local edges = ({
      lowpass = {0.0, low}, highpass = {low, 1.0}, bandpass = {low, high}, bandstop = {0.0, low, high, 1.0},
    })[kind]
    if edges[#edges] == 1 and count % 2 == 0 then
      library.raise("a " .. kind .. " filter needs an odd number of taps, got %s", count)
    end
    return windows.sinc(windows.make("hamming", count, true), edges)
  end,
}

return windows
