---The bar chart that `tostring` gives for a distribution.
---@type striate.Library
local library = ...

local MOST_BARS, LONGEST_BAR = 32, 40

---Divides and rounds up. It is exact even if a float cannot hold the dividend.
---@param dividend integer
---@param divisor integer
---@return integer
local function divide_up(dividend, divisor)
  local rest = dividend % divisor
  return library.round_down((dividend - rest) / divisor + 0.5) + (rest > 0 and 1 or 0)
end

---@param text string
---@param width integer
---@return string
local function align_right(text, width)
  for _ = #text + 1, width do text = " " .. text end
  return text
end

---Names the values from `low` to `high`. With more bins than values, there may be none.
---@param low integer
---@param high integer
---@return string
local function label_of(low, high)
  if low > high then return "-" end
  return low == high and low .. "" or low .. ".." .. high
end

---Each bar shows the total of an equal number of neighbouring bins, but the last may have fewer.
---@param counters striate.Tensor On the CPU.
---@param offset integer
---@param range integer
---@param device string
---@return string
function library.chart(counters, offset, range, device)
  local bins = counters:size()
  local bins_per_bar = divide_up(bins, MOST_BARS)
  local labels, totals, label_width, highest = {}, {}, 0, 0
  for bar = 1, divide_up(bins, bins_per_bar) do
    local before = (bar - 1) * bins_per_bar
    local last = before + bins_per_bar < bins and before + bins_per_bar or bins
    labels[bar] = label_of(offset + divide_up(before * range, bins), offset + divide_up(last * range, bins) - 1)
    totals[bar] = counters:narrow(1, before + 1, last - before):sum()
    if #labels[bar] > label_width then label_width = #labels[bar] end
    if totals[bar] > highest then highest = totals[bar] end
  end

  local total_width = #(highest .. "")
  local text = "distribution of " .. offset .. ".." .. offset + range - 1
    .. " in " .. bins .. (bins == 1 and " bin" or " bins") .. ", on " .. device
  for bar = 1, #totals do
    local line = align_right(labels[bar], label_width) .. "  " .. align_right(totals[bar] .. "", total_width) .. " |"
    -- A count above 0 always gets at least one mark.
    if totals[bar] > 0 then
      line = line .. "#"
      for _ = 2, library.round_down(LONGEST_BAR * (totals[bar] / highest) + 0.5) do line = line .. "#" end
    end
    text = text .. "\n" .. line
  end
  return text
end
