---Reads einsum's subscripts. A label is an integer: 1 to 52 for the letters in ASCII order, and above that for the axes
---that "..." stands for, counted from the last.
---@type striate.Library
local library = ...

local LETTERS = library.characters("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", "the letters")
local LABEL_OF, ELLIPSIS = {}, 0
for label = 1, #LETTERS do LABEL_OF[LETTERS[label]] = label end

---@class striate.Subscripts
local subscripts = {}

---@param label integer
---@return string
function subscripts.name(label)
  return LETTERS[label] or "..."
end

---Returns the labels of each operand, and those after any "->". A list may hold ELLIPSIS once.
---@param text any
---@return integer[][] inputs
---@return integer[]? output
local function parse(text)
  local characters, current, at = library.characters(text, "the subscripts"), {}, 1
  local inputs, output, has_ellipsis = {current}, nil, false
  while characters[at] do
    local character = characters[at]
    if LABEL_OF[character] then
      current[#current + 1] = LABEL_OF[character]
    elseif character == "." and characters[at + 1] == "." and characters[at + 2] == "." and not has_ellipsis then
      current[#current + 1], has_ellipsis, at = ELLIPSIS, true, at + 2
    elseif character == "," and not output then
      current, has_ellipsis = {}, false
      inputs[#inputs + 1] = current
    elseif character == "-" and characters[at + 1] == ">" and not output then
      current, has_ellipsis, at = {}, false, at + 1
      output = current
    elseif character ~= " " then
      library.raise("the subscripts %s cannot have %s at place %s", text, character, at)
    end
    at = at + 1
  end
  return inputs, output
end

---Returns `labels` with `count` labels for any ellipsis, and whether there was one.
---@param labels integer[]
---@param count integer
---@return integer[]
---@return boolean
local function expand(labels, count)
  local expanded, has_ellipsis = {}, false
  for i = 1, #labels do
    if labels[i] ~= ELLIPSIS then
      expanded[#expanded + 1] = labels[i]
    else
      has_ellipsis = true
      for back = count, 1, -1 do expanded[#expanded + 1] = #LETTERS + back end
    end
  end
  return expanded, has_ellipsis
end

---Returns a label for each axis of each operand, and of the result.
---@param text any
---@param shapes integer[][]
---@return integer[][] inputs
---@return integer[] output
function subscripts.read(text, shapes)
  local inputs, output = parse(text)
  if #inputs ~= #shapes then library.raise("the subscripts %s are for %s operands, got %s", text, #inputs, #shapes) end
  local uses, unnamed = {}, 0
  for i = 1, #inputs do
    local count = #shapes[i] - #inputs[i] + 1
    local labels, has_ellipsis = expand(inputs[i], count)
    if #labels ~= #shapes[i] then
      library.raise("operand %s has shape %s, but its subscripts name %s axes", i, shapes[i], #labels)
    end
    for axis = 1, #labels do uses[labels[axis]] = (uses[labels[axis]] or 0) + 1 end
    inputs[i], unnamed = labels, has_ellipsis and count > unnamed and count or unnamed
  end
  if not output then
    output = {ELLIPSIS}
    for label = 1, #LETTERS do output[#output + 1] = uses[label] == 1 and label or nil end
  end
  local labels, has_ellipsis = expand(output, unnamed)
  if unnamed > 0 and not has_ellipsis then library.raise("the result needs '...' for the axes that have no letter") end
  local is_taken = {}
  for axis = 1, #labels do
    local label = labels[axis]
    if not uses[label] then library.raise("the result's subscript %s is in no operand", LETTERS[label]) end
    if is_taken[label] then library.raise("the result has the subscript %s twice", LETTERS[label]) end
    is_taken[label] = true
  end
  return inputs, labels
end

return subscripts
