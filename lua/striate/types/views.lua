---@meta _
-- luacheck: no unused

---An index drops its axis, `{}` keeps it all, and `{first, last [, step]}` includes both ends.
---@alias striate.Slice integer|integer[]

---@class striate.ReshapeSettings
---@field copy? boolean If false, needing a copy is an error. If true, it always copies.

---@class striate.PadSettings
---@field mode? "constant"|"edge"|"reflect"|"wrap"
---@field value? striate.Element For `"constant"`, the default mode. 0 by default.

---@class striate.Tensor
local Tensor = {}

---A view by one slice for each leading axis. The other axes are kept.
---@param ... striate.Slice
---@return striate.Tensor
function Tensor:slice(...) end

---A view at one index, without that axis.
---@param axis integer
---@param index integer
---@return striate.Tensor
function Tensor:select(axis, index) end

---A view of `length` indices along one axis.
---@param axis integer
---@param first integer
---@param length integer
---@return striate.Tensor
function Tensor:narrow(axis, first, length) end

---A view with one axis reversed.
---@param axis integer
---@return striate.Tensor
function Tensor:flip(axis) end

---A view of the diagonal of the first two axes, which becomes the last axis.
---@return striate.Tensor
function Tensor:diagonal() end

---A view with two axes swapped: by default the last two.
---@param a? integer
---@param b? integer
---@return striate.Tensor
function Tensor:transpose(a, b) end

---A view whose axis `k` is `axes[k]` of the source.
---@param axes integer[]
---@return striate.Tensor
function Tensor:permute(axes) end

---A view without one axis of length 1, or without all of them.
---@param axis? integer
---@return striate.Tensor
function Tensor:squeeze(axis) end

---A view with a new axis of length 1 at `axis`.
---@param axis integer
---@return striate.Tensor
function Tensor:unsqueeze(axis) end

---A view that repeats elements to fill `shape`, and is read-only if it does repeat them.
---@param shape integer[]|integer
---@return striate.Tensor
function Tensor:broadcast_to(shape) end

---A view of the same bytes. Another element size changes the length of a contiguous last axis.
---@param dtype striate.Dtype
---@return striate.Tensor
function Tensor:bitcast(dtype) end

---A view where strides allow, else a copy. One length may be -1.
---@param shape integer[]|integer
---@param settings? striate.ReshapeSettings
---@return striate.Tensor
function Tensor:reshape(shape, settings) end

---All elements on one axis: a view where strides allow, else a copy.
---@return striate.Tensor
function Tensor:flatten() end

---A view with `axis` replaced by `#lengths` axes. Position `u` reads the old axis at `1 + offset +
---Σ (u[k] - 1) * coefficients[k]`.
---@param axis integer
---@param lengths integer[]
---@param coefficients integer[]
---@param offset? integer
---@return striate.Tensor
function Tensor:embed(axis, lengths, coefficients, offset) end

---A view of sliding windows: `axis` selects a window, and a new last axis an element in it.
---@param axis integer
---@param size integer
---@param step? integer
---@param dilation? integer
---@return striate.Tensor
function Tensor:unfold(axis, size, step, dilation) end

---A read-only view with `{before, after}` more elements on each axis. Copies nothing.
---@param widths integer[][]|integer One number stands for them all.
---@param settings? striate.PadSettings
---@return striate.Tensor
function Tensor:pad(widths, settings) end

---A view with those axes as one. Never copies, and is read-only if strides cannot express it.
---@param first integer
---@param last integer
---@return striate.Tensor
function Tensor:merge(first, last) end

---A view through a transform, whose lower axes start at `axis`.
---@param axis integer
---@param transform striate.Transform
---@return striate.Tensor
function Tensor:transform(axis, transform) end


---@class striate.transform
local transform = {}

---Views one axis as axes of these lengths, as the method `embed` does.
---@param lengths integer[]
---@param coefficients integer[]
---@param offset? integer
---@return striate.Transform
function transform.embed(lengths, coefficients, offset) end

---Surrounds an axis of `length` with zeros.
---@param length integer
---@param before integer
---@param after integer
---@return striate.Transform
function transform.pad(length, before, after) end

---Views axes of these lengths as one axis, in row-major order.
---@param lengths integer[]
---@return striate.Transform
function transform.merge(lengths) end

---Converts a view's index (upper) to its source's index (lower). Indices count from 1.
---@class striate.Transform
local Transform = {}

---The lengths of the view's axes.
---@return integer[]
function Transform:upper_lengths() end

---How many entries an upper index has.
---@return integer
function Transform:upper_ndim() end

---How many entries a lower index has.
---@return integer
function Transform:lower_ndim() end

---The coefficients of an embed. For the other transforms it is an error.
---@return integer[]
function Transform:coefficients() end

---The index in the source that an upper index reads.
---@param upper integer[]
---@return integer[]
function Transform:lower_index(upper) end

---The lower index of `upper + step`, and its difference from `lower`.
---@param lower integer[]
---@param upper integer[]
---@param step integer[]
---@return integer[] moved
---@return integer[] change
function Transform:update_lower_index(lower, upper, step) end

---Whether a step changes the lower index by the same amount at every position.
---@return boolean
function Transform:is_linear() end

---Whether every upper index reads the source.
---@return boolean
function Transform:always_valid() end

---Whether an upper index reads the source. It is false in the padding and out of range.
---@param upper integer[]
---@return boolean
function Transform:is_valid(upper) end
