-- busted's plain report, closed by one line of totals. With -Xoutput=FILE, that line is added to the
-- file instead.
return function(options)
  local busted = require "busted"
  local handler = require "busted.outputHandlers.plainTerminal"(options)
  busted.subscribe({"exit"}, function()
    local failed = handler.failuresCount + handler.errorsCount
    local path = options.arguments[1]
    local file = path and assert(io.open(path, "a")) or io.stdout
    file:write(("%d passed, %d failed, %d skipped\n"):format(handler.successesCount, failed,
      handler.pendingsCount))
    file:flush()
    return nil, true
  end)
  return handler
end
