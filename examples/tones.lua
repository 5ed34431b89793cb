-- Finds the tones in a noisy, drifting signal from its spectrum, and fits a model to it by least squares.
-- usage: lua5.4 tones.lua
local st = require "striate"

local RATE, SECONDS, TAU = 1000, 4, 2 * math.pi

-- Three tones lie on a drift, under noise that is stronger than any of them.
local time = st.range(0, RATE * SECONDS - 1) / RATE
local signal = 2 + 0.5 * time + st.random(1):normal({#time}, {std = 1.5})
  + st.sin(TAU * 50 * time) + 0.6 * st.cos(TAU * 123.5 * time + 1) + 0.4 * st.sin(TAU * 310.25 * time)

-- A tone is a bin that stands far above the noise, once the drift is taken out.
local level = st.fft.rfft(signal - st.polyval(st.polyfit(time, signal, 1), time)):abs()
local tones = st.fft.rfftfreq(#time, {spacing = 1 / RATE})[level:gt(5 * level:median())]

-- The model is a line, and a cosine and a sine for each tone.
local phases = st.outer(time, TAU * tones)
local model = st.concat({st.stack({st.ones_like(time), time}, 2), phases:cos(), phases:sin()}, 2)
local fit = st.linalg.lstsq(model, signal)
local parts = fit:split{2, #tones, #tones}
local line, cosines, sines = parts[1], parts[2], parts[3]

print(("drift: %.2f + %.2f t"):format(line[1], line[2]))
for i, amplitude in ipairs(st.hypot(cosines, sines):totable()) do
  print(("tone at %.2f Hz, of amplitude %.2f"):format(tones[i], amplitude))
end
print(("noise: %.2f"):format((signal - model:matmul(fit)):std()))
