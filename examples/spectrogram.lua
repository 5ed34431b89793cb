-- Takes the hum and the hiss out of a recording, saves what is left, and plots its spectrogram.
-- usage: lua5.4 examples/spectrogram.lua [PICTURE [RECORDING [FILTERED_RECORDING]]]
local st = require "striate"

local SIZE, HOP = 512, 128
local picture, path, filtered_path = arg[1] or "spectrogram.png", arg[2], arg[3]

---Four seconds of a warbling whistle, under mains hum and noise, and their rate.
local function whistle()
  local time, tau = st.range(0, 63999) / 16000, 2 * math.pi
  local tone = 0.2 * st.sin(tau * (600 + 250 * time) * time + 40 * st.sin(tau * 3 * time))
  return (tone + 0.5 * st.sin(tau * 50 * time) + 0.02 * st.random(1):normal{#time}):unsqueeze(1), 16000
end

local samples, rate = (path and st.load or whistle)(path)
local sections = st.signal.butter(4, {300, 3400}, {rate = rate, type = "bandpass"})
local voice = st.signal.sosfiltfilt(sections, samples)
if filtered_path then st.save(filtered_path, voice, {rate = rate}) end
print(("%.1f s at %d Hz; the band holds %.1f%% of the power"):format(voice:size(2) / rate, rate,
  100 * voice:square():sum() / samples:square():sum()))

local decibels = 20 * (st.signal.stft(voice:mean(1), SIZE, {hop = HOP}):abs() + 1e-9):log10()
local seconds = (st.range(0, #decibels - 1) * HOP + SIZE / 2) / rate
st.plot.heatmap(decibels:transpose(), {
  x = seconds, y = {0, rate / 2}, low = decibels:max() - 80,
  title = "300 to 3,400 Hz", xlabel = "seconds", ylabel = "Hz", label = "dB",
}):save(picture)
print("saved " .. picture)
