require "striate.assertions"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

local TAGS = {
  width = 256, height = 257, bits = 258, compression = 259, photometric = 262, fill_order = 266, offsets = 273,
  orientation = 274, samples = 277, strip_rows = 278, counts = 279, planar = 284, palette = 320, tile_width = 322,
  tile_height = 323, inks = 332, extras = 338, format = 339, depth = 32997,
}
local WHITE_IS_ZERO, RGB, PALETTE, CMYK, PREMULTIPLIED, ALPHA = 0, 2, 3, 5, 1, 2
local SAMPLE_FORMATS = {u = 1, i = 2, f = 3}

-- A TIFF of some pages. A page lists its strips or tiles, and has tags by name or number, in which false is absence.
local function tiff(pages, order)
  order = order or "<"
  local bytes, link = (order == "<" and "II*\0" or "MM\0*") .. "\0\0\0\0", 4
  local function append(data)
    bytes = bytes .. data
    return #bytes - #data
  end
  for _, page in ipairs(type(pages[1]) == "table" and pages or {pages}) do
    local tags, entries = {width = 2, height = 1, bits = 8, photometric = 1, offsets = {}, counts = {}}, {}
    for i, block in ipairs(page) do tags.offsets[i], tags.counts[i] = append(block), #block end
    for name, value in pairs(page) do tags[name] = type(value) ~= "string" and value or nil end
    for name, values in pairs(tags) do
      values = type(values) == "table" and values or {values}
      local packed = {}
      for i, value in ipairs(values) do packed[i] = (order .. "I4"):pack(value) end
      local data = table.concat(packed)
      local field = #values > 1 and (order .. "I4"):pack(append(data)) or data
      entries[#entries + 1] = (order .. "I2I2I4"):pack(TAGS[name] or name, 4, #values) .. field
    end
    table.sort(entries, function(a, b) return (order .. "I2"):unpack(a) < (order .. "I2"):unpack(b) end)
    local start = append((order .. "I2"):pack(#entries) .. table.concat(entries) .. "\0\0\0\0")
    bytes, link = bytes:sub(1, link) .. (order .. "I4"):pack(start) .. bytes:sub(link + 5), #bytes - 4
  end
  return bytes
end

local function decode(page, settings)
  return st.decode(tiff(page), "tif", settings)
end

local function fixture(name)
  return helpers.read_file("spec/fixtures/" .. name .. ".tif")
end

local FIXTURES = {"lzw", "packbits", "jpeg", "fax", "big_tiled"}
local ramp = (st.range(0, 19):unsqueeze(2) * 4 + st.range(0, 29) * 3):astype "uint8"
local colours = st.stack({ramp, 255 - ramp, ramp:idiv(2)}, 3)

describe("loading a TIFF", function()
  local scratch = files.scratch()

  it("takes strips and tiles, whole or in planes, of every dtype in either byte order", function()
    for dtype in ("uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64"):gmatch "%w+" do
      local picture = files.noise({21, 19, 5}, dtype)
      local size = tonumber(dtype:match "%d+") / 8
      for variant = 0, 7 do
        local is_tiled, is_planar, order = variant % 2 == 1, variant % 4 > 1, variant > 3 and ">" or "<"
        local page = {height = 21, width = 19, samples = 5, bits = 8 * size, format = SAMPLE_FORMATS[dtype:sub(1, 1)],
          planar = is_planar and 2 or 1, tile_width = is_tiled and 16, tile_height = is_tiled and 16,
          strip_rows = not is_tiled and 16}
        local stored = st.frombytes(picture:tobytes(), "uint8", {21, 19, 5, size})
        if order == ">" then stored = stored:flip(4) end
        if is_tiled then stored = stored:pad{{0, 11}, {0, 13}, {0, 0}, {0, 0}} end
        for channel = 1, is_planar and 5 or 1 do
          local plane = is_planar and stored:narrow(3, channel, 1) or stored
          for top = 1, 17, 16 do
            local strip = plane:narrow(1, top, math.min(16, #plane - top + 1))
            page[#page + 1] = (is_tiled and strip:narrow(2, 1, 16) or strip):tobytes()
            page[#page + 1] = is_tiled and strip:narrow(2, 17, 16):tobytes() or nil
          end
        end
        files.assert_identical(picture, st.decode(tiff(page, order), "tiff"))
      end
    end
  end)

  it("unpacks LZW, PackBits, JPEG, fax and deflate, and takes BigTIFF", function()
    files.assert_identical(colours, st.load "spec/fixtures/lzw.tif")
    files.assert_identical(ramp:idiv(32) * 32, st.load "spec/fixtures/packbits.tif")
    assert.tensor_close(colours, st.load "spec/fixtures/jpeg.tif", {atol = 6})
    files.assert_identical((ramp % 50):lt(20):astype "uint8" * 255, st.load "spec/fixtures/fax.tif")
    files.assert_identical(colours, st.load "spec/fixtures/big_tiled.tif")
  end)

  it("stretches levels of fewer bits, whose rows start on whole bytes", function()
    assert.tensor_equal({{255, 0, 255}, {0, 255, 0}}, decode{"\191\95", bits = 1, width = 3, height = 2})
    assert.tensor_equal({{255, 0, 0}}, decode{"\1", bits = 1, width = 3, fill_order = 2})
    assert.tensor_equal({{0, 85, 170, 255, 85}}, decode{"\27\64", bits = 2, width = 5})
    assert.tensor_equal({{{17, 51}, {34, 255}}}, decode{"\18", "\63", bits = 4, samples = 2, planar = 2})
    files.assert_identical(st.tensor({{65535, 16, 32776}}, "uint16"), decode{"\255\240\1\128\0", bits = 12, width = 3})
  end)

  it("makes 0 black where it is stored as white", function()
    assert.tensor_equal({{0, 0, 255, 0, 255, 255, 255, 255, 0, 255}},
      decode{"\208\128", width = 10, bits = 1, photometric = WHITE_IS_ZERO})
    assert.tensor_equal({{65534, 0}}, decode{"\1\0\255\255", bits = 16, photometric = WHITE_IS_ZERO})
    assert.tensor_equal({{{254, 2}, {252, 4}}},
      decode{"\1\2\3\4", samples = 2, extras = ALPHA, photometric = WHITE_IS_ZERO})
  end)

  it("looks up a palette, whose entries may have 8 bits", function()
    for _, scale in ipairs{1, 256, 257} do
      local palette = (st.range(1, 12) * 20 * scale):totable()
      files.assert_identical(st.tensor({{{80, 160, 240}, {40, 120, 200}}}, "uint8"),
        decode{"\208", bits = 2, photometric = PALETTE, palette = palette})
    end
    local palette = (st.range(0, 767):idiv(3) * 256):totable()
    assert.tensor_equal({{{1, 86, 171, 7}, {85, 170, 255, 9}}},
      decode{"\3\7\255\9", samples = 2, extras = ALPHA, photometric = PALETTE, palette = palette})
  end)

  it("makes CMYK into RGB, and keeps its alpha", function()
    assert.tensor_equal({{{0, 255, 155}, {204, 0, 204}}},
      decode{"\255\0\100\0\0\255\0\51", samples = 4, photometric = CMYK})
    assert.tensor_equal({{{52428, 0, 52428, 9}}},
      decode{("<HHHHH"):pack(0, 65535, 0, 13107, 9), width = 1, bits = 16, samples = 5, photometric = CMYK})
  end)

  it("undoes premultiplied alpha", function()
    local page = {"\10\20\99\51\0\0\0\0", samples = 4, photometric = RGB, extras = PREMULTIPLIED}
    assert.tensor_equal({{{50, 100, 255, 51}, {0, 0, 0, 0}}}, decode(page))
    page.extras = ALPHA
    assert.tensor_equal({{{10, 20, 99, 51}, {0, 0, 0, 0}}}, decode(page))
    assert.tensor_equal({{{65535, 60000}, {500, 13107}}},
      decode{("<HHHH"):pack(65000, 60000, 100, 13107), bits = 16, samples = 2, extras = PREMULTIPLIED})
    assert.tensor_equal({{{3, 0.5}, {2, 0}}},
      decode{("<ffff"):pack(1.5, 0.5, 2, 0), bits = 32, format = 3, samples = 2, extras = PREMULTIPLIED})
  end)

  it("turns a picture only with orient, and not by an invalid tag", function()
    local stored = {{1, 2, 3}, {4, 5, 6}}
    for tag, upright in pairs{[0] = stored, [3] = {{6, 5, 4}, {3, 2, 1}}, [6] = {{4, 1}, {5, 2}, {6, 3}}} do
      local page = {"\1\2\3\4\5\6", height = 2, width = 3, orientation = tag}
      assert.tensor_equal(stored, decode(page))
      assert.tensor_equal(upright, decode(page, {orient = true}))
    end
  end)

  it("picks a page, or says how many there are", function()
    local bytes = tiff{{"\1\2"}, {"\3\0", width = 1, bits = 16}, {"\4\5"}}
    assert.tensor_equal({{1, 2}}, scratch.load("a.tif", bytes))
    files.assert_identical(st.tensor({{3}}, "uint16"), scratch.load("a.tif", bytes, {page = 2}))
    files.assert_identical(ramp:idiv(32) * 32, st.load("spec/fixtures/big_tiled.tif", {page = 2}))
    scratch.refuses("a.tif", bytes, {page = 4}, "it has 3 pages, so there is no page 4")
    scratch.refuses("a.tif", bytes, {page = 2 ^ 32 + 1}, "it has 3 pages")
    helpers.raises(function() st.decode(bytes, "tif", {page = 0}) end, "page", "at least 1")
    assert.tensor_equal({{3}}, scratch.load("a.tif", bytes:sub(1, -9), {page = 2}))
    scratch.refuses("a.tif", bytes:sub(1, -9), {page = 3}, "truncated")
    scratch.refuses("a.tif", bytes:sub(1, -5) .. bytes:sub(5, 8), {page = 1000000000}, "it has 3 pages")
  end)

  it("goes by the contents of a picture with the wrong extension", function()
    assert.tensor_equal({{1, 2}}, scratch.load("a.png", tiff{"\1\2"}))
    assert.tensor_equal(ramp, scratch.load("a.tif", st.encode(ramp, "png")))
    scratch.refuses("a.tif", st.encode(ramp, "png"), {page = 2}, "it is a png file, so there is no page 2")
    scratch.refuses("a.npy", tiff{"\1\2"}, nil, 'format = "tif"')
    scratch.refuses("a.tif", "<html>", nil, "not a TIFF")
  end)

  it("passes over unknown tags, and a last strip that is counted as whole", function()
    assert.tensor_equal({{1}, {2}, {3}},
      decode{"\1\2", "\3", width = 1, height = 3, strip_rows = 2, counts = {2, 9000}, [65000] = {1, 2, 3}})
  end)

  it("takes a deflated last strip that is padded, and shows no old memory for any other that is too long", function()
    local sevens = "\120\156\99\103\39\13\0\0\32\88\1\81" -- 48 of them
    local page = {sevens, sevens, width = 12, height = 7, strip_rows = 4, compression = 8}
    assert.tensor_equal(st.full({7, 12}, 7, "uint8"), decode(page))
    page = {sevens, sevens, sevens, sevens, width = 40, height = 4, strip_rows = 1, compression = 8}
    st.full({4, 40}, 99, "uint8"):free()
    assert.equal(7, decode(page):max())
  end)

  it("names what it does not support", function()
    for cause, page in pairs{
      ["Lab"] = {samples = 3, photometric = 8}, ["YCbCr"] = {samples = 3, photometric = 6},
      ["raw mosaic"] = {photometric = 32803}, ["photometric 77"] = {photometric = 77},
      ["inks other than CMYK"] = {samples = 4, photometric = CMYK, inks = 2},
      ["Old-style JPEG"] = {compression = 6}, ["scheme 34712"] = {compression = 34712},
      ["complex"] = {bits = 64, format = 6}, ["floats of 24 bits"] = {bits = 24, format = 3},
      ["signed integers of 4 bits"] = {bits = 4, format = 2}, ["a volume"] = {depth = 2},
      ["min-is-white grey with float32"] = {bits = 32, format = 3, photometric = WHITE_IS_ZERO},
      ["premultiplied alpha with int8"] = {samples = 2, format = 2, extras = PREMULTIPLIED},
      ["black or white"] = {photometric = false}, ["too few samples for RGB"] = {photometric = RGB},
    } do
      page[1] = ("\0"):rep(64)
      scratch.refuses("a.tif", tiff(page), nil, cause)
    end
  end)

  it("refuses a file that is cut anywhere", function()
    for _, bytes in ipairs{fixture "lzw", fixture "jpeg", st.encode(ramp, "tif")} do
      for length = 1, #bytes - 1 do
        helpers.raises(function() st.decode(bytes:sub(1, length), "tif") end, "truncated")
      end
    end
    scratch.refuses("a.tif", tiff{"\1", "\2", width = 1, height = 2, strip_rows = 1, offsets = {8, 9000}}, nil,
      "truncated: strip 2")
    scratch.refuses("a.tif", tiff{"\1\2", height = 2, strip_rows = 1}, nil, "strip 2 has no data")
  end)

  it("refuses damaged data, even where its decoder would make up pixels", function()
    for _, name in ipairs(FIXTURES) do
      local bytes = fixture(name)
      local filler = name == "packbits" and "\129" or name == "jpeg" and "\255\217" or "\0"
      scratch.refuses("a.tif", bytes:sub(1, 50) .. filler:rep(20 / #filler) .. bytes:sub(71), nil, "damaged")
    end
  end)

  it("refuses a size that the file cannot hold, before it takes the memory", function()
    helpers.within_memory(1000000, function()
      for _, scheme in ipairs{1, 5, 8, 32773} do
        scratch.refuses("a.tif", tiff{"\1\2", width = 100000, height = 100000, compression = scheme}, nil, "truncated")
      end
      scratch.refuses("a.tif", tiff{"\1\2", tile_width = 32768, tile_height = 32768, compression = 5}, nil, "tile 1")
      scratch.refuses("a.tif", tiff{"\1\2", width = 100000, height = 100000, bits = 1, compression = 4}, nil,
        "memory limit")
    end)
  end)

  it("loads or names the memory limit, however little is left", function()
    for _, name in ipairs(FIXTURES) do
      local bytes, loads = fixture(name), 0
      for room = 100, 6000, 100 do
        helpers.within_memory(room, function()
          local ok, result = pcall(st.decode, bytes, "tif")
          if ok then loads = loads + 1 else assert.matches("not enough memory", result) end
        end)
      end
      assert.is_true(loads > 0 and loads < 60, name)
    end
  end)

  it("counts its tags toward the memory limit, and refuses parts that share their bytes", function()
    local page = {"\1\2", [65000] = st.range(1, 5000):totable()}
    local bytes = tiff(page)
    helpers.within_memory(10000, function() scratch.refuses("a.tif", bytes, nil, "not enough memory") end)
    local shared = {("\1\7\7"):rep(9000), height = 500, strip_rows = 1, compression = 32773,
      offsets = st.full({500}, 8):totable(), counts = st.full({500}, 27000):totable()}
    scratch.refuses("a.tif", tiff(shared), nil, "overlap")
    shared.counts = st.full({500}, 3):totable()
    assert.tensor_equal(st.full({500, 2}, 7, "uint8"), decode(shared))
  end)

  it("prints nothing and loses no memory, whichever byte is wrong", function()
    local script = [[
      local st = require "striate"
      st.set_memory_limit(16000000)
      local refusals = 0
      for name in (%q):gmatch "%%S+" do
        local file = assert(io.open("spec/fixtures/" .. name .. ".tif", "rb"))
        local bytes = file:read "a"
        file:close()
        for at = 1, #bytes do
          local wrong = bytes:sub(1, at - 1) .. string.char((bytes:byte(at) + at) %% 256) .. bytes:sub(at + 1)
          if not pcall(st.decode, wrong, "tif") then refusals = refusals + 1 end
        end
      end
      collectgarbage()
      assert(refusals > 500 and st.memory().used == 0)]]
    assert.same({true, ""}, {helpers.run_lua(script:format(table.concat(FIXTURES, " ")))})
  end)
end)

describe("saving a TIFF", function()
  local scratch = files.scratch()

  it("keeps every bit of 1 to 4 channels, deflated or not", function()
    for _, dtype in ipairs{"uint8", "int8", "uint16", "int16", "float32"} do
      for _, shape in ipairs{{1, 1}, {3, 5, 3}, {301, 233}, {2, 40000, 2}, {7, 9, 4}} do
        local picture = files.noise(shape, dtype)
        files.assert_identical(picture, scratch.round_trip("a.tif", picture))
        files.assert_identical(picture, scratch.round_trip("a.TIFF", picture, {compress = true}))
        files.assert_identical(files.noise(shape, dtype), picture)
      end
    end
  end)

  it("takes a view of many strips, and shrinks a smooth picture", function()
    local smooth = (st.range(1, 900):unsqueeze(2) + st.range(1, 700)):astype "uint16":transpose()
    local bytes = st.encode(smooth, "tif", {compress = true})
    files.assert_identical(smooth, st.decode(bytes, "tif"))
    assert.is_true(#bytes < smooth:nbytes() / 20)
  end)

  it("makes bytes of bools, and of any dtype with a range", function()
    files.assert_identical(st.tensor({{0, 255}}, "uint8"), scratch.round_trip("a.tif", st.tensor{{false, true}}))
    files.assert_identical(st.tensor({{51, 255}}, "uint8"),
      scratch.round_trip("a.tif", st.tensor({{1, 9}}, "float32"), {range = {0, 5}}))
  end)

  it("refuses another dtype or shape", function()
    scratch.refuses_to_save("a.tif", st.eye(2), nil, "int16 or float32, not float64")
    scratch.refuses_to_save("a.tif", st.zeros({2, 2, 5}, "uint8"), nil, "{2, 2, 5}")
    scratch.refuses_to_save("a.tif", st.zeros({0, 2}, "uint8"), nil, "sides of 1")
    local vast = st.ones({1}, "uint8"):broadcast_to{1000000000, 1000000000}
    helpers.raises(function() st.encode(vast, "tif") end, "not enough memory")
  end)

  it("writes BigTIFF past 4 GB #slow", function()
    local row = files.noise({70000}, "uint8")
    st.save(scratch.path "a.tif", row:broadcast_to{62000, 70000})
    local loaded = st.load(scratch.path "a.tif")
    assert.same({62000, 70000}, loaded:shape())
    files.assert_identical(row, loaded[62000])
  end)
end)
