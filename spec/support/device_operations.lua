-- The operations that spec/opencl/device_math_spec.lua compares with the CPU, by kind of dtype.
local function words(text)
  local list = {}
  for word in text:gmatch "%S+" do list[#list + 1] = word end
  return list
end

return {
  bool = words "add mul band bor bxor bnot eq ne lt le minimum maximum",
  integer = words [[add sub mul idiv mod band bor bxor shl shr sar minimum maximum neg bnot abs sign
    square eq ne lt le gt ge clamp fma]],
  exact_float = words [[add sub mul mod minimum maximum neg abs sign floor ceil trunc round isnan
    isinf isfinite signbit copysign nextafter eq ne lt le clamp fma]],
  inexact_float = words [[div sqrt rsqrt pow atan2 hypot cbrt exp exp2 expm1 log log2 log10 log1p
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc lgamma sigmoid]],
  -- These need operands of their own, and have a spec of their own in that file.
  apart = words "where idiv",
}
