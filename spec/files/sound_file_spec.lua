require "striate.assertions"
local devices = require "spec.support.devices"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"
local two_to = helpers.two_to

local RATE = 8000
local AT_RATE = {rate = RATE}

-- The fixtures hold this sound, as other programs saved it.
local function tones(frames)
  local phases = st.range(0, frames - 1) * (2 * math.pi / RATE)
  return st.stack{0.5 * (440 * phases):sin(), 0.25 * (1000 * phases):sin()}:astype "float32"
end

local function fixture(name)
  return helpers.read_file("spec/fixtures/" .. name)
end

local FIXTURES = {
  {"tones.wav", frames = 64, error = 2 ^ -15}, {"tones.flac", frames = 600, error = 2 ^ -15},
  {"tones.ogg", frames = 4000, error = 0.02}, {"opus.ogg", frames = 2000, error = 0.02},
  {"tones.mp3", frames = 8000, error = 0.02},
}

local function replaced(bytes, place, part)
  return bytes:sub(1, place - 1) .. part .. bytes:sub(place + #part)
end

local function chunk(tag, body)
  return ("<c4s4"):pack(tag, body) .. ("\0"):rep(#body % 2)
end

local function format_chunk(coding, channels, bits)
  local frame = math.floor(channels * bits / 8)
  return chunk("fmt ", ("<I2I2I4I4I2I2"):pack(coding, channels, RATE, RATE * frame % 2 ^ 32, frame % 65536, bits))
end

local function wav(...)
  return chunk("RIFF", "WAVE" .. table.concat{...})
end

local PCM, LEVELS = format_chunk(1, 1, 16), ("<i2i2i2"):pack(-32768, 0, 16384)
local ID3 = "ID3\3\0\0\0\0\1\2" .. ("\0"):rep(130)

describe("sound files", function()
  local scratch = files.scratch()

  it("load as channels x frames of float32, and a rate", function()
    for _, case in ipairs(FIXTURES) do
      local samples, rate = st.load("spec/fixtures/" .. case[1])
      assert.same({"float32", {2, case.frames}, RATE}, {samples:dtype(), samples:shape(), rate})
      assert.near(0, (samples - tones(case.frames)):abs():mean(), case.error)
    end
  end)

  it("load as any dtype that has a full scale", function()
    local bytes = wav(PCM, chunk("data", LEVELS))
    for dtype, expected in pairs{
      float64 = {-1, 0, 0.5}, float16 = {-1, 0, 0.5}, int8 = {-128, 0, 64}, uint8 = {0, 128, 192},
      int16 = {-32768, 0, 16384}, int32 = {-two_to(31), 0, two_to(30)},
    } do
      local samples = st.decode(bytes, "wav", dtype)
      files.assert_identical(st.tensor({expected}, dtype), samples)
      assert.equal(bytes, st.encode(samples, "wav", AT_RATE))
    end
    scratch.refuses("a.wav", bytes, "int64", "samples must be floats", "not int64")
  end)

  it("keep every level at each depth", function()
    local noise = files.noise({3, 9000}, "int32")
    for format, depths in pairs{wav = {8, 16, 24, 32}, flac = {8, 16, 24}} do
      for _, bits in ipairs(depths) do
        local levels = noise - noise % two_to(32 - bits)
        local bytes = st.encode(levels, format, {rate = 96000, bits = bits})
        files.assert_identical(levels, (st.decode(bytes, format, "int32")))
      end
    end
    for dtype, bits in pairs{float32 = 32, float64 = 64} do
      local loud = (noise / 1e7):astype(dtype)
      files.assert_identical(loud, (st.decode(st.encode(loud, "wav", {rate = 1, bits = bits}), "wav", dtype)))
    end
  end)

  it("round and clip floats, and take NaN for silence", function()
    local samples = st.tensor{1, 7, -7, math.huge, 0 / 0, 1.4 / 32768, -1.6 / 32768}
    for _, format in ipairs{"wav", "flac"} do
      assert.same({{32767, 32767, -32768, 32767, 0, 1, -2}},
        st.decode(st.encode(samples, format, AT_RATE), format, "int16"):totable())
    end
    assert.is_true(st.decode(st.encode(samples, "ogg", AT_RATE), "ogg"):isfinite():all())
  end)

  it("save any view, a vector as one channel, and no frames", function()
    local sound = tones(3000)
    for _, format in ipairs{"wav", "flac", "ogg"} do
      local function through(samples) return (st.decode(st.encode(samples, format, AT_RATE), format)) end
      assert.near(0, (through(sound) - sound):abs():mean(), 0.02)
      for _, view in ipairs{sound:flip(2), sound[{{}, {1, -1, 3}}], sound:pad(1)} do
        files.assert_identical(through(view:copy()), through(view))
      end
      assert.same({1, 3000}, through(sound[1]):shape())
      assert.same({2, 0}, through(st.zeros{2, 0}):shape())
    end
  end)

  it("refuse to save what their format cannot hold", function()
    local sound = tones(2000)
    scratch.refuses_to_save("a.wav", sound, nil, "give the setting rate")
    scratch.refuses_to_save("a.wav", sound, {rate = 0}, "rate must be at least 1")
    scratch.refuses_to_save("a.wav", sound, {rate = 44100.5}, "rate must be an integer")
    scratch.refuses_to_save("a.wav", sound:transpose(), AT_RATE, "{channels, frames}", "{2000, 2}")
    scratch.refuses_to_save("a.wav", sound:astype "complex64", AT_RATE, "not complex64")
    scratch.refuses_to_save("a.wav", sound, {rate = RATE, bits = 12}, "8, 16, 24, 32 or 64 bits, not 12")
    scratch.refuses_to_save("a.flac", sound, {rate = RATE, bits = 32}, "8, 16 or 24 bits, not 32")
    scratch.refuses_to_save("a.flac", st.zeros{9, 9}, AT_RATE, "1 to 8 channels")
    scratch.refuses_to_save("a.ogg", sound, {rate = 1000000}, "a rate of at most 200000")
    scratch.refuses_to_save("a.ogg", sound, {rate = RATE, bits = 16}, "unknown setting 'bits'")
    scratch.refuses_to_save("a.mp3", sound, AT_RATE, "MP3 can only be read")
  end)

  it("load as what they are under another sound's extension, but obey a format", function()
    assert.same({2, 600}, scratch.load("a.wav", fixture "tones.flac"):shape())
    scratch.refuses("a.wav", fixture "tones.flac", {format = "wav"}, 'may load with format = "flac"')
    scratch.refuses("a.ogg", fixture "colours.png", nil, "not a sound in Ogg format")
    scratch.refuses("a.mp3", "", nil, "empty")
  end)

  it("load as WAV with other chunks, in either byte order, or with no length", function()
    local data, notes = chunk("data", LEVELS), chunk("LIST", "INFO" .. chunk("INAM", "ab\0"))
    local plain = wav(PCM, data)
    local function with_lengths(length) return replaced(replaced(plain, 5, length), 41, length) end
    for _, bytes in ipairs{
      wav(chunk("JUNK", "odd"), PCM, notes, data), wav(PCM, data, notes), plain .. "trailing bytes",
      with_lengths "\0\0\0\0", with_lengths "\255\255\255\255", with_lengths "\255\255\255\127",
      wav(format_chunk(3, 1, 32), chunk("data", ("<fff"):pack(-1, 0, 0.5))),
      (">c4I4c8I4I2I2I4I4I2I2c4I4i2i2i2"):pack("RIFX", 42, "WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16, "data", 6,
        -32768, 0, 16384),
      "RF64\255\255\255\255WAVE" .. chunk("ds64", ("<I8I8I8I4"):pack(78, 6, 3, 0))
        .. PCM .. "data\255\255\255\255" .. LEVELS,
      "RF64\255\255\255\255WAVE" .. chunk("ds64", ("\0"):rep(28)) .. PCM .. "data\255\255\255\255" .. LEVELS,
    } do
      assert.same({{-1, 0, 0.5}}, scratch.load("a.wav", bytes):totable())
    end
  end)

  it("load with tags around them, as MP3 in WAV, and as FLAC with no length", function()
    local mp3, flac = fixture "tones.mp3", fixture "tones.flac"
    for clean, variants in pairs{
      [fixture "tones.wav"] = {ID3 .. fixture "tones.wav"}, [fixture "tones.ogg"] = {ID3 .. fixture "tones.ogg"},
      [mp3] = {ID3 .. mp3, mp3 .. "TAG" .. ("\0"):rep(125), wav(format_chunk(0x55, 2, 0), chunk("data", mp3))},
      [flac] = {ID3 .. flac, flac .. "TAG" .. ("\0"):rep(125), replaced(flac, 23, "\0\0\0\0")},
    } do
      for _, bytes in ipairs(variants) do
        files.assert_identical((scratch.load("a.mp3", clean)), (scratch.load("a.mp3", bytes)))
      end
    end
  end)

  it("load whole as an MP3 that does not state its length", function()
    local bare = fixture "tones.mp3":sub(289)
    assert.same({2, 16 * 576}, st.decode(bare, "mp3"):shape())
  end)

  it("load as an MP3 that starts with padding or within a frame, but not as other bytes", function()
    local bare = fixture "tones.mp3":sub(289):rep(2)
    for _, lead in ipairs{("\0"):rep(500), bare:sub(-50)} do
      files.assert_identical((st.decode(bare, "mp3")), (scratch.load("a.mp3", lead .. bare)))
    end
    for _, bytes in ipairs{"text", ("\0"):rep(3000), "." .. files.noise({100000}, "int16"):tobytes()} do
      scratch.refuses("a.mp3", bytes, nil, "not a sound in MP3 format")
    end
  end)

  it("load as Opus under its own extension, and say so if Ogg holds another codec", function()
    assert.same({2, 2000}, scratch.load("a.opus", fixture "opus.ogg"):shape())
    scratch.refuses_to_save("b.opus", tones(9), AT_RATE, "Opus can only be read")
    local page = "OggS\0\6" .. ("\0"):rep(16) .. ("<I4"):pack(0xa953f2bd) .. "\1\8Speex   "
    scratch.refuses("a.ogg", page, nil, "neither Vorbis nor Opus")
  end)

  for _, case in ipairs(FIXTURES) do
    local name, format = case[1], case[1]:match "%w+$"
    local bytes = fixture(name)
    local step = math.ceil(#bytes / 150)

    it("like " .. name .. " are refused when cut short", function()
      for length = #bytes - 1, 1, -step do
        helpers.raises(function() st.decode(bytes:sub(1, length), format) end, "decode: " .. format)
      end
      scratch.refuses(name, bytes:sub(1, -9), nil, "truncated")
    end)

    it("like " .. name .. " load or are refused with a byte changed, and leak nothing", function()
      local has_checksums = format == "flac" or format == "ogg"
      helpers.within_memory(two_to(24), function()
        local before, clean = st.memory().used, st.decode(bytes, format):tobytes()
        for i = 1, #bytes, step do
          local flipped = string.char(files.xor(bytes:byte(i), two_to(i % 8)))
          local ok, result = pcall(st.decode, replaced(bytes, i, flipped), format)
          assert(ok or result:find("decode: " .. format, 1, true), result)
          -- No checksum covers the header of FLAC.
          if ok and has_checksums and i > 42 then assert(result:tobytes() == clean, i) end
          if ok then result:free() end
        end
        collectgarbage()
        assert.equal(before, st.memory().used)
      end)
    end)
  end

  it("are refused with a part missing from the middle, or two streams in a row", function()
    local long = files.noise({1, 40000}, "int16")
    for _, format in ipairs{"flac", "ogg"} do
      local bytes = st.encode(long, format, AT_RATE)
      local middle = math.floor(#bytes / 2)
      scratch.refuses("a." .. format, bytes:sub(1, middle) .. bytes:sub(middle + 100), nil, "damaged")
      scratch.refuses("a." .. format, replaced(bytes, middle, "damage"), nil, "damaged")
    end
    local head, _, tail = st.encode(long, "ogg", AT_RATE):match "^(OggS.-OggS.-)(OggS.-)(OggS.*)$"
    scratch.refuses("a.ogg", head .. tail, nil, "a page is missing")
    scratch.refuses("a.mp3", replaced(fixture "tones.mp3", 1500, ("\0"):rep(600)), nil, "damaged")
    scratch.refuses("a.ogg", fixture "tones.ogg":rep(2), nil, "several streams in a row")
  end)

  it("are refused before any memory is taken if they claim too much", function()
    helpers.within_memory(two_to(20), function()
      scratch.refuses("a.wav", replaced(wav(PCM, chunk("data", LEVELS)), 41, "\0\0\0\64"), nil,
        "truncated", "1073741824 bytes")
      scratch.refuses("a.wav", wav(format_chunk(1, 60000, 16), chunk("data", LEVELS)), nil, "channel")
      scratch.refuses("a.wav", wav(chunk("JUNK", ""):rep(20000)), nil, "no samples in its first 10000 chunks")
      scratch.refuses("a.flac", replaced(fixture "tones.flac", 22, "\255\255\255\255\255"), nil, "memory limit")
    end)
  end)

  it("respect the memory limit, also where silence packs to almost nothing", function()
    local silence = st.zeros({100000}, "int16")
    local flac = st.encode(silence, "flac", AT_RATE)
    local sounds = {
      flac, replaced(flac, 23, "\0\0\0\0"), st.encode(silence, "wav", AT_RATE), st.encode(silence, "ogg", AT_RATE),
      fixture "tones.mp3",
    }
    helpers.within_memory(50000, function()
      for _, bytes in ipairs(sounds) do scratch.refuses("a.wav", bytes, nil, "memory limit") end
      helpers.raises(function() st.encode(silence, "wav", AT_RATE) end, "memory limit")
    end)
  end)

  it("never make their libraries print", function()
    local ok, output = helpers.run_lua [[
      local st = require "striate"
      for _, name in ipairs{"tones.wav", "tones.flac", "tones.ogg", "tones.mp3"} do
        local bytes = assert(io.open("spec/fixtures/" .. name, "rb")):read "a"
        for i = 1, #bytes, 37 do pcall(st.decode, bytes:sub(1, i) .. "junk" .. bytes:sub(i + 3), name:match "%w+$") end
      end]]
    assert.same({true, ""}, {ok, output})
  end)

  it("stay whole when the disk fills", function()
    for _, name in ipairs{"a.wav", "a.flac", "a.ogg"} do
      local old = scratch.saved(name, tones(9), AT_RATE)
      local script = ("local st = require 'striate' st.save(%q, st.random(1):uniform{20000}, {rate = 8000})")
        :format(scratch.path(name))
      local _, output = helpers.run_lua(script, "trap '' XFSZ; ulimit -f 1;")
      assert.matches(name .. ": cannot write it: File too large", output, 1, true)
      assert.equal(old, helpers.read_file(scratch.path(name)))
    end
  end)
end)

devices.describe_device("sound files", function(device)
  it("are saved from there", function()
    local sound = tones(50)
    assert.equal(st.encode(sound, "wav", AT_RATE), st.encode(sound:to(device), "wav", AT_RATE))
  end)
end)
