-- What the specs of file formats share.
local busted = require "busted"
local helpers = require "spec.support.helpers"
local assert = require "luassert"
local st = require "striate"

local files = {}

-- Gives each spec of the enclosing block an empty folder, and returns ways to use it.
function files.scratch()
  local scratch = {}
  busted.before_each(function()
    scratch.folder = assert(select(2, helpers.shell "mktemp -d"):match "^/[^\n]+")
  end)
  busted.after_each(function() helpers.shell("rm -rf " .. helpers.quote(scratch.folder)) end)

  function scratch.path(name)
    return scratch.folder .. "/" .. name
  end

  -- Removing first spares the disk the flush that some file systems make of a rewritten file.
  function scratch.write(name, contents)
    os.remove(scratch.path(name))
    helpers.write_file(scratch.path(name), contents)
    return scratch.path(name)
  end

  function scratch.load(name, contents, settings)
    return st.load(scratch.write(name, contents), settings)
  end

  -- The bytes of a file that holds `value`.
  function scratch.saved(name, value, settings)
    os.remove(scratch.path(name))
    st.save(scratch.path(name), value, settings)
    return helpers.read_file(scratch.path(name))
  end

  function scratch.round_trip(name, value, settings)
    return scratch.load(name, scratch.saved(name, value, settings))
  end

  -- Asserts an error of one line that names the file and has each of the pieces.
  function scratch.refuses(name, contents, settings, ...)
    local message = helpers.raises(function() scratch.load(name, contents, settings) end,
      "load: " .. scratch.path(name) .. ": ", ...)
    assert.is_nil(message:find "\n", message)
  end

  function scratch.refuses_to_save(name, value, settings, ...)
    helpers.raises(function() st.save(scratch.path(name), value, settings) end, ...)
    assert.is_nil(io.open(scratch.path(name)))
  end

  return scratch
end

-- A tensor whose bytes follow no pattern that a codec would find.
function files.noise(shape, dtype)
  local count = st.zeros(shape, dtype):nbytes()
  local steps = st.range(1, count)
  local bytes = ((steps * steps * 2654435761):idiv(65536) % 251):astype "uint8"
  if dtype == "bool" then return bytes:gt(125):reshape(shape) end
  return st.frombytes(bytes:tobytes(), dtype, shape)
end

function files.assert_identical(expected, actual)
  assert.equal(expected:dtype(), actual:dtype())
  assert.same(expected:shape(), actual:shape())
  assert.is_true(expected:tobytes() == actual:tobytes(), "the bytes differ")
end

-- An .npy file with any header.
function files.npy(header, data, version)
  local layout = (version or 1) == 1 and "<c6BBs2" or "<c6BBs4"
  local padding = -(#layout:pack("", 0, 0, header) + 1) % 16
  return layout:pack("\x93NUMPY", version or 1, 0, header .. (" "):rep(padding) .. "\n") .. data
end

function files.npy_header(descr, shape, fortran_order)
  return ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }"):format(
    descr, fortran_order or "False", shape)
end

local xor = helpers.operator "a ~ b" or helpers.operator "bit.bxor(a, b) % 2 ^ 32"
files.xor = xor

-- The checksum of ZIP and PNG.
function files.crc32(bytes)
  local crc = 0xffffffff
  for i = 1, #bytes do
    crc = xor(crc, bytes:byte(i))
    for _ = 1, 8 do crc = xor(math.floor(crc / 2), crc % 2 * 0xedb88320) end
  end
  return 0xffffffff - crc
end

return files
