---@meta _
-- luacheck: no unused

---@class striate.LeastSquaresSettings: striate.OutSettings
---@field rtol? number Singular values up to this times the greatest count as zero.

---@class striate.RankSettings: striate.OutSettings
---@field rtol? number|striate.Tensor Singular values up to this times the greatest count as zero.

---@class striate.CholeskySettings: striate.OutSettings
---@field upper? boolean Use and give the upper triangle.

---@class striate.QrSettings
---@field mode? "reduced"|"complete" Whether `q` has only the columns that are needed, as by default, or is square.

---@class striate.SvdSettings
---@field full_matrices? boolean Whether `u` and `vh` are square. True by default.

---@class striate.VectorNormSettings: striate.OverSettings
---@field ord? number The power, 2 by default. It may be 0, negative or infinite.

---@class striate.MatrixNormSettings: striate.OutSettings
---@field ord? "fro"|"nuc"|number A name, or 1, 2 or infinity with either sign. "fro" by default.
---@field keepdims? boolean Keep the last two axes, with length 1.

---@class striate.DiagonalSettings
---@field offset? integer How far above the main diagonal.

---@class striate.linalg
local linalg = {}

---The `x` for which `a:matmul(x)` is `b`. A `b` of one axis is a vector. A singular matrix is an error.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.solve(a, b, settings) end

---The inverse of each matrix. A singular one is an error.
---@param a striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.inv(a, settings) end

---The determinant of each matrix.
---@param a striate.Tensor
---@param settings? striate.OutSettings
---@return striate.TensorOrValue
function linalg.det(a, settings) end

---The sign of each determinant, and the logarithm of its magnitude.
---@param a striate.Tensor
---@return striate.TensorOrValue sign
---@return striate.TensorOrValue logarithm
function linalg.slogdet(a) end

---The least-squares solution of least norm.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.LeastSquaresSettings
---@return striate.Tensor
function linalg.lstsq(a, b, settings) end

---The pseudo-inverse of each matrix.
---@param a striate.Tensor
---@param settings? striate.RankSettings
---@return striate.Tensor
function linalg.pinv(a, settings) end

---How many singular values of each matrix are not zero.
---@param a striate.Tensor
---@param settings? striate.RankSettings
---@return striate.TensorOrValue
function linalg.matrix_rank(a, settings) end

---Each matrix to the power `n`, which may be negative.
---@param a striate.Tensor
---@param n integer
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.matrix_power(a, n, settings) end

---The triangular factor of each positive definite matrix.
---@param a striate.Tensor
---@param settings? striate.CholeskySettings
---@return striate.Tensor
function linalg.cholesky(a, settings) end

---Orthonormal columns and an upper triangle, whose product is `a`.
---@param a striate.Tensor
---@param settings? striate.QrSettings
---@return striate.Tensor q
---@return striate.Tensor r
function linalg.qr(a, settings) end

---The singular value decomposition, with the values from the greatest down.
---@param a striate.Tensor
---@param settings? striate.SvdSettings
---@return striate.Tensor u
---@return striate.Tensor s
---@return striate.Tensor vh
function linalg.svd(a, settings) end

---The singular values, from the greatest down.
---@param a striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.svdvals(a, settings) end

---The rising eigenvalues of each Hermitian matrix, and its eigenvectors in columns. Uses the lower triangle.
---@param a striate.Tensor
---@return striate.Tensor values
---@return striate.Tensor vectors
function linalg.eigh(a) end

---The rising eigenvalues of each Hermitian matrix. Uses the lower triangle.
---@param a striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.eigvalsh(a, settings) end

---The complex eigenvalues of each matrix, and its eigenvectors in columns.
---@param a striate.Tensor
---@return striate.Tensor values
---@return striate.Tensor vectors
function linalg.eig(a) end

---The complex eigenvalues of each matrix.
---@param a striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.eigvals(a, settings) end

---The norm over some axes, with no overflow or underflow on the way.
---@param t striate.Tensor
---@param settings? striate.VectorNormSettings
---@return striate.TensorOrValue
function linalg.vector_norm(t, settings) end

---The norm of each matrix.
---@param a striate.Tensor
---@param settings? striate.MatrixNormSettings
---@return striate.TensorOrValue
function linalg.matrix_norm(a, settings) end

---The cross products of vectors of length 3, along the last axis by default.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.AxisSettings
---@return striate.Tensor
function linalg.cross(a, b, settings) end

---A view of one diagonal of each matrix.
---@param a striate.Tensor
---@param settings? striate.DiagonalSettings
---@return striate.Tensor
function linalg.diagonal(a, settings) end

---A view with the last two axes swapped.
---@param a striate.Tensor
---@return striate.Tensor
function linalg.matrix_transpose(a) end

---The outer product of two vectors.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.OutSettings
---@return striate.Tensor
function linalg.outer(a, b, settings) end

---The same function as `st.matmul`.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.ProductSettings
---@return striate.TensorOrValue
function linalg.matmul(a, b, settings) end

---The same function as `st.tensordot`.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.TensordotSettings
---@return striate.TensorOrValue
function linalg.tensordot(a, b, settings) end

---The same function as `st.trace`.
---@param a striate.Tensor
---@param settings? striate.TraceSettings
---@return striate.TensorOrValue
function linalg.trace(a, settings) end

---The same function as `st.vecdot`.
---@param a striate.Tensor
---@param b striate.Tensor
---@param settings? striate.AxisSettings
---@return striate.TensorOrValue
function linalg.vecdot(a, b, settings) end
