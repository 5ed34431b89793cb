local assert, package = assert, package

---Opens one of the command's C modules. They act as a host, so `require` must not find them for a
---sandboxed script: they have no `luaopen` function, and only `package.loadlib` reaches them.
---@param name "terminal"|"editor"
---@return any
return function(name)
  local path = assert(package.searchpath("striate.command." .. name, package.cpath))
  return assert(package.loadlib(path, "striate_open_" .. name))()
end
