-- The rows for the functions that build on the basic ones. rows.lua explains their form.
local F32, F64, FLOATS = "float32", "float64", "float32 float64"

---@param subscripts string
---@param operands string
---@return bench.Row
local function einsum(subscripts, operands)
  local arguments = ("'%s', %s"):format(subscripts, operands)
  return {FLOATS, ("st.einsum(%s)"):format(arguments), torch = ("torch.einsum(%s)"):format(arguments),
    np = ("np.einsum(%s, optimize=%s)"):format(arguments, select(2, operands:gsub(",", "")) > 1 and "True" or "False")}
end

---@type bench.Row[]
return {
  {FLOATS, "x:copysign(signed)", py = "xp.copysign(x, signed)"},
  {F32, "x:nextafter(y)", py = "xp.nextafter(x, y)"},
  {FLOATS, "x:logaddexp(signed)", py = "xp.logaddexp(x, signed)"},
  {F32, "x:reciprocal()", py = "xp.reciprocal(x)"},
  {F32, "signed:signbit()", py = "xp.signbit(signed)"},
  {"int64", "signed:sar(3)", py = "signed >> 3"},
  {FLOATS, "signed:erfc()", torch = "signed.erfc()"},
  {FLOATS, "above_one:lgamma()", torch = "above_one.lgamma()"},
  {F32, "x:deg()", py = "xp.rad2deg(x)"},
  {F32, "x:rad()", py = "xp.deg2rad(x)"},
  {F32, "x:isclose(y)", py = "xp.isclose(x, y)"},
  {F32, "x:nan_to_num()", py = "xp.nan_to_num(x)"},
  {F32, "x:tril()", py = "xp.tril(x)"},
  {F64, "x:triu()", py = "xp.triu(x)"},
  {F32, "row:diag()", py = "xp.diag(row)"},
  {F32, "x:repeat_interleave(3)", np = "x.repeat(3, 0)", torch = "x.repeat_interleave(3, 0)"},
  {F32, "v[{picks}]", py = "v[picks]"},
  {F32, "x[{{}, some_columns}]", py = "x[:, some_columns]"},
  {F32, "x[{some_rows:unsqueeze(2), some_columns}]", py = "x[some_rows[:, None], some_columns]"},
  {F32, "x:take_along_axis(row_orders)", np = "np.take_along_axis(x, row_orders, 1)",
    torch = "x.gather(1, row_orders)"},
  {F32, "target:put_along_axis(row_orders, y)", np = "np.put_along_axis(target, row_orders, y, 1)",
    torch = "target.scatter_(1, row_orders, y)"},
  {"int64", "x:isin(row)", py = "xp.isin(x, row)"},
  {"int64", "x:unique_all()", np = "np.unique_all(x)[0]"},
  {"uint8", "points:unique(1)", np = "np.unique(points, axis=0)"},
  {F32, "row:outer(row)", py = "xp.outer(row, row)"},
  {F32, "x:kron(rotation)", py = "xp.kron(x, rotation)"},
  {F64, "x:trace()", py = "x.trace()"},
  {FLOATS, "x:vecdot(y)", np = "np.vecdot(x, y)", torch = "torch.linalg.vecdot(x, y)"},
  {F32, "x:tensordot(tall, {axes = 1})", py = "xp.tensordot(x, tall, 1)"},
  einsum("ij,jk->ik", "x, tall"),
  einsum("ij,ij->i", "x, y"),
  einsum("ij,j->i", "x, row"),
  einsum("bij,bjk->bik", "matrices, others"),
  einsum("bij,bkj->ik", "matrices, others"),
  einsum("nchw,kcij->nkhw", "features, filters"),
  einsum("ij,jk,kl,l->i", "x, tall, y, row"),
  {F32, "x:count_nonzero()", py = "xp.count_nonzero(x)"},
  {FLOATS, "signed:logsumexp(2)", torch = "signed.logsumexp(1)"},
  {F64, "x:average{weights = row, axis = 2}", np = "np.average(x, 1, row)"},
  {F32, "x:cummax()", np = "np.maximum.accumulate(x)", torch = "x.cummax(0)[0]"},
  {F32, "x:cummin(2)", np = "np.minimum.accumulate(x, 1)", torch = "x.cummin(1)[0]"},
  {F64, "x:cov()", np = "np.cov(x, rowvar=False)", torch = "x.T.cov()"},
  {F64, "points:corrcoef()", np = "np.corrcoef(points, rowvar=False)", torch = "points.T.corrcoef()"},
  {F64, "points:histogramdd()", np = "np.histogramdd(points)[0]", torch = "torch.histogramdd(points, [10] * 3)[0]"},
  {F64, "v:reduce_by(labels, 'mean')", np = "np.bincount(labels, v) / np.bincount(labels)"},
  {F32, "v:reduce_by(labels, 'max')", torch = "v.new_zeros(100).scatter_reduce(0, labels, v, 'amax')"},
  {"int64", "st.factorize(names)", is_index = true,
    np = "np.unique(np.tile(np.array(list('0123456')), N // 7 + 1)[0:N], return_inverse=True)[1]",
    setup = "local names = {} for i = 1, #v do names[i] = tostring((i - 1) % 7) end"},
  {F64, "v:interp(sorted, sorted)", np = "np.interp(v, sorted, sorted)"},
  {FLOATS, "x:gradient()", np = "np.gradient(x, axis=1)", torch = "torch.gradient(x, dim=1)[0]"},
  {FLOATS, "x:trapezoid()", py = "xp.trapezoid(x)"},
  {F64, "v:polyfit(w, 3)", np = "np.polyfit(v, w, 3)"},
  {F32, "colour:polyval(x)", np = "np.polyval(colour, x)"},
}
