-- Times the everyday calls of rows.lua, prints a table for each family, and sums them up.
local st = require "striate"
local calls = require "bench.everyday.calls"
local families = require "bench.everyday.rows"
local inputs = require "bench.everyday.inputs"
local measure = require "bench.measure"

local ROUNDS, ROUND_SECONDS = 5, 0.002
local HOPELESS = 2 -- a peer that is this many times slower than another after two rounds is not timed again
local WEAKEST = 3 -- how many rows of each family the summary names
local CONTENDERS = {"Striate", "NumPy", "OpenCV", "PyTorch", "SciPy"}

---One row in one dtype and at one size.
---@class bench.Case
---@field name string
---@field size bench.Size
---@field timers table<string, bench.Timer> by contender
---@field outcomes bench.Outcome[] for each thread count

---Compiles a case, and stops the benchmark unless each peer's result agrees with Striate's.
---@param worker bench.Worker?
---@param name string
---@param row bench.Row
---@param dtype string
---@param size bench.Size
---@return bench.Case
local function prepare(worker, name, row, dtype, size)
  local work = calls.compile(row, dtype, size)
  local ours, timers = st.tensor(work()), {Striate = measure.timer(work)}
  -- The peers' float32 sums are less accurate than Striate's, and some of their float32 results stand for float64.
  local is_rounded = ours:dtype():find "float" or ours:dtype():find "complex"
  local job = {name = name, rtol = is_rounded and 1e-3 or 0, atol = row.atol or 1e-5}
  if not worker then
    measure.check(job, ours, measure.plain_result(calls.compile(row, dtype, size)), "the plain kernels")
  end
  for peer, key in pairs(worker and calls.define_peers(worker, row, dtype, size) or {}) do
    local theirs = worker:result(key):flatten()
    if row.is_index then theirs = theirs + 1 end
    if ours:dtype() == "bool" then theirs = theirs:ne(0) end -- OpenCV's true is 255.
    if row.is_random then job.atol = math.huge end
    measure.check(job, ours:flatten(), theirs, peer)
    timers[peer] = function(repeats) return assert(tonumber(worker:ask("time_briefly", key, repeats))) end
  end
  return {name = name, size = size, timers = timers, outcomes = {}}
end

---@param seconds table<string, number> by contender
---@return string? peer the fastest
local function fastest_peer(seconds)
  local fastest
  for peer, time in pairs(seconds) do
    if peer ~= "Striate" and (not fastest or time < seconds[fastest]) then fastest = peer end
  end
  return fastest
end

---Adds an outcome to each case. In a round, each contender in turn runs all the cases, so that its
---workers need to stop spinning only once. Round 0 only finds out how many calls fill a round.
---@param worker bench.Worker?
---@param cases bench.Case[]
local function race(worker, cases)
  local best = {}
  for i = 1, #cases do best[i] = {} end
  for round = 0, ROUNDS do
    for _, contender in ipairs(CONTENDERS) do
      for i, case in ipairs(cases) do
        local seconds, timer = best[i], case.timers[contender]
        local is_hopeless = timer and round > 2 and contender ~= "Striate"
          and seconds[contender] > HOPELESS * seconds[fastest_peer(seconds)]
        if timer and not is_hopeless then
          local repeats = round == 0 and 1 or math.ceil(ROUND_SECONDS / math.max(seconds[contender], 1e-7))
          seconds[contender] = math.min(timer(repeats) / repeats, round > 1 and seconds[contender] or math.huge)
        end
      end
      if worker then worker:ask "settle" end
    end
  end
  for i, case in ipairs(cases) do
    local seconds, peer = best[i].Striate, fastest_peer(best[i])
    table.insert(case.outcomes, {seconds = seconds, peer = peer, ratio = peer and best[i][peer] / seconds})
  end
end

---@param name string
---@param cases bench.Case[] in which the sizes of one row follow each other
---@param counts integer[]
local function print_table(name, cases, counts)
  local sizes, heading = inputs.sizes, ("\n| %s |"):format(name)
  for _, threads in ipairs(counts) do
    for _, size in ipairs(sizes) do
      heading = heading .. (" %s, %d thread(s) | Ratio |"):format(size.name, threads)
    end
  end
  print(heading .. "\n|---|" .. ("---|"):rep(2 * #counts * #sizes))
  for first = 1, #cases, #sizes do
    io.write("| ", cases[first].name, " |")
    for i = 1, #counts do
      for place = first, first + #sizes - 1 do io.write(" ", measure.cells(cases[place].outcomes[i]), " |") end
    end
    print()
  end
  io.flush()
end

---Prints one line of the summary, and returns the cases' ratios for each thread count.
---@param name string
---@param cases bench.Case[]
---@param counts integer[]
---@return number[][]
local function summarise(name, cases, counts)
  local ratios, cells, weakest = {}, {}, {}
  for i = 1, #counts do
    ratios[i] = {}
    for place, case in ipairs(cases) do ratios[i][place] = case.outcomes[i].ratio end
    local all = st.tensor(ratios[i])
    cells[i] = ("%.2f× | %d | %d"):format(measure.geometric_mean(ratios[i]), all:lt(1):sum(), all:lt(0.7):sum())
  end
  local least = st.tensor(ratios):min(1)
  local order = least:argsort()
  for place = 1, math.min(WEAKEST, #cases) do
    local case = cases[order[place]]
    weakest[place] = ("%s, %s: %.2f×"):format(case.name, case.size.name, least[order[place]])
  end
  print(("| %s | %d | %s | %s |"):format(name, #cases, table.concat(cells, " | "), table.concat(weakest, "; ")))
  return ratios
end

---Runs the rows that `is_wanted` picks by family and name. Returns their ratios for each thread count.
---@param worker bench.Worker?
---@param counts integer[] the thread counts
---@param is_wanted fun(name: string, family: string): boolean
---@return number[][]
return function(worker, counts, is_wanted)
  local finished, all = {}, {}
  for _, family in ipairs(families) do
    local cases = {}
    for _, row in ipairs(family.rows) do
      for dtype in row[1]:gmatch "%w+" do
        local name = ("`%s` %s"):format(row[2], dtype)
        for _, size in ipairs(is_wanted(name, family.name) and inputs.sizes or {}) do
          cases[#cases + 1] = prepare(worker, name, row, dtype, size)
        end
      end
    end
    if #cases > 0 then
      for _, threads in ipairs(counts) do
        st.set_threads(threads)
        collectgarbage()
        if worker then worker:on_same_threads(race, worker, cases) else race(nil, cases) end
      end
      print_table(family.name, cases, counts)
      for _, case in ipairs(cases) do all[#all + 1], case.timers = case, nil end
      finished[#finished + 1] = {name = family.name, cases = cases}
    end
  end
  if not worker or #all == 0 then return {} end

  io.write "\n| Family | Cases |"
  for _, threads in ipairs(counts) do io.write((" Mean on %d thread(s) | Under 1× | Under 0.7× |"):format(threads)) end
  print(" Weakest |\n|---|---|---|" .. ("---|"):rep(3 * #counts))
  for _, family in ipairs(finished) do summarise(family.name, family.cases, counts) end
  return summarise("all", all, counts)
end
