-- Float stencils on narrow integers, which a pipeline computes in 16-bit integers where no step rounds.
local helpers = require "spec.support.helpers"
local st = require "striate"
require "striate.assertions"

local random, pick = math.random, helpers.pick

local WEIGHTS = {1, 1, 1, 2, 2, 4, 6, -1, -2, 0, -0.0, 1 / 16, 3 / 8, -1 / 4, 1 / 256, 127, 128, 129, 257,
  1 / 3, 2 ^ 20}
local EXTREMES = {bool = {0, 1}, uint8 = {0, 0, 1, 255, 255}, int8 = {-128, 0, 127}, int16 = {-32768, 0, 1, 32767},
  uint16 = {0, 1, 65535}}

-- Returns a function that weighs a few neighbours along one axis, and keeps the shape.
local function random_filter()
  local axis, mode, weights, subtracts = random(2), pick{"constant", "edge", "reflect", "wrap"}, {}, {}
  local fill = mode == "constant" and pick{0, 0, 0, -0.0, 2} or nil
  for i = 1, random(2, 5) do weights[i], subtracts[i] = WEIGHTS[random(pick{7, 15, #WEIGHTS})], random(4) == 1 end
  return function(t)
    local widths = {{0, 0}, {0, 0}}
    widths[axis] = {1, #weights - 2}
    local padded, total = t:pad(widths, {mode = mode, value = fill}), nil
    for i, weight in ipairs(weights) do
      local term = padded:narrow(axis, i, t:size(axis))
      if weight ~= 1 then term = i % 2 == 0 and weight * term or term * weight end
      total = total and (subtracts[i] and total - term or total + term) or term
    end
    return total
  end
end

local function random_pixels(seed, shape)
  local dtype = pick{"uint8", "uint8", "uint8", "uint8", "bool", "int8", "int16", "uint16"}
  local places = st.random(seed):integers(1, #EXTREMES[dtype], {shape[1] * shape[2]})
  return st.tensor(EXTREMES[dtype]):take(places):reshape(shape):astype(dtype)
end

local ENDINGS = {
  function(_, _, last) return last end,
  function(first, middle, last) return first - last, middle * middle end,
  function(_, middle, last) return middle + last, middle * 1 + last end,
  function(_, _, last) return last:flip(2):sort(1) end,
}

describe("a float stencil on narrow integers", function()
  it("has the bits of its plain form, down to the signs of zeros", function()
    for seed = 1, 1200 do
      math.randomseed(seed)
      local dtype, ending = pick{"float32", "float32", "float64"}, pick(ENDINGS)
      local filters = {random_filter(), random_filter(), random(3) == 1 and random_filter() or nil}
      local function body(pixels)
        local stages = {pixels:astype(dtype)}
        for i, filter in ipairs(filters) do stages[i + 1] = filter(stages[i]) end
        return ending(stages[1], stages[2], stages[#stages])
      end
      local pixels = random_pixels(seed, pick{{9, 11}, {12, 130}, {40, 333}, {220, 600}})
      helpers.with_arch(pick(st.packet.archs()), function()
        local expected = {body(pixels)}
        for i, actual in ipairs{st.fuse(body)(pixels)} do
          assert(expected[i]:tobytes() == actual:tobytes(), ("result %d of seed %d differs"):format(i, seed))
          actual:fill(7) -- This would show in a later result that shared its memory.
        end
      end)
    end
  end)

  it("reaches both ends of 16 bits, and one past them", function()
    local pixels = st.random(1):integers(0, 1, {40, 300}, "uint8") * 255
    pixels[{{1, 9}}] = 255
    for _, last in ipairs{253, 254, -128, -129} do
      local weights = st.tensor({1, 1, 1, 1, last}, "float32")
      local function body(t) return (t:astype "float32":unfold(2, 5) * weights):sum(3) end
      assert.tensor_equal(body(pixels), st.fuse(body)(pixels))
    end
  end)
end)
