-- A helper for busted. With -Xhelper=2/3, it runs only the second of every three spec files.
local busted = require "busted"

local part, parts = arg[1]:match "^(%d+)/(%d+)$"
local seen = 0

-- A file is a callable table, whose fields busted needs even if the file does not run.
busted.subscribe({"file", "start"}, function(file)
  if seen % parts + 1 ~= tonumber(part) then getmetatable(file.run).__call = function() end end
  seen = seen + 1
  return nil, true
end)
