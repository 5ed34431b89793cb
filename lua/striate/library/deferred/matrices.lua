---Diagonals and triangles.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local diagonals = library.diagonals

---@param name string
---@param is_upper boolean
local function define_triangle(name, is_upper)
  define{
    name = name, method = true, arguments = 1, settings = {"offset", "out"},
    body = function(t, settings)
      local is_kept = library.triangle(t, settings.offset, is_upper, t:device())
      if not is_kept then return t:copy() end
      return st.where(is_kept, t, false, settings.out and {out = settings.out})
    end,
  }
end

define_triangle("tril", false)
define_triangle("triu", true)

define{
  name = "diag", method = true, arguments = 1, settings = {"offset", "out"},
  body = function(t, settings)
    local ndim = t:ndim()
    if ndim == 2 then return diagonals(t, settings.offset):copy{out = settings.out} end
    if ndim ~= 1 then library.raise("expected a vector or a matrix, got shape %s", t:shape()) end
    local offset = settings.offset == nil and 0 or check.integer(settings.offset, "offset")
    if offset > 2 ^ 31 or offset < -2 ^ 31 then library.raise("the offset %s is too large", offset) end
    local length = #t + (offset < 0 and -offset or offset)
    local matrix = library.new_result(t, {length, length}, nil, settings.out):fill(false)
    diagonals(matrix, offset):assign(t)
    return matrix
  end,
}

define{
  name = "trace", method = true, arguments = 1, settings = {"offset", "dtype", "out"},
  body = function(t, settings)
    local lines = diagonals(t, settings.offset)
    if t:ndim() == 2 and not settings.out and settings.dtype == nil then return lines:sum() end
    return lines:sum{axis = (t:ndim() > 2 or settings.out) and -1 or nil, dtype = settings.dtype, out = settings.out}
  end,
}
