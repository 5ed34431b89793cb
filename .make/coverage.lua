-- usage: gcov --stdout OBJECTS | lua coverage.lua FLOOR MISSED
--
-- Prints the share of lines run under src/, writes the others to the file MISSED, and fails below
-- FLOOR percent. A line that is compiled several times counts once, as run if any copy ran.
local floor, missed_path = ...

local files, names, lines = {}, {}, nil
for line in io.lines() do
  local name = line:match "^%s*%-:%s*0:Source:(.*)"
  local count, number, text = line:match "^%s*([%d#=]+)%*?:%s*(%d+):(.*)"
  if name then
    lines = files[name] or {}
    if not files[name] and name:find "^src/" then names[#names + 1] = name end
    files[name] = lines
  elseif count then
    local known = lines[tonumber(number)]
    lines[tonumber(number)] = {text = text, ran = known and known.ran or count:find "%d" ~= nil}
  end
end
table.sort(names)

local function print_share(ran, all, name)
  print(("%6.1f%% %6d of %-6d %s"):format(100 * ran / all, ran, all, name))
end

local missed <close> = assert(io.open(missed_path, "w"))
local total_ran, total = 0, 0
for _, name in ipairs(names) do
  local numbers, ran = {}, 0
  for number in pairs(files[name]) do numbers[#numbers + 1] = number end
  table.sort(numbers)
  for _, number in ipairs(numbers) do
    local line = files[name][number]
    if line.ran then ran = ran + 1 else missed:write(name, ":", number, ":", line.text, "\n") end
  end
  if #numbers > 0 then print_share(ran, #numbers, name) end
  total_ran, total = total_ran + ran, total + #numbers
end
assert(total > 0, "gcov reported no lines")
print_share(total_ran, total, "in all; the rest are in " .. missed_path)
if 100 * total_ran < tonumber(floor) * total then
  io.stderr:write(("Coverage is under %s%%.\n"):format(floor))
  os.exit(1, true)
end
