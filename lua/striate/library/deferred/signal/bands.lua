---The arguments that say which frequencies a filter passes.
---@type striate.Library
local library = ...
local st, check = library.st, library.check
local lines = library.import "signal.lines" ---@type striate.SignalLines

local CUTOFFS = {lowpass = 1, highpass = 1, bandpass = 2, bandstop = 2}

---@class striate.SignalBands
local bands = {}

---Returns the type of a filter, and its cutoffs as fractions of half the rate. One cutoff is both of those.
---@param cutoff any
---@param settings {rate: any, type: any}
---@return striate.FilterType
---@return number low
---@return number high
function bands.check(cutoff, settings)
  local kind, half_rate = settings.type == nil and "lowpass" or settings.type, lines.check_rate(settings.rate, 2) / 2
  if not CUTOFFS[kind] then
    library.raise("type must be 'lowpass', 'highpass', 'bandpass' or 'bandstop', got %s",
      library.type(kind) == "table" and "a table" or kind)
  end
  if st.is_tensor(cutoff) and cutoff:size() <= 2 then cutoff = cutoff:totable() end
  local cutoffs = library.type(cutoff) == "table" and check.list(cutoff, "the cutoff")
    or {check.finite(cutoff, "the cutoff")}
  if #cutoffs ~= CUTOFFS[kind] then
    library.raise(CUTOFFS[kind] == 2 and "a " .. kind .. " filter takes the cutoffs {low, high}"
      or "a " .. kind .. " filter takes one cutoff; for two, give the type 'bandpass' or 'bandstop'")
  end
  for i = 1, #cutoffs do
    local fraction = check.finite(cutoffs[i], "a cutoff") / half_rate
    if fraction <= 0 or fraction >= 1 then
      library.raise(settings.rate and "a cutoff must be between 0 and half the rate (%s), got %s"
        or "without the setting rate, a cutoff must be between 0 and %s, got %s", half_rate, cutoffs[i])
    end
  end
  local low, high = cutoffs[1] / half_rate, cutoffs[#cutoffs] / half_rate
  if #cutoffs == 2 and low >= high then
    library.raise("the first cutoff must be below the second, got %s and %s", cutoffs[1], cutoffs[2])
  end
  return kind, low, high
end

return bands
