-- The named inputs that the everyday rows share. Each is made in the row's dtype unless it says otherwise.
local st = require "striate"

---@class bench.Size
---@field name string
---@field H integer the rows of a matrix
---@field W integer its columns
---@field N integer its elements

---@class bench.Input
---@field shape fun(H: integer, W: integer, N: integer): integer[]
---@field dtype? string
---@field high? integer|fun(H: integer, W: integer, N: integer): integer the greatest of its integers
---@field is_index? boolean whether the peers, which count from 0, get it less one
---@field finish? fun(t: striate.Tensor): striate.Tensor makes the input from the random values

local floor = math.floor
local function matrix(H, W) return {H, W} end
local function vector(_, _, N) return {N} end
local function picture(H, W) return {H, floor(W / 3), 3} end
local function small_matrices(_, _, N) return {floor(N / 16), 4, 4} end
local function square(H) return {floor(2 * H / 3), floor(2 * H / 3)} end
local function stack_of(rows, columns)
  return function(_, _, N) return {floor(N / 21), rows, columns} end
end
-- These are well conditioned, and have determinants near 1 at any size.
local function dominant(t) return (t - 0.5) / t:size(-1) + st.eye(t:size(-1), t:dtype()) end
local function definite(t) return dominant((t + t:transpose()) / 2) end
-- A photo has shading, sharp edges and a little noise. Its levels go from 0 to 255 in every dtype.
local function full_hd(H, W) return {floor(H * 9 / 5), floor(W * 96 / 35), 3} end
local function photograph(noise)
  local rng, size = st.random(1), {noise:size(1), noise:size(2)}
  local function blotches(count) return rng:uniform({count, 2 * count, 3}, "float32"):resize(size) end
  local objects = blotches(24):narrow(3, 1, 1):gt(0.6):astype "float32"
  return (150 * blotches(6) + 90 * objects + noise:astype "float32"):astype(noise:dtype())
