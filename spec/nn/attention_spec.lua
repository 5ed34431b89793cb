require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"
local attention, raises = st.nn.attention, helpers.raises

local rng = st.random(1)

-- The definition, with the whole matrix of scores.
local function at_once(q, k, v, seen)
  local scores = q:matmul(k:transpose()) / q:size(-1) ^ 0.5
  if seen then scores = seen:dtype() == "bool" and st.where(seen, scores, -math.huge) or scores + seen end
  return scores:softmax():nan_to_num():matmul(v)
end

local function earlier(queries, keys) return st.ones({queries, keys}, "bool"):tril() end

describe("attention", function()
  it("averages the values of the keys that a query may see", function()
    local zeros, v = st.zeros{3, 2}, st.tensor{{3}, {9}, {12}}
    assert.tensor_close({{8}, {8}, {8}}, attention(zeros, zeros, v))
    assert.tensor_close({{3}, {6}, {8}}, attention(zeros, zeros, v, {causal = true}))
    assert.tensor_close({{0}, {9}, {10.5}},
      attention(zeros, zeros, v, {causal = true, mask = st.tensor{false, true, true}}))
  end)

  it("gives the same in blocks of heads and of queries, with masks and with shared keys #threads", function()
    for case, lengths in ipairs{{1, 1, 9}, {3, 70, 5}, {2, 200, 700}, {1, 600, 300}, {11, 130, 130}} do
      local heads, queries, keys = table.unpack(lengths)
      local q, k, v = rng:normal{2, heads, queries, 5}, rng:normal{heads, keys, 5}, rng:normal{2, 1, keys, 3}
      local mask = case % 2 == 0 and rng:uniform{queries, keys}:lt(0.3) or rng:normal{heads, 1, keys}
      helpers.with_threads(case % 2 * 2 + 1, function()
        assert.tensor_close(at_once(q, k, v), attention(q, k, v), {atol = 1e-12})
        assert.tensor_close(at_once(q, k, v, mask), attention(q, k, v, {mask = mask}), {atol = 1e-12})
        assert.tensor_close(at_once(q, k, v, earlier(queries, keys)), attention(q, k, v, {causal = true}),
          {atol = 1e-12})
      end)
    end
  end)

  it("never holds the whole matrix of scores", function()
    local x = rng:normal({3000, 4}, "float32")
    local mask = x:select(2, 1):gt(0)
    local result = helpers.with_threads(2, function()
      return helpers.within_memory(3000 * 3000 * 4 / 10, function() return attention(x, x, x, {mask = mask}) end)
    end)
    assert.tensor_close(at_once(x[{{-5, -1}}], x, x, mask), result[{{-5, -1}}], {atol = 1e-4})
  end)

  it("does not overflow, and gives zeros where there is no key to see", function()
    local x = st.tensor({{1e15}, {-1e15}}, "float32")
    assert.tensor_equal(x, attention(x, x, x))
    assert.tensor_equal({{0}, {0}}, attention(x, x, x, {mask = st.tensor(-math.huge)}))
    assert.tensor_equal({{0, 0}, {0, 0}}, attention(x, st.ones{0, 1}, st.ones{0, 2}))
    assert.tensor_equal({{2}}, attention(st.ones{1, 0}, st.ones{2, 0}, st.tensor{{1}, {3}}))
  end)

  it("refuses operands that do not fit", function()
    local x = st.zeros{2, 3, 4}
    raises(function() attention(x[1][1], x, x) end, "the queries must end in tokens x features")
    raises(function() attention(x, x:transpose(), x) end, "as many features", "{2, 4, 3}")
    raises(function() attention(x, x, x:transpose()) end, "as many tokens")
    raises(function() attention(x, st.zeros{3, 3, 4}, x) end, "broadcast")
    raises(function() attention(x, x, x, {mask = x}) end, "{2, 3, 4}", "{2, 3, 3}")
    raises(function() attention(x, x, x, {mask = st.ones({3}, "uint8")}) end, "bools or floats, got uint8")
  end)
end)

devices.describe_device("attention", function(device)
  it("runs there with masks #slow", function()
    local x = rng:normal({2, 70, 8}, "float32")
    devices.assert_agrees(device, {atol = 1e-5}, function(t, seen, added)
      return attention(t, t[1], t, {mask = seen, causal = true}), attention(t, t, t, {mask = added})
    end, x, rng:uniform{70}:gt(0.5), rng:normal({70, 70}, "float32"))
  end)

  it("refuses operands on different devices", function()
    local here = st.ones({2, 2}, "float32")
    raises(function() attention(here, here:to(device), here) end, "different devices")
  end)
end)
