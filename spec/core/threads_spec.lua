local st = require "striate"
local helpers = require "spec.support.helpers"

describe("threads #threads", function()
  local matrix = st.range(1, 1100 * 1031, "float32"):sin():reshape{1100, 1031}
  local narrow = matrix:flatten():narrow(1, 1, 1134099):reshape{-1, 3}
  local moments = st.fuse(function(x, y)
    local product = x * y
    return product, product:sum(1), x:max(1)
  end)
  local JOBS = {
    copy = function() return matrix:transpose():copy(), matrix:pad{{1, 1}, {2, 2}}:copy() end,
    math = function() return (matrix * matrix[1]):exp(), matrix:transpose() + 1, narrow - narrow[1] end,
    sums = function() return st.tensor(matrix:sum()), matrix:sum(1), matrix:sum(2), narrow:sum(1), narrow:sum(2) end,
    spreads = function() return matrix:var(1), matrix:argmax(2), matrix:cumsum(2) end,
    fusion = function() return moments(matrix, matrix:flip(1)) end,
  }

  local function bytes_with(count, job)
    local results = {helpers.with_threads(count, job)}
    for i, result in ipairs(results) do results[i] = result:tobytes() end
    return table.concat(results)
  end

  for name, job in pairs(JOBS) do
    it("give " .. name .. " the same bits at any count", function()
      local expected = bytes_with(1, job)
      for _, count in ipairs{2, 3, 8} do assert(expected == bytes_with(count, job), count .. " threads") end
    end)
  end

  it("start only for a job that pays for them", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local function threads() return io.open "/proc/self/status":read "a":match "Threads:%s*(%d+)" end
      local before, tiny = threads(), st.ones{4}
      for _ = 1, os.getenv "STRIATE_SANITIZER" and 10000 or 1000000 do local _ = tiny + tiny end
      st.ones{1000}:sum()
      local after_small = threads()
      st.ones{2 ^ 22}:sum()
      io.write(st.threads(), " ", after_small - before, " ", tostring(threads() - before >= 2))]], "STRIATE_THREADS=3")
    assert.same({true, "3 0 true"}, {ok, output})
  end)

  it("refuse a count that is out of range", function()
    helpers.raises(function() st.set_threads(0) end, "from 1 to 256, got 0")
    local _, output = helpers.run_lua("require 'striate'", "STRIATE_THREADS=many")
    assert.matches("STRIATE_THREADS must be from 1 to 256, got 'many'", output)
  end)
end)
