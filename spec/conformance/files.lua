-- Striate's end of files.py: `files.lua load|save|metadata PATH SETTINGS`.
-- Tensors cross standard input or output as a name, a dtype, a shape and raw bytes, each after its
-- length. The one tensor of a file has an empty name.
local st = require "striate"

local action, path = arg[1], arg[2]
local settings = assert(load("return " .. arg[3], "settings", "t", {}))()
local RECORD = "<s8s8s8s8"

local function send(name, tensor)
  io.write(RECORD:pack(name, tensor:dtype(), table.concat(tensor:shape(), " "), tensor:tobytes()))
end

local function receive()
  local input, tensors, position = io.read "a", {}, 1
  while position <= #input do
    local name, dtype, lengths, bytes
    name, dtype, lengths, bytes, position = RECORD:unpack(input, position)
    local shape = {}
    for length in lengths:gmatch "%d+" do shape[#shape + 1] = tonumber(length) end
    tensors[name] = st.frombytes(bytes, dtype, shape)
  end
  return tensors[""] or tensors
end

if action == "save" then
  st.save(path, receive(), settings)
elseif action == "metadata" then
  for key, value in pairs(st.metadata(path)) do io.write(("<s8s8"):pack(key, value)) end
else
  local value = st.load(path, settings)
  for name, tensor in pairs(st.is_tensor(value) and {[""] = value} or value) do
    send(name, tensor)
  end
end
