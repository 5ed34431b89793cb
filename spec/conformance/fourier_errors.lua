-- Checks that the root-mean-square error of the transforms is within twice SciPy's, on every architecture and on a
-- device, for the lines that fourier_errors.py saves.
-- usage: fourier_errors.lua FILE.npz
local st = require "striate"

local LIMIT = 2

local saved, failed = st.load(arg[1]), 0

local function check(label, device, part)
  local worst, worst_case, logarithms, count = 0, nil, 0, 0
  for key, x in pairs(saved) do
    local case, name, n = key:match("^((%a+) (%d+) " .. part .. ") x$")
    if case then
      local result = st.fft[name](x:to(device), {n = tonumber(n)}):to "cpu"
      local difference = result - saved[case .. " high"] - saved[case .. " low"]
      local ratio = st.linalg.vector_norm(difference) / saved[case .. " error"]:item()
      if ratio > worst then worst, worst_case = ratio, name .. " of " .. n end
      logarithms, count = logarithms + math.log(ratio), count + 1
      if ratio ~= ratio or ratio > LIMIT then
        failed = failed + 1
        print(("%s on %s has %.2f times SciPy's error"):format(case, label, ratio))
      end
    end
  end
  assert(count > 0, "there are no cases")
  print(("fourier, %s on %s: %.2f times SciPy's error, and at most %.2f (%s)"):format(part, label,
    math.exp(logarithms / count), worst, worst_case))
end

for _, part in ipairs{"float32", "float64"} do
  for _, arch in ipairs(st.packet.archs()) do
    st.packet.set_arch(arch)
    check(arch, "cpu", part)
  end
  local device = st.devices()[1]
  if device and (device.fp64 or part == "float32") then check("the device", device.id, part) end
end
os.exit(failed == 0, true)
