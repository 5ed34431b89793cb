---@meta _
-- luacheck: no unused

---@alias striate.WindowName "hann"|"hamming"|"blackman"|"kaiser"
---@alias striate.FilterType "lowpass"|"highpass"|"bandpass"|"bandstop"

---@class striate.SignalSettings: striate.OutSettings
---@field axis? integer That of the samples, which is the last by default.

---@class striate.ConvolveSettings: striate.SignalSettings
---@field mode? "full"|"same"|"valid" "full" by default.

---@class striate.WindowSettings
---@field symmetric? boolean Whether both ends are alike. By default the window is periodic.
---@field beta? number The shape of a Kaiser window, from 0 to 700, and 12 by default.

---@class striate.DesignSettings
---@field rate? number Samples a second, 2 by default.
---@field type? striate.FilterType "lowpass" by default.

---@class striate.StreamSettings: striate.SignalSettings
---@field state? striate.Tensor The filter's delays, which are read and then updated.

---@class striate.FrameSettings: striate.SignalSettings
---@field hop? integer The samples from one frame to the next, a quarter of the size by default.
---@field window? striate.WindowName|striate.Tensor|number[] "hann" by default.

---@class striate.OverlapSettings: striate.FrameSettings
---@field length? integer The result is cut or padded with zeros to this many samples.

---@class striate.WelchSettings
---@field rate? number Samples a second, 1 by default.
---@field axis? integer That of the samples, which is the last by default.

---@class striate.PeakSettings
---@field height? number|[number, number] The least, or the least and the greatest.
---@field distance? number Of two peaks that are fewer samples apart, the lower is dropped.
---@field prominence? number|[number, number] The least, or the least and the greatest.

---@class striate.signal
local signal = {}

---Convolves each line with the taps.
---@param x striate.Tensor
---@param taps striate.Tensor|table A vector, or lines that broadcast with those of `x`.
---@param settings? striate.ConvolveSettings|integer
---@return striate.Tensor
function signal.convolve(x, taps, settings) end

---Convolves each line with the taps, reversed and conjugated.
---@param x striate.Tensor
---@param taps striate.Tensor|table
---@param settings? striate.ConvolveSettings|integer
---@return striate.Tensor
function signal.correlate(x, taps, settings) end

---A window, as float64.
---@param name striate.WindowName
---@param length integer
---@param settings? striate.WindowSettings
---@return striate.Tensor
function signal.window(name, length, settings) end

---A Butterworth filter, as rows of `{b0, b1, b2, a0, a1, a2}`.
---@param order integer
---@param cutoff number|number[]|striate.Tensor One frequency, or the two edges of a band.
---@param settings? striate.DesignSettings
---@return striate.Tensor
function signal.butter(order, cutoff, settings) end

---The taps of a sinc under a Hamming window.
---@param count integer
---@param cutoff number|number[]|striate.Tensor One frequency, or the two edges of a band.
---@param settings? striate.DesignSettings
---@return striate.Tensor
function signal.firwin(count, cutoff, settings) end

---Filters each line by second-order sections.
---@param sections striate.Tensor|number[][]
---@param x striate.Tensor
---@param settings? striate.StreamSettings|integer
---@return striate.Tensor
function signal.sosfilt(sections, x, settings) end

---Filters each line by the ratio of two polynomials.
---@param b striate.Tensor|number[]|number
---@param a striate.Tensor|number[]|number
---@param x striate.Tensor
---@param settings? striate.StreamSettings|integer
---@return striate.Tensor
function signal.lfilter(b, a, x, settings) end

---Filters each line forward and then backward, which delays no frequency.
---@param sections striate.Tensor|number[][]
---@param x striate.Tensor
---@param settings? striate.SignalSettings|integer
---@return striate.Tensor
function signal.sosfiltfilt(sections, x, settings) end

---Multiplies the rate by `up / down`.
---@param x striate.Tensor
---@param up integer
---@param down integer
---@param settings? striate.SignalSettings|integer
---@return striate.Tensor
function signal.resample(x, up, down, settings) end

---The spectrum of each whole window, as frames × bins in place of the samples.
---@param x striate.Tensor
---@param size integer
---@param settings? striate.FrameSettings|integer
---@return striate.Tensor
function signal.stft(x, size, settings) end

---The signal whose `stft` is nearest to `z`.
---@param z striate.Tensor
---@param size integer
---@param settings? striate.OverlapSettings|integer
---@return striate.Tensor
function signal.istft(z, size, settings) end

---Estimates the power per unit of frequency by Welch's method.
---@param x striate.Tensor
---@param size integer
---@param settings? striate.WelchSettings|integer
---@return striate.Tensor frequencies
---@return striate.Tensor power
function signal.welch(x, size, settings) end

---The indices of a vector's local maxima, in order.
---@param x striate.Tensor
---@param settings? striate.PeakSettings
---@return striate.Tensor
function signal.find_peaks(x, settings) end
