-- usage: faults realtime.lua PAGE
--
-- Runs the example of a page, and then calls its function `process` many times, once for each kind
-- of allocation. Prints how many calls were made, or else the first request for memory.
-- luacheck: read globals faults
local CALLS = 1000

local page = assert(io.open((...)))
local example = page:read "a":match "```lua\n(.-)```"
page:close()

local guest = faults.open(false)
assert(guest:run(("preload() st = require 'striate' %s"):format(example) .. [[
  local signal = st.random(1):normal({BLOCK}, "float32")
  function run(calls)
    for call = 1, calls do
      input:assign(signal)
      assert(process(0.25 + call / 3.1e4) > 0)
    end
  end
  function allocate() return process(0.5) + (input + 1):sum() end
  input:assign(signal)
]]))

for _, kind in ipairs{"lua", "system"} do
  local ok, message, request = guest:run(("run(%d)"):format(CALLS), kind)
  assert(ok and not request, ("%s: %s"):format(request, message))
  assert(select(3, guest:run("for _ = 1, 100 do allocate() end", kind)), "the host misses allocations")
end
guest:close()
print(CALLS)
