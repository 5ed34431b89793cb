-- Prints nanoseconds per element from 10^2 to 10^8 elements, at each power of two and beside it,
-- and marks a size that is much slower than the best of its two neighbours.
local st = require "striate"
local measure = require "bench.measure"

local CLIFF = 1.5

---Each takes a side, and gives the work on that many elements squared.
---@type {name: string, prepare: fun(side: integer): function}[]
local KINDS = {
  {name = "add", prepare = function(side)
    local a, b = st.ones({side * side}, "float32"), st.ones({side * side}, "float32")
    local settings = {out = st.empty_like(a)}
    return function() st.add(a, b, settings) end
  end},
  {name = "sum(1)", prepare = function(side)
    local a, settings = st.ones({side, side}, "float32"), {axis = 1, out = st.empty({side}, "float32")}
    return function() a:sum(settings) end
  end},
  {name = "transpose", prepare = function(side)
    local a, out = st.ones({side, side}, "float32"):transpose(), st.empty({side, side}, "float32")
    return function() out:assign(a) end
  end},
  {name = "in place", prepare = function(side)
    local a = st.ones({side, side}, "float32")
    return function() st.inplace.transpose(a) end
  end},
  {name = "histogram", prepare = function(side)
    local a, distribution = st.random(1):integers(0, 255, {side, side}, "uint8"), st.distribution(256, 0, 256)
    return function() distribution:compute(a) end
  end},
}

local groups = {{10}}
for power = 4, 13 do groups[#groups + 1] = {(1 << power) - 1, 1 << power, (1 << power) + 1} end
groups[#groups + 1] = {10000}

io.write(("%-8s"):format "side")
for _, kind in ipairs(KINDS) do io.write(("%11s "):format(kind.name)) end
print()
for _, sides in ipairs(groups) do
  local costs = st.empty{#sides, #KINDS}
  for column, kind in ipairs(KINDS) do
    local works = {}
    for row, side in ipairs(sides) do works[row] = kind.prepare(side) end
    for row, seconds in ipairs{measure.seconds(table.unpack(works))} do
      costs:set(row, column, seconds * 1e9 / sides[row] ^ 2)
    end
  end
  collectgarbage()
  local is_cliff = costs:gt(CLIFF * costs:min(1))
  for row, side in ipairs(sides) do
    io.write(("%-8d"):format(side))
    for column = 1, #KINDS do
      io.write(("%11.3f%s"):format(costs:get(row, column), is_cliff:get(row, column) and "!" or " "))
    end
    print()
  end
end
