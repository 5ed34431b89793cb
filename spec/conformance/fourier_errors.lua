-- Checks that the root-mean-square error of the transforms is within twice SciPy's, on every architecture and on a
-- device, for the lines that fourier_errors.py saves.
-- usage: fourier_errors.lua FILE.npz
local st = require "striate"

local LIMIT = 2
local WIDER = {float32 = "float64", complex64 = "complex128"}

local saved, cases, failed = st.load(arg[1]), {}, 0
for key in pairs(saved) do cases[#cases + 1] = key:match "^(.*) x$" end
table.sort(cases)
assert(#cases > 0, "there are no cases")

local function check(label, device, precision)
  local worst, worst_case, logarithms = 0, nil, 0
  for _, case in ipairs(cases) do
    local name, n = case:match "(%a+) (%d+)"
    local x = saved[case .. " x"]
    if precision == 2 then x = x:astype(WIDER[x:dtype()]) end
    local result = st.fft[name](x:to(device), {n = tonumber(n)}):to "cpu"
    local ratio = st.linalg.vector_norm(result - saved[case .. " high"] - saved[case .. " low"])
      / saved[case .. " errors"][precision]
    if ratio > worst then worst, worst_case = ratio, case end
    logarithms = logarithms + math.log(ratio)
    if ratio ~= ratio or ratio > LIMIT then
      failed = failed + 1
      print(("%s of %s on %s has %.2f times SciPy's error"):format(case, x:dtype(), label, ratio))
    end
  end
  print(("fourier, float%d on %s: %.2f times SciPy's error, and at most %.2f (%s)"):format(32 * precision, label,
    math.exp(logarithms / #cases), worst, worst_case))
end

for precision = 1, 2 do
  for _, arch in ipairs(st.packet.archs()) do
    st.packet.set_arch(arch)
    check(arch, "cpu", precision)
  end
  local device = st.devices()[1]
  if device and (device.fp64 or precision == 1) then check("the device", device.id, precision) end
end
os.exit(failed == 0, true)
