---What a script can ask about dtypes.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common
local kinds = common.kinds

---@param value any A dtype, or a tensor that stands for its own.
---@return striate.Dtype
local function dtype_of(value)
  if st.is_tensor(value) then return value:dtype() end
  library.itemsize(value)
  return value
end

-- The bits of each float's significand, and its greatest exponent.
local FORMATS = {float16 = {11, 15}, bfloat16 = {8, 127}, float32 = {24, 127}, float64 = {53, 1023}}
local PARTS = {complex64 = "float32", complex128 = "float64"}

define{
  name = "finfo", arguments = 1,
  body = function(given)
    local dtype = dtype_of(given)
    dtype = PARTS[dtype] or dtype
    if not FORMATS[dtype] then library.raise("%s is not a float's dtype; iinfo describes integers", dtype) end
    local eps, exponent = 2 ^ (1 - FORMATS[dtype][1]), FORMATS[dtype][2]
    local highest = (2 - eps) * 2 ^ exponent
    return {
      dtype = dtype, bits = 8 * library.itemsize(dtype), eps = eps, max = highest, min = -highest,
      smallest_normal = 2 ^ (1 - exponent),
    }
  end,
}

-- LuaJIT rounds both of these to one number, as it must the limits of the 64-bit dtypes.
local HAS_INTEGERS = 9007199254740993 ~= 9007199254740992

define{
  name = "iinfo", arguments = 1,
  body = function(given)
    local dtype = dtype_of(given)
    if kinds[dtype] ~= "signed" and kinds[dtype] ~= "unsigned" then
      library.raise("%s is not an integer's dtype; finfo describes floats", dtype)
    end
    -- The infinities saturate.
    local ends = st.range(-1, 1, 2):div(0):astype(dtype)
    if not HAS_INTEGERS then ends = ends:astype "float64" end
    return {dtype = dtype, bits = 8 * library.itemsize(dtype), min = ends[1], max = ends[2]}
  end,
}

define{
  name = "result_type",
  body = function(operands)
    if operands.n == 0 then library.raise("expected at least one dtype or tensor") end
    local dtype, weak = "bool", {}
    for i = 1, operands.n do
      local operand = operands[i]
      if operand == nil or library.type(operand) == "string" or st.is_tensor(operand) then
        dtype = common.promote(dtype, dtype_of(operand))
      else
        weak[#weak + 1] = operand
      end
    end
    for i = 1, #weak do
      -- Only a number's kind counts, so an integer need not fit.
      local is_integer = st.mul(weak[i], true):dtype() == "int64"
      dtype = st.mul(st.empty({0}, dtype), is_integer and 1 or weak[i]):dtype()
    end
    return dtype
  end,
}

define{
  name = "can_cast", arguments = 2,
  body = function(from, to)
    from = dtype_of(from)
    library.itemsize(to)
    return common.promote(from, to) == to
  end,
}

local NAMED_KINDS = {
  ["signed integer"] = {signed = true},
  ["unsigned integer"] = {unsigned = true},
  ["integral"] = {signed = true, unsigned = true},
  ["real floating"] = {float = true},
  ["complex floating"] = {complex = true},
  ["numeric"] = {signed = true, unsigned = true, float = true, complex = true},
}

define{
  name = "isdtype", arguments = 2,
  body = function(given, kind)
    local dtype, answer = dtype_of(given), false
    local choices = library.type(kind) == "table" and check.list(kind, "the kinds") or {kind == nil and "nil" or kind}
    for i = 1, #choices do
      local members = NAMED_KINDS[choices[i]]
      if not members and not kinds[choices[i]] then
        library.raise("the kind must be a dtype, 'signed integer', 'unsigned integer', 'integral', 'real floating', "
          .. "'complex floating' or 'numeric', got %s", choices[i])
      end
      answer = answer or choices[i] == dtype or members ~= nil and members[kinds[dtype]] == true
    end
    return answer
  end,
}
