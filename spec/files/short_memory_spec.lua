-- A valid file must never be blamed when memory is short, whichever library ran out of it.
local helpers = require "spec.support.helpers"

-- Repeats a call with allocations failing from its first on, then from its second on, and so on.
local SWEEP = [[
  local st = require "striate"
  local fail_allocations = assert(package.loadlib(%q, "fail_allocations"))
  local t = (st.range(1, 40000) * 7919 %% 251):astype "uint8":reshape{200, 200}:transpose()
  local function fixture(name)
    local file = assert(io.open("spec/fixtures/" .. name, "rb"))
    return file:read "a", file:close()
  end
  local run, arguments = (function() %s end)()
  local function call()
    local result = run(table.unpack(arguments))
    result = type(result) == "table" and result.x or result
    return st.is_tensor(result) and result:tobytes() or result
  end
  local expected = call()
  local errors = 0
  for successes = 0, math.huge do
    local ok, result, has_failed = fail_allocations(successes, call)
    if ok then
      assert(result == expected, "the result is wrong")
    else
      assert(result:find "not enough memory", result)
      errors = errors + 1
    end
    if not has_failed then break end
  end
  io.write(errors)]]

local CALLS = {
  {"reads npz", [[st.decode, {st.encode({x = t, ["é"] = t[1]}, "npz", {compress = true}), "npz"}]]},
  {"writes npz", [[st.encode, {{x = t, ["é"] = t[1]}, "npz", {compress = true}}]]},
  {"reads safetensors",
    [[st.decode, {st.encode({x = t}, "safetensors", {metadata = {a = ("b"):rep(3000)}}), "safetensors"}]]},
  {"writes safetensors", [[st.encode, {{x = t}, "safetensors", {metadata = {a = "b"}}}]]},
  {"reads PNG", [[st.decode, {st.encode(t, "png"), "png"}]]},
  {"writes PNG", [[st.encode, {t, "png", {range = {0, 99}}}]]},
  {"turns a PNG", [[st.load, {"spec/fixtures/turned.png", {orient = true}}]]},
  {"reads JPEG", [[st.load, {"spec/fixtures/progressive.jpg"}]]},
  {"reads a faulty JPEG", [[st.decode, {fixture "progressive.jpg":gsub("\255\219", "\0%0"), "jpg"}]]},
  {"turns a JPEG", [[st.load, {"spec/fixtures/cmyk.jpg", {orient = true}}]]},
  {"reads TIFF", [[st.load, {"spec/fixtures/big_tiled.tif", {page = 2}}]]},
  {"reads a TIFF of JPEG", [[st.load, {"spec/fixtures/jpeg.tif"}]]},
  {"reads a TIFF of LZW", [[st.load, {"spec/fixtures/lzw.tif"}]]},
  {"reads a TIFF of a fax", [[st.load, {"spec/fixtures/fax.tif"}]]},
  {"writes TIFF", [[st.encode, {t, "tif", {compress = true}}]]},
  {"writes JPEG", [[st.encode, {t, "jpg"}]]},
}

-- A sanitizer has a malloc of its own, which cannot be replaced.
if os.getenv "STRIATE_SANITIZER" then return end

describe("a shortage of memory", function()
  local library = helpers.build .. "/failing_malloc.so"

  for _, call in ipairs(CALLS) do
    it("is named as the cause wherever it strikes a call that " .. call[1], function()
      local ok, output = helpers.run_lua(SWEEP:format(library, "return " .. call[2]),
        "LD_PRELOAD=" .. helpers.quote(library))
      assert(ok, output)
      assert.is_true(tonumber(output) > 0, output)
    end)
  end

  it("cannot strike a block of a filtered stream", function()
    local ok, output = helpers.run_lua(([[
      local st = require "striate"
      local sections, taps, block = st.signal.butter(6, 0.1), st.ones{2000}, st.ones({2, 256}, "float32")
      local first, second = {state = st.zeros{3, 2, 2}, out = block}, {state = st.zeros{2, 1999}, out = block}
      local function filter()
        st.signal.sosfilt(sections, block, first)
        st.signal.lfilter(taps, taps, block, second)
      end
      filter()
      print(package.loadlib(%q, "fail_allocations")(0, filter))]]):format(library),
      "LD_PRELOAD=" .. helpers.quote(library))
    assert.same({true, "true\tnil\tfalse\n"}, {ok, output})
  end)

  -- These libraries crash if malloc fails, so they must not be called when it might.
  it("is named as the cause before a sound's library can run out", function()
    local ok, output = helpers.run_lua([[
      local st = require "striate"
      local calls, filler = {}, {}
      for _, format in ipairs{"wav", "flac", "ogg", "mp3"} do
        calls[#calls + 1] = {st.load, "spec/fixtures/tones." .. format}
        if format ~= "mp3" then calls[#calls + 1] = {st.encode, st.zeros{2, 900}, format, {rate = 8000}} end
      end
      for _, call in ipairs(calls) do assert(pcall(table.unpack(call))) end
      repeat
        local fits, block = pcall(st.empty, {8 << 20}, "uint8")
        filler[#filler + 1] = block
      until not fits
      for _, call in ipairs(calls) do print(select(2, pcall(table.unpack(call)))) end]], "ulimit -v 400000;")
    assert(ok, output)
    assert.equal(7, select(2, output:gsub("not enough memory for the sound's codec", "")), output)
  end)
end)
