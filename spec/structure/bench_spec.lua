-- A new function must not lack its row in the benchmark. Nothing is timed here.
local calls = require "bench.everyday.calls"
local families = require "bench.everyday.rows"
local inputs = require "bench.everyday.inputs"
local reference = require "spec.support.reference"

-- These have no loop over elements, or in the case of `to`, `save` and `load` one whose time is the device's or
-- the disk's. `make bench-device` times the first, and `encode` and `decode` stand for the other two.
-- The time of a plot is gnuplot's.
-- The products of st.linalg are timed under their names in `st`.
local NEEDS_NO_ROW = [[
  empty empty_like shape strides ndim size dtype device itemsize nbytes pitch is_contiguous is_writable is_tensor
  shares_storage get set item slice select narrow flip diagonal transpose permute squeeze unsqueeze broadcast_to
  bitcast embed unfold pad merge transform copy_plan metadata devices synchronize free memory set_memory_limit
  threads set_threads profile explain clock random to save load
  help features
  moveaxis broadcast_tensors broadcast_shapes meshgrid unstack split finfo iinfo result_type can_cast isdtype
  linalg.diagonal linalg.matrix_transpose linalg.matmul linalg.outer linalg.tensordot linalg.trace linalg.vecdot
  d:num_bins d:offset d:range d:window d:size d:dimensions d:set_range d:counters d:map d:buffer d:unmap
]]
local GROUPS_WITH_NO_LOOP = {"^st%.packet%.", "^st%.transform%.", "^x:", "^st%.plot%.", "^figure:"}
local OPERATORS = {add = " + ", sub = " - ", mul = " * ", div = " / ", pow = " ^ ", mod = " % ", neg = "\n-"}

local function each_row(visit)
  for _, family in ipairs(families) do
    for _, row in ipairs(family.rows) do visit(row) end
  end
end

local function needs_row(name)
  for _, group in ipairs(GROUPS_WITH_NO_LOOP) do
    if name:find(group) then return false end
  end
  return not NEEDS_NO_ROW:find("%s" .. name:gsub("^st%.", ""):gsub("^t:", ""):gsub("%.", "%%.") .. "%s")
end

describe("the benchmark's everyday calls", function()
  it("have a row for every function that loops over elements", function()
    local code, missing = "", {}
    each_row(function(row) code = code .. "\n" .. row[2] .. "\n" .. (row.setup or "") end)
    for name in pairs(reference.exported) do
      local member = name:match "^%a+[.:](.*)"
      local is_called = code:find((name:find "^%a+:" and ":" or "[.:]") .. member .. " ?[({']")
        or code:find("st." .. member .. "[({]") and not name:find "^d:" and not name:find "^rng:"
        or OPERATORS[member] and code:find(OPERATORS[member], 1, true)
      if needs_row(name) and not is_called then missing[#missing + 1] = name end
    end
    table.sort(missing)
    assert.same({}, missing, "add rows to bench/everyday/rows.lua")
  end)

  it("each have a peer, and run in each of their dtypes", function()
    each_row(function(row)
      assert.is_string(row.py or row.np or row.torch or row.cv or row.scipy, row[2])
      for dtype in row[1]:gmatch "%w+" do assert.is_not_nil(calls.compile(row, dtype, inputs.sizes[1])(), row[2]) end
    end)
  end)
end)
