require "striate.assertions"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

local two_to = helpers.two_to
local npy, header = files.npy, files.npy_header
local SHAPES = {{}, {0}, {5}, {3, 0}, {2, 3, 4}, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2}}
local SIX = ("<i2"):rep(6):pack(1, 2, 3, 4, 5, 6)

local function every_kind(has_bfloat16)
  local tensors = {}
  for _, dtype in ipairs(helpers.dtypes) do
    for i, shape in ipairs(SHAPES) do
      if has_bfloat16 or dtype ~= "bfloat16" then
        tensors[dtype .. "/é " .. i] = files.noise(shape, dtype)
      end
    end
  end
  return tensors
end

local function assert_same_tensors(expected, actual)
  for name, tensor in pairs(expected) do files.assert_identical(tensor, actual[name]) end
  for name in pairs(actual) do assert.is_not_nil(expected[name], name) end
end

describe("npy", function()
  local scratch = files.scratch()

  it("keeps every dtype and shape", function()
    for _, tensor in pairs(every_kind(false)) do
      files.assert_identical(tensor, scratch.round_trip("a.npy", tensor))
    end
  end)

  it("writes the header that NumPy expects, with the data on a multiple of 64 bytes", function()
    local bytes = scratch.saved("a.npy", st.range(1, 6, "int16"))
    assert.equal("\x93NUMPY\1\0v\0" .. header("'<i2'", "(6,)"), bytes:match "^(.-}) +\n")
    assert.equal(SIX, bytes:sub(129))
  end)

  it("writes any true as 1", function()
    assert.equal("\0\1\1", scratch.saved("a.npy", st.frombytes("\0\1\7", "bool", {3})):sub(-3))
  end)

  it("loads Fortran order, versions 2 and 3, and Python 2's lengths", function()
    for version = 1, 3 do
      for _, mmap in ipairs{false, true} do
        local file = npy(header("'<i2'", "(2, 3)", "True"), SIX, version)
        assert.tensor_equal({{1, 3, 5}, {2, 4, 6}}, scratch.load("a.npy", file, {mmap = mmap}))
      end
    end
    assert.tensor_equal({1, 2}, scratch.load("a.npy", npy(header("'<i2'", "(2L,)"), SIX)))
    local reordered = '{"shape":(3,2),"fortran_order":False,"descr":"=i2"}'
    assert.tensor_equal({{1, 2}, {3, 4}, {5, 6}}, scratch.load("a.npy", npy(reordered, SIX)))
  end)

  it("loads big-endian data", function()
    for descr, layout in pairs{i2 = ">i2i2", u4 = ">I4I4", f4 = ">ff", f8 = ">dd"} do
      local file = npy(header("'>" .. descr .. "'", "(2,)"), layout:pack(1, 258))
      assert.tensor_equal({1, 258}, scratch.load("a.npy", file))
      scratch.refuses("a.npy", file, {mmap = true}, "byte-swapped")
    end
  end)

  it("refuses by name what no tensor can hold", function()
    for descr, word in pairs{
      ["'<c32'"] = "long double complex", ["[('a', '<i4')]"] = "structured", ["'|O'"] = "ragged or pickled",
      ["'<U3'"] = "string", ["'<M8[ns]'"] = "datetime", ["'<f16'"] = "long double",
    } do
      scratch.refuses("a.npy", npy(header(descr, "(1,)"), ("\0"):rep(16)), nil, word)
    end
    scratch.refuses("a.npy", "\x80\4\x95 a pickle", nil, "pickle")
    scratch.refuses_to_save("b.npy", st.zeros({1}, "bfloat16"), nil, "bfloat16", "safetensors")
  end)

  it("refuses a malformed header", function()
    for text, word in pairs{
      [header("'<i2'", "(-1,)")] = "shape",
      [header("'<i2'", "(2 3)")] = "shape",
      [header("'<i2'", "(99999999999999999999,)")] = "int64",
      [header("'<i2'", "(4294967296, 4294967296)")] = "4294967296",
      [header("'<i2'", "(" .. ("1,"):rep(17) .. ")")] = "16 axes",
      [header("'<i2'", "(1,)", "print()")] = "fortran_order",
      ["{'descr': '<i2', 'shape': (1,)}"] = "not a dictionary",
      ["{'descr': '<i2', 'descr': '<i2'}"] = "unexpected key",
    } do
      scratch.refuses("a.npy", npy(text, SIX), nil, word)
    end
    scratch.refuses("a.npy", npy("", "", 4), nil, "version 4.0")
    scratch.refuses("a.npy", "\x93NUMPY\2\0\xff\xff\xff\xff{", nil, "4294967295 bytes")
    scratch.refuses("a.npy", npy(header("'<f8'", "(1000000000000,)"), SIX), nil, "truncated",
      "8000000000000 bytes")
  end)

  it("reads data that is too misaligned to map, and keeps it read-only", function()
    local file = ("<c8s2"):pack("\x93NUMPY\1\0", header("'<i2'", "(2,)")) .. SIX
    assert.tensor_equal({1, 2}, scratch.load("a.npy", file))
    local loaded = scratch.load("a.npy", file, {mmap = true})
    assert.tensor_equal({1, 2}, loaded)
    helpers.raises(function() loaded:fill(0) end, "read-only")
  end)
end)

