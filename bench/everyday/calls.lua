-- Turns a row of rows.lua into functions to time: Striate's own, and those of the peers.
local st = require "striate"
local inputs = require "bench.everyday.inputs"

local calls = {}

local OPENCV_DTYPES = {float32 = true, float64 = true, uint8 = true}

---Lists the inputs that the code names. A name that follows a dot or a colon is a member, not an input.
---@param code string
---@return string[]
local function inputs_in(code)
  local names, seen = {}, {}
  for name in code:gmatch "%f[%w_.:][%a_][%w_]*" do
    if inputs.definitions[name] and not seen[name] then names[#names + 1], seen[name] = name, true end
  end
  return names
end

---@param code string
---@param size bench.Size
---@return string
local function with_lengths(code, size)
  return (code:gsub("%f[%w_.][HWN]%f[^%w_]", size))
end

---Compiles Striate's side of a row. The inputs are local variables, as they would be in a script.
---@param row bench.Row
---@param dtype string
---@param size bench.Size
---@return fun(): any
function calls.compile(row, dtype, size)
  local setup, code = row.setup or "", with_lengths(row[2], size)
  local names, values = {"st", "dtype", "rng"}, {st, dtype, st.random(1)}
  for _, name in ipairs(inputs_in(setup .. " " .. code)) do
    local value = inputs.get(name, dtype, size)
    names[#names + 1], values[#values + 1] = name, name == "target" and value:copy() or value
  end
  local body = code:find "target" and code .. " return target" or "return (" .. code .. ")"
  local source = ("local %s = ... %s return function() %s end"):format(table.concat(names, ", "), setup, body)
  return assert(load(source, "=" .. row[2]))(table.unpack(values))
end

local saved = {}

---Defines the peers' sides of a row in the worker. Returns the key that the worker knows each peer's side by.
---@param worker bench.Worker
---@param row bench.Row
---@param dtype string
---@param size bench.Size
---@return table<string, string>
function calls.define_peers(worker, row, dtype, size)
  local keys = {}
  for peer, code in pairs{
    NumPy = row.np or row.py, PyTorch = row.torch or row.py, OpenCV = OPENCV_DTYPES[dtype] and row.cv or nil,
    SciPy = row.scipy,
  } do
    local files = {}
    for i, name in ipairs(inputs_in((code:gsub(":", ": ")))) do
      local value, key = inputs.get(name, dtype, size)
      if not saved[key] then
        st.save(("%s/%s.npy"):format(worker.folder, key), inputs.definitions[name].is_index and value - 1 or value)
      end
      saved[key], files[i] = true, name .. "=" .. key
    end
    keys[peer] = worker:ask("define", peer, dtype, "," .. table.concat(files, ","), with_lengths(code, size))
  end
  return keys
end

return calls
