local st = require "striate"

---Inputs of one dtype and shape: floats from 0 to 1, or any integers.
---@param dtype string
---@param shape integer[]
---@param count? integer
---@return fun(): striate.Tensor[]
return function(dtype, shape, count)
  return function()
    local rng, inputs = st.random(1), {}
    for i = 1, count or 1 do
      inputs[i] = dtype:find "float" and rng:uniform(shape, dtype)
        or rng:integers(0, dtype == "uint8" and 255 or 65535, shape, dtype)
    end
    return inputs
  end
end
