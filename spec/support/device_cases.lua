-- Inputs and checks that the specs of ordering and selecting on a device share.
local assert = require "luassert"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local cases = {}

-- Returns integers from `low` to `high` in no simple order.
function cases.integers(shape, low, high, dtype)
  return st.random(high):integers(low, high, shape):astype(dtype or "int64")
end

-- Returns values with many ties. Floats include both zeros, both infinities and NaNs.
function cases.with_ties(shape, dtype)
  local t = cases.integers(shape, -40, 40)
  if not dtype:find "float" then return t:astype(dtype) end
  local reals = t / 7
  for value, special in pairs{[1] = -0.0, [2] = 0 / 0, [3] = math.huge, [4] = -math.huge} do
    reals[t:eq(value)] = special
  end
  return reals:astype(dtype)
end

-- Returns a vector of any bit patterns, which include subnormals and bools above 1.
function cases.any_bits(count, dtype)
  local bytes = count * #st.zeros({1}, dtype):tobytes()
  return st.frombytes(cases.integers({bytes}, 0, 255, "uint8"):tobytes(), dtype, {count})
end

-- Returns a function that checks `body` as devices.assert_agrees does, and also the signs of zeros.
function cases.exact_checker(device)
  return function(body, ...)
    local runs = {}
    devices.assert_agrees(device, nil, function(...)
      runs[#runs + 1] = {body(...)}
      return table.unpack(runs[#runs])
    end, ...)
    for i, result in ipairs(runs[1]) do
      if st.is_tensor(result) and result:dtype():find "float" then
        assert.tensor_equal(1 / runs[2][i], 1 / result:to "cpu")
      end
    end
  end
end

-- Asserts that `body` raises the same error with its tensors on `device` as on the CPU.
function cases.assert_same_error(device, body, ...)
  local here, there = {...}, {}
  for i, tensor in ipairs(here) do there[i] = tensor:to(device) end
  local function message(tensors)
    return helpers.raises(function() body(table.unpack(tensors)) end)
  end
  assert.equal(message(here), message(there))
end

-- Runs a script in a new process, whose device has no fp64.
function cases.passes_without_fp64(script)
  local layer = helpers.build .. "/opencl_layer.so"
  local ok, output = helpers.run_lua(([[
    assert(package.loadlib(%q, "luaopen_layer"))().pretend("DOUBLE_FP_CONFIG", 0)
    require "striate.assertions"
    local st, assert = require "striate", require "luassert"
    local cases = require "spec.support.device_cases"
    local raises = require "spec.support.helpers".raises
    local agrees = cases.exact_checker(st.devices()[1].id)
    assert.is_false(st.devices()[1].fp64)
  ]]):format(layer) .. script, "STRIATE_DEVICE=opencl:1 OPENCL_LAYERS=" .. helpers.quote(layer))
  assert.is_true(ok, output)
end

return cases
