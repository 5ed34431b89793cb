-- Odd argument lists, as trees whose leaves are Lua source. So each failure is its own reproducer.
-- odd_guest.lua defines the names that the source uses.
local values = {}

local function lines(text)
  local list = {}
  for item in text:gmatch "[^;\n]+" do list[#list + 1] = item:match "^%s*(.-)%s*$" end
  return list
end

local function pick(list)
  return list[math.random(#list)]
end
values.pick = pick

local small = lines "1; 1; 2; 2; 3; 4; 0; -1; -2; 6; 12; 0.5"
local extreme = lines [[
  16; 17; 255; 256; 65536; 1000; 1 << 20; (1 << 31) - 1; 1 << 31; -(1 << 31); (1 << 32) - 1; 1 << 32
  (1 << 32) + 1; 1 << 40; 1 << 61; 1 << 62; -(1 << 62); math.maxinteger; math.maxinteger - 1
  math.mininteger; math.mininteger + 1; 2.0; -0.0; 1e-320; 1e308; -1e308; 2^63; -2^63; 2^64
  math.huge; -math.huge; 0/0; st.complex(1, 2); st.complex(0/0, -math.huge)]]
local dtypes = lines [[
  "bool"; "int8"; "int16"; "int32"; "int64"; "uint8"; "uint8"; "uint16"; "uint32"; "uint64"
  "float16"; "bfloat16"; "float32"; "float32"; "float64"; "float64"; "complex64"; "complex128"]]
local shapes = lines [[
  {3, 4}; {3, 4}; {3, 4}; {4}; {4}; {3}; {4, 4}; {4, 3}; {1}; {}; {0}; {3, 0}; {0, 4}; {2, 3, 4}
  {4, 4, 3}; {1, 2, 4, 4}; {2, 2, 1, 1}; {256}; {33, 40}
  {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 4}
  {0, 1 << 40}; {1 << 40, 0}]]
local views = lines [[
  %s:flip(1); %s:transpose(); %s:unsqueeze(1); %s:slice({1, -1, 2}); %s:pad{{1, 1}}; %s:pad{{0, 0}}
  %s:pad({{1, 1}, {0, 1}}, {mode = "reflect"}); %s:transpose():merge(1, 2); %s:broadcast_to{3, 4}
  %s:unfold(1, 2); %s:pad{{0, 1 << 40}}; %s:broadcast_to{1 << 40, 3, 4}; moved(%s); freed(%s)
  %s:real(); %s:imag(); extremes(%s); extremes(%s); shared(%s); shared(%s):flip(1)]]
local tensors = lines [[
  lend(); revoked(); unmapped(); D():map(); D():map{blocking = false}; D():counters(); shared()
  st.zeros({3, 4}, {pitched = true}); st.load("a.npy", {mmap = true}); traced; traced:sum()
  T({1}, "uint8"):broadcast_to{1 << 62}; T({1}, "int32"):broadcast_to{1 << 30, 1 << 30}
  T({1}, "float32"):broadcast_to{1 << 40}; T({1}, "bool"):broadcast_to{1 << 40}]]
local objects = lines [[
  D(); D(); mapped(D()); freed(D()); st.distribution(1, -(1 << 31), (1 << 32) - 1); st.random(1)
  st.transform.embed({2, 2}, {2, 1}); st.transform.pad(3, 1, 1); st.transform.merge{3, 4}]]
-- No name leads out of the working folder.
local strings = lines [[
  "a.npy"; "a.npz"; "a.safetensors"; "a.csv"; "a.pgm"; "a.png"; "a.jpg"; "a.tif"; "b.npy"; "b.npz"; "b.tsv"
  "b.safetensors"; "b.csv"; "b.pgm"; "b.ppm"; "b.PNG"; "b.jpg"; "b.tif"; "none/b.npy"; ""; "1"; "%s%n"; "a\0b"
  ("x"):rep(5000); ("\255"):rep(96); "cpu"; "opencl"; "opencl:0"; "opencl:99999999999999999999"
  "plain"]]
local others = lines [[
  nil; nil; true; false; io.stdout; coroutine.create(type); st.neg; st.fuse(st.add); traced_number
  function(x) return x end; function() end; function(x, y) return x * y, x:sum() end
  coroutine.yield; cycle(); nested(17); nested(300); doubling(16, 8); hostile{}; hostile{3, 4}
  hostile{axis = 1}; {[0] = 1}; {1, nil, 3}; {[1 << 40] = 1}; {[true] = 1}; {n = 1 << 40}
  {{1, 2}, {3}}; {{}, {}}; st.profile(st.clock); {("x"):rep(17):byte(1, -1)}]]

local function tensor()
  local draw = math.random(10)
  if draw == 1 then return pick(tensors) end
  local made = ("T(%s, %s)"):format(pick(shapes), pick(dtypes))
  return draw <= 4 and pick(views):format(made) or made
end

local function from(list)
  return function() return pick(list) end
end

local function number()
  return pick(math.random(3) == 1 and extreme or small)
end

local function list_of(item)
  return function()
    local list = {}
    for i = 1, pick{0, 1, 1, 2, 2, 2, 3, 4} do list[i] = item() end
    return list
  end
end

local boolean = from{"true", "true", "false"}

-- Each setting, and what makes a likely value for it.
local settings = {}
for names, likely in pairs{
  ["axis ddof low high value rtol atol length mean std offset quality page"] = number,
  ["axis range strides stride padding dilation columns text"] = list_of(number),
  ["bins stride padding dilation"] = number,
  ["out out out bins weights bias"] = tensor,
  ["keepdims skipnan pitched copy equal_nan blocking descending mmap compress orient header"] = boolean,
  ["dtype dtype"] = from(dtypes),
  ["out"] = list_of(tensor),
  ["columns missing text"] = list_of(from(strings)),
  ["combine"] = from(lines [["+"; "-"; "*"; "/"; "min"; "max"]]),
  ["axes spacing nan posinf neginf"] = number,
  ["axes range"] = list_of(list_of(number)),
  ["spacing x"] = tensor,
  ["ord n"] = number,
  ["shape axes"] = list_of(number),
  ["norm"] = from(lines [["backward"; "ortho"; "forward"]]),
  ["mode ord"] = from(lines [["reduced"; "complete"; "fro"; "nuc"]]),
  ["indexing"] = from(lines [["xy"; "ij"]]),
  ["mode"] = from(lines [["constant"; "edge"; "reflect"; "wrap"; "linear"; "nearest"]]),
  ["rate bits hop beta height distance prominence"] = number,
  ["height prominence"] = list_of(number),
  ["state window"] = tensor,
  ["mode mode"] = from(lines [["full"; "same"; "valid"]]),
  ["type window"] = from(lines [["highpass"; "bandpass"; "bandstop"; "kaiser"; "hamming"]]),
  ["side"] = from(lines [["left"; "right"]]),
  ["device"] = from(lines [["cpu"; "opencl"]]),
  ["format"] = from(lines [["npy"; "npz"; "safetensors"; "csv"; "pbm"; "pgm"; "png"; "jpg"; "tif"]]),
  ["names metadata"] = list_of(from(strings)),
  ["named"] = boolean,
  ["encoding"] = from(lines [["UTF-8"; "UTF-16"; "latin1"; "Elvish"]]),
  ["comment"] = from(lines [["#"; "1"]]),
  ["separator decimal"] = from(lines [[","; "."; "\t"; "\n"; "1"; '"']]),
} do
  for name in names:gmatch "%S+" do
    settings[#settings + 1] = {name = name, likely = likely, order = name .. " " .. names}
  end
end
table.sort(settings, function(a, b) return a.order < b.order end)

-- A tree with a `name` is a field of the table that holds it.
local function setting(accepted)
  local chosen
  for _ = 1, 100 do
    chosen = pick(settings)
    if not accepted or accepted:find("%f[%w_]" .. chosen.name .. "%f[^%w_]") then break end
  end
  return {name = chosen.name, chosen.likely()}
end

local makers = {
  tensor, tensor, tensor, tensor, number, number, number, list_of(number), list_of(number),
  list_of(list_of(number)), list_of(tensor), from(dtypes), from(strings), from(others),
  from(objects), function() return {setting()} end,
}

function values.any()
  return pick(makers)()
end

-- Another leaf of the same sort.
local function similar(leaf)
  if leaf:find "T%(" then
    local part, choices = table.unpack(pick{{"%b{}", shapes}, {'"%l+%d*"', dtypes}, {}, {}})
    if part then return (leaf:gsub(part, pick(choices), 1)) end
    return math.random(2) == 1 and tensor() or pick(views):format(leaf)
  end
  if leaf:find '^"%l+%d+"' then return pick(dtypes) end
  if leaf:find '^"' then return pick(strings) end
  return leaf:find "^[-%d]" and pick(pick{small, extreme}) or values.any()
end

-- A changed copy of a tree.
local function mutate(tree)
  if type(tree) == "string" then return math.random(4) > 1 and similar(tree) or values.any() end
  local copy = {name = tree.name, table.unpack(tree)}
  local draw = tree.name and 10 or math.random(10)
  if draw == 1 or #copy == 0 then
    copy[#copy + 1] = #copy > 0 and math.random(2) == 1 and pick(copy) or values.any()
  elseif draw == 2 then
    table.remove(copy)
  else
    local place = math.random(#copy)
    local is_field = type(copy[place]) == "table" and copy[place].name
    copy[place] = draw == 3 and not is_field and values.any() or mutate(copy[place])
  end
  return copy
end

-- `accepted` is a text with the names of the function's settings, if they are known.
function values.mutate(list, accepted)
  if math.random(accepted and 3 or 12) > 1 then return mutate(list) end
  local copy, last = {table.unpack(list)}, list[#list]
  local has_settings = type(last) == "table" and type(last[1]) == "table" and last[1].name
  local earlier = has_settings and table.remove(copy) or {}
  copy[#copy + 1] = {setting(accepted), table.unpack(earlier)}
  return copy
end

function values.source(tree)
  if type(tree) == "string" then return tree end
  if tree.name then return tree.name .. " = " .. values.source(tree[1]) end
  local items = {}
  for i, item in ipairs(tree) do items[i] = values.source(item) end
  return "{" .. table.concat(items, ", ") .. "}"
end

local matrix, square, row = 'T({3, 4}, "float32")', 'T({4, 4}, "int32")', 'T({4}, "uint8")'

-- Every function is tried on all of these, and starts from those that it takes.
values.likely_lists = {
  {}, {"2"}, {"1", "4"}, {"3", "1", "4"}, {{"3", "4"}}, {{"3", "4"}, "2"}, {"1", "6", {"3"}},
  {{"2", "2"}, {"2", "1"}}, {{"1"}}, {{"2", "1"}}, {{"1"}, {"1", "1"}, {"1", "0"}},
  {{"1"}, {"2"}, {"1"}}, {{"1", "1"}, {"1"}, {"1"}},
  {'"float32"'}, {"5", '"float32"'}, {'"plain"'},
  {matrix}, {square}, {row}, {'T({1}, "int64")'}, {matrix, matrix}, {square, square}, {row, row},
  {square, 'T({2}, "int64")'}, {row, 'T({2}, "int64")', "1"}, {'T({256}, "uint8")', row},
  {'T({4}, "bool")', row, row}, {square, 'T({4, 4}, "bool")', "1"}, {square, "1"}, {matrix, "0.5"},
  {square, "1", "2"}, {square, "4", "4"}, {square, "1", "2", "2"}, {square, {"2", "1"}},
  {square, {"2", "8"}}, {square, {"4", "4"}}, {square, {{"1", "2"}, {"1", "1"}}},
  {square, '"uint32"'}, {'T({300, 300}, "float32")'}, {square, 'T({4}, "int64")', square},
  {square, {{"1", "2"}}, "1"}, {square, "1", {"2", "2"}, {"2", "1"}, "0"}, {square, '"cpu"'},
  {square, "1", "st.transform.pad(4, 1, 1)"}, {{matrix, matrix}}, {"st.neg"}, {"st.neg", matrix},
  {'T({1, 2, 4, 4}, "float32")', 'T({2, 2, 1, 1}, "float32")'}, {"traced"}, {"traced", "2"},
  {'("x"):rep(96)', '"int16"', {"3", "4"}}, {'"a.npy"'}, {'"a.npz"'}, {'"a.csv"'},
  {'"b.npy"', matrix}, {'"b.csv"', matrix}, {'"b.png"', 'T({3, 4}, "uint8")'},
  {'"b.npz"', {{name = "x", matrix}}}, {'"a.safetensors"'}, {matrix, '"npy"'},
  {square, {row, row}}, {square, {{}, row}, "1"}, {row, row, row}, {row, row, '"max"'}, {square, row, '"mean"'},
  {'"ij,jk"', matrix, square}, {'"...ii->i..."', square}, {'"int8"', '"float32"'}, {{'"a"', '"b"'}},
  {{{"3", "1"}, {"4"}}}, {matrix, 'T({3, 3}, "float32")', "4"}, {'T({3, 4, 3}, "uint8")', '"rgb"', '"hsv"'},
  {'T({3, 4}, "bool")', '"png"'}, {'st.encode(st.eye(2), "npy")', '"npy"'}, {'"P1 2 1 01"', '"pbm"'},
  {'"a.wav"'}, {matrix, '"flac"', {{name = "rate", "8000"}}}, {'"b.ogg"', row, {{name = "rate", "8000"}}},
  {'"hann"', "4"}, {"3", "0.5"}, {"st.signal.butter(3, 0.5)", 'T({33, 40}, "float32")'}, {square, "6"},
}

return values
