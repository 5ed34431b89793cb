-- What holds for every format.
require "striate.assertions"
local devices = require "spec.support.devices"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

local two_to = helpers.two_to
local FORMATS = {"npy", "npz", "safetensors", "csv", "tsv", "pbm", "pgm", "ppm", "pnm", "png", "jpg", "tif"}

-- A uint8 matrix as a value that the format takes.
local function value_for(format, matrix)
  if format == "npz" or format == "safetensors" then return {x = matrix} end
  if format == "pbm" then return matrix:gt(100) end
  return format == "ppm" and matrix:unsqueeze(3):broadcast_to{#matrix, matrix:size(2), 3} or matrix
end

describe("files", function()
  local scratch = files.scratch()
  local small = files.noise({6, 5}, "uint8")

  local function listing()
    return (select(2, helpers.shell("ls -A " .. scratch.folder)))
  end

  local function in_folder(command)
    local ok, output = helpers.shell(("cd %s && %s"):format(scratch.folder, command))
    assert(ok, output)
    return output
  end

  it("go by extension in any letter case, or by format", function()
    files.assert_identical(small, scratch.round_trip("a.b.NpY", small))
    local bytes = scratch.saved("a.csv", small, {format = "png"})
    files.assert_identical(small, scratch.load("plain", bytes, {format = "PNG"}))
    scratch.refuses("a.txt", bytes, nil, "extension is unknown", "npy, npz")
    scratch.refuses("plain", bytes, nil, "no extension")
    scratch.refuses("a.png", bytes, {format = "gif"}, "unknown format 'gif'")
  end)

  it("take only the settings of their format", function()
    helpers.raises(function() st.load("a.npz", {mmap = true}) end, "unknown setting 'mmap'")
    helpers.raises(function() st.load("a.npy", {mmap = 1}) end, "mmap must be a boolean")
    helpers.raises(function() st.load "a\0.npy" end, "zero byte")
    scratch.refuses_to_save("a.npy", small, {compress = true}, "unknown setting 'compress'")
    scratch.refuses_to_save("a.npy", {1, 2}, nil, "must be a tensor")
  end)

  it("that are missing, empty, directories or pipes are refused", function()
    in_folder "mkdir folder.npy && mkfifo pipe.npy && ln -s loop.npy loop.npy"
    for name, cause in pairs{
      ["none/a.npy"] = "No such file", ["folder.npy"] = "directory", ["pipe.npy"] = "pipe",
      ["loop.npy"] = "symbolic links", [("x"):rep(300) .. ".npy"] = "too long",
    } do
      helpers.raises(function() st.load(scratch.path(name)) end, name, cause)
      helpers.raises(function() st.save(scratch.path(name), small) end, name, cause)
    end
    assert.equal("folder.npy\nloop.npy\npipe.npy\n", listing())
    for _, format in ipairs(FORMATS) do scratch.refuses("a." .. format, "", nil, "empty") end
  end)

  for _, format in ipairs(FORMATS) do
    local name = "a." .. format
    local is_text = format == "csv" or format == "tsv"

    if not is_text then
      it("of " .. format .. " are refused when cut short anywhere", function()
        local bytes = scratch.saved(name, value_for(format, small))
        for length = 1, #bytes - 1 do scratch.refuses(name, bytes:sub(1, length)) end
        scratch.refuses(name, bytes:sub(1, -8), nil, "truncated")
      end)
    end

    it("of " .. format .. " load or are refused with any byte changed, and leak nothing", function()
      local bytes = scratch.saved(name, value_for(format, small))
      helpers.within_memory(two_to(24), function()
        local before = st.memory().used
        for i = 1, #bytes do
          local flipped = files.xor(bytes:byte(i), two_to(i % 8))
          local changed = bytes:sub(1, i - 1) .. string.char(flipped) .. bytes:sub(i + 1)
          local ok, message = pcall(scratch.load, name, changed)
          assert(ok or message:find(name, 1, true), message)
        end
        collectgarbage()
        assert.equal(before, st.memory().used)
      end)
    end)

    it("of " .. format .. " are what encode gives and decode takes", function()
      local value = value_for(format, small:transpose())
      local bytes = st.encode(value, format:upper())
      assert.equal(scratch.saved(name, value), bytes)
      local loaded, decoded = table.pack(st.load(scratch.path(name))), table.pack(st.decode(bytes, format))
      assert.equal(loaded.n, decoded.n)
      if st.is_tensor(value) then
        files.assert_identical(loaded[1], decoded[1])
      else
        files.assert_identical(loaded[1].x, decoded[1].x)
      end
      helpers.raises(function() st.decode("", format) end, "decode: " .. format .. ": the string is empty")
    end)

    it("of " .. format .. " are encoded and decoded within the memory limit", function()
      local value = value_for(format, files.noise({500, 500}, "uint8"))
      local bytes = st.encode(value, format)
      helpers.within_memory(20000, function()
        helpers.raises(function() st.encode(value, format) end, "encode: " .. format, "memory limit")
        helpers.raises(function() st.decode(bytes, format) end, "decode: " .. format, "memory limit")
      end)
    end)

    it("of " .. format .. " respect the memory limit", function()
      st.save(scratch.path(name), value_for(format, st.ones({600, 600}, "uint8")))
      helpers.within_memory(300000, function()
        helpers.raises(function() st.load(scratch.path(name)) end, name, "memory limit")
      end)
    end)

    it("of " .. format .. " stay whole when the disk fills or the saver is killed", function()
      local old = scratch.saved(name, value_for(format, small))
      local script = helpers.quote(([[
        local st = require "striate"
        local steps = st.range(1, 90000)
        local t = (steps * steps %% 251):astype "uint8":reshape%s
        st.save(%q, %s)]]):format(format == "ppm" and "{100, 300, 3}" or "{300, 300}",
        scratch.path(name),
        format == "pbm" and "t:gt(100)" or st.is_tensor(value_for(format, small)) and "t" or "{x = t}"))
      local limited = "ulimit -c 0; ulimit -f 1; " .. helpers.lua .. " -e " .. script
      local _, output = helpers.shell("trap '' XFSZ; " .. limited)
      assert.matches(name .. ": cannot write it: File too large", output, 1, true)
      assert.equal(name .. "\n", listing())
      assert.matches("XFSZ", select(2, helpers.shell(limited .. "; kill -l $?")))
      assert.equal(old, helpers.read_file(scratch.path(name)))
    end)
  end

  it("in strings take the settings of save and load, but for format and mmap", function()
    local text = st.encode(st.eye(2), "csv", {columns = {"a", "b"}})
    local values, names = st.decode(text, "csv", {columns = {"b"}, dtype = "int8"})
    files.assert_identical(st.tensor({{0}, {1}}, "int8"), values)
    assert.same({"b"}, names)
    local packed = st.encode({x = st.zeros{9000}, y = small}, "npz", {compress = true})
    assert.is_true(#packed < 1000)
    assert.is_nil(st.decode(packed, "npz", {names = {"y"}}).x)
    helpers.raises(function() st.decode(packed:sub(1, -9), "npz") end, "decode: npz: ", "truncated")
    helpers.raises(function() st.decode(text, "npy", {mmap = true}) end,
      "unknown setting 'mmap' (this call takes none)")
    helpers.raises(function() st.encode(small, "npy", {format = "png"}) end, "unknown setting 'format'")
    helpers.raises(function() st.encode(small, "gif") end, "unknown format 'gif'")
    helpers.raises(function() st.encode(small) end, "the format must be a string")
    helpers.raises(function() st.decode(small, "npy") end, "the bytes must be a string")
  end)

  it("in strings are refused at once when they could never fit", function()
    local vast = st.ones{1}:broadcast_to{1000000000, 1000000000}
    helpers.raises(function() st.encode(vast, "npy") end, "not enough memory")
    helpers.raises(function() st.encode({x = vast}, "safetensors") end, "not enough memory")
  end)

  it("name the package to install when a library will not open", function()
    in_folder "touch libspng.so.0 libtiff.so.6 libturbojpeg.so.0 libzip.so.4 libzip.so.5 libjansson.so.4"
    local ok, output = helpers.run_lua(([[
      local st = require "striate"
      local path, t = %q, st.eye(2, "uint8")
      for format, value in pairs{png = t, jpg = t, tif = t, npz = {t = t}, safetensors = {t = t}} do
        print(pcall(st.save, path .. format, value))
      end
      st.save(path .. "npy", t)]]):format(scratch.path "a."), "LD_LIBRARY_PATH=" .. scratch.folder)
    assert(ok, output)
    for _, package in ipairs{"libspng-dev", "libturbojpeg0-dev", "libtiff-dev", "libzip-dev", "libjansson-dev"} do
      assert.matches("install the package " .. package, output, 1, true)
    end
  end)

  it("keep their permissions, and new ones follow the umask", function()
    in_folder "echo old > a.npy && chmod 640 a.npy && echo new > model"
    st.save(scratch.path "a.npy", small)
    st.save(scratch.path "b.npy", small)
    assert.equal("640\n" .. in_folder "stat -c %a model", in_folder "stat -c %a a.npy b.npy")
  end)

  it("are saved through symbolic links, also to a file that is not there yet", function()
    in_folder "mkdir far && ln -s far/step a.npy && ln -s ../real far/step"
    for _, tensor in ipairs{small, small:transpose()} do
      st.save(scratch.path "a.npy", tensor)
      files.assert_identical(tensor, st.load(scratch.path "real", {format = "npy"}))
    end
    in_folder "test -L a.npy && test -L far/step"
  end)

  it("take any view, with no room for a copy of it", function()
    local block = files.noise({3, 700, 500}, "int16")
    for _, view in ipairs{
      block:permute{3, 1, 2}, block:flip(2):slice({}, {}, {1, -1, 2}), block:pad{{1, 0}, {0, 3}, {2, 2}},
      block:flatten():flip(1), block[1][1]:broadcast_to{2000, 500}, block:permute{1, 3, 2}:merge(2, 3),
    } do
      helpers.within_memory(two_to(16), function()
        for _, format in ipairs{"npy", "npz", "safetensors"} do
          os.remove(scratch.path("a." .. format))
          st.save(scratch.path("a." .. format), value_for(format, view))
        end
      end)
      files.assert_identical(view, st.load(scratch.path "a.npy"))
      files.assert_identical(view, st.load(scratch.path "a.npz").x)
      files.assert_identical(view, st.load(scratch.path "a.safetensors").x)
    end
  end)

  devices.describe_each("a saved view", function(device)
    it("gives the same file as its copy", function()
      local view = small:to(device):transpose()
      for _, format in ipairs(FORMATS) do
        assert.equal(scratch.saved("a." .. format, value_for(format, small:transpose():copy())),
          scratch.saved("a." .. format, value_for(format, view)))
      end
    end)
  end)

  it("are read by several threads #threads", function()
    local large = st.range(1, 1500000)
    helpers.with_threads(4, function()
      files.assert_identical(large, scratch.round_trip("a.npy", large))
    end)
  end)
end)

-- These were written by the first release. They stay as they are, so that its files always open.
describe("a file of the first release", function()
  local function load(name, settings) return st.load("spec/fixtures/" .. name, settings) end
  local reals = st.tensor{{0.1, -1 / 3, 1e300}, {5e-324, 0 / 0, -1 / 0}}
  local counts = st.tensor({{0, 1, 258}, {4660, 65534, 65535}}, "uint16")
  local colours = st.range(0, 17):mul(15):astype "uint8":reshape{2, 3, 3}

  it("opens as npy, npz and safetensors", function()
    assert.tensor_equal(reals, load "reals.npy")
    for _, name in ipairs{"stored.npz", "packed.npz", "both.safetensors"} do
      assert.tensor_equal(reals, load(name).reals)
      assert.tensor_equal(counts, load(name)["layer/é"])
    end
    assert.tensor_equal(reals, load("both.safetensors", {mmap = true}).reals)
  end)

  it("opens as CSV and TSV", function()
    for name, expected in pairs{
      ["reals.csv"] = {"=sum", 'a, "b"', "2024"}, ["reals.tsv"] = {"", "NA", "'é"},
    } do
      local values, names = load(name)
      assert.tensor_equal(reals, values)
      assert.same(expected, names)
    end
    assert.tensor_equal(counts, (load("counts.csv", "uint16")))
  end)

  it("opens as a picture", function()
    for _, name in ipairs{"counts.pgm", "counts.png"} do assert.tensor_equal(counts, load(name)) end
    for _, name in ipairs{"colours.ppm", "colours.png"} do assert.tensor_equal(colours, load(name)) end
    assert.tensor_close(colours, load "colours.jpg", {atol = 3})
  end)
end)
