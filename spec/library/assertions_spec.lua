local st = require "striate"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local ints = helpers.ints

local function failure(body)
  local ok, reason = pcall(body)
  assert.is_false(ok)
  return type(reason) == "table" and reason.message or reason
end

describe("tensor_equal", function()
  it("takes a nested table or a tensor #integers", function()
    assert.tensor_equal({{1, 2}, {3, 4}}, st.range(1, 4, "uint8"):reshape{2, 2})
    assert.tensor_equal({0.1, 0 / 0}, st.tensor({0.1, 0 / 0}, "float32"))
    assert.tensor_equal({-1}, st.tensor({-1}, "uint64"))
    assert.tensor_equal(st.tensor{true}, st.tensor{true})
    assert.is_not.tensor_equal({1.5}, st.tensor({1}, "uint8"))
    assert.is_not.tensor_equal({256}, st.tensor({0}, "uint8"))
  end)

  it("names a wrong shape, dtype or type", function()
    assert.matches("expected shape {2}, got {1, 2}",
      failure(function() assert.tensor_equal({1, 2}, ints{{1, 2}}) end))
    assert.matches("expected dtype int64, got float64",
      failure(function() assert.tensor_equal(ints{1}, st.tensor{1.0}) end))
    assert.matches("expected a tensor, got 1", failure(function() assert.tensor_equal({1}, 1) end))
  end)

  it("counts the differences and shows the first few", function()
    local actual = st.range(0, 11):reshape{3, 4}
    local message = failure(function() assert.tensor_equal(actual % 2, actual, "step 3") end)
    assert.matches("step 3: 10 of 12 elements differ, in shape {3, 4}", message)
    assert.matches("at {1, 3}: expected 0, got 2", message)
    assert.matches("at {2, 3}: expected 0, got 6\n  ...", message)
  end)

  it("shows the digits that differ", function()
    assert.matches("got 0.30000000000000004",
      failure(function() assert.tensor_equal({0.3}, st.tensor{0.1 + 0.2}) end))
    assert.matches("got 18446744073709551615",
      failure(function() assert.tensor_equal({0}, st.tensor({-1}, "uint64")) end))
  end)
end)

describe("tensor_close", function()
  it("has the tolerances of allclose", function()
    assert.tensor_close({1, 0, math.huge}, st.tensor{1 + 9e-6, 9e-9, math.huge})
    assert.is_not.tensor_close({1}, st.tensor{1 + 2e-5})
    assert.is_not.tensor_close({0}, st.tensor{2e-8})
    assert.is_not.tensor_close({math.huge}, st.tensor{1e308})
    assert.tensor_close({100}, st.tensor{101}, {rtol = 0.01})
    assert.tensor_close({5}, st.tensor({4}, "uint8"), {atol = 1})
  end)

  it("takes numbers", function()
    assert.tensor_close(0.3, 0.1 + 0.2)
    assert.tensor_close(2.5, 2, {atol = 0.5})
    assert.tensor_close(st.tensor(2, "float32"), st.tensor{1, 3}:mean())
    assert.tensor_close(st.complex(0, 2), st.tensor({-4}, "complex64"):sqrt():sum())
    assert.matches("expected " .. 1.0 .. ", got 1.5", failure(function() assert.tensor_close(1, 1.5) end))
    assert.matches("expected shape {1}, got {}", failure(function() assert.tensor_close({1}, 1) end))
  end)

  it("takes a reference of another float dtype, and does not round it", function()
    local tenth = st.tensor{0.1}
    assert.tensor_close(tenth, tenth:astype "float32")
    assert.tensor_close(tenth:astype "complex128", tenth:astype "complex64")
    assert.is_not.tensor_close(tenth, tenth:astype "float16")
    assert.matches("expected dtype int64, got float64",
      failure(function() assert.tensor_close(ints{1}, st.tensor{1.0}) end))
    assert.is_not.tensor_equal(st.tensor{0.5}, st.tensor({0.5}, "float32"))
  end)

  it("refuses bad settings", function()
    local one = st.ones{1}
    helpers.raises(function() assert.tensor_close(one, one, {tol = 1}) end, "unknown setting 'tol'")
    helpers.raises(function() assert.tensor_close(one, one, {atol = -1}) end, "atol must be")
    helpers.raises(function() assert.tensor_close(one, one, 0.1) end, "unexpected third argument")
  end)
end)
