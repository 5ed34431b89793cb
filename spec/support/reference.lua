-- What the module exports. A name is spelled as the reference spells it: st.zeros, st.packet.arch,
-- t:shape, d:counts.
local helpers = require "spec.support.helpers"
local st = require "striate"

local OBJECTS = {
  ["t:"] = st.zeros({2, 2}, "uint8"),
  ["x:"] = st.transform.merge{2, 2},
  ["d:"] = st.distribution(2, 0, 2),
  ["rng:"] = st.random(1),
  ["figure:"] = st.plot.line{1},
}

-- A tensor's __index is a function, which keeps the methods in an upvalue.
local function methods_of(object)
  local index = debug.getmetatable(object).__index
  if type(index) == "table" then return index end
  for place = 1, debug.getinfo(index, "u").nups do
    local _, value = debug.getupvalue(index, place)
    if type(value) == "table" and value.shape then return value end
  end
  error "no table of methods"
end

local exported = {}
local function collect(prefix, members)
  for name, member in pairs(members) do
    if type(member) == "table" then
      collect(prefix .. name .. ".", member)
    elseif type(member) == "function" then
      exported[prefix .. name] = member
    end
  end
end
collect("st.", st)
for prefix, object in pairs(OBJECTS) do collect(prefix, methods_of(object)) end

-- The count of operands of each element-wise function, from the reference's lists of them.
local element_wise = {["st.where"] = 3, ["st.clamp"] = 3, ["st.fma"] = 3}
for operands, heading in ipairs{"Of one operand", "Of two operands"} do
  local rows = helpers.read_file "docs/reference.md":match("| " .. heading .. " |(.-)\n\n")
  for cell in rows:gmatch "\n| (`.-) |" do
    for name in cell:gmatch "[%w_]+" do element_wise["st." .. name] = operands end
  end
end

return {objects = OBJECTS, exported = exported, element_wise = element_wise}
