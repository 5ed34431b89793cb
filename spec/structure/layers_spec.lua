-- The rules that keep the C sources in layers.
local helpers = require "spec.support.helpers"

-- A file may include its own folder of src, and any folder with a lower number.
local LAYERS = {platform = 1, core = 2, expr = 3, backend = 4, io = 4, ops = 5, bind = 6}

-- Within each of these groups of folders, no object files may use one another in a circle.
local WITHOUT_CIRCLES = {
  {"platform", "core", "expr"},
  {"bind/runtime", "bind/library", "bind/fuse", "bind/api"},
}

-- The headers that any file may include. List a new library's here; the system's go in src/platform.
local PORTABLE = {
  ["ISO C"] = [[assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h math.h
    setjmp.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h
    time.h wchar.h wctype.h]],
  compilers = "arm_neon.h cpuid.h emmintrin.h immintrin.h",
  libraries = [[CL/cl.h clblast_c.h dlpack/dlpack.h iconv.h jansson.h jerror.h jpeglib.h lauxlib.h
    libexif/exif-data.h lua.h lualib.h mpg123.h sleef.h sndfile.h spng.h tiffio.h turbojpeg.h zip.h]],
}

local function lines_of(command)
  local ok, output = helpers.shell(command)
  assert(ok, output)
  local lines = {}
  for line in output:gmatch "[^\n]+" do lines[#lines + 1] = line end
  return lines
end

-- Calls `check(folder, text, report)` for each source of the library, and returns all that it
-- reports. src/command is a host of the library, and no part of it.
local function faults_in_sources(check)
  local faults, paths = {}, lines_of "find src -mindepth 2 -name '*.[ch]' ! -path 'src/command/*'"
  assert(#paths > 100, "the sources are missing")
  for _, path in ipairs(paths) do
    check(path:match "^src/([^/]+)", helpers.read_file(path), function(fault)
      faults[#faults + 1] = path .. ": " .. fault
    end)
  end
  return faults
end

describe("the sources", function()
  it("include the system's headers only in src/platform", function()
    local portable = {}
    for _, names in pairs(PORTABLE) do
      for name in names:gmatch "%S+" do portable[name] = true end
    end
    assert.same({}, faults_in_sources(function(folder, text, report)
      for header in text:gmatch "#%s*include%s*<(.-)>" do
        if folder ~= "platform" and not portable[header] then report(header) end
      end
    end))
  end)

  it("include nothing from a layer above or beside their own", function()
    assert.same({}, faults_in_sources(function(folder, text, report)
      assert(LAYERS[folder], "give src/" .. folder .. " a layer")
      for header in text:gmatch '#%s*include%s*"(.-)"' do
        -- The public headers, which are in no folder, belong to the binding.
        local other = header:match "^([^/]+)/" or "bind"
        if other ~= folder and (LAYERS[other] or math.huge) >= LAYERS[folder] then report(header) end
      end
    end))
  end)

  it("of the command include only the public header", function()
    local includes = lines_of [[grep -h '#.*include.*"' src/command/*.c]]
    assert.is_true(#includes > 0)
    for _, line in ipairs(includes) do assert.equal('#include "striate.h"', line) end
  end)

  it("have no default in a switch over dtypes or kinds, so that the compiler finds a missing one", function()
    local labels = {"KIND_%u+"}
    for _, dtype in ipairs(helpers.dtypes) do labels[#labels + 1] = dtype:upper() end
    assert.same({}, faults_in_sources(function(_, text, report)
      for subject, body in text:gmatch "switch (%b()) (%b{})" do
        for _, label in ipairs(labels) do
          if body:find("case ST_" .. label .. ":") and body:find "default:" then
            report("switch " .. subject)
            break
          end
        end
      end
    end))
  end)
end)

describe("the object files", function()
  -- Returns a line "user definer" for each symbol that one object file takes from another.
  local function uses_among(folders)
    local objects = {}
    for _, source in ipairs(lines_of("cd src && find " .. table.concat(folders, " ") .. " -name '*.c'")) do
      objects[#objects + 1] = helpers.quote((source:gsub("c$", "o")))
    end
    local command = ("cd %s/objects && nm -APg %s"):format(helpers.quote(helpers.build), table.concat(objects, " "))
    local definers, wanted, uses = {}, {}, {}
    for _, line in ipairs(lines_of(command)) do
      local object, symbol, kind = line:match "^(%S+): (%S+) (%a)"
      if kind == "U" then wanted[#wanted + 1] = {object, symbol} else definers[symbol] = object end
    end
    for _, want in ipairs(wanted) do
      if definers[want[2]] then uses[#uses + 1] = want[1] .. " " .. definers[want[2]] end
    end
    return uses
  end

  for _, folders in ipairs(WITHOUT_CIRCLES) do
    it(("of %s do not use one another in a circle"):format(table.concat(folders, " and ")), function()
      local uses = uses_among(folders)
      assert.is_true(#uses > 0)
      -- tsort frees nothing, which a preloaded sanitizer would report as a failure.
      local command = "echo %s | env -u LD_PRELOAD tsort >/dev/null"
      assert(helpers.shell(command:format(helpers.quote(table.concat(uses, " ")))))
    end)
  end
end)
