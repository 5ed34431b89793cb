-- Runs the first piece of code on each side of the tutorial's table of traps.
local st = require "striate"
local helpers = require "spec.support.helpers"

local function list(t) return t:totable() end
local function same(value) return value end
local function rows(_, names) return names.m:totable() end

local function with_new_gain(fused, names)
  fused(names.v, 2)
  names.gain = 10
  return fused(names.v, 10):totable()
end

-- For each row: how to look at a result, what the trap gives, and what the right form gives.
local OUTCOMES = {
  {rows, {{1, 2}, {1, 2}}, {{3, 4}, {1, 2}}},
  {list, {}, {0, 2, 1}},
  {list, {0, 199}, {1, 200}},
  {list, {true, true, true}, {false, true, false}},
  {same, true, false},
  {same, false, true},
  {same, false, true},
  {with_new_gain, {2, 4, 0}, {10, 20, 0}},
  {list, {101, 44}, {101, 300}},
  {function(t) return t:dtype() end, "float64", "float32"},
}

local function outcome(code, look)
  local names = {st = st, gain = 2, m = st.tensor{{1, 2}, {3, 4}}, v = st.tensor{1, 2, 0},
    lut = st.range(0, 255), img = st.tensor({1, 200}, "uint8")}
  local statements = code:gsub(" then$", " then return true end")
  local chunk = load("return " .. code, code, "t", names) or assert(load(statements, code, "t", names))
  return look(chunk(), names)
end

describe("the table of traps", function()
  it("is true of each trap, and of its right form", function()
    local count = 0
    local section = helpers.read_file "docs/tutorial.md":match "\n## Traps\n.*"
    for trap, right in section:gmatch "\n| `(.-)`[^|]*|[^|]*| `(.-)`" do
      count = count + 1
      local look, wrong_result, right_result = table.unpack(OUTCOMES[count])
      assert.same(wrong_result, outcome(trap, look), trap)
      assert.same(right_result, outcome(right, look), right)
    end
    assert.equal(#OUTCOMES, count)
  end)
end)
