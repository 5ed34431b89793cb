-- Holds the math functions to NumPy's validation set, on every architecture.
-- usage: ulp.lua FOLDER
local st = require "striate"

local FUNCTIONS = {
  "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "exp",
  "exp2", "expm1", "log", "log10", "log1p", "log2", "sin", "sinh", "tan", "tanh",
}

local function read_rows(name)
  local rows = {float32 = {}, float64 = {}}
  local path = ("%s/umath-validation-set-%s.csv"):format(arg[1], (name:gsub("^a", "arc")))
  for line in io.lines(path) do
    local dtype, input, output, ulps = line:match "^np%.(float%d+),(0x%x+),(0x%x+),(%d+)"
    assert(dtype or not line:find "^np", line)
    if dtype then table.insert(rows[dtype], {tonumber(input), tonumber(output), tonumber(ulps)}) end
  end
  return rows
end

-- Floats in the order of their values, one apart.
local function rank_of(bits, sign)
  return bits & sign == 0 and bits or -(bits & ~sign)
end

local function count_misses(name, dtype, rows)
  local bits, sign = dtype:gsub("float", "uint"), 1 << (dtype == "float32" and 31 or 63)
  local table_of = st.tensor(rows, bits)
  local results = st[name](table_of:select(2, 1):bitcast(dtype))
  local both_nan = results:isnan() & table_of:select(2, 2):bitcast(dtype):isnan()
  local misses = 0
  for i, got in ipairs(results:bitcast(bits)) do
    local input, wanted, ulps = table.unpack(rows[i])
    local distance = math.abs(rank_of(got, sign) - rank_of(wanted, sign))
    if not both_nan[i] and not math.ult(distance, ulps + 1) then
      misses = misses + 1
      print(("%s %s %s(0x%x) = 0x%x, not 0x%x"):format(st.packet.arch(), dtype, name, input, got,
        wanted))
    end
  end
  return misses
end

local checked, misses = 0, 0
for _, name in ipairs(FUNCTIONS) do
  for dtype, rows in pairs(read_rows(name)) do
    for _, arch in ipairs(#rows > 0 and st.packet.archs() or {}) do
      st.packet.set_arch(arch)
      checked, misses = checked + #rows, misses + count_misses(name, dtype, rows)
    end
  end
end
print(("ulp: %d passed, %d failed"):format(checked - misses, misses))
os.exit(checked > 0 and misses == 0)
