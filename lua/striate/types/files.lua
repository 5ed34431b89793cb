---@meta _
-- luacheck: no unused

---@alias striate.Format "npy"|"npz"|"safetensors"|"csv"|"tsv"|"pgm"|"ppm"|"png"|"jpg"|"jpeg"

---A list of column names or positions, or a single name or position.
---@alias striate.Columns string|integer|(string|integer)[]

---A format refuses the settings of the others.
---@class striate.LoadSettings
---@field format? striate.Format By default the path's extension.
---@field mmap? boolean npy, safetensors: view the file, read-only, instead of reading it.
---@field dtype? striate.Dtype csv, tsv: float64 by default.
---@field separator? ","|";"|"|"|":"|"\t"|" " csv, tsv: found from the file by default.
---@field decimal? "."|"," csv, tsv: found from the file by default.
---@field header? boolean|integer csv, tsv: whether there is one, or its line number.
---@field missing? string|number|(string|number)[] csv, tsv: cells that stand for NaN.
---@field columns? striate.Columns csv, tsv: those to read, in this order.
---@field text? striate.Columns csv, tsv: those to read as strings.

---A format refuses the settings of the others.
---@class striate.SaveSettings
---@field format? striate.Format By default the path's extension.
---@field compress? boolean npz: deflate each tensor.
---@field columns? string[] csv, tsv: the names for a header line.
---@field quality? integer jpg: from 1 to 100, and 90 by default.

---@class striate.ColormapSettings: striate.OutSettings
---@field low? number The value at the dark end. By default the least finite one.
---@field high? number The value at the bright end. By default the greatest finite one.

---@class striate
local striate = {}

---Reads a tensor, or from npz and safetensors a table of them by name. csv and tsv also give the
---names of the number columns, if any, and the text columns.
---@param path string
---@param settings? striate.LoadSettings|striate.Dtype
---@return striate.TensorOrValue value
---@return string[]? names
---@return table<string|integer, string[]>? text
function striate.load(path, settings) end

---Writes a tensor, or to npz and safetensors a table of them. A failure leaves the old file whole.
---@param path string
---@param value striate.Tensor|table<string, striate.Tensor>
---@param settings? striate.SaveSettings
function striate.save(path, value, settings) end

---@class striate.Operations
local operations = {}

---Turns a 2-D tensor into a uint8 RGB picture.
---@param t striate.Tensor
---@param settings? striate.ColormapSettings
---@return striate.Tensor
function operations.colormap(t, settings) end
