---Lists the functions of the files in `deferred`, so that each exists before its file is compiled.
---@type striate.Library
local library = ...

local results = {}

function library.import(file)
  if results[file] == nil then results[file] = library.compile(file)(library) or true end
  return results[file]
end

---@param file string
---@param methods string[] The functions that are also methods.
---@param others? string[]
local function defer(file, methods, others)
  for i = 1, #methods do library.defer(file, methods[i], true) end
  for i = 1, others and #others or 0 do library.defer(file, others[i], false) end
end

defer("allclose", {"allclose"})
