-- Checks the error of the float32 functions at every STEP-th bit pattern, on the default architecture.
-- usage: float32.lua STEP [FUNCTION...]
local st = require "striate"
local float32_error = require "spec.support.float32_error"

local BATCH, PATTERNS = 4096, 4294967296
local step = assert(tonumber(arg[1]), "usage: float32.lua STEP [FUNCTION...]")
local names = #arg > 1 and {select(2, ...)} or float32_error.functions
local offsets = (st.range(0, BATCH - 1) * step):astype "uint32"

local has_passed = true
for _, name in ipairs(names) do
  local worst, worst_input = 0, 0
  for first = 0, PATTERNS - 1, BATCH * step do
    local ulps, input = float32_error.worst(name, (offsets + first):bitcast "float32")
    if ulps > worst then worst, worst_input = ulps, input end
  end
  print(("%s %-8s %.4f ULP at %.9g"):format(st.packet.arch(), name, worst, worst_input))
  io.stdout:flush()
  has_passed = has_passed and worst <= float32_error.limit(name)
end
os.exit(has_passed and 0 or 1)
