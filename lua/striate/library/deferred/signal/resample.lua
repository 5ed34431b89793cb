---Changes a signal's rate by a ratio of whole numbers.
---
---Result `m` is the sum over `i` of `x[i] * taps[middle + m * down - i * up]`, counted from 0. Those weights repeat
---after `up` results and `down` samples. So with the result cut into rows of a few such periods, a block of its columns
---is the product of a strided view of the signal and one small matrix.
---@type striate.Library
local library = ...
local st, define = library.st, library.define
local common = library.import "common" ---@type striate.Common
local lines = library.import "signal.lines" ---@type striate.SignalLines
local windows = library.import "signal.windows" ---@type striate.SignalWindows
local quotient, quotient_up, least = lines.quotient, lines.quotient_up, lines.least

-- The filter is SciPy's: it has this many zero crossings on each side, under a Kaiser window of this beta.
local CROSSINGS, BETA = 10, 5
local GREATEST_FACTOR = 2 ^ 24
-- A wider block has more zeros in its matrix, and a narrower one makes a slow product.
local MOST_COLUMNS = 32

---@param x striate.Tensor It is not empty.
---@param up integer
---@param down integer
---@param count integer
---@return striate.Tensor
local function resample(x, up, down, count)
  local greater = up > down and up or down
  local middle = CROSSINGS * greater
  local taps = windows.sinc(windows.make("kaiser", 2 * middle + 1, true, BETA), {0.0, 1 / greater}):mul_(up)

  -- Making a matrix pays only if it serves many rows.
  local block = least(MOST_COLUMNS, library.round_down(count ^ 0.5 / 4) + 1)
  -- A row covers all the samples that one block reads, so that the rows of the view do not overlap.
  local periods = quotient_up(quotient_up(block * down + 2 * middle, down * block) * block, up)
  local columns, step = least(periods * up, count), periods * down
  local rows, lead = quotient_up(count, columns), quotient(middle, up)
  local reach = (rows - 1) * step + quotient((columns - 1) * down + middle, up) + 1
  local padded = lines.stretch(x, -lead, lead + reach):copy()
  local margin = block * down
  taps = lines.stretch(taps, -margin, #taps + 2 * margin):astype(st.finfo(x:dtype()).dtype):to(x:device())

  local y = library.new_result(x, lines.shape(x, rows, columns))
  for column = 0, columns - 1, block do
    library.poll()
    local width = least(block, columns - column)
    local first = quotient_up(column * down - middle, up)
    local depth = quotient((column + width - 1) * down + middle, up) - first + 1
    local weights = taps:embed(1, {depth, width}, {-up, down}, margin + middle + column * down - first * up):copy()
    padded:embed(-1, {rows, depth}, {step, 1}, lead + first):matmul(weights, {out = y:narrow(-1, column + 1, width)})
    weights:free()
  end
  padded:free()
  return y:reshape(lines.shape(x, rows * columns)):narrow(-1, 1, count)
end

define{
  name = "resample", group = "signal", arguments = 3, settings = {"axis", "out"},
  body = function(given, up, down, settings)
    local x, axis = lines.of(given, settings.axis)
    up, down = lines.check_positive(up, "up"), lines.check_positive(down, "down")
    local divisor, rest = up, down
    while rest > 0 do divisor, rest = rest, divisor % rest end
    if up / divisor > GREATEST_FACTOR or down / divisor > GREATEST_FACTOR then
      library.raise("in its lowest terms, the ratio %s / %s must have none above 2^24", up, down)
    end
    up, down = quotient(up, divisor), quotient(down, divisor)
    if x:size(-1) / 2 ^ 52 * up > 1 then library.raise("%s samples are too many to raise by %s", x:size(-1), up) end
    local dtype, count = common.inexact_dtype(x:dtype()), quotient_up(x:size(-1) * up, down)
    if x:size() == 0 then return lines.result(library.new_result(x, lines.shape(x, count), dtype), axis, dtype) end
    if up == down then return given:astype(dtype) end
    return lines.result(resample(common.in_dtype(x, common.working_dtype(dtype)), up, down, count), axis, dtype)
  end,
}
