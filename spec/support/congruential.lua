-- A 64-bit linear congruential generator, which gives the same numbers in every Lua.
-- `require(...)(seed)` returns `draw(shift, modulus)`, which advances the state and gives
-- `(state >> shift) % modulus`. LuaJIT does that arithmetic on the 64-bit integers of its FFI.
local WITH_INTEGERS = [[
  local state = ...
  return function(shift, modulus)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> shift) % modulus
  end
]]

local WITH_FFI = [[
  local state = 0ULL + ...
  return function(shift, modulus)
    state = state * 6364136223846793005ULL + 1442695040888963407ULL
    return tonumber(bit.rshift(state, shift) % modulus)
  end
]]

return assert(load(math.type and WITH_INTEGERS or WITH_FFI))
