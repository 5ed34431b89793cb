-- The rows for st.linalg. rows.lua explains their form. At the larger size, `system` is 400 × 400 and `systems` holds
-- 20,000 matrices of 3 × 3.
local F64, FLOATS = "float64", "float32 float64"

---@param dtypes string
---@param call string
---@return bench.Row
local function same(dtypes, call)
  return {dtypes, "st.linalg." .. call, py = "xp.linalg." .. call}
end

---The signs of vectors are arbitrary, so this row compares a result that has none to choose.
---@param call string
---@param place integer
---@return bench.Row
local function factors(call, place)
  local peer = ("xp.linalg.%s[%d]"):format(call, place - 1)
  return {F64, ("select(%d, st.linalg.%s)"):format(place, call), py = peer}
end

---@type bench.Row[]
return {
  same(FLOATS, "solve(system, sides)"),
  same(FLOATS, "solve(systems, triples)"),
  same(F64, "solve(system3, rotation)"),
  same(FLOATS, "inv(system)"),
  same(FLOATS, "inv(systems)"),
  same(F64, "inv(system3)"),
  same(F64, "det(system)"),
  same(FLOATS, "det(systems)"),
  same(F64, "det(system3)"),
  {F64, "select(2, st.linalg.slogdet(system))", py = "xp.linalg.slogdet(system)[1]"},
  {F64, "select(2, st.linalg.slogdet(systems))", py = "xp.linalg.slogdet(systems)[1]"},
  same(F64, "cholesky(definite)"),
  same(F64, "cholesky(definites)"),
  factors("qr(system)", 2),
  factors("qr(systems)", 2),
  factors("svd(system)", 2),
  factors("svd(systems)", 2),
  same(F64, "svdvals(system)"),
  factors("eigh(definite)", 1),
  factors("eigh(definites)", 1),
  same(F64, "eigvalsh(definite)"),
  {F64, "st.linalg.eig(system):abs():max()", py = "abs(xp.linalg.eig(system)[0]).max()"},
  {F64, "st.linalg.eigvals(system):abs():max()", py = "abs(xp.linalg.eigvals(system)).max()"},
  {F64, "st.linalg.eig(systems):abs():max()", py = "abs(xp.linalg.eig(systems)[0]).max()"},
  {F64, "st.linalg.lstsq(systems, triples)", torch = "torch.linalg.lstsq(systems, triples, driver='gelsd')[0]"},
  {F64, "st.linalg.lstsq(system, sides)", np = "np.linalg.lstsq(system, sides)[0]",
    torch = "torch.linalg.lstsq(system, sides, driver='gelsd')[0]"},
  same(F64, "pinv(system)"),
  same(F64, "matrix_rank(system)"),
  same(F64, "matrix_power(system, 5)"),
  same(FLOATS, "vector_norm(x)"),
  {FLOATS, "st.linalg.vector_norm(points, 2)", np = "np.linalg.vector_norm(points, axis=1)",
    torch = "torch.linalg.vector_norm(points, dim=1)"},
  same(F64, "matrix_norm(systems)"),
  {F64, "st.linalg.cross(points, points:flip(2))", np = "np.cross(points, points[:, ::-1])"},
}
