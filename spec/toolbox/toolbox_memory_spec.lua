local st = require "striate"
require "striate.assertions"
local helpers = require "spec.support.helpers"
local model = require "spec.support.model"

describe("the toolbox, short of memory,", function()
  -- Narrow and transposed, so that each operation needs all of its temporaries.
  local t = model.scrambled({40, 40}, "int16", 1, 40):transpose()
  local long = model.scrambled({70000}, "float32", 1, 1000)
  local calls = {
    take = function() return t:take(t) end,
    put = function() return t:unsqueeze(3):tile{2}:transpose(1, 2):put(t, t:unsqueeze(3)) end,
    mask = function() return t[t:gt(9)] end,
    nonzero = function() return t:nonzero() end,
    bincount = function() return t:bincount{weights = t} end,
    stack = function() return st.stack{t, t} end,
    argsort = function() return long:flip(1):argsort() end,
    topk = function() return t:topk(30, 1) end,
    searchsorted = function() return t[1]:sort():searchsorted(t) end,
    unique = function() return t:unique() end,
    quantile = function() return t:quantile(st.linspace(0, 1, 20), 2) end,
    matmul = function() return t:matmul(t) end,
    conv2d = function() return t:unsqueeze(1):conv2d(t:reshape{100, 1, 4, 4}, {padding = 1}) end,
    softmax = function() return t:astype "float16":softmax() end,
    resize = function() return t:resize{50, 30}:resize({60, 60}, {mode = "nearest"}) end,
  }

  local function used()
    collectgarbage()
    collectgarbage()
    return st.memory().used
  end

  for name, call in pairs(calls) do
    it("fails cleanly at each step of " .. name, function()
      local expected = call()
      local before, bytes = used(), 256
      while true do
        local ok, result = helpers.within_memory(bytes, function() return pcall(call) end)
        if ok then
          assert.tensor_equal(expected, result)
          break
        end
        assert.matches("not enough memory", result)
        bytes = math.floor(bytes * 3 / 2)
      end
      assert.is_true(bytes > 256)
      assert.equal(before, used())
    end)
  end
end)
