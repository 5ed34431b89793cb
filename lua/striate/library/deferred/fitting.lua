---st.polyfit. It fits in a basis of polynomials that are orthonormal over the samples, since the powers themselves
---are nearly dependent. That takes only products, so it runs on a device too.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

---@param t striate.Tensor
---@return striate.Tensor
local function length_of(t)
  return t:abs():square():sum(1):sqrt()
end

---Returns the orthonormal polynomials up to a degree, one in each row: their values at `x`, and their coefficients.
---Each is the one before times x, less its parts along all those before. Where the samples allow no more, a row is 0.
---@param x striate.Tensor
---@param degree integer
---@return striate.Tensor values
---@return striate.Tensor coefficients
local function orthonormal_basis(x, degree)
  local centre, negligible = x:mean(1), 64 * st.finfo(x).eps
  -- In units of the greatest distance from the centre, no square overflows or underflows.
  local centred = x - centre
  local unit = centred:abs():max(1):maximum(st.finfo(x).smallest_normal)
  centred = centred / unit
  local values = st.full_like(x, (#x) ^ -0.5):unsqueeze(1)
  local coefficients = values:narrow(2, 1, 1):pad{{0, 0}, {degree, 0}}
  for _ = 1, degree < #x and degree or #x - 1 do
    library.poll()
    local last = coefficients:select(1, -1)
    local row, terms = centred * values:select(1, -1), (last:roll(-1) - centre * last) / unit
    local floor = length_of(row) * negligible
    -- The second round removes what rounding left of the first.
    for _ = 1, 2 do
      local parts = common.conjugate(values):matmul(row) --[[@as striate.Tensor]]
      row, terms = row - parts:matmul(values), terms - parts:matmul(coefficients)
    end
    local length = length_of(row)
    local is_lost = length:le(floor)
    values = st.concat{values, (row * st.where(is_lost, 0, 1 / length)):unsqueeze(1)}
    coefficients = st.concat{coefficients, st.where(is_lost, 0, terms / length):unsqueeze(1)}
  end
  return values, coefficients
end

define{
  name = "polyfit", method = true, arguments = 3, converts = true, settings = {"dtype", "out"},
  body = function(given_x, given_y, degree, settings)
    local x, y = common.tensor_like(given_x, "x", given_y), common.tensor_like(given_y, "y", given_x)
    degree = check.count(degree, "the degree")
    if x:ndim() ~= 1 or y:ndim() < 1 or y:ndim() > 2 or #x ~= #y or #x == 0 then
      library.raise("expected a vector x and a vector or matrix y, of one length above 0, got shapes %s and %s",
        x:shape(), y:shape())
    end
    local dtype = common.wide_dtype(settings.dtype, common.kinds[x:dtype()] == "complex" and x or y)
    local working = common.working_dtype(dtype)
    local values, coefficients = orthonormal_basis(common.in_dtype(x, working), degree)
    local weights = common.conjugate(values):matmul(common.in_dtype(y, working)) --[[@as striate.Tensor]]
    return common.in_dtype(coefficients:transpose():matmul(weights) --[[@as striate.Tensor]], dtype)
  end,
}
