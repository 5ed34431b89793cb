-- Run by device_spec.lua, in a process whose driver is under layer.c. With one compute unit, a
-- slice is small enough that these jobs need several.
local layer, group = ...
local st = require "striate"

layer.pretend("MAX_COMPUTE_UNITS", 1)

local function stop_at_poll(number)
  layer.interrupt(package.searchpath("striate.core", package.cpath), number)
end

local function compile(source)
  return assert(load("local st, t = ... return " .. source))
end

local function assert_stops(source, t)
  st.synchronize()
  stop_at_poll(1)
  local ok, message = pcall(compile(source), st, t)
  assert(not ok and message:find "interrupted by the host", source)
  stop_at_poll(0)
end

local groups = {}

function groups.endless()
  local row = st.range(1, 1024, "int32"):to "opencl"
  local repeated = row:broadcast_to{1 << 16, 1024}
  layer.activity()
  assert(repeated:sum() == 1025 << 25)
  local launches, waits = layer.activity()
  assert(launches > 2 or os.getenv "STRIATE_OPENCL_SHAPE" == "cpu", "a GPU has a watchdog")
  assert(waits == 0, "nothing waits without an interrupt")

  assert_stops("t:broadcast_to{1 << 48, 1024}:sum()", row)
  assert_stops("t:pad{{1 << 40, 0}}:sum()", row)
  assert_stops("st.histogram(t:unfold(1, 1 << 19, 1), {range = {0, 9}})",
    st.empty({1 << 20}, {dtype = "int32", device = "opencl"}))
  layer.activity()
  assert(row:sum() == 1025 << 9)
  assert(select(2, layer.activity()) <= 1, "only what was left queued is waited for")
end

local function is_same(expected, actual)
  if not st.is_tensor(expected) then return expected == actual end
  return st.equal(expected, actual:to "cpu")
end

-- Each is given 2^26 bytes.
local large_jobs = {
  "t:copy()",
  "t:flip(1):copy()",
  "t:reshape{1 << 13, -1}:transpose():copy()",
  "t:pad{{5, 5}}:copy()",
  "t + t",
  "t:sum()",
  "t:reshape{-1, 4096}:sum(1)",
  "t:reshape{256, -1}:broadcast_to{4, 256, 1 << 18}:sum{axis = {1, 3}}",
  "t:reshape{-1, 1 << 17}:broadcast_to{8, 512, 1 << 17}:max{axis = {1, 2}}",
  "t:cumsum{dtype = 'uint8', out = t}",
  "t:reshape{-1, 64}:cumsum{axis = 1, dtype = 'uint8', out = t:reshape{-1, 64}}",
  "t[{{1, 256}}]:lookup(t)",
  "st.distribution(7, 0, 256, {device = t:device()}):compute(t):counts()",
  "st.distribution(1 << 26, 0, 256, {device = t:device()}):counters():max()",
  "st.equalize(t)",
  "st.inplace.transpose(t, 1 << 13, 1 << 13)",
  "st.inplace.transpose(t, 1 << 20, 64)",
  "st.inplace.permute_to_half_width(t, 1 << 13, 1 << 13)",
  "t:to 'cpu'",
}

function groups.large()
  local bytes = st.random(1):integers(0, 200, {1 << 26}):astype "uint8"
  stop_at_poll(0)
  for _, source in ipairs(large_jobs) do
    local job = compile(source)
    assert(is_same(job(st, bytes:copy()), job(st, bytes:to "opencl")), source)
    assert_stops(source, bytes:to "opencl")
    collectgarbage()
  end
  assert_stops("t:to 'opencl'", bytes)

  -- A repeated call would add twice to what the first slice covered.
  local t = bytes:to "opencl"
  layer.fail("launch", 2, -4, 1)
  local ok, message = pcall(t.add_, t, 1)
  assert(not ok and message:find "not enough memory on the device", message)

  local tenths = st.full({64}, 0.1, "float32"):to "opencl"
  local mean = tenths:broadcast_to{1 << 25, 64}:sum(1):get(64) / (1 << 25)
  assert(math.abs(mean / tenths:get(1) - 1) < 3e-7, "sums stay compensated between launches")
end

groups[group]()
