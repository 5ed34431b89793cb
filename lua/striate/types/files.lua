---@meta _
-- luacheck: no unused

---@alias striate.Format "npy"|"npz"|"safetensors"|"csv"|"tsv"|"pbm"|"pgm"|"ppm"|"pnm"|"png"|"jpg"|"jpeg"|"jfif"
---|"tif"|"tiff"|"wav"|"flac"|"ogg"|"opus"|"mp3"

---A list of column names or positions, or a single name or position.
---@alias striate.Columns string|integer|(string|integer)[]

---A format refuses the settings of the others.
---@class striate.DecodeSettings
---@field names? string|string[] npz, safetensors: the only tensors to load.
---@field orient? boolean pictures: turn the picture as its EXIF tag says.
---@field page? integer tif: the page to load, which is 1 by default.
---@field dtype? striate.Dtype csv, tsv: float64 by default. sounds: float32 by default.
---@field separator? ","|";"|"|"|":"|"\t"|" " csv, tsv: found from the file by default.
---@field decimal? "."|"," csv, tsv: found from the file by default.
---@field header? boolean|integer csv, tsv: whether there is one, or its line number.
---@field missing? string|number|(string|number)[] csv, tsv: cells that stand for NaN, besides the likes of NA.
---@field columns? striate.Columns csv, tsv: those to read, in this order.
---@field text? striate.Columns csv, tsv: those to read as strings.
---@field named? boolean csv, tsv: give a table of columns by name, and then the names in order.
---@field encoding? string csv, tsv: any name that iconv knows.
---@field comment? "#"|"%"|"!" csv, tsv: skip every line that starts with this.

---@class striate.LoadSettings: striate.DecodeSettings
---@field format? striate.Format By default the path's extension.
---@field mmap? boolean npy, safetensors: view the file, read-only, instead of reading it.

---A format refuses the settings of the others.
---@class striate.EncodeSettings
---@field compress? boolean npz, tif: deflate the data.
---@field metadata? table<string, string> safetensors: strings to keep with the tensors.
---@field range? [number, number] pictures: the values of any dtype that become 0 and 255.
---@field columns? (string|integer)[] csv, tsv: the names of a tensor's columns, or the keys to write, in order.
---@field quality? integer jpg: from 1 to 100, and 90 by default.
---@field rate? integer sounds: the samples a second, which must be given.
---@field bits? 8|16|24|32|64 wav, flac: the size of a sample, 16 by default.

---@class striate.SaveSettings: striate.EncodeSettings
---@field format? striate.Format By default the path's extension.

---@class striate.ColormapSettings: striate.OutSettings
---@field low? number The value at the dark end. By default the least finite one.
---@field high? number The value at the bright end. By default the greatest finite one.

---@class striate
local striate = {}

---Reads a tensor, or from npz and safetensors a table of them by name. csv and tsv also give the
---names of the number columns, if any, and the text columns; or with `named`, all columns by name
---and the names in order. A sound also gives its rate.
---@param path string
---@param settings? striate.LoadSettings|striate.Dtype
---@return striate.TensorOrValue value
---@return any names_or_rate
---@return table<string|integer, string[]>? text
function striate.load(path, settings) end

---Writes a tensor, or to npz, safetensors, csv and tsv a table. A failure leaves the old file whole.
---@param path string
---@param value striate.Tensor|table<string|integer, striate.Tensor|string[]>
---@param settings? striate.SaveSettings
function striate.save(path, value, settings) end

---Does what `load` does, with a string in place of a file.
---@param bytes string
---@param format striate.Format
---@param settings? striate.DecodeSettings|striate.Dtype
---@return striate.TensorOrValue value
---@return any names_or_rate
---@return table<string|integer, string[]>? text
function striate.decode(bytes, format, settings) end

---Returns the bytes that `save` would write.
---@param value striate.Tensor|table
---@param format striate.Format
---@param settings? striate.EncodeSettings
---@return string
function striate.encode(value, format, settings) end

---@class striate.MetadataSettings
---@field format? "safetensors" By default the path's extension.

---Reads the table of strings in a safetensors file, which is empty if it has none.
---@param path string
---@param settings? striate.MetadataSettings
---@return table<string, string>
function striate.metadata(path, settings) end

---@class striate.Operations
local operations = {}

---Turns a 2-D tensor into a uint8 RGB picture.
---@param t striate.Tensor
---@param settings? striate.ColormapSettings
---@return striate.Tensor
function operations.colormap(t, settings) end
