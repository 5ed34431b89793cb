-- A sentence embedding: the forward pass of a BERT encoder, averaged over the tokens.
-- usage: lua5.4 examples/embed_text.lua [--device DEVICE] MODEL.safetensors HEADS ID...
-- HEADS is num_attention_heads in the model's config.json. The ids are the tokenizer's, from 0.
-- With a DEVICE such as opencl, the weights and the ids are uploaded and the ids are checked there.
-- After that, only the result comes back.
local st = require "striate"

local EPSILON = 1e-12

local device = "cpu"
if arg[1] == "--device" then
  table.remove(arg, 1)
  device = table.remove(arg, 1)
end

---@param position integer
---@return integer
local function integer_argument(position)
  local value = tonumber(arg[position] or "")
  if not value or value % 1 ~= 0 then
    io.stderr:write "usage: embed_text.lua [--device DEVICE] MODEL.safetensors HEADS ID...\n"
    os.exit(1, true)
  end
  return math.floor(value)
end

local heads, ids = integer_argument(2), {}
for i = 3, math.max(#arg, 3) do ids[i - 2] = integer_argument(i) end
local weights = st.load(arg[1], {mmap = true})
for name, tensor in pairs(weights) do weights[name] = tensor:to(device) end

---Models saved with a task's head have the encoder under a prefix.
---@param name string
---@return striate.Tensor?
local function find(name)
  return weights[name] or weights["bert." .. name]
end

---@param name string
---@return striate.Tensor
local function parameter(name)
  return find(name) or error(("%s has no tensor %s"):format(arg[1], name))
end

local gelu = st.fuse(function(x) return 0.5 * x * (1 + (x / math.sqrt(2)):erf()) end)

---@param x striate.Tensor tokens x features
---@param name string
---@return striate.Tensor
local function layer_norm(x, name)
  local weight, bias = parameter(name .. ".LayerNorm.weight"), parameter(name .. ".LayerNorm.bias")
  return st.nn.layer_norm(x, {weight = weight, bias = bias, epsilon = EPSILON})
end

---The transposed weights go to the BLAS where they lie, in the mapped file or on the device.
---@param x striate.Tensor tokens x features
---@param name string
---@return striate.Tensor
local function linear(x, name)
  return x:matmul(parameter(name .. ".weight"):transpose()):add_(parameter(name .. ".bias"))
end

---@param x striate.Tensor tokens x features
---@param name string
---@return striate.Tensor
local function attention(x, name)
  local function by_head(part) -- heads x tokens x features of a head
    return linear(x, name .. "." .. part):reshape{#x, heads, -1}:transpose(1, 2)
  end
  local query, key, value = by_head "query", by_head "key", by_head "value"
  local scores = query:matmul(key:transpose()):div_(math.sqrt(query:size(-1)))
  return scores:softmax():matmul(value):transpose(1, 2):reshape(x:shape())
end

---@param x striate.Tensor tokens x features
---@param name string
---@return striate.Tensor
local function encoder_layer(x, name)
  local attended = attention(x, name .. ".attention.self")
  x = layer_norm(x + linear(attended, name .. ".attention.output.dense"),
    name .. ".attention.output")
  local inner = gelu(linear(x, name .. ".intermediate.dense"))
  return layer_norm(x + linear(inner, name .. ".output.dense"), name .. ".output")
end

local x = layer_norm(
  parameter "embeddings.word_embeddings.weight":lookup(st.tensor(ids, "uint32"):to(device))
    + parameter "embeddings.position_embeddings.weight":slice{1, #ids}
    + parameter "embeddings.token_type_embeddings.weight"[1],
  "embeddings")

local layer = 0
while find(("encoder.layer.%d.output.dense.weight"):format(layer)) do
  x = encoder_layer(x, "encoder.layer." .. layer)
  layer = layer + 1
end

for _, value in ipairs(x:mean(1):totable()) do print(("%.9g"):format(value)) end