end
local function grey_photograph(noise) return photograph(noise):select(3, 2):copy() end
local function normalised(t) return t / t:sum() end
local function disc(t)
  local offsets = st.linspace(-1, 1, #t)
  return st.hypot(offsets, offsets:unsqueeze(2)):lt(1.05)
end
-- A sound is a tone and some noise, between -0.5 and 0.5.
local function ten_seconds(N) return floor(N * 8 / 7) end
local function recording(noise)
  return (noise - 0.5) / 8 + (0.4 * (st.range(1, noise:size(-1)) * 0.05):sin()):astype(noise:dtype())
end
local function low_pass(t) return st.signal.butter(2 * #t, 0.1):astype(t:dtype()) end
local function unit_photograph(noise) return photograph(noise) / 255 end
local function bright_parts(noise) return grey_photograph(noise):gt(150) end
-- These are the rows or the columns of a photo, each moved a little by a wave along the other axis.
local function rippled(axis)
  return function(noise)
    local function places(along) return st.range(1, noise:size(along), "float32"):unsqueeze(3 - along) end
    return places(axis) + 5 * (places(3 - axis) / 20):sin()
  end
end
local function fixed(...)
  local shape = {...}
  return function() return shape end
end
local function either(small, large)
  return function(H) return H < 100 and small or large end
end

-- Floats lie between 0 and 1. Integers start at 1, and two of uint8 add without overflow, so that
-- OpenCV, which saturates, gives the same sum.
---@type table<string, bench.Input>
local INPUTS = {
  x = {shape = matrix},
  y = {shape = matrix},
  z = {shape = matrix},
  -- A row that names `target` is a statement which writes to it, and each contender has its own copy.
  target = {shape = matrix},
  ones = {shape = matrix, finish = st.ones_like},
  same = {shape = matrix, finish = st.ones_like},
  signed = {shape = matrix, finish = function(t) return 8 * t - 4 end},
  above_one = {shape = matrix, finish = function(t) return 8 * t + 1 end},
  near_one = {shape = matrix, finish = function(t) return 1 + (t - 0.5) / 1000 end},
  levels = {shape = matrix, finish = function(t) return 255 * t end},
  tall = {shape = function(H, W) return {W, H} end},
  wide = {shape = function(H, W) return {H, 2 * W} end},
  row = {shape = function(_, W) return {W} end},
  column = {shape = function(H) return {H, 1} end},
  v = {shape = vector},
  w = {shape = vector},
  sorted = {shape = fixed(1000), finish = st.sort},
  mask = {shape = matrix, dtype = "bool"},
  sparse = {shape = matrix, dtype = "float32", finish = function(t) return t:lt(0.02) end},
  grey = {shape = matrix, high = 255},
  pixels = {shape = picture, high = 255},
  photo = {shape = full_hd, high = 12, finish = photograph},
  grey_photo = {shape = full_hd, high = 12, finish = grey_photograph},
  weights3 = {shape = fixed(3, 3), dtype = "float32", finish = normalised},
  weights7 = {shape = fixed(7, 7), dtype = "float32", finish = normalised},
  taps = {shape = fixed(9), dtype = "float32", finish = normalised},
  disc = {shape = fixed(11), finish = disc},
  unit_photo = {shape = full_hd, finish = unit_photograph},
  blobs = {shape = full_hd, dtype = "uint8", high = 12, finish = bright_parts},
  rippled_rows = {shape = full_hd, dtype = "float32", is_index = true, finish = rippled(1)},
  rippled_columns = {shape = full_hd, dtype = "float32", is_index = true, finish = rippled(2)},
  planes = {shape = function(H, W) return {3, H, floor(W / 3)} end, high = 255},
  colour = {shape = fixed(3), dtype = "float32"},
  palette = {shape = fixed(256, 3)},
  curve = {shape = fixed(256)},
  bytes = {shape = matrix, dtype = "uint8", high = 255},
  points = {shape = function(_, _, N) return {floor(N / 3), 3} end},
  rotation = {shape = fixed(3, 3)},
  matrices = {shape = small_matrices},
  others = {shape = small_matrices},
  system = {shape = square, finish = dominant},
  definite = {shape = square, finish = definite},
  systems = {shape = stack_of(3, 3), finish = dominant},
  definites = {shape = stack_of(3, 3), finish = definite},
  system3 = {shape = fixed(3, 3), finish = dominant},
  sides = {shape = function(H) return {floor(2 * H / 3), 1} end},
  triples = {shape = stack_of(3, 1)},
  -- The lengths of transforms are a power of two, one of small factors and a prime, at each size.
  samples = {shape = either({256}, {4096})},
  long_samples = {shape = either({16384}, {1048576})},
  smooth_samples = {shape = either({1000}, {44100})},
  prime_samples = {shape = either({1009}, {10007})},
  frames = {shape = either({50, 128}, {500, 1024})},
  field = {shape = either({64, 64}, {512, 512})},
  features = {shape = function(H, W) return {1, 4, floor(H / 2), floor(W / 2)} end},
  filters = {shape = fixed(8, 4, 3, 3)},
  kernel = {shape = fixed(1, 1, 5, 5)},
  stem = {shape = either({1, 8, 20, 20}, {1, 64, 112, 112})},
  expanded = {shape = either({1, 16, 14, 14}, {1, 144, 56, 56})},
  own_filters = {shape = either({16, 1, 3, 3}, {144, 1, 3, 3})},
  group_filters = {shape = either({16, 4, 3, 3}, {144, 4, 3, 3})},
  deep = {shape = either({1, 64, 7, 7}, {1, 960, 7, 7})},
  deep_filters = {shape = either({64, 1, 5, 5}, {960, 1, 5, 5})},
  tokens = {shape = either({24, 128}, {512, 768})},
  gains = {shape = either({128}, {768})},
  hidden = {shape = either({24, 512}, {512, 3072}), finish = function(t) return 8 * t - 4 end},
  query = {shape = either({1, 4, 1, 32}, {1, 12, 1, 64})},
  queries = {shape = either({1, 4, 24, 32}, {1, 12, 512, 64})},
  keys = {shape = either({1, 4, 24, 32}, {1, 12, 512, 64})},
  mixed = {shape = either({1, 4, 24, 32}, {1, 12, 512, 64})},
  sound = {shape = function(_, _, N) return {2, ten_seconds(N)} end, finish = recording},
  voice = {shape = function(_, _, N) return {ten_seconds(N)} end, finish = recording},
  spectra = {shape = function(_, _, N) return {2, floor(ten_seconds(N) / 256) - 3, 513} end},
  taps9 = {shape = fixed(9)},
  taps31 = {shape = fixed(31)},
  taps101 = {shape = fixed(101)},
  taps1001 = {shape = fixed(1001)},
  biquad = {shape = fixed(1), finish = low_pass},
  sections = {shape = fixed(4), finish = low_pass},
  picks = {shape = vector, dtype = "int64", is_index = true, high = function(_, _, N) return N end},
  some_rows = {shape = function(H) return {H} end, dtype = "int64", is_index = true, finish = st.argsort},
  some_columns = {shape = function(_, W) return {W} end, dtype = "int64", is_index = true, finish = st.argsort},
  labels = {shape = vector, dtype = "int64", is_index = true, high = 100},
  row_orders = {shape = matrix, dtype = "int64", is_index = true, finish = st.argsort},
}

local inputs = {definitions = INPUTS}

---@type bench.Size[]
inputs.sizes = {{name = "small", H = 48, W = 60, N = 2880}, {name = "large", H = 600, W = 700, N = 420000}}

---@param name string
---@param dtype string
---@param size bench.Size
---@return striate.Tensor
local function make(name, dtype, size)
  local input, seed = INPUTS[name], 0
  for place = 1, #name do seed = (31 * seed + name:byte(place)) % 1000003 end
  local rng, shape, high = st.random(seed), input.shape(size.H, size.W, size.N), input.high
  if type(high) == "function" then high = high(size.H, size.W, size.N) end
  local values
  if dtype == "bool" then
    values = rng:uniform(shape):lt(0.5)
  elseif dtype:find "complex" then
    local settings = {low = 0.001, dtype = dtype == "complex64" and "float32" or "float64"}
    values = st.complex(rng:uniform(shape, settings), rng:uniform(shape, settings))
  elseif dtype:find "float" then
    values = rng:uniform(shape, {low = 0.001, dtype = dtype})
  else
    values = rng:integers(1, high or (dtype == "uint8" and 127 or 10000), shape, dtype)
  end
  return input.finish and input.finish(values) or values
end

local made = {}

---Returns an input, and a key that tells it from those of other dtypes and sizes.
---@param name string
---@param dtype string
---@param size bench.Size
---@return striate.Tensor
---@return string key
function inputs.get(name, dtype, size)
  dtype = INPUTS[name].dtype or dtype
  local key = ("%s_%s_%d"):format(name, dtype, size.N)
  made[key] = made[key] or make(name, dtype, size)
  return made[key], key
end

return inputs
