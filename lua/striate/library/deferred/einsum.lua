---st.einsum. Subscripts, dtypes and shapes give a plan: a list of views, sums and products of two, which is kept
---for later calls.
---@type striate.Library
local library = ...
local st, define = library.st, library.define
local common = library.import "common" ---@type striate.Common
local subscripts = library.import "einsum_subscripts" ---@type striate.Subscripts
local order = library.import "einsum_order" ---@type striate.EinsumOrder

local MOST_OPERANDS, MOST_PLANS = 64, 256

---An operand, or a product of some, as the steps so far leave it. Its entries are the labels of its axes.
---@class striate.EinsumTerm
---@field slot integer Its place among the tensors of a call.
---@field shape integer[]
---@field [integer] integer

---A step replaces the tensor in `slot` by what `run` gives for it, the tensor in any `other` slot, and the arguments.
---@alias striate.EinsumStep {slot: integer, run: function, other: integer?, [integer]: any}

---@class striate.EinsumPlan
---@field shapes integer[][]
---@field is_value boolean Whether the result has no axes.
---@field lengths table<integer, integer> The length that each label stands for.
---@field [integer] striate.EinsumStep

local function permute(t, axes) return t:permute(axes) end
local function reshape(t, shape) return t:reshape(shape) end
local function first_along(t, axis) return t:select(axis, 1) end
local function diagonal(t, axes) return t:permute(axes):diagonal() end

local function sum(t, axes)
  return t:dtype() == "bool" and t:any{axis = axes} or t:sum{axis = axes, dtype = t:dtype()}
end

---@param list integer[]
---@param value integer
---@return integer?
local function place_of(list, value)
  for i = 1, #list do
    if list[i] == value then return i end
  end
end

---@param lists integer[][]
---@return integer[]
local function joined(lists)
  local all = {}
  for i = 1, #lists do
    for j = 1, #lists[i] do all[#all + 1] = lists[i][j] end
  end
  return all
end

---@param term striate.EinsumTerm
---@param axis integer
local function remove_axis(term, axis)
  for i = axis, #term do term[i], term.shape[i] = term[i + 1], term.shape[i + 1] end
end

