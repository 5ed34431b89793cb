-- The rows for st.signal and sound files. rows.lua explains their form. At the larger size, `sound` is ten seconds of
-- stereo at 48 kHz, and `voice` is one such channel.
local F32, F64, FLOATS = "float32", "float64", "float32 float64"

---NumPy convolves one line at a time, and PyTorch only correlates.
---@param name string
---@param taps string
---@param mode string
---@return bench.Row
local function direct(name, taps, mode)
  return {
    FLOATS, ("st.signal.%s(sound, %s, {mode = '%s'})"):format(name, taps, mode), atol = 1e-4,
    np = ("np.stack([np.%s(line, %s, '%s') for line in sound])"):format(name, taps, mode),
    torch = ("F.conv1d(sound[:, None], %s%s[None, None], padding=%s)"):format(
      taps, name == "convolve" and ".flip(0)" or "", mode == "full" and ("len(%s) - 1"):format(taps) or "'same'"),
    cv = mode == "same" and name == "correlate"
      and ("cv2.filter2D(sound, -1, %s[None], borderType=0)"):format(taps) or nil,
    scipy = ("scipy.signal.oaconvolve(sound, %s[None, ::%d], '%s', axes=1)"):format(
      taps, name == "convolve" and 1 or -1, mode),
  }
end

---The peer is the package soundfile, which the tables call NumPy.
---@param format string
---@param atol? number
---@return bench.Row
local function round_trip(format, atol)
  return {
    F32, ("st.decode(st.encode(sound, '%s', {rate = 48000}), '%s')"):format(format, format), atol = atol or 1e-4,
    np = ("soundfile.read(written(soundfile.write, sound.T, 48000, None, None, '%s'), dtype='float32')[0].T")
      :format(format),
  }
end

---@type bench.Row[]
return {
  direct("convolve", "taps9", "full"),
  direct("convolve", "taps101", "full"),
  direct("correlate", "taps31", "same"),
  {FLOATS, "st.signal.convolve(sound, taps1001)", atol = 1e-3,
    scipy = "scipy.signal.oaconvolve(sound, taps1001[None], axes=1)"},
  {F32, "st.signal.correlate(voice, voice)", scipy = "scipy.signal.correlate(voice, voice)", atol = 0.1},
  {F64, "st.signal.window('hann', N)", scipy = "scipy.signal.get_window('hann', N)",
    torch = "torch.hann_window(N, dtype=dtype)"},
  {F64, "st.signal.window('kaiser', N)", scipy = "scipy.signal.get_window(('kaiser', 12), N)",
    torch = "torch.kaiser_window(N, dtype=dtype)"},
  {F64, "st.signal.butter(6, {0.1, 0.3}, {type = 'bandpass'})",
    scipy = "scipy.signal.butter(6, [0.1, 0.3], 'bandpass', output='sos')"},
  {F64, "st.signal.firwin(H + 1, 0.2)", scipy = "scipy.signal.firwin(H + 1, 0.2)"},
  {FLOATS, "st.signal.sosfilt(biquad, voice)", scipy = "scipy.signal.sosfilt(biquad, voice)"},
  {FLOATS, "st.signal.sosfilt(biquad, sound)", scipy = "scipy.signal.sosfilt(biquad, sound)"},
  {FLOATS, "st.signal.sosfilt(sections, sound)", scipy = "scipy.signal.sosfilt(sections, sound)"},
  {F64, "st.signal.lfilter(taps9, {1, -0.5, 0.25, -0.125, 0.0625}, sound)",
    scipy = "scipy.signal.lfilter(taps9, [1, -0.5, 0.25, -0.125, 0.0625], sound)"},
  {F64, "st.signal.lfilter(taps101, 1, sound)", scipy = "scipy.signal.lfilter(taps101, 1, sound)"},
  {FLOATS, "st.signal.sosfiltfilt(sections, sound)", scipy = "scipy.signal.sosfiltfilt(sections, sound)"},
  {FLOATS, "st.signal.resample(sound, 147, 160)", scipy = "scipy.signal.resample_poly(sound, 147, 160, 1)"},
  {F32, "st.signal.resample(sound, 1, 3)", scipy = "scipy.signal.resample_poly(sound, 1, 3, 1)"},
  {F32, "st.signal.resample(sound, 2, 1)", scipy = "scipy.signal.resample_poly(sound, 2, 1, 1)"},
  {FLOATS, "st.signal.stft(sound, 1024)", atol = 1e-4,
    torch = "torch.stft(sound, 1024, window=torch.hann_window(1024, dtype=dtype), center=False, "
      .. "return_complex=True).mT",
    scipy = "scipy.fft.rfft(np.lib.stride_tricks.sliding_window_view(sound, 1024, 1)[:, ::256] * "
      .. "scipy.signal.get_window('hann', 1024).astype(dtype), workers=threads())"},
  {"complex64", "st.signal.istft(spectra, 1024, {window = 'hamming'})",
    torch = "torch.istft(spectra.mT, 1024, window=torch.hamming_window(1024), center=False)"},
  {FLOATS, "select(2, st.signal.welch(sound, 1024))", scipy = "scipy.signal.welch(sound, nperseg=1024)[1]"},
  {FLOATS, "st.signal.find_peaks(voice)", scipy = "scipy.signal.find_peaks(voice)[0]", is_index = true},
  {F64, "st.signal.find_peaks(voice, {height = 0.1, distance = 50})", is_index = true,
    scipy = "scipy.signal.find_peaks(voice, height=0.1, distance=50)[0]"},
  {F64, "st.signal.find_peaks(voice, {prominence = 0.2})", is_index = true,
    scipy = "scipy.signal.find_peaks(voice, prominence=0.2)[0]"},
  round_trip "wav",
  round_trip "flac",
  round_trip("ogg", 0.05),
}
