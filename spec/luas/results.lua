-- Prints what each of the benchmark's everyday calls gives, in its own dtypes and in some integer ones.
local st = require "striate"
local calls = require "bench.everyday.calls"
local size = require "bench.everyday.inputs".sizes[1]

local function summary(value)
  if type(value) == "number" then return value ~= value and "nan" or ("%.17g"):format(value) end
  if not st.is_tensor(value) then return tostring(value) end
  local bytes, hash = value:tobytes(), 0
  for place = 1, #bytes, 1 + 2 * math.floor(#bytes / 8000) do hash = (31 * hash + bytes:byte(place)) % 1000000007 end
  return ("%s %s %d"):format(value:dtype(), table.concat(value:shape(), "x"), hash)
end

for _, family in ipairs(require "bench.everyday.rows") do
  for _, row in ipairs(family.rows) do
    for dtype in ("uint8 int32 " .. row[1]):gmatch "%S+" do
      local ok, value = pcall(function() return calls.compile(row, dtype, size)() end)
      print(("%s, in %s: %s"):format(row[2], dtype, ok and summary(value) or "refused"))
    end
  end
end
