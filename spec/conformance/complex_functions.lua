-- Checks the complex functions against what complex_functions.py has saved, on every architecture.
-- usage: complex_functions.lua FILE.npz
local st = require "striate"

local MOST_ULPS = 4
local EPSILON = {complex64 = 2 ^ -23, complex128 = 2 ^ -52}
local SMALLEST = {complex64 = 2 ^ -149, complex128 = 2 ^ -1074}

local function is_negative(x)
  return (1 / x + x):lt(0)
end

-- Gives the error of one part, in ULP of `size`. A wrong infinity, NaN or sign of zero is an infinite
-- error. The standard leaves signs open where the other part is unknown, which `is_unsure` marks.
local function part_error(expected, actual, size, is_unsure, dtype)
  expected = st.where(is_unsure, expected:abs(), expected):astype "float64"
  actual = st.where(is_unsure, actual:abs(), actual):astype "float64"
  local ulps = (actual - expected):abs() / st.maximum(size * EPSILON[dtype], SMALLEST[dtype])
  local is_same = expected:eq(actual) & is_negative(expected):eq(is_negative(actual))
  local is_wrong = ulps:isnan() | expected:eq(actual)
  return st.where(is_same | expected:isnan() & actual:isnan(), 0, st.where(is_wrong, math.huge, ulps))
end

local function finite_size(x)
  return st.where(x:isfinite(), x:abs(), 0):astype "float64"
end

local arrays, names, failed = st.load(arg[1]), {}, 0
for key in pairs(arrays) do names[#names + 1] = key:find " " and key or nil end
table.sort(names)
for _, key in ipairs(names) do
  local name, dtype = key:match "(%S+) (%S+)"
  local z, expected, worst = arrays[dtype], arrays[key], 0
  local size = st.maximum(finite_size(expected:real()), finite_size(expected:imag()))
  local is_unsure = z:isnan() | expected:isnan() | z:real():isinf() & z:imag():isinf() & (name:find "exp" ~= nil)
  -- At an infinite real part, C signs the zero of tanh as sin 2y, and the Array API standard as y.
  if name == "tanh" or name == "tan" then is_unsure = is_unsure | z:isinf() end
  for _, arch in ipairs(st.packet.archs()) do
    st.packet.set_arch(arch)
    local actual = st[name](z)
    local errors = st.maximum(part_error(expected:real(), actual:real(), size, is_unsure, dtype),
      part_error(expected:imag(), actual:imag(), size, is_unsure, dtype))
    local place = errors:argmax()
    worst = math.max(worst, errors[place])
    if errors[place] > MOST_ULPS then
      failed = failed + 1
      print(("%s(%s) in %s on %s gave %s, not %s"):format(name, tostring(z[place]), dtype, arch,
        tostring(actual[place]), tostring(expected[place])))
      break
    end
  end
  print(("%-20s %.2f ULP"):format(key, worst))
end
print(("complex functions: %d checked, %d failed"):format(#names, failed))
os.exit(#names > 0 and failed == 0, true)
