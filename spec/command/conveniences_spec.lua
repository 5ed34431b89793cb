-- What makes the module easier to type at: printing, short forms, and hints in errors.
local st = require "striate"
local raises = require "spec.support.helpers".raises

describe("shapes and reports", function()
  local t = st.zeros{2, 3}

  it("print their contents", function()
    assert.equal("{2, 3}", tostring(t:shape()))
    assert.equal("{1, 3}", tostring(t:transpose():strides()))
    assert.equal("{}", tostring(st.tensor(1):shape()))
    assert.matches("^{cached = %d+, limit = %d+, peak = %d+, used = %d+}$", tostring(st.memory()))
    local devices = st.devices()
    assert.equal(#devices, select(2, tostring(devices):gsub('id = "opencl:%d+", memory = %d+, name = "', "")))
  end)

  it("are still plain tables", function()
    assert.same({2, 3}, t:shape())
    assert.equal("2x3", table.concat(t:shape(), "x"))
    assert.is_false(t:shape() == t:shape())
    assert.same({2, 3}, setmetatable(st.ones(t:shape()):shape(), nil))
  end)

  it("print briefly whatever a script puts in them", function()
    local shape = t:shape()
    shape[3], shape.name, shape[true] = "x", {}, 1
    assert.equal('{2, 3, "x", name = {...}, ...}', tostring(shape))
    for place = 1, 10000 do shape[place] = shape end
    assert.is_true(#tostring(shape) <= 4096)
  end)

  it("do not let a script reach into the library through their metatable", function()
    local metatable, reached = getmetatable(t:shape()), false
    metatable.__len = function(list) reached = true return rawlen(list) end
    local ok = pcall(st.broadcast_tensors, {t, t})
    metatable.__len = nil
    assert.is_true(ok and not reached)
  end)
end)

describe("the operator ..", function()
  it("joins a string to the text of a value, on either side", function()
    local values = {st.range(1, 3), st.ones{50}, st.complex(1, 2), st.ones{2}:shape(), st.distribution(2, 0, 2),
      st.transform.merge{2, 2}}
    for _, value in ipairs(values) do
      assert.equal("x = " .. tostring(value) .. "!", "x = " .. value .. "!")
      assert.equal("1" .. tostring(value), 1 .. value)
    end
  end)

  it("works while a function is traced", function()
    local text
    st.fuse(function(x) text = "x is a " .. x return x + 1 end)(st.ones{2})
    assert.equal("x is a traced tensor of float64", text)
  end)

  it("does not join tensors", function()
    raises(function() return st.ones{1} .. st.ones{1} end, "st.concat joins tensors")
    raises(function() return st.ones{1} .. nil end, "needs a string")
  end)
end)

describe("a number", function()
  it("stands for a shape of one axis", function()
    local rng, t = st.random(1), st.ones{2, 2}
    for _, made in ipairs{st.zeros(4), st.ones(4.0, "uint8"), st.empty(4), st.full(4, 7), t:reshape(4), t:reshape(-1),
      st.tensor(1):broadcast_to(4), st.frombytes("abcd", "uint8", 4), rng:uniform(4), rng:normal(4),
      rng:integers(1, 2, 4), st.fuse(function(x) return x:reshape(4) + st.full(4, x:max()) end)(t)} do
      assert.same({4}, made:shape())
    end
    raises(function() st.zeros(1.5) end, "must be an integer, got 1.5")
    raises(function() st.zeros(-1) end, "-1")
  end)
end)

describe("st.random with no seed", function()
  it("differs each time", function()
    assert.is_false(st.equal(st.random():uniform(4), st.random():uniform(4)))
  end)
end)

describe("an error has a hint for", function()
  local v = st.range(1, 5)
  for mistake, case in pairs{
    ["lengths with no braces"] = {function() st.zeros(2, 3) end, "a shape goes in braces"},
    ["a method with a dot"] = {function() v.sum() end, "a method takes a colon"},
    ["a list as an operand"] = {function() return v + {1} end, "st.tensor makes"},
    ["a list of indices"] = {function() return v[{3, 2, 1}] end, "a list of indices must be a tensor"},
    ["== as a mask"] = {function() return v[v == 2] end, "use eq"},
    ["a long range"] = {function() return v[{{4, 3, 2, 1}}] end, "a list of indices must be a tensor"},
    ["levels as indices"] = {function() return v[st.zeros(2, "uint8")] end, "lookup takes values that count from 0"},
    ["a tensor as a number"] = {function() st.range(1, v:sum(1)) end, "t:item() gives its value"},
  } do
    it(mistake, function() raises(case[1], case[2]) end)
  end
end)
