-- Runs of cheap operations, which the CPU keeps in registers, against the same operations one at a time.
local helpers = require "spec.support.helpers"
local st = require "striate"
require "striate.assertions"

local random, pick = math.random, helpers.pick

-- In a step, N is an earlier number tensor, M an earlier mask, and X a tensor or a plain number.
local NUMBERS = {"N + X", "X - N", "N - X", "N * X", "N + N * X", "N - X * N", "N:square()", "-N", "N:abs()",
  "N:minimum(X)", "st.maximum(X, N)", "N:clamp(X, X)", "st.where(M, N, X)", "st.where(M, X, N)", "N + M",
  "N + (N - X):square()", "N - N:square()", "N + bytes:astype(dtype) * X", "st.where(a:eq(a), a, X)",
  "st.where(M, 2, 3):astype(dtype)", "bytes:astype(dtype)", "N:astype 'uint8':astype(dtype)",
  "N:astype 'int32':astype(dtype)", "N:astype 'int16':astype(dtype)", "N:astype 'uint16':astype(dtype)"}
local FLOATS = {"N / X", "X / N", "N:sqrt()", "N:round()", "N:floor()", "N:tanh()"}
local INTEGERS = {"N:band(X)", "N:bor(N)", "N:bxor(N)", "N:bnot()", "N:shr(1)", "N - M"}
local MASKS = {"N:lt(X)", "N:le(X)", "N:gt(X)", "N:ge(X)", "N:eq(X)", "N:ne(N)", "M:band(M)", "M:bor(M)",
  "M:bxor(M)", "M:band(flags)", "flags:bor(M)", "M:bnot()",
  "M:band(N:lt(X))", "N:ge(X):bor(M)", "M:bor(N:eq(3))", "M:band(N:gt(k))"}
local DTYPES = {"float32", "float32", "float64", "uint8", "int8", "int16", "uint16", "int32", "uint32", "int64"}
local WIDTHS = {1, 15, 33, 63, 64, 65, 127, 128, 129, 255, 300, 511, 513, 1100, 2500}

