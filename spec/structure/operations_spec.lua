-- A new operation must not lack its device form or its device test. These specs need no device.
local helpers = require "spec.support.helpers"
local operations = require "spec.support.operations"
local tested = require "spec.support.device_operations"

describe("every element-wise operation", function()
  it("has an OpenCL form for each kind of dtype that it computes in", function()
    local source, missing = helpers.read_file "kernels/math/math.cl", {}
    for _, operation in ipairs(operations.list()) do
      for kind in pairs(operation.kinds) do
        local macro = (kind == "float" and "real_" or "whole_") .. operation.name
        if not source:find("\n#define " .. macro .. "[( ]") then missing[#missing + 1] = macro end
      end
    end
    assert.same({}, missing, "add these macros to kernels/math/math.cl")
  end)

  it("is compared with the CPU on a device, for each such kind", function()
    local function has(list, name)
      return (" " .. table.concat(list, " ") .. " "):find(" " .. name .. " ", 1, true) ~= nil
    end
    local missing = {}
    for _, operation in ipairs(operations.list()) do
      local name = operation.name
      local covers = {
        bool = has(tested.bool, name),
        integer = has(tested.integer, name),
        float = has(tested.exact_float, name) or has(tested.inexact_float, name),
      }
      local is_tested = covers.bool or covers.integer or covers.float
      for kind in pairs(operation.kinds) do is_tested = is_tested and covers[kind] end
      if not is_tested and not has(tested.apart, name) then missing[#missing + 1] = name end
    end
    assert.same({}, missing, "add these to spec/support/device_operations.lua")
  end)
end)
