-- Wide integer math on bytes and bools, which a pipeline does in narrower integers where it can.
local helpers = require "spec.support.helpers"
local st = require "striate"
require "striate.assertions"

local random, pick = math.random, helpers.pick

-- In a step, N is an earlier value and K a number.
local STEPS = {"N + N", "N - N", "N * N", "N * K", "K - N", "N + K", "N:abs()", "N:minimum(N)", "N:maximum(K)",
  "N:idiv(K + 1)", "N:idiv(N:abs() + 1)", "N:lt(N):astype(wide)", "N:eq(K):astype(wide)", "N:roll(1, 2)",
  "N:pad{{0, 0}, {1, 0}}[{{}, {1, -2}}]", "N:pad({{0, 0}, {1, 0}}, {value = K})[{{}, {1, -2}}]",
  "N:pad({{0, 0}, {1, 1}}, {mode = 'edge'}):unfold(2, 3):sum(3):astype(wide)", "N:astype 'uint8':astype(wide)",
  "N:astype 'float32':pad{{0, 0}, {1, 1}}:unfold(2, 3):sum(3):clamp(0, 99):astype(wide)"}
local EXTREMES = {bool = {0, 1}, uint8 = {0, 1, 254, 255}, int8 = {-128, -1, 0, 127}, int16 = {-32768, -1, 32767},
  uint16 = {0, 1, 65535}}

describe("wide integer math on narrow inputs", function()
  it("equals its plain form at the ends of their ranges", function()
    for seed = 1, 1500 do
      math.randomseed(seed)
      local lines = {"local st, wide = ... return function(a, b) local v = {a:astype(wide), b:astype(wide)}"}
      local inputs = {}
      for i = 3, random(3, 8) do
        lines[i - 1] = ("v[%d] = %s"):format(i, pick(STEPS):gsub("[NK]", function(letter)
          return letter == "K" and pick{"0", "1", "2", "9", "127", "128", "255", "256", "32767"}
            or ("v[%d]"):format(random(math.max(i - 3, 1), i - 1))
        end))
      end
      for i = 1, 2 do
        local dtype = pick{"bool", "uint8", "uint8", "int8", "int16", "uint16"}
        local places = st.random(seed + 9999 * i):integers(1, #EXTREMES[dtype], {120})
        inputs[i] = st.tensor(EXTREMES[dtype]):take(places):reshape{2, 60}:astype(dtype)
      end
      local source = table.concat(lines, "\n") .. ("\nreturn v[#v]:flip(1):astype '%s' end")
        :format(pick{"int64", "int64", "float32", "uint8", "bool"})
      local plain = load(source)(st, pick{"int32", "int64", "uint32", "uint64"})
      local ok, expected = pcall(plain, inputs[1], inputs[2])
      if ok then
        assert.tensor_equal(expected, st.fuse(plain)(inputs[1], inputs[2]), ("seed %d: %s"):format(seed, source))
      else
        assert.matches("division", expected)
      end
    end
  end)
end)