---Takes the diagonal of the axes that share a label.
---@param plan striate.EinsumPlan
---@param term striate.EinsumTerm
local function merge_repeats(plan, term)
  for second = #term, 2, -1 do
    local label, length = term[second], term.shape[second]
    local first = place_of(term, label) --[[@as integer]]
    if first < second then
      if term.shape[first] ~= length then
        library.raise("operand %s has the subscript %s for lengths %s and %s", term.slot, subscripts.name(label),
          term.shape[first], length)
      end
      plan[#plan + 1] = {slot = term.slot, run = diagonal, common.moved_order(#term, {first, second}, {1, 2})}
      remove_axis(term, second)
      remove_axis(term, first)
      term.shape[#term + 1], term[#term + 1] = length, label
      return merge_repeats(plan, term)
    end
  end
end

---Makes a term of each operand, with no label that repeats and no axis that is only broadcast.
---@param plan striate.EinsumPlan
---@param inputs integer[][]
---@return striate.EinsumTerm[]
local function make_terms(plan, inputs)
  local terms, lengths = inputs --[[@as striate.EinsumTerm[] ]], plan.lengths
  for slot = 1, #terms do
    local term = terms[slot]
    term.slot, term.shape = slot, joined{plan.shapes[slot]}
    merge_repeats(plan, term)
    for axis = 1, #term do
      local known, length = lengths[term[axis]] or 1, term.shape[axis]
      if known ~= 1 and length ~= 1 and known ~= length then
        library.raise("the subscript %s has length %s in operand %s, but %s before it", subscripts.name(term[axis]),
          length, slot, known)
      end
      lengths[term[axis]] = length == 1 and known or length
    end
  end
  for slot = 1, #terms do
    for axis = #terms[slot], 1, -1 do
      if terms[slot].shape[axis] ~= lengths[terms[slot][axis]] then
        plan[#plan + 1] = {slot = slot, run = first_along, axis}
        remove_axis(terms[slot], axis)
      end
    end
  end
  return terms
end

---Sums over the labels that nothing else has.
---@param plan striate.EinsumPlan
---@param term striate.EinsumTerm
---@param uses table<integer, integer>
local function sum_lone_labels(plan, term, uses)
  local axes = {}
  for axis = #term, 1, -1 do
    if uses[term[axis]] == 1 then
      axes[#axes + 1] = axis
      remove_axis(term, axis)
    end
  end
  if #axes > 0 then plan[#plan + 1] = {slot = term.slot, run = sum, axes} end
end

---Puts a term's axes in the order that they have in `labels`, and then gives it a shape, if there is one.
---@param plan striate.EinsumPlan
---@param term striate.EinsumTerm
---@param labels integer[]
---@param shape? integer[]
local function arrange(plan, term, labels, shape)
  local axes, permuted, is_in_order = {}, {}, true
  for i = 1, #labels do
    local axis = place_of(term, labels[i])
    if axis then
      axes[#axes + 1], permuted[#axes + 1] = axis, term.shape[axis]
      is_in_order = is_in_order and axis == #axes
    end
  end
  if not is_in_order then plan[#plan + 1] = {slot = term.slot, run = permute, axes} end
  if shape and not common.same_list(shape, permuted) then plan[#plan + 1] = {slot = term.slot, run = reshape, shape} end
end

---@param plan striate.EinsumPlan
---@param labels integer[]
---@return integer[] shape
---@return integer size
local function measure(plan, labels)
  local shape, size = {}, 1
  for i = 1, #labels do shape[i], size = plan.lengths[labels[i]], size * plan.lengths[labels[i]] end
  return shape, size
end

---Sorts the labels of two terms into those that both have and that stay, those that both have and that are summed over,
---and those that each has alone.
---@param a striate.EinsumTerm
---@param b striate.EinsumTerm
---@param uses table<integer, integer>
---@return integer[] batch
---@return integer[] inner
---@return integer[] rows
---@return integer[] columns
local function sort_labels(a, b, uses)
  local batch, inner, rows, columns = {}, {}, {}, {}
  for axis = 1, #a do
    local list = not place_of(b, a[axis]) and rows or uses[a[axis]] > 2 and batch or inner
    list[#list + 1] = a[axis]
  end
  for axis = 1, #b do columns[#columns + 1] = not place_of(a, b[axis]) and b[axis] or nil end
  return batch, inner, rows, columns
end

---Plans a product that no matrix product would speed up: the terms broadcast, and the inner axes come last.
---@param plan striate.EinsumPlan
---@param a striate.EinsumTerm
---@param b striate.EinsumTerm
---@param kept integer[]
---@param inner integer[]
local function multiply_elements(plan, a, b, kept, inner)
  local labels, axes = joined{kept, inner}, {}
  for side = 1, 2 do
    local term, shape = side == 1 and a or b, {}
    for i = 1, #labels do
      shape[#shape + 1] = place_of(term, labels[i]) and plan.lengths[labels[i]] or #shape > 0 and 1 or nil
    end
    arrange(plan, term, labels, shape)
  end
  for i = 1, #inner do axes[i] = -i end
  local run = #inner > 0 and common.sum_products or st.mul
  plan[#plan + 1] = {slot = a.slot, other = b.slot, run = run, axes[1] and axes}
end

---Plans the product of two terms, which goes in the slot of one of them, and returns its term. `output` is given for
---the last product, so that its axes need no more reordering than they must.
---@param plan striate.EinsumPlan
---@param a striate.EinsumTerm
---@param b striate.EinsumTerm
---@param uses table<integer, integer>
---@param output? integer[]
---@return striate.EinsumTerm
local function multiply(plan, a, b, uses, output)
  local batch, inner, rows, columns = sort_labels(a, b, uses)
  if output and rows[1] and columns[1] and place_of(output, columns[1]) < place_of(output, rows[1]) then
    a, b, rows, columns = b, a, columns, rows
  end
  local _, height = measure(plan, rows)
  local _, width = measure(plan, columns)
  local _, depth = measure(plan, inner)
  local product = joined{batch, rows, columns} ---@type table
  if depth == 1 or height == 1 and width == 1 then
    product = joined{output or product}
    multiply_elements(plan, a, b, product, inner)
  else
    -- With no batch, a term with no labels of its own is a vector.
    local stack = measure(plan, batch)
    local down, across = {(batch[1] or rows[1]) and height}, {(batch[1] or columns[1]) and width}
    arrange(plan, a, joined{batch, rows, inner}, joined{stack, down, {depth}})
    arrange(plan, b, joined{batch, inner, columns}, joined{stack, {depth}, across})
    plan[#plan + 1] = {slot = a.slot, other = b.slot, run = st.matmul}
    local shape = measure(plan, product)
    if not common.same_list(shape, joined{stack, down, across}) then
      plan[#plan + 1] = {slot = a.slot, run = reshape, shape}
    end
  end
  product.slot, product.shape = a.slot, (measure(plan, product))
  return product
end

---@param arguments table The subscripts, and then the operands.
---@return striate.EinsumPlan
local function make_plan(arguments)
  local shapes, dtype = {}, "bool"
  for slot = 1, arguments.n - 1 do
    shapes[slot], dtype = arguments[slot + 1]:shape(), common.promote(dtype, arguments[slot + 1]:dtype())
  end
  local inputs, output = subscripts.read(arguments[1], shapes)
  local plan = {shapes = shapes, lengths = {}, is_value = #output == 0}
  for slot = 1, #shapes do
    if arguments[slot + 1]:dtype() ~= dtype then plan[#plan + 1] = {slot = slot, run = common.in_dtype, dtype} end
  end
  local terms = make_terms(plan, inputs)
  local uses = order.count_uses(terms, output)
  for i = 1, #terms do sum_lone_labels(plan, terms[i], uses) end
  while #terms > 1 do
    local _, i, j = order.best_pair(terms, output, plan.lengths)
    local product = multiply(plan, terms[i], terms[j], order.count_uses(terms, output), #terms == 2 and output or nil)
    terms = order.after_product(terms, i, j, product)
  end
  arrange(plan, terms[1], output)
  -- The result is never the operand itself, which the caller may free.
  if #plan == 0 then plan[1] = {slot = 1, run = reshape, shapes[1]} end
  return plan
end

local plans, plan_count = {}, 0

define{
  name = "einsum", settings = {"out"},
  body = function(arguments, settings)
    if arguments.n > MOST_OPERANDS + 1 then library.raise("expected at most %s operands", MOST_OPERANDS) end
    local key = library.signature(arguments[1], arguments, 2, arguments.n)
    local plan, result = plans[key], nil
    if not plan then
      if plan_count >= MOST_PLANS then plans, plan_count = {}, 0 end
      plan = make_plan(arguments)
      plans[key], plan_count = plan, plan_count + 1
    end
    for i = 1, #plan do
      local step = plan[i]
      local place, other = step.slot + 1, step.other and step.other + 1
      if other then
        result, arguments[other] = step.run(arguments[place], arguments[other], step[1]), false
      else
        result = step.run(arguments[place], step[1])
      end
      arguments[place] = result
    end
    if plan.is_value then return common.result(result, settings.out) end
    return result
  end,
}
