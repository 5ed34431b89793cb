require "striate.assertions"
local devices = require "spec.support.devices"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

describe("PGM and PPM", function()
  local scratch = files.scratch()

  it("keep 8 and 16 bits", function()
    for _, dtype in ipairs{"uint8", "uint16"} do
      for name, shape in pairs{["a.pgm"] = {70, 91}, ["a.ppm"] = {5, 7, 3}} do
        files.assert_identical(files.noise(shape, dtype), scratch.round_trip(name, files.noise(shape, dtype)))
      end
    end
    assert.equal("P5\n2 1\n65535\n\1\2\0\3", scratch.saved("a.pgm", st.tensor({{258, 3}}, "uint16")))
  end)

  it("load with comments, as text, and with pixels that look like spaces", function()
    assert.tensor_equal({{10, 35}}, scratch.load("a.pgm", "P5 # a\n2#b\r\n 1\n255\n\n#"))
    assert.tensor_equal({{{1, 2, 3}}}, scratch.load("a.ppm", "P3\n1 1 255\n1 2\n3"))
    assert.tensor_equal({{7}}, scratch.load("a.pgm", "P5\n#" .. ("x"):rep(9000) .. "\n1 1 255\n\7"))
  end)

  it("stretch another maximum to the dtype's", function()
    files.assert_identical(st.tensor({{0, 85, 255}}, "uint8"), scratch.load("a.pgm", "P2 3 1 3 0 1 3"))
    files.assert_identical(st.tensor({{65535}}, "uint16"), scratch.load("a.pgm", "P5 1 1 1023 \3\xff"))
  end)

  it("refuse what is wrong", function()
    for bytes, word in pairs{
      ["P5 0 1 255 "] = "width", ["P5 1 x 255 "] = "height", ["P5 1 1 65536 ab"] = "maximum value",
      ["P5 99999999999999999999 1 255 "] = "width", ["P5 1 1 3 \4"] = "above the maximum",
      ["P2 2 1 3 1 4"] = "sample", ["P7 1 1 \0"] = "PAM", ["P6 100000 100000 255 a"] = "truncated",
      ["P2 100000 100000 255 1"] = "truncated", ["P6 2147483647 2147483647 65535 a"] = "2147483647",
    } do
      scratch.refuses("a.pgm", bytes, nil, word)
    end
  end)
end)

describe("PBM", function()
  local scratch = files.scratch()
  local pixels = st.tensor({{0, 1, 1, 1, 1, 1, 1, 0, 0}, {1, 1, 0, 1, 0, 1, 1, 1, 1}}, "uint8") * 255

  it("loads as bytes or as text, with white as 255", function()
    for _, bytes in ipairs{"P4 # a\n9 2\n\129\255\40\0", "P1\n9 2\n100000011 # a\n0 0 1 0 1 0\n000"} do
      files.assert_identical(pixels, scratch.load("a.pbm", bytes))
      files.assert_identical(pixels, scratch.load("a.pnm", bytes))
    end
  end)

  it("saves black and white, and refuses grey", function()
    assert.equal("P4\n9 2\n\129\128\40\0", scratch.saved("a.pbm", pixels))
    local mask = files.noise({1100, 1001}, "bool")
    assert.is_true(st.equal(mask, scratch.round_trip("a.pbm", mask):gt(0)))
    scratch.refuses_to_save("b.pbm", st.full({1, 1}, 7, "uint8"), nil, "0 and 255, not 7")
  end)

  it("refuses what is wrong", function()
    for bytes, word in pairs{
      ["P1 2 1 1 2"] = "neither 0 nor 1", ["P1 2 1 1   "] = "truncated", ["P4 9 1 a"] = "truncated",
      ["P4 2147483647 2147483647 a"] = "truncated", ["P1 100000 100000 1"] = "truncated",
    } do
      scratch.refuses("a.pbm", bytes, nil, word)
    end
  end)
end)

