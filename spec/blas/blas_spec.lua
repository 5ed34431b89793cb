-- The builds of OpenBLAS that distributions ship, and the limits that it runs under.
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"

local NAMES = {
  "libopenblasp.so.0", "libopenblas.so.0", "libopenblaso.so.0", "libopenblas.so.3", "libopenblas.so",
}

local PRODUCTS = [[
  local st = require "striate"
  st.set_threads(4)
  local a = st.ones{16, 120, 120}
  for _ = 1, 2 do print(select(2, pcall(function() return a:matmul(a):sum() end))) end]]
local SUMS = "27648000.0\n27648000.0\n"

describe("OpenBLAS", function()
  local scratch = files.scratch()

  -- The environment in which the only build is one of that kind, under that name.
  local function only(kind, name)
    for _, each in ipairs(NAMES) do scratch.write(each, "") end
    scratch.write(name or NAMES[2], helpers.read_file(helpers.build .. "/blas_stand_in.so"))
    return ("LD_LIBRARY_PATH=%s OPENBLAS_KIND=%s "):format(helpers.quote(scratch.folder), kind)
  end

  local function output_with(environment)
    local ok, output = helpers.run_lua(PRODUCTS, environment)
    assert(ok, output)
    return output
  end

  local function passes(test, environment)
    local hosts = helpers.quote(helpers.build .. "/blas_hosts")
    assert.equal("passed\n", select(2, helpers.shell(("%s%s %s"):format(environment or "", hosts, test))))
  end

  it("is found under each distribution's name", function()
    for _, name in ipairs(NAMES) do assert.equal(SUMS, output_with(only("serial", name))) end
  end)

  for kind, callers in pairs{serial = "one caller", pthreads = "at most 50 callers"} do
    it(("has %s at a time, among all states, in a %s build"):format(callers, kind), function()
      local tests = helpers.quote(helpers.build .. "/host/tests")
      assert.equal("passed\n", select(2, helpers.shell(only(kind) .. tests .. " products_at_once")))
    end)
  end

  it("starts no OpenMP team on any thread, and leaves the host's count as it was", function()
    assert.equal(SUMS, output_with(only "openmp"))
  end)

  it("confines no thread to one processor through OpenMP, nor lowers the host's default count", function()
    local environment = only "openmp"
    scratch.write(NAMES[1], helpers.read_file(helpers.build .. "/blas_openmp_stand_in.so"))
    scratch.write("libomp.so", helpers.read_file(helpers.build .. "/openmp_stand_in.so"))
    passes("openmp_keeps_processors", environment)
    passes("openmp_keeps_processors", environment .. "OMP_PROC_BIND=true ")
  end)

  for _, activity in ipairs{"preparing", "multiplying"} do
    it(("serves a child that is forked while another thread is %s"):format(activity), function()
      for _, kind in ipairs{"serial", "pthreads"} do passes("fork_while_" .. activity, only(kind)) end
    end)
  end

  it("is named with the reason that it is unusable, not with a name that is absent", function()
    for i = 2, #NAMES do scratch.write(NAMES[i], "") end
    local output = output_with("LD_LIBRARY_PATH=" .. helpers.quote(scratch.folder))
    assert.matches(scratch.path "libopenblas.so.0", output, 1, true)
  end)

  -- A sanitizer reserves terabytes of address space.
  if not os.getenv "STRIATE_SANITIZER" then
    it("gets fewer callers, or is refused, when address space is short", function()
      for _, limit in ipairs{"-v", "-d"} do
        local function within(megabytes)
          return output_with(("ulimit %s %d; timeout 20"):format(limit, megabytes * 1024))
        end
        assert.matches("matmul: not enough memory: OpenBLAS needs 192 MB", within(120), 1, true)
        assert.equal(SUMS, within(300))
      end
    end)

    for _, first in ipairs{"matrices", "vectors"} do
      it(("keeps within a limit that is set after a product of %s"):format(first), function()
        passes("limit_after_" .. first)
      end)
    end
  end
end)
