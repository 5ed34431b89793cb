local helpers = require "spec.support.helpers"

local function program(name)
  return helpers.quote(helpers.build .. "/host/" .. name)
end

local function output_of(command)
  local ok, output = helpers.shell(command)
  assert(ok, output)
  return output
end

describe("the host interface", function()
  local tests = output_of(program "tests")
  assert(tests:find "\n", "the C tests are missing")
  for name, description in tests:gmatch "(%S+) ([^\n]+)" do
    it(description, function()
      local command = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0 %s %s"
      assert.equal("passed\n", output_of(command:format(program "tests", name)))
    end)
  end

  it("serves C++ through the shared library", function()
    assert.equal(tostring(6.0) .. "\n", output_of(program "cplusplus"))
  end)
end)

describe("the libraries", function()
  local function symbols(flags, file)
    local names = {}
    local listing = output_of(("nm -P %s %s"):format(flags, helpers.quote(helpers.build .. file)))
    for name in listing:gmatch "([%a_][%w_.]*)%S* %a [^\n]*" do
      if not name:find "^__odr_asan" then names[#names + 1] = name end
    end
    table.sort(names)
    return names
  end

  local version = _VERSION == "Lua 5.1" and "luajit" or _VERSION:sub(5)
  local library = "/lib/libstriate" .. (version == "5.4" and "" or "-" .. version)

  for file, flag in pairs{[library .. ".a"] = "-g", [library .. ".so.0"] = "-D", ["/striate/core.so"] = "-D"} do
    it("export only the public functions from " .. file, function()
      assert.same({
        "luaopen_striate_core", "luaopen_striate_unsafe", "striate_allow_unsafe", "striate_check", "striate_copy",
        "striate_dense", "striate_error", "striate_get", "striate_give", "striate_lend", "striate_preload",
        "striate_push_dlpack", "striate_push_dlpack_versioned", "striate_rebind", "striate_revoke",
        "striate_to_dlpack", "striate_to_dlpack_versioned",
      }, symbols(flag .. " --defined-only", file))
    end)
  end

  it("have no way to print, exit or abort", function()
    local imports = " " .. table.concat(symbols("-D -u", library .. ".so.0"), " ") .. " "
    assert.matches(" pthread_create ", imports)
    for name in ("printf __printf_chk puts putchar perror stdout stderr exit _exit abort "
      .. "__assert_fail"):gmatch "%S+" do
      assert.is_nil(imports:find(" " .. name .. " ", 1, true), name)
    end
  end)
end)

describe("examples/host", function()
  -- What the pipeline should make of a frame, worked out pixel by pixel.
  local function expected_corners(number)
    local function grey_at(row, column)
      local y, x = 8 + row, 38 + 223 - column
      local function level(channel) return math.floor((x * number + y * channel) / 8) % 256 end
      return math.floor((29 * level(0) + 150 * level(1) + 77 * level(2) + 128) / 256)
    end
    local corners = {grey_at(0, 0), grey_at(0, 223), grey_at(223, 0), grey_at(223, 223)}
    local counts, darkest = {}, 255
    for pixel = 0, 224 * 224 - 1 do
      local grey = grey_at(math.floor(pixel / 224), pixel % 224)
      counts[grey], darkest = (counts[grey] or 0) + 1, math.min(darkest, grey)
    end
    local span = 224 * 224 - counts[darkest]
    for i, corner in ipairs(corners) do
      local below = 0
      for grey = darkest + 1, corner do below = below + (counts[grey] or 0) end
      corners[i] = (math.floor((510 * below + span) / (2 * span)) / 255 - 0.5) / 0.25
    end
    return corners
  end

  it("processes each frame, with no new storage after the first", function()
    local frames = 0
    for line in output_of(program "frames" .. " examples/host/pipeline.lua"):gmatch "[^\n]+" do
      frames = frames + 1
      local corners = {line:match("^frame " .. frames .. ": corners (%S+) (%S+) (%S+) (%S+)$")}
      for i, expected in ipairs(expected_corners(frames)) do
        assert.near(expected, tonumber(corners[i]), 1e-4)
      end
    end
    assert.equal(4, frames)
  end)

  it("stops a pipeline that allocates for each frame", function()
    helpers.with_folder(function(folder)
      local script = folder .. "/greedy.lua"
      helpers.write_file(script, "return function(t) return function() t:copy() end end")
      local ok, output = helpers.shell(program "frames" .. " " .. helpers.quote(script))
      assert.is_false(ok)
      assert.matches("frame 1:", output)
      assert.matches("greedy.lua:1: copy: not enough memory", output)
    end)
  end)
end)
