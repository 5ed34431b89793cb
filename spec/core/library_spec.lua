-- Optional libraries that are installed, but do not fit in the memory that the process has left.
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"

-- A sanitizer reserves terabytes of address space, so it cannot run under a limit.
if os.getenv "STRIATE_SANITIZER" then return end

-- Runs `call` with that much address space to spare, and again after `mend` has run and the limit has
-- been lifted. Returns the error of the first try, and all that the second printed.
local function try_twice(environment, megabytes, call, mend)
  local ok, output = helpers.run_lua(([[
    local st = require "striate"
    local process = io.open "/proc/self/stat":read "*n"
    local function limit(bytes) assert(os.execute(("prlimit --pid %%d --as=%%s:"):format(process, bytes))) end
    local function call() return %s end
    local kilobytes = io.open "/proc/self/status":read "*a":match "VmSize:%%s*(%%d+)"
    limit(("%%d"):format((kilobytes + %d * 1024) * 1024))
    print(select(2, pcall(call)))
    limit "unlimited"
    %s
    print(pcall(call))]]):format(call, megabytes, mend), environment)
  assert(ok, output)
  return output:match "^([^\n]*)\n(.*)$"
end

local function huge_library()
  return helpers.read_file(helpers.build .. "/huge_library.so")
end

describe("a library that does not fit in memory", function()
  local scratch = files.scratch()

  local function check(title, names, call)
    local removals = {}
    for i, name in ipairs(names) do
      scratch.write(name, huge_library())
      removals[i] = ("os.remove(%q)"):format(scratch.path(name))
    end
    local environment = ('LD_LIBRARY_PATH=%s:"$LD_LIBRARY_PATH"'):format(helpers.quote(scratch.folder))
    local first, second = try_twice(environment, 220, call, table.concat(removals, " "))
    assert.matches("not enough memory to load " .. title, first, 1, true)
    assert.is_nil(first:find "install")
    assert.matches("^true", second)
  end

  for format, library in pairs{
    png = {"libspng", {"libspng.so.0"}, "t"},
    jpg = {"libturbojpeg", {"libturbojpeg.so.0"}, "t"},
    tif = {"libtiff", {"libtiff.so.6"}, "t"},
    npz = {"libzip", {"libzip.so.4", "libzip.so.5"}, "{t = t}"},
    safetensors = {"jansson", {"libjansson.so.4"}, "{t = t}"},
  } do
    it("is named as such, and tried again, for " .. format, function()
      local call = "(function(t) st.save(%q, %s) end)(st.eye(2, 'uint8'))"
      check(library[1], library[2], call:format(scratch.path("a." .. format), library[3]))
    end)
  end

  it("is named as such, and tried again, for OpenBLAS", function()
    local names = {"libopenblasp.so.0", "libopenblas.so.0", "libopenblaso.so.0", "libopenblas.so.3", "libopenblas.so"}
    check("OpenBLAS", names, "st.eye(2):matmul(st.eye(2))")
  end)

  it("is named as such, and tried again, for the OpenCL loader", function()
    check("OpenCL", {"libOpenCL.so.1"}, "st.devices()")
  end)
end)

describe("an OpenCL driver", function()
  local scratch = files.scratch()

  for step, library in pairs{load = "huge_library.so", start = "openmp_stand_in.so"} do
    it(("that has no memory to %s is named as such, and tried again"):format(step), function()
      if not helpers.run_lua('assert(require "striate".devices()[1])', "OCL_ICD_VENDORS=/etc/OpenCL/vendors") then
        return pending "needs a driver in /etc/OpenCL/vendors"
      end
      scratch.write("driver.so", helpers.read_file(helpers.build .. "/" .. library))
      scratch.write("driver.icd", scratch.path "driver.so" .. "\n")
      local folder = helpers.quote(scratch.folder)
      local install = ("os.execute(%q)"):format("cp /etc/OpenCL/vendors/*.icd " .. folder)
      local first, second = try_twice("OCL_ICD_VENDORS=" .. folder, 30, "#st.devices() > 0", install)
      assert.matches(("devices: not enough memory to %s an OpenCL driver"):format(step), first, 1, true)
      assert.equal("true\ttrue\n", second)
    end)
  end
end)