-- Returns a function's source. A `reach` over 3 leaves many values waiting at once.
local function random_source(dtype, steps, results, reach)
  local names = {N = {"column", "a", "b"}, M = {"flags"}}
  local function operand(letter)
    if letter == "X" and random(3) == 1 then return pick{"k", "3"} end
    local list = names[letter == "M" and "M" or "N"]
    return list[random(4) == 1 and random(#list) or random(math.max(#list - reach, 1), #list)]
  end
  local lines = {"local st, dtype = ... return function(a, b, column, bytes, flags, k) local v = {}"}
  for i = 1, steps do
    local kind = pick{NUMBERS, NUMBERS, NUMBERS, MASKS, dtype:find "float" and FLOATS or INTEGERS}
    lines[#lines + 1] = ("v[%d] = %s"):format(i, (pick(kind):gsub("[NMX]", operand)))
    table.insert(names[kind == MASKS and "M" or "N"], ("v[%d]"):format(i))
  end
  local returned = {("st.where(%s, %s, a)"):format(operand "M", names.N[#names.N])}
  for i = 2, results do
    returned[i] = pick{operand "N" .. " - b", operand "M" .. ":bxor(flags)",
      "(b * " .. operand "N" .. "):astype 'uint8'"}
  end
  return table.concat(lines, "\n") .. "\nreturn " .. table.concat(returned, ", ") .. " end"
end

local function random_arguments(seed, dtype, shape)
  local rng = st.random(seed)
  local function numbers(size)
    if not dtype:find "float" then return rng:integers(-4, 300, size):astype(dtype) end
    local values = rng:integers(-8, 600, size):astype(dtype) / 2
    return st.where(values:eq(7), 0 / 0, st.where(values:eq(8), math.huge, values))
  end
  local step = seed % 3 == 0 and seed % 5 + 1 or 1
  local wide, stepped = {shape[1], shape[2] * step + 1}, {{}, {2, -1, step}}
  return {numbers(shape), numbers(wide)[stepped], numbers{shape[1], 1},
    rng:integers(0, 255, wide, "uint8")[stepped], rng:integers(0, 2, shape, "uint8"):bitcast "bool", 2}
end

local function assert_same(expected, actual, source)
  assert.tensor_equal(expected, actual, source)
  if not expected:dtype():find "float" then return end
  assert.tensor_equal(expected:signbit():bor(expected:isnan()), actual:signbit():bor(actual:isnan()), source)
end

describe("a run of cheap operations #math", function()
  local archs = st.packet.archs()

  it("equals its plain form in every dtype, at any length and in place", function()
    for seed = 1, 600 do
      math.randomseed(seed)
      local dtype, results = pick(DTYPES), pick{1, 1, 2, 12}
      local source = random_source(dtype, pick{2, 5, 12, 150}, results, pick{1, 3, 40})
      local plain, arguments = load(source)(st, dtype), random_arguments(seed, dtype, {pick{3, 8, 11}, pick(WIDTHS)})
      helpers.with_arch(archs[math.floor(seed / 2) % #archs + 1], function()
        local expected = {plain(table.unpack(arguments))}
        if results == 1 and seed % 2 == 0 then arguments[#arguments + 1] = {out = arguments[1]} end
        for i, result in ipairs{st.fuse(plain)(table.unpack(arguments))} do
          assert_same(expected[i], result, ("seed %d, result %d: %s"):format(seed, i, source))
        end
      end)
    end
  end)

  it("reads the rows of a large tensor at several shifts", function()
    local function blur(t) return (t[{{1, -3}}] + 2 * t[{{2, -2}}] + t[{{3, -1}}]) * 0.25 end
    local x = st.random(1):uniform({900, 4002}, "float32")
    for _, t in ipairs{x, x[{{}, {1, -1, 2}}], x:flip(1)} do assert.tensor_equal(blur(t), st.fuse(blur)(t)) end
  end)

  it("adds each element of a row once, whatever is left over at its end", function()
    local sums = st.fuse(function(a, b) return (a * b + 1):sum(2) end)
    for _, arch in ipairs(archs) do
      for _, width in ipairs(WIDTHS) do
        for _, dtype in ipairs{"float32", "float64"} do
          local a = st.random(width):integers(1, 9, {3, width})
          helpers.with_arch(arch, function()
            assert.tensor_equal((a * a + 1):sum(2):astype(dtype), sums(a:astype(dtype), a:astype(dtype)))
          end)
        end
      end
    end
  end)
end)

describe("math on every few elements #math", function()
  it("equals math on a copy, up to the last element of the storage", function()
    local functions = {
      function(a, b) return a:astype "float32" * 2 - b:astype "float32" end,
      function(a, b) return (a * b + a):sum() end,
      function(a, b) return st.where(a:lt(b), a, b * a) end,
      function(a, b) return a + b end,
      function(a, b) return a * 2 + b * 3 + a end,
      function(a, b) return a:astype "float32" * 2 + b:astype "float32" * 3 + a:flip(1):astype "float32" end,
      function(a, b) return a:astype "float32" + b:astype "float32" end,
    }
    helpers.each_arch(function()
      for _, dtype in ipairs{"uint8", "int32", "float32", "float64"} do
        for spacing = 2, 5 do
          for _, width in ipairs{33, 128, 1100} do
            local all = st.random(width):integers(0, 9, {(width - 1) * spacing + 2}):astype(dtype)
            local a, b = all[{{1, -2, spacing}}], all[{{2, -1, spacing}}]
            for _, f in ipairs(functions) do
              assert.tensor_equal(st.tensor(f(a:copy(), b:copy())), st.tensor(st.fuse(f)(a, b)))
            end
            local copy, sum, total = st.fuse(function(x, y) return y:copy(), x + y, x:max() end)(a, b)
            assert.tensor_equal(st.stack{b, a + b}, st.stack{copy, sum})
            assert.equal(a:max(), total)
          end
        end
      end
    end)
  end)
end)

describe("a clamp before a cast to bytes", function()
  it("keeps its effect, whether or not the cast saturates there", function()
    local x = st.tensor({-math.huge, -1, 0.5, 7, 254.5, 300, math.huge, 0 / 0}, "float32")
    for _, bounds in ipairs{{0, 255}, {-5, 1e9}, {1, 255}, {0, 254}} do
      local function body(t) return (t:flip(1) * 1):clamp(bounds[1], bounds[2]):astype "uint8" end
      assert.tensor_equal(body(x), st.fuse(body)(x))
    end
  end)
end)
