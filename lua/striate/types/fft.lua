---@meta _
-- luacheck: no unused

---Which direction is divided by the number of points. "ortho" divides each by its square root.
---@alias striate.FourierNorm "backward"|"ortho"|"forward"

---@class striate.FourierSettings: striate.OutSettings
---@field n? integer The number of points. The input is cut or padded with zeros to suit.
---@field axis? integer The last by default.
---@field norm? striate.FourierNorm "backward" by default.

---@class striate.FourierAxesSettings: striate.OutSettings
---@field shape? integer[] The number of points along each of the axes, or -1 for the input's length.
---@field axes? integer|integer[] By default the last ones: two, or one for each length in `shape`, or all.
---@field norm? striate.FourierNorm "backward" by default.

---@class striate.FrequencySettings: striate.HomeSettings
---@field spacing? number The time from one sample to the next, 1 by default.

---@class striate.ShiftSettings: striate.OutSettings
---@field axes? integer|integer[] All by default.

---@class striate.fft
local fft = {}

---The discrete Fourier transform along one axis.
---@param t striate.Tensor
---@param settings? striate.FourierSettings
---@return striate.Tensor
function fft.fft(t, settings) end

---The inverse of `fft`.
---@param t striate.Tensor
---@param settings? striate.FourierSettings
---@return striate.Tensor
function fft.ifft(t, settings) end

---The first `n // 2 + 1` bins of the transform of real values.
---@param t striate.Tensor
---@param settings? striate.FourierSettings
---@return striate.Tensor
function fft.rfft(t, settings) end

---The inverse of `rfft`. An odd number of points needs the setting `n`.
---@param t striate.Tensor
---@param settings? striate.FourierSettings
---@return striate.Tensor
function fft.irfft(t, settings) end

---The real transform of a Hermitian signal, given its first half.
---@param t striate.Tensor
---@param settings? striate.FourierSettings
---@return striate.Tensor
function fft.hfft(t, settings) end

---The inverse of `hfft`.
---@param t striate.Tensor
---@param settings? striate.FourierSettings
---@return striate.Tensor
function fft.ihfft(t, settings) end

---The transform along several axes.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.fftn(t, settings) end

---The inverse of `fftn`.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.ifftn(t, settings) end

---The transform of real values along several axes, of which the last keeps `n // 2 + 1` bins.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.rfftn(t, settings) end

---The inverse of `rfftn`.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.irfftn(t, settings) end

---`fftn`, by default along the last two axes.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.fft2(t, settings) end

---The inverse of `fft2`.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.ifft2(t, settings) end

---`rfftn`, by default along the last two axes.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.rfft2(t, settings) end

---The inverse of `rfft2`.
---@param t striate.Tensor
---@param settings? striate.FourierAxesSettings
---@return striate.Tensor
function fft.irfft2(t, settings) end

---The frequency of each bin of `fft`, in cycles for each unit of `spacing`.
---@param n integer
---@param settings? striate.FrequencySettings
---@return striate.Tensor
function fft.fftfreq(n, settings) end

---The frequency of each bin of `rfft`.
---@param n integer
---@param settings? striate.FrequencySettings
---@return striate.Tensor
function fft.rfftfreq(n, settings) end

---Moves the bin of frequency 0 to the middle.
---@param t striate.Tensor
---@param settings? striate.ShiftSettings
---@return striate.Tensor
function fft.fftshift(t, settings) end

---The inverse of `fftshift`.
---@param t striate.Tensor
---@param settings? striate.ShiftSettings
---@return striate.Tensor
function fft.ifftshift(t, settings) end