-- An archive of one stored member, with every size and offset in ZIP64 fields.
local function zip64(name, data, claimed_size)
  local sizes = ("<I8I8"):pack(claimed_size or #data, #data)
  local function entry(extra)
    return ("<I2I2I2I4I4I4I4I2I2"):pack(45, 0, 0, 0, files.crc32(data), 0xffffffff, 0xffffffff,
      #name, #extra + 4), name .. ("<I2s2"):pack(1, extra)
  end
  local member = "PK\3\4" .. table.concat{entry(sizes)} .. data
  local fixed, varying = entry(sizes .. ("<I8"):pack(0))
  local directory = "PK\1\2\45\0" .. fixed .. ("\0"):rep(10) .. "\xff\xff\xff\xff" .. varying
  return member .. directory
    .. ("<c4I8I2I2I8I8I8I8I8"):pack("PK\6\6", 44, 45, 45, 0, 1, 1, #directory, #member)
    .. ("<c4I4I8I4"):pack("PK\6\7", 0, #member + #directory, 1)
    .. "PK\5\6\0\0\0\0" .. ("\xff"):rep(12) .. "\0\0"
end

describe("npz", function()
  local scratch = files.scratch()
  local member = npy(header("'<i2'", "(6,)"), SIX)

  it("keeps every dtype and shape, packed or not", function()
    local tensors = every_kind(false)
    assert_same_tensors(tensors, scratch.round_trip("a.npz", tensors))
    assert_same_tensors(tensors, scratch.round_trip("a.npz", tensors, {compress = true}))
  end)

  it("packs only on request", function()
    local zeros = {zeros = st.zeros{10000}}
    assert.is_true(#scratch.saved("a.npz", zeros) > 80000)
    assert.is_true(#scratch.saved("a.npz", zeros, {compress = true}) < 1000)
  end)

  it("is the same file in every time zone", function()
    local script = ("local st = require 'striate' st.save(%q, {x = st.eye(2)})"):format(scratch.path "b.npz")
    for _, zone in ipairs{"TZ=EAST-9", "TZ=WEST+8"} do
      assert(helpers.run_lua(script, zone))
      assert.equal(scratch.saved("a.npz", {x = st.eye(2)}), helpers.read_file(scratch.path "b.npz"))
    end
  end)

  it("loads an archive that is empty, or ZIP64", function()
    assert.same({}, scratch.load("a.npz", "PK\5\6" .. ("\0"):rep(18)))
    assert.same({}, scratch.round_trip("a.npz", {}))
    assert.tensor_equal({1, 2, 3, 4, 5, 6}, scratch.load("a.npz", zip64("x.npy", member)).x)
  end)

  it("keeps a member of more than 4 GB, and one that lies beyond it #slow", function()
    local row = st.range(1, two_to(17))
    local rows = row:broadcast_to{4100, #row}
    st.save(scratch.path "a.npz", {large = rows, last = row})
    local loaded = st.load(scratch.path "a.npz")
    assert.is_true(st.equal(rows, loaded.large))
    loaded.large:free()
    assert.tensor_equal(row, loaded.last)
  end)

  it("names the member at fault", function()
    scratch.refuses("a.npz", zip64("x.npy", npy(header("'|O'", "(1,)"), "")), nil, "'x'", "pickled")
    scratch.refuses("a.npz", zip64("notes.txt", "some words"), nil, "'notes.txt'", "not a NumPy")
    scratch.refuses("a.npz", zip64("x.npy", member, two_to(40)), nil, "'x'", "claims 1099511627776")
    scratch.refuses("a.npz", zip64("x.npy", member):gsub("\5%z\6%z", "\5\0\7\0"), nil, "'x'", "CRC")
  end)

  it("passes over a member that is no tensor when names leaves it out", function()
    for _, bytes in ipairs{zip64("x.npy", npy(header("'|O'", "(1,)"), "")), zip64("x", "some words")} do
      scratch.refuses("a.npz", bytes, nil, "'x'", "setting names")
      assert.same({}, scratch.load("a.npz", bytes, {names = {}}))
    end
  end)

  it("takes only a table of tensors under string keys", function()
    local one = st.ones{1}
    scratch.refuses_to_save("a.npz", one, nil, "must be a table of tensors")
    scratch.refuses_to_save("a.npz", {one}, nil, "name must be a string, got 1")
    scratch.refuses_to_save("a.npz", {x = 1}, nil, "'x' must be a tensor")
    scratch.refuses_to_save("a.npz", {["\xff"] = one}, nil, "UTF-8")
    scratch.refuses_to_save("a.npz", {["a\0b"] = one}, nil, "zero byte")
    scratch.refuses_to_save("a.npz", {a = one, b = one:astype "bfloat16"}, nil, "'b'", "bfloat16")
  end)
end)

describe("safetensors", function()
  local scratch = files.scratch()

  local function entry(name, dtype, shape, offsets)
    return ('"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%s]}'):format(name, dtype, shape, offsets)
  end

  local function file(data, ...)
    return ("<s8"):pack("{" .. table.concat({...}, ",") .. "}") .. data
  end

  it("keeps every dtype and shape, aligned for mapping", function()
    local tensors = every_kind(true)
    assert_same_tensors(tensors, scratch.round_trip("a.safetensors", tensors))
    assert_same_tensors(tensors, st.load(scratch.path "a.safetensors", {mmap = true}))
    assert.same({}, scratch.round_trip("b.safetensors", {}))
  end)

  it("loads data that is not aligned, in any order, past metadata", function()
    for padding = 0, 1 do
      local bytes = file("\7" .. SIX, '"__metadata__":{"a":"b"}' .. (" "):rep(padding),
        entry("x", "I16", "2,3", "1,13"), entry("y", "U8", "", "0,1"))
      for _, mmap in ipairs{false, true} do
        assert_same_tensors({x = st.range(1, 6, "int16"):reshape{2, 3}, y = st.tensor(7, "uint8")},
          scratch.load("a.safetensors", bytes, {mmap = mmap}))
      end
    end
  end)

  it("maps what it can, and counts only the misaligned tensors against the limit", function()
    local bytes = file(("\1"):rep(400001), entry("bytes", "U8", "200001", "0,200001"),
      entry("words", "I16", "100000", "200001,400001") .. " ")
    assert.equal(1, #bytes % 2)
    helpers.within_memory(300000, function()
      assert.equal(257, scratch.load("a.safetensors", bytes, {mmap = true}).words:max())
    end)
    helpers.within_memory(100000, function()
      scratch.refuses("a.safetensors", bytes, {mmap = true}, "'words'", "misaligned", "memory limit")
    end)
  end)

  it("loads the named tensors beside one that no dtype holds", function()
    local bytes = file("ab" .. SIX, entry("odd", "F8_E4M3", "2", "0,2"), entry("x", "I16", "6", "2,14"))
    scratch.refuses("a.safetensors", bytes, nil, "'odd'", "F8_E4M3", "setting names")
    assert_same_tensors({x = st.range(1, 6, "int16")}, scratch.load("a.safetensors", bytes, {names = {"x"}}))
    scratch.refuses("a.safetensors", bytes:sub(1, -2), {names = {}}, "truncated")
    assert.same({}, st.metadata(scratch.write("a.safetensors", bytes)))
  end)

  it("loads zero bytes in metadata and names, and tells them from what looks alike", function()
    local bytes = file(SIX, [["__metadata__":{"k\u0000":"a\u0000b\u00010","\\u0000":"\\\u0001"}]],
      entry([[x\u0000]], "I16", "3", "0,6"), entry([[x\u00010]], "I16", "3", "6,12"))
    assert_same_tensors({["x\0"] = st.range(1, 3, "int16"), ["x\0010"] = st.range(4, 6, "int16")},
      scratch.load("a.safetensors", bytes))
    assert.same({["k\0"] = "a\0b\0010", ["\\u0000"] = "\\\1"}, st.metadata(scratch.path "a.safetensors"))
    assert.tensor_equal({1, 2, 3}, st.load(scratch.path "a.safetensors", {names = {"x\0"}})["x\0"])
  end)

  it("keeps any UTF-8 in metadata and names", function()
    local metadata = {format = "pt", [""] = "", ['"é\n\0'] = ("\0\\\1u0000"):rep(700)}
    local tensors = {["a\0b"] = st.ones{2}, ["a\0c"] = st.zeros{1}, a = st.eye(2)}
    assert_same_tensors(tensors, scratch.round_trip("a.safetensors", tensors, {metadata = metadata}))
    assert.same(metadata, st.metadata(scratch.path "a.safetensors"))
    st.save(scratch.path "weights", {}, {format = "safetensors", metadata = metadata})
    assert.same(metadata, st.metadata(scratch.path "weights", {format = "safetensors"}))
  end)

  it("has empty metadata unless it is given some, and takes only strings", function()
    for _, bytes in ipairs{file "", file("", '"__metadata__":null')} do
      assert.same({}, st.metadata(scratch.write("a.safetensors", bytes)))
    end
    for bytes, word in pairs{
      [file("", '"__metadata__":{"n":1}')] = "'n' is not a string",
      [file("", '"__metadata__":[]')] = "not a JSON object",
      [file("", entry("x", "U8", "1", "0,1"))] = "truncated",
    } do
      helpers.raises(function() st.metadata(scratch.write("a.safetensors", bytes)) end, "a.safetensors: ", word)
    end
    helpers.raises(function() st.metadata "spec/fixtures/reals.npy" end, "only safetensors")
    for metadata, word in pairs{
      [{n = 1}] = "metadata 'n' must be a string, got 1", [{"a"}] = "a key of metadata must be a string",
      [{a = "\255"}] = "UTF-8", text = "a table of strings",
    } do
      scratch.refuses_to_save("b.safetensors", {}, {metadata = metadata}, word)
    end
  end)

  it("refuses a header that does not describe the data", function()
    local first = entry("x", "I16", "3", "0,6")
    for bytes, word in pairs{
      [file(SIX, first, entry("y", "I16", "4", "4,12"))] = "'y' overlaps",
      [file(SIX, first, entry("y", "I16", "2", "8,12"))] = "'y' follows a gap",
      [file(SIX, first)] = "6 bytes follow",
      [file(SIX, first, first)] = "duplicate",
      [file(SIX, entry("x", "I16", "7", "0,12"))] = "takes 14 bytes",
      [file(SIX, entry("x", "U8", "1000000000000", "0,1000000000000"))] = "truncated",
      [file(SIX, entry("x", "I16", "-6", "0,12"))] = "{-6}",
      [file(SIX, entry("x", "I16", "6.0", "0,12"))] = "integers",
      [file(SIX, entry("x", "C128", "1", "0,16"))] = "complex",
      [file(SIX, entry("x", "F8_E4M3", "12", "0,12"))] = "F8_E4M3",
      [file(SIX, '"x":1')] = "data_offsets",
      [("<s8"):pack "[]"] = "not a JSON object",
      [("<s8"):pack(("["):rep(5000))] = "not valid JSON",
      [("\xff"):rep(20)] = "100 MB",
    } do
      scratch.refuses("a.safetensors", bytes, nil, word)
    end
    scratch.refuses_to_save("b.safetensors", {__metadata__ = st.ones{1}}, nil, "__metadata__")
  end)
end)

describe("names", function()
  local scratch = files.scratch()

  for _, name in ipairs{"a.npz", "a.safetensors"} do
    it("picks members of " .. name .. ", and needs no memory for the rest", function()
      local a, z = st.range(1, 5), st.eye(3, "uint8")
      local bytes = scratch.saved(name, {a = a, large = st.zeros{100000}, z = z})
      helpers.within_memory(100000, function()
        assert_same_tensors({a = a, z = z}, scratch.load(name, bytes, {names = {"z", "a", "z"}}))
        assert_same_tensors({z = z}, scratch.load(name, bytes, {names = "z"}))
      end)
      scratch.refuses(name, bytes, {names = {"a", "b"}}, "no tensor named 'b'")
      helpers.raises(function() scratch.load(name, bytes, {names = {1}}) end, "names must be a string, got 1")
    end)
  end
end)

describe("mmap", function()
  local scratch = files.scratch()

  for _, name in ipairs{"a.npy", "a.safetensors"} do
    local function wrap(tensor) return name == "a.npy" and tensor or {x = tensor} end
    local function map()
      local value = st.load(scratch.path(name), {mmap = true})
      return name == "a.npy" and value or value.x
    end

    it("reduces " .. name .. " when that is larger than the memory limit", function()
      st.save(scratch.path(name), wrap(st.range(1, 1000000)))
      helpers.within_memory(two_to(20), function()
        helpers.raises(function() st.load(scratch.path(name)) end, name, "memory limit")
        collectgarbage()
        local before = st.memory().used
        local mapped = map()
        assert.equal(before, st.memory().used)
        assert.equal(500000500000, mapped:sum())
        assert.tensor_equal({500000, 500000}, (mapped:histogram{bins = 2}))
      end)
    end)

    it("gives read-only views of " .. name .. " that outlive a save over it", function()
      st.save(scratch.path(name), wrap(st.range(1, 2000)))
      local whole = map()
      local tail = whole:slice{-2, -1}
      helpers.raises(function() tail:fill(0) end, "read-only")
      st.save(scratch.path(name), wrap(tail))
      whole:free()
      assert.tensor_equal({1999, 2000}, tail)
      assert.tensor_equal({1999, 2000}, map())
    end)
  end
end)
