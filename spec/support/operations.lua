-- The element-wise operations, read from ST_OPERATIONS, so that specs can tell if they miss one.
local assert = require "luassert"
local helpers = require "spec.support.helpers"

local KINDS = {
  ALL = {bool = true, integer = true, float = true},
  NUMBERS = {integer = true, float = true},
  BITS = {bool = true, integer = true},
  INTEGERS = {integer = true},
  FLOATS = {float = true},
  NONE = {},
}

local operations = {}

-- Returns a list of {name, kinds}, where `kinds` is the set of kinds of dtype that have a kernel.
function operations.list()
  local list = {}
  for arguments in helpers.read_file "src/expr/operation.h":gmatch "\n%s+X(%(ST_OP_[^)]*%))" do
    local name, kernels = arguments:match "^%([%w_]+, ([%w_]+), %d, [%w_]+, ([%w_]+),"
    assert(KINDS[kernels], "cannot read the operation " .. arguments)
    list[#list + 1] = {name = name, kinds = KINDS[kernels]}
  end
  assert(#list > 60, "cannot read ST_OPERATIONS")
  return list
end

return operations
