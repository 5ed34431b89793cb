local st = require "striate"
local helpers = require "spec.support.helpers"
require "striate.assertions"

local packet, raises = st.packet, helpers.raises

describe("st.packet #math", function()
  it("starts on the best architecture that runs here", function()
    local archs = packet.archs()
    assert.equal("plain", archs[1])
    assert.equal(os.getenv "STRIATE_ARCH" or archs[#archs], packet.arch())
    -- An emulated run says what it must find.
    assert.equal(os.getenv "STRIATE_EXPECTED_ARCHS" or table.concat(archs, ","), table.concat(archs, ","))
    helpers.each_arch(function(arch) assert.equal(arch, packet.arch()) end)
  end)

  it("refuses an architecture that is unknown or foreign", function()
    local foreign = packet.archs()[2] == "neon" and "sse2" or "neon"
    raises(function() packet.set_arch "avx9" end, "unknown architecture 'avx9'")
    raises(function() packet.set_arch(foreign) end, "cannot run '" .. foreign)
  end)

  it("knows the lanes and alignment of every architecture", function()
    local known = {plain = {1, 16}, sse2 = {4, 16}, neon = {4, 16}, avx2 = {8, 32}, avx512 = {16, 64}}
    for arch, facts in pairs(known) do
      assert.same(facts, {packet.lanes("float32", arch), packet.align_bytes(arch)})
    end
    assert.equal(packet.lanes("uint8", packet.arch()), packet.lanes "uint8")
  end)

  it("rounds counts to the alignment #integers", function()
    assert.equal(8, packet.upper_align(5, "float32", "sse2"))
    assert.equal(4, packet.lower_align(5, "float32", "sse2"))
    assert.equal(32, packet.upper_align(32, "uint8", "avx2"))
    raises(function() packet.upper_align(math.maxinteger, "uint8") end, "overflows")
    raises(function() packet.lower_align(-1, "uint8") end, "must not be negative")
  end)

  it("checks the alignment of byte counts and of rows", function()
    assert.is_true(packet.check_align(48, "sse2"))
    assert.is_false(packet.check_align(48, "avx2"))
    local rows = st.zeros({3, 12}, "float32")
    assert.is_true(packet.check_align(rows, "sse2"))
    assert.is_false(packet.check_align(rows, "avx2"))
    assert.is_false(packet.check_align(rows:narrow(2, 2, 4), "sse2"))
    assert.is_true(packet.check_align(st.tensor{1}, "avx512"))
  end)

  it("starts pitched rows on cache lines", function()
    local pitched = st.full({2, 3, 17}, 2, {dtype = "float32", pitched = true})
    assert.equal(128, pitched:pitch())
    assert.same({96, 32, 1}, pitched:strides())
    assert.is_true(packet.check_align(pitched, "avx2"))
    assert.equal(204, pitched:sum())
    assert.equal(68, pitched:copy():pitch())
  end)
end)

describe("STRIATE_ARCH", function()
  it("overrides the default, or fails by name", function()
    local script = "io.write(require 'striate'.packet.arch())"
    assert.same({true, "plain"}, {helpers.run_lua(script, "STRIATE_ARCH=plain")})
    assert.matches("STRIATE_ARCH: unknown architecture 'mmx'", select(2, helpers.run_lua(script, "STRIATE_ARCH=mmx")))
  end)
end)
