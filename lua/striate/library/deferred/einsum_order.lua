---Chooses the order in which einsum multiplies its operands, two at a time. A term is a list of distinct labels.

-- Up to this many terms, every order is tried. With more, the best next pair is taken.
local MOST_SEARCHED = 5

---How many terms have each label. The result counts as one.
---@param terms integer[][]
---@param output integer[]
---@return table<integer, integer>
local function count_uses(terms, output)
  local uses = {}
  for i = 0, #terms do
    local labels = terms[i] or output
    for axis = 1, #labels do uses[labels[axis]] = (uses[labels[axis]] or 0) + 1 end
  end
  return uses
end

---Returns the labels that the product of two terms keeps, its cost, and whether it sums over any label. The cost counts
---multiplications, and an element that is stored as several of those.
---@param a integer[]
---@param b integer[]
---@param uses table<integer, integer>
---@param lengths table<integer, integer>
---@return integer[] kept
---@return number cost
---@return boolean sums
local function multiply(a, b, uses, lengths)
  local STORE_COST = 16
  local is_in_a, is_in_b, kept, size, depth, sums = {}, {}, {}, 1.0, 1.0, false
  for axis = 1, #a do is_in_a[a[axis]] = true end
  for axis = 1, #b do is_in_b[b[axis]] = true end
  for axis = 1, #a + #b do
    local label = a[axis] or b[axis - #a]
    local is_shared = is_in_a[label] and is_in_b[label]
    if axis <= #a and is_shared and uses[label] == 2 then
      depth, sums = depth * lengths[label], true
    elseif axis <= #a or not is_shared then
      kept[#kept + 1], size = label, size * lengths[label]
    end
  end
  return kept, size * (depth + STORE_COST), sums
end

---The terms that are left once the product of `terms[i]` and `terms[j]` has taken the place of the first.
---@param terms any[]
---@param i integer
---@param j integer
---@param product any
---@return any[]
local function after_product(terms, i, j, product)
  local rest = {}
  for k = 1, #terms do rest[#rest + 1] = k == i and product or k ~= j and terms[k] or nil end
  return rest
end

---Returns the cost of multiplying all the terms, if they are few, and the places of the pair to begin with.
---@param terms integer[][]
---@param output integer[]
---@param lengths table<integer, integer>
---@return number cost
---@return integer first
---@return integer second
local function best_pair(terms, output, lengths)
  local uses, is_searched = count_uses(terms, output), #terms <= MOST_SEARCHED
  local least, first, second, best_sums = nil, 1, 2, false
  for i = 1, #terms - 1 do
    for j = i + 1, #terms do
      local kept, cost, sums = multiply(terms[i], terms[j], uses, lengths)
      if is_searched and #terms > 2 then cost = cost + best_pair(after_product(terms, i, j, kept), output, lengths) end
      -- With no look ahead, a product that sums nothing comes last, since it makes those after it larger.
      sums = sums or is_searched
      if not least or sums and not best_sums or sums == best_sums and cost < least then
        least, first, second, best_sums = cost, i, j, sums
      end
    end
  end
  return least or 0, first, second
end

---@class striate.EinsumOrder
local order = {count_uses = count_uses, after_product = after_product, best_pair = best_pair}

return order
