-- Holds the editor annotations and docs/reference.md to what the module really exports.
local st = require "striate"
local helpers = require "spec.support.helpers"
local reference = require "spec.support.reference"

local OBJECTS, exported = reference.objects, reference.exported

local PREFIXES_OF_CLASS = {
  ["striate"] = {"st."},
  ["striate.Operations"] = {"st.", "t:"},
  ["striate.Tensor"] = {"t:"},
  ["striate.Transform"] = {"x:"},
  ["striate.Distribution"] = {"d:"},
  ["striate.Generator"] = {"rng:"},
  ["striate.Figure"] = {"figure:"},
}

for name, member in pairs(st) do
  if type(member) == "table" then PREFIXES_OF_CLASS["striate." .. name] = {"st." .. name .. "."} end
end

-- Each class has a `parent`, and the type of each of its `fields` by name.
local classes, aliases, operators = {}, {}, {}
-- The parameters of each function, as {name, type}. A method's first is its object.
local annotated = {}

local function annotate(class, name, parameters)
  for _, prefix in ipairs(PREFIXES_OF_CLASS[class] or {}) do
    annotated[prefix .. name] = parameters
  end
end

local function read_annotations(source)
  local class, class_of_local, parameters = nil, {}, {}
  for line in source:gsub("\n%-%-%-|", " "):gmatch "[^\n]+" do
    local tag, name, rest = line:match "^%-%-%-@(%a+) ([%w_.]+)[?:]? ?(.*)"
    local owner, separator, member = line:match "^function (%a+)([.:])([%w_]+)"
    if tag == "class" then
      class, classes[name] = name, classes[name] or {fields = {}}
      if rest ~= "" then classes[name].parent = rest end
    elseif tag == "alias" then
      aliases[name] = rest
    elseif tag == "operator" then
      operators[name] = true
    elseif tag == "field" then
      classes[class].fields[name] = rest:match "%S+"
    elseif tag == "param" then
      table.insert(parameters, {name = name, type = rest:match "%S+"})
    elseif owner then
      if separator == ":" then table.insert(parameters, 1, {name = "self"}) end
      annotate(class_of_local[owner], member, parameters)
      parameters = {}
    elseif line:find "^local " then
      class_of_local[line:match "^local (%a+)"] = class
    end
  end
end

for path in select(2, helpers.shell "ls lua/striate/types/*.lua"):gmatch "[^\n]+" do
  read_annotations(helpers.read_file(path))
end

-- Functions that share a signature are fields, whose type is an alias of it.
for name, alias in pairs(classes["striate.Operations"].fields) do
  local parameters = {}
  for parameter, kind in aliases[alias]:match "%b()":gmatch "(%w+)%??: ([%w.]+)" do
    table.insert(parameters, {name = parameter, type = kind})
  end
  annotate("striate.Operations", name, parameters)
end

-- The first column of the reference has calls, or lists of the element-wise functions' names.
local documented = {}
for cell in helpers.read_file "docs/reference.md":gmatch "\n| (`.-) |" do
  for code in cell:gmatch "`(.-)`" do
    local name = code:match "^(%a+[.:][%w_.]+)%(" or code:find "^[%w_]+$" and "st." .. code
    local is_of_another_module = code:find "^assert%." or code:find "^unsafe%."
    if name and not is_of_another_module then documented[name] = true end
  end
end
for name in pairs(exported) do
  local is_listed_as_function = name:find "^t:" and documented["st." .. name:sub(3)]
  if is_listed_as_function then documented[name] = true end
end

local function missing_from(set, wanted)
  local missing = {}
  for name in pairs(wanted) do
    if not set[name] then table.insert(missing, name) end
  end
  table.sort(missing)
  return table.concat(missing, " ")
end

-- The keys of the settings class in a parameter's type, with those that it inherits.
local function annotated_settings(kind)
  local keys, class = {}, classes[(aliases[kind] or kind):match "striate%.%a+Settings"]
  while class do
    for key in pairs(class.fields) do keys[key] = true end
    class = classes[class.parent]
  end
  return keys
end

-- Calls a function with plausible arguments and an unknown setting; the refusal lists the known.
local function accepted_settings(name, parameters, text)
  local samples = {
    ["integer"] = 1, ["number"] = 1, ["integer[]"] = {1}, ["string"] = text,
    ["striate.Dtype"] = "uint8", ["striate.Device"] = "cpu", ["striate.Element"] = 1,
    ["striate.Format"] = text, ["function"] = print, ["integer[]|integer"] = {1},
  }
  local arguments = {}
  for place, parameter in ipairs(parameters) do
    local prefix = parameter.name == "self" and name:match "^%a+:" or "t:"
    arguments[place] = samples[parameter.type] or OBJECTS[prefix]
  end
  arguments[#arguments] = {no_such_setting = true}
  local _, message = pcall(exported[name], table.unpack(arguments))
  local known = tostring(message):match "no_such_setting' %(known: (.*)%)"
    or tostring(message):match "no_such_setting' %(this call takes none%)" and ""
  assert.is_string(known, ("%s: %s"):format(name, message))
  return known:gmatch "[%w_]+"
end

-- Each format has settings of its own.
local function texts_for(name)
  local prefix = ({["st.load"] = "file.", ["st.save"] = "file.", ["st.decode"] = "", ["st.encode"] = ""})[name]
  if not prefix then return {"bytes"} end
  local texts = {}
  for format in aliases["striate.Format"]:gmatch "%w+" do table.insert(texts, prefix .. format) end
  return texts
end

describe("the annotations", function()
  it("cover every exported function", function()
    assert.equal("", missing_from(annotated, exported))
  end)

  it("name nothing that is not exported", function()
    assert.equal("", missing_from(exported, annotated))
  end)

  it("give the module its groups and its version", function()
    local groups = {version = type(st.version)}
    for name, member in pairs(st) do
      if type(member) == "table" then groups[name] = "striate." .. name end
    end
    assert.same(groups, classes.striate.fields)
  end)

  it("have the operators that tensors have", function()
    local overloaded = {}
    for event in pairs(debug.getmetatable(OBJECTS["t:"])) do overloaded[event:sub(3)] = true end
    for event in ("index newindex lt le tostring close gc name metatable"):gmatch "%a+" do
      overloaded[event] = nil -- LuaCATS has no @operator for these.
    end
    assert.same(overloaded, operators)
  end)

  it("have as many parameters as each function takes", function()
    for name, parameters in pairs(annotated) do
      if #parameters == 0 or parameters[#parameters].name ~= "..." then
        local _, message = pcall(exported[name], table.unpack({[20] = true}, 1, 20))
        assert.equal(#parameters, tonumber(message:match "expected at most (%d+)"), name)
      end
    end
  end)

  it("have the settings that each function takes", function()
    for name, parameters in pairs(annotated) do
      local last = parameters[#parameters]
      if last and last.name == "settings" then
        local accepted = {}
        for _, text in ipairs(texts_for(name)) do
          for key in accepted_settings(name, parameters, text) do accepted[key] = true end
        end
        assert.same(accepted, annotated_settings(last.type), name)
      end
    end
  end)
end)

describe("the reference", function()
  it("lists every exported function", function()
    assert.equal("", missing_from(documented, exported))
  end)

  it("names nothing that is not exported", function()
    assert.equal("", missing_from(exported, documented))
  end)
end)