local function chunk(kind, data)
  return (">I4"):pack(#data) .. kind .. data .. (">I4"):pack(files.crc32(kind .. data))
end

-- A PNG whose rows, each after its filter byte, are stored without packing.
local function png(width, height, depth, colour_type, rows, chunks, interlace)
  local low, high = 1, 0
  for i = 1, #rows do
    low = (low + rows:byte(i)) % 65521
    high = (high + low) % 65521
  end
  local deflated = ("<c3I2I2"):pack("\x78\1\1", #rows, 0xffff - #rows) .. rows .. (">I2I2"):pack(high, low)
  return "\x89PNG\r\n\x1a\n"
    .. chunk("IHDR", (">I4I4BBxxB"):pack(width, height, depth, colour_type, interlace or 0))
    .. (chunks or "") .. chunk("IDAT", deflated) .. chunk("IEND", "")
end

describe("PNG", function()
  local scratch = files.scratch()

  it("keeps 1 to 4 channels of 8 and 16 bits", function()
    for _, dtype in ipairs{"uint8", "uint16"} do
      for _, shape in ipairs{{1, 1}, {9, 13}, {9, 13, 2}, {9, 13, 3}, {9, 13, 4}, {2, 140000, 4}} do
        local pixels = files.noise(shape, dtype)
        files.assert_identical(pixels, scratch.round_trip("a.png", pixels))
      end
    end
    assert.same({2, 3}, scratch.round_trip("a.png", st.zeros({2, 3, 1}, "uint8")):shape())
  end)

  it("loads palettes, few bits, transparent colours, 16-bit colour and interlacing", function()
    local palette = chunk("PLTE", "\1\2\3\4\5\6")
    for bytes, expected in pairs{
      [png(2, 1, 1, 3, "\0\x80", palette)] = {{{4, 5, 6}, {1, 2, 3}}},
      [png(2, 1, 8, 3, "\0\0\1", palette .. chunk("tRNS", "\9"))] = {{{1, 2, 3, 9}, {4, 5, 6, 255}}},
      [png(4, 1, 2, 0, "\0\x1b")] = {{0, 85, 170, 255}},
      [png(2, 1, 8, 0, "\0\7\8", chunk("tRNS", "\0\7"))] = {{{7, 0}, {8, 255}}},
      [png(1, 1, 16, 2, "\0\1\2\0\3\4\0")] = {{{258, 3, 1024}}},
      [png(2, 2, 8, 0, "\0\1\0\2\0\3\4", "", 1)] = {{1, 2}, {3, 4}},
    } do
      assert.tensor_equal(expected, scratch.load("a.png", bytes))
    end
  end)

  it("refuses damage, and a size that the file cannot hold", function()
    scratch.refuses("a.png", png(2, 1, 8, 0, "\0ab"):gsub("ab", "ac"), nil, "damaged")
    scratch.refuses("a.png", png(2, 2, 8, 0, "\0ab"), nil, "damaged")
    scratch.refuses("a.png", png(100000, 100000, 8, 6, "\0a"), nil, "cannot hold 100000 rows")
  end)

  it("names the limit on text, and does not call the file damaged", function()
    local note = chunk("tEXt", "Comment\0words")
    assert.tensor_equal({{7}}, scratch.load("a.png", png(1, 1, 8, 0, "\0\7", note:rep(1000))))
    scratch.refuses("a.png", png(1, 1, 8, 0, "\0\7", note:rep(1001)), nil, "limit of 1000 chunks")
  end)
end)

local function segment(marker, data)
  return (">BBI2"):pack(0xff, marker, #data + 2) .. data
end

-- The start of a JPEG whose tables have one code, a zero bit, for no change and for a block's end.
local function jpeg_start(frame_marker, width, height, luma_sampling)
  local code = "\1" .. ("\0"):rep(16)
  return "\xff\xd8" .. segment(0xdb, "\0" .. ("\1"):rep(64))
    .. segment(frame_marker, (">BI2I2BBB"):pack(8, height, width, 3, 1, luma_sampling)
      .. "\0\2\x11\0\3\x11\0")
    .. segment(0xc4, "\0" .. code .. "\x10" .. code)
end

local function fixture(name)
  return helpers.read_file("spec/fixtures/" .. name)
end

-- Sets the last coefficient that the first scan's header names to 0, as some phones do.
local function with_zero_se(bytes)
  local start = bytes:find("\255\218", 1, true)
  local place = start + (">I2"):unpack(bytes, start + 2)
  assert.equal(63, bytes:byte(place))
  return bytes:sub(1, place - 1) .. "\0" .. bytes:sub(place + 1)
end

describe("JPEG", function()
  local scratch = files.scratch()
  local ramp = (st.range(0, 49):unsqueeze(2) + st.range(0, 69) * 2):astype "uint8"

  it("keeps grey and colour closely", function()
    local tinted = ramp:unsqueeze(3):idiv(st.tensor({1, 2, 3}, "uint8"))
    for _, pixels in ipairs{ramp, tinted} do
      assert.tensor_close(pixels, scratch.round_trip("a.jpeg", pixels), {atol = 4})
    end
  end)

  it("loads colour at any sampling, such as 4:1:0", function()
    local ten_blocks = segment(0xda, "\3\1\0\2\0\3\0\0\63\0") .. "\0\0\x0f\xff\xd9"
    local bytes = jpeg_start(0xc0, 32, 16, 0x42) .. ten_blocks
    assert.tensor_equal(st.full({16, 32, 3}, 128, "uint8"), scratch.load("a.jpg", bytes))
    scratch.refuses("a.jpg", bytes:sub(1, -5), nil, "truncated")
  end)

  it("trades quality for size", function()
    local pixels = files.noise({40, 40, 3}, "uint8")
    local low = #scratch.saved("a.jpg", pixels, {quality = 10})
    assert.is_true(3 * low < #scratch.saved("a.jpg", pixels, {quality = 100}))
    scratch.refuses_to_save("b.jpg", pixels, {quality = 101}, "from 1 to 100, got 101")
  end)

  it("refuses a size that the file cannot hold", function()
    local bytes = scratch.saved("a.jpg", ramp):gsub("\8%z\50%z\70", "\8\xf0\0\xf0\0")
    scratch.refuses("a.jpg", bytes, nil, "cannot hold 61440 rows")
  end)

  it("loads a flat picture that arithmetic coding fits in a few bytes, up to a limit", function()
    local bytes = fixture "flat_arithmetic.jpg"
    files.assert_identical(st.full({1500, 2000}, 200, "uint8"), scratch.load("a.jpg", bytes))
    scratch.refuses("a.jpg", bytes:sub(1, -3), nil, "truncated")
    scratch.refuses("a.jpg", bytes:gsub("\8\5\220\7\208", "\8\240\0\240\0"), nil, "claims 61440 rows")
  end)

  it("loads CMYK and YCCK as RGB", function()
    local cmyk = fixture "cmyk.jpg"
    local ycck = cmyk:gsub("(Adobe......).", "%1\2")
    for bytes, expected in pairs{ -- Pillow gives these colours.
      [cmyk] = {{255, 255, 255}, {0, 255, 255}, {205, 125, 44}, {0, 0, 0}},
      [ycck] = {{0, 134, 0}, {77, 255, 30}, {82, 0, 0}, {0, 0, 0}},
    } do
      local pixels = scratch.load("a.jfif", bytes)
      assert.tensor_equal(expected, pixels[1]:slice{1, -1, 8})
      files.assert_identical(pixels, scratch.load("a.jpg", with_zero_se(bytes)))
    end
  end)
end)

describe("a JPEG with faults", function()
  local scratch = files.scratch()
  local function samples()
    return {
      grey = st.encode(files.noise({24, 40}, "uint8"), "jpg"),
      colour = st.encode(files.noise({24, 40, 3}, "uint8"), "jpg", {quality = 50}),
      flat = st.encode(st.full({24, 40, 3}, 128, "uint8"), "jpg"),
      progressive = fixture "progressive.jpg",
      restarts = fixture "restarts.jpg",
    }
  end

  -- Puts `padding` before each marker but the first. Tables may hold the byte 255 too.
  local function padded(bytes, padding)
    return (bytes:gsub("\255[\192-\215\217-\224]", function(marker) return padding .. marker end))
  end

  it("loads with padding before its markers", function()
    for name, bytes in pairs(samples()) do
      for _, padding in ipairs{"\0", "\0\0\0", ("\0"):rep(9), ("\0"):rep(5000), (" "):rep(40), "\0\0\255\255"} do
        local pixels = st.decode(padded(bytes, padding), "jpg")
        assert.is_true(st.equal(st.decode(bytes, "jpg"), pixels), name)
      end
    end
  end)

  it("loads with stray bytes in its header, and with fields that a decoder has no use for", function()
    local bytes = samples().colour
    for _, faulty in ipairs{
      with_zero_se(bytes), padded(with_zero_se(bytes), ("\0"):rep(20)), (bytes:gsub("JFIF.\1", "JFIF\0\2")),
      (bytes:gsub("\255\196", "stray%0", 1)),
    } do
      assert.are_not.equal(bytes, faulty)
      files.assert_identical(st.decode(bytes, "jpg"), scratch.load("a.jpg", faulty))
    end
  end)

  it("is refused when it has lost pixels too, though a harmless fault comes first", function()
    for name, whole in pairs(samples()) do
      local bytes = whole:gsub("\255\219", "\0%0", 1)
      for length = 1, #bytes - 1, 7 do assert.is_false((pcall(st.decode, bytes:sub(1, length), "jpg"))) end
      scratch.refuses("a.jpg", bytes:sub(1, -3), nil, "truncated")
      scratch.refuses("a.jpg", bytes:sub(1, -16) .. "\255\217", nil, "damaged")
      if name ~= "flat" then
        scratch.refuses("a.jpg", bytes:sub(1, -200) .. ("\0"):rep(9000) .. "\255\217", nil, "damaged")
      end
    end
  end)

  it("is refused when a scan is missing, or ends before its data does", function()
    local all = samples()
    local before_last_scan = all.progressive:match "^(.*)\255\218"
    scratch.refuses("a.jpg", before_last_scan .. ("\0"):rep(40) .. "\255\217", nil, "a scan is missing")
    scratch.refuses("a.jpg", all.grey:gsub("\8%z\24%z%\40", "\8\0\8\0\40"), nil, "damaged", "extraneous")
    scratch.refuses("a.jpg", all.restarts:gsub("\255\209.-\255\210", "\255\210"), nil, "damaged")
  end)
end)

describe("orient", function()
  local scratch = files.scratch()
  local stored = st.tensor({{10, 20, 30}, {40, 50, 60}}, "uint8")
  local UPRIGHT = {
    {{10, 20, 30}, {40, 50, 60}}, {{30, 20, 10}, {60, 50, 40}}, {{60, 50, 40}, {30, 20, 10}},
    {{40, 50, 60}, {10, 20, 30}}, {{10, 40}, {20, 50}, {30, 60}}, {{40, 10}, {50, 20}, {60, 30}},
    {{60, 30}, {50, 20}, {40, 10}}, {{30, 60}, {20, 50}, {10, 40}},
  }

  local function exif(orientation, order)
    return ((order or "<") .. "c2I2I4I2I2I2I4I2I2I4"):pack(order == ">" and "MM" or "II", 42, 8, 1,
      274, 3, 1, orientation, 0, 0)
  end

  -- Another APP1 segment, such as XMP's, may come first.
  local function in_jpeg(block)
    return "\255\216" .. segment(0xe1, "http://ns.adobe.com/xap/1.0/\0") .. segment(0xe1, "Exif\0\0" .. block)
      .. st.encode(stored, "jpg", {quality = 100}):sub(3)
  end

  local function in_png(block, place)
    local bytes = st.encode(stored, "png")
    return bytes:sub(1, place) .. chunk("eXIf", block) .. bytes:sub(place + 1)
  end

  it("turns a JPEG or a PNG in each of the eight ways, only on request", function()
    for orientation, expected in ipairs(UPRIGHT) do
      for _, order in ipairs{"<", ">"} do
        local block = exif(orientation, order)
        for _, bytes in ipairs{in_jpeg(block), in_png(block, 33), in_png(block, -13)} do
          local pixels = scratch.load("a.jpg", bytes, {orient = true})
          assert.tensor_close(st.tensor(expected, "uint8"), pixels, {atol = 2})
          assert.is_true(pixels:is_contiguous())
          assert.tensor_close(stored, scratch.load("a.jpg", bytes), {atol = 2})
        end
      end
    end
    assert.same({32, 8, 3}, st.load("spec/fixtures/cmyk.jpg", {orient = true}):shape())
  end)

  it("leaves a picture whose tag is absent or damaged as it is", function()
    for _, block in ipairs{exif(0), exif(9), exif(65535), exif(6):sub(1, 14), "II*\0\255\255\255\255", "II*\0"} do
      for _, bytes in ipairs{in_jpeg(block), in_png(block, 33)} do
        assert.tensor_close(stored, scratch.load("a.png", bytes, {orient = true}), {atol = 2})
      end
    end
    for _, format in ipairs{"pgm", "png", "jpg"} do
      assert.tensor_close(stored, st.decode(st.encode(stored, format), format, {orient = true}), {atol = 4})
    end
  end)

  it("prints nothing, and names the package that it lacks", function()
    local script = ("local load = require 'striate'.load load(%q, {orient = true}) load(%q)"):format(
      scratch.write("a.jpg", in_jpeg(exif(6):sub(1, 14))), scratch.write("b.jpg", with_zero_se(in_jpeg "")))
    assert.same({true, ""}, {helpers.run_lua(script)})
    for package, names in pairs{
      ["libexif-dev"] = {"libexif.so.12"}, ["libjpeg-dev"] = {"libjpeg.so.62", "libjpeg.so.8"},
    } do
      for _, name in ipairs(names) do scratch.write(name, "") end
      local _, output = helpers.run_lua(script, "LD_LIBRARY_PATH=" .. scratch.folder)
      assert.matches("install the package " .. package, output, 1, true)
      for _, name in ipairs(names) do os.remove(scratch.path(name)) end
    end
  end)
end)

describe("range", function()
  local function levels(t, range)
    return st.decode(st.encode(t, "pgm", {range = range}), "pgm")
  end

  it("is not needed for bools, which are black and white", function()
    local mask = st.frombytes("\0\1\7", "bool", {1, 3})
    for _, format in ipairs{"pbm", "pgm", "pnm", "png", "jpg"} do
      assert.equal(st.encode(st.tensor({{0, 255, 255}}, "uint8"), format), st.encode(mask, format))
    end
  end)

  it("scales every dtype to bytes", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local expected = dtype == "bool" and {{0, 51, 51}} or {{0, 102, 255}}
      files.assert_identical(st.tensor(expected, "uint8"), levels(st.tensor{{0, 2, 9}}:astype(dtype), {0, 5}))
    end
  end)

  it("rounds, clamps, paints NaN black, and takes the widest ends", function()
    assert.tensor_equal({{0, 0, 64, 128, 255, 255, 0}},
      levels(st.tensor{{-1 / 0, -1, -0.5, 0, 1, 1 / 0, 0 / 0}}, {-1, 1}))
    assert.tensor_equal({{0, 128, 255}}, levels(st.tensor{{-1.5e308, 0, 1.5e308}}, {-1.5e308, 1.5e308}))
    assert.tensor_equal({{0, 255}}, levels(st.tensor{{0, 5e-324}}, {0, 5e-324}))
    assert.tensor_equal({{191}}, levels(st.tensor{{0.75 * 2 ^ 64}}:astype "uint64", {0, 2 ^ 64}))
  end)

  it("takes a view of many pieces, with no room for a copy of it", function()
    local bytes = files.noise({700, 600, 3}, "uint8"):flip(2)
    local reals = (bytes:flip(2):astype "float64" / 255):flip(2)
    for _, format in ipairs{"ppm", "jpg"} do
      local expected = st.encode(bytes, format)
      helpers.within_memory(6000000, function()
        assert.is_true(expected == st.encode(reals, format, {range = {0, 1}}))
      end)
    end
  end)

  it("must be two finite numbers in order", function()
    for range, word in pairs{
      [{1, 1}] = "low below high, got {1, 1}", [{0, 1 / 0}] = "finite", [{0 / 0, 1}] = "finite",
      [{0}] = "{low, high}", [{0, "1"}] = "high end", [255] = "{low, high}",
    } do
      helpers.raises(function() levels(st.eye(2), range) end, "range", word)
    end
  end)

  devices.describe_each("a picture", function(device)
    it("is scaled as on the CPU", function()
      local ramp = st.linspace(-1, 2, 60, "float32"):reshape{6, 10}
      assert.tensor_equal(levels(ramp:transpose(), {0, 1}), levels(ramp:to(device):transpose(), {0, 1}))
    end)
  end)
end)

describe("a picture", function()
  local scratch = files.scratch()

  it("must have a dtype and shape that its format holds", function()
    local function bytes(...) return st.zeros({...}, "uint8") end
    scratch.refuses_to_save("a.png", st.zeros{2, 2}, nil, "not float64", "range", "colormap")
    scratch.refuses_to_save("a.jpg", st.zeros({2, 2}, "uint16"), nil, "takes uint8, not uint16")
    scratch.refuses_to_save("a.jpg", bytes(2, 2, 4), nil, "{2, 2, 4}")
    scratch.refuses_to_save("a.jpg", bytes(1, 70000), nil, "65500")
    scratch.refuses_to_save("a.png", bytes(2, 2, 40), nil, "{2, 2, 40}")
    scratch.refuses_to_save("a.png", bytes(4), nil, "{4}")
    scratch.refuses_to_save("a.png", bytes(0, 2), nil, "{0, 2}")
    scratch.refuses_to_save("a.pgm", bytes(2, 2, 3), nil, "PGM takes a shape of {H, W}")
    scratch.refuses_to_save("a.ppm", bytes(2, 2), nil, "PPM takes a shape of {H, W, 3}")
  end)

  -- A sanitizer reserves terabytes of address space.
  if not os.getenv "STRIATE_SANITIZER" then
    it("is not called damaged when its decoder runs out of memory", function()
      local padding = ("\0"):rep(100000)
      for name, bytes in pairs{
        ["a.png"] = png(90000000, 1, 8, 0, "\0") .. padding,
        ["a.jpg"] = jpeg_start(0xc2, 6000, 5000, 0x11) .. segment(0xda, "\1\1\0\0\0\0") .. padding,
      } do
        local script = ("require 'striate'.load(%q)"):format(scratch.write(name, bytes))
        assert.matches("not enough memory for lib", select(2, helpers.run_lua(script, "ulimit -v 200000;")))
      end
    end)
  end

  it("loads under another picture format's extension", function()
    for _, format in ipairs{"pbm", "pgm", "png", "jpg"} do
      local bytes = st.encode(st.eye(9, "bool"), format)
      for _, extension in ipairs{"pbm", "pgm", "ppm", "pnm", "png", "jpg", "jpeg", "jfif"} do
        files.assert_identical(st.decode(bytes, format), scratch.load("a." .. extension, bytes))
      end
    end
  end)

  it("under any other extension, or a wrong format, gets an error that names its format", function()
    local bytes = scratch.saved("a.png", st.zeros({2, 2}, "uint8"))
    for _, name in ipairs{"a.npy", "a.csv"} do scratch.refuses(name, bytes, nil, 'format = "png"') end
    for _, format in ipairs{"jpg", "ppm"} do
      scratch.refuses("a.png", bytes, {format = format}, 'format = "png"')
    end
    for _, name in ipairs{"a.jpg", "a.ppm", "a.png"} do
      scratch.refuses(name, "<html>\nNot found", nil, "it is not a", "image")
    end
  end)
end)

describe("a large PNG", function()
  it("keeps every pixel, and shrinks as far as its kind of picture allows", function()
    local rng = st.random(5)
    local noise = rng:integers(0, 255, {400, 200, 3}, "uint8")
    local grainy = rng:integers(0, 7, {400, 200, 3}, "uint8"):cumsum(2):astype "uint8"
    local repeated = noise:narrow(2, 1, 10):tile{1, 20, 1}
    for picture, share in pairs{[noise] = 1.01, [grainy] = 0.42, [repeated] = 0.09, [noise:transpose(1, 2)] = 1.01} do
      local bytes = st.encode(picture, "png")
      assert.tensor_equal(picture, st.decode(bytes, "png"))
      assert.is_true(#bytes < share * picture:size(), #bytes / picture:size())
    end
  end)
end)

devices.describe_each("colormap", function(device)
  local LOW, MIDDLE, HIGH, BLACK = {68, 1, 84}, {33, 145, 140}, {253, 231, 37}, {0, 0, 0}

  local function colours(values, settings)
    local dtype = devices.has_fp64(device) and "float64" or "float32"
    local picture = st.tensor({values}, {dtype = dtype, device = device}):colormap(settings)
    assert.equal("uint8", picture:dtype())
    assert.equal(device, picture:device())
    return picture[1]
  end

  it("spans the finite values, and paints NaN black", function()
    assert.tensor_equal({LOW, MIDDLE, HIGH, BLACK, HIGH, LOW}, colours{2, 3, 4, 0 / 0, 1 / 0, -1 / 0})
  end)

  it("clamps to the ends that it is given, and blends between stops", function()
    assert.tensor_equal({LOW, {70, 23, 104}, MIDDLE, HIGH}, colours({-5.0, 1, 8, 99}, {low = 0, high = 16}))
    assert.tensor_equal({HIGH, HIGH}, colours({5.0, 6}, {high = 1}))
    assert.tensor_equal({LOW, LOW}, colours({5.0, 6}, {low = 9}))
  end)
end)

describe("colormap", function()
  it("takes any dtype and view, and any range", function()
    local expected = st.colormap(st.tensor{{0, 1}, {1, 1}})
    for _, dtype in ipairs(helpers.dtypes) do
      assert.tensor_equal(expected, st.ones({2, 2}, dtype):flatten():slice{2, 4}:pad{{1, 0}}:reshape{2, 2}:colormap())
    end
    assert.tensor_equal(expected, st.colormap(st.tensor{{-1e308, 1e308}, {1e308, 1e308}}))
    assert.tensor_equal(expected, st.colormap(st.tensor{{0, 5e-324}, {5e-324, 5e-324}}))
    assert.tensor_equal({{{68, 1, 84}}}, st.colormap(st.tensor{{7}}))
    assert.tensor_equal({{{0, 0, 0}}}, st.colormap(st.tensor{{0 / 0}}))
    assert.same({0, 2, 3}, st.colormap(st.zeros{0, 2}):shape())
  end)

  it("is within a level of the exact blend, in every band of a large picture", function()
    local places = st.linspace(0, 1, 500 * 601):reshape{500, 601}
    local stops = st.colormap(st.range(0, 8):unsqueeze(1))[1]:astype "float64"
    local lower = (places * 8):floor():clamp(0, 7)
    local share, index = (places * 8 - lower):unsqueeze(3), lower:astype "int64"
    local exact = stops[index + 1] * (1 - share) + stops[index + 2] * share
    assert.tensor_close(exact, places:colormap():astype "float64", {atol = 0.85, rtol = 0})
  end)

  it("fills out, also where that holds the source", function()
    local out = files.noise({4, 5, 3}, "uint8")
    local expected = out:select(3, 1):colormap()
    assert.equal(out, out:select(3, 1):colormap{out = out})
    assert.tensor_equal(expected, out)
  end)

  it("refuses other ranks and empty ranges", function()
    helpers.raises(function() st.colormap(st.zeros{3}) end, "colormap", "2 axes", "{3}")
    helpers.raises(function() st.colormap(st.eye(2), {low = 2, high = 2}) end, "below high")
    helpers.raises(function() st.colormap(st.eye(2), {low = 0 / 0}) end, "low must be finite")
  end)
end)
