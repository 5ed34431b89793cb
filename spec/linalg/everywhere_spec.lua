-- What holds for every factorisation: bad input, dtypes, empty shapes, st.fuse, limits and devices.
local st = require "striate"
local devices = require "spec.support.devices"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local support = require "spec.linalg.support"
local linalg = st.linalg

local SQUARE = {"solve", "inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "eig", "eigvals"}
local FACTORISING = {"qr", "svd", "svdvals", "lstsq", "pinv", "matrix_rank", table.unpack(SQUARE)}

local function call(name, a)
  if name == "solve" or name == "lstsq" then return linalg[name](a, a) end
  return linalg[name](a)
end

describe("st.linalg", function()
  local scratch = files.scratch()

  it("is also a module", function()
    assert.equal(linalg, require "striate.linalg")
  end)

  it("refuses an infinity or NaN anywhere in a matrix, by its place", function()
    for _, dtype in ipairs(support.dtypes) do
      for _, n in ipairs{3, 20} do
        for place, bad in pairs{[{1, 1}] = math.huge, [{1, n}] = -math.huge, [{n, 2}] = 0 / 0} do
          local a = st.eye(n, dtype):broadcast_to{3, n, n}:copy()
          local part = dtype:find "complex" and a:imag() or a
          part:set(2, place[1], place[2], bad)
          for _, name in ipairs(FACTORISING) do
            helpers.raises(function() call(name, a) end,
              name .. ": the matrix at {2} of the batch holds an infinity or NaN")
          end
          helpers.raises(function() linalg.lstsq(a[1], a) end, "has a right-hand side that holds an infinity")
        end
      end
    end
  end)

  it("prints nothing for empty or extreme matrices", function()
    local ok, output = helpers.run_lua(([[
      local st = require "striate"
      for name in ("%s"):gmatch "%%S+" do
        for _, dtype in ipairs{"float32", "float64", "complex64", "complex128"} do
          local edge = st.finfo(dtype)
          for _, shape in ipairs{{0, 0}, {0, 3}, {3, 0}, {0, 2, 2}, {1, 1}, {3, 3}, {30, 30}, {30, 2}, {2, 30}} do
            for _, size in ipairs{0, edge.max, edge.smallest_normal * edge.eps} do
              local rng = st.random(1)
              local function part() return rng:normal(shape):sign() * size end
              local a = (dtype:find "complex" and st.complex(part(), part()) or part()):astype(dtype)
              pcall(st.linalg[name], a, (name == "solve" or name == "lstsq") and a or nil)
            end
          end
        end
      end]]):format(table.concat(FACTORISING, " ")))
    assert.same({true, ""}, {ok, output})
  end)

  it("refuses what is not a matrix, or not square", function()
    for _, name in ipairs(FACTORISING) do
      helpers.raises(function() call(name, st.ones{3}) end, "matrix or a stack of them, got shape {3}")
      helpers.raises(function() call(name, {{1}}) end, "must be a tensor")
    end
    for _, name in ipairs(SQUARE) do helpers.raises(function() call(name, st.ones{2, 3}) end, "a square matrix") end
    helpers.raises(function() linalg.svdvals(st.ones{1}:broadcast_to{50000, 50000}) end, "too large for LAPACK")
  end)

  it("gives float64 for integers and bools, and keeps 16-bit floats", function()
    for given, expected in pairs{bool = "float64", uint8 = "float64", float16 = "float16", bfloat16 = "bfloat16"} do
      local a = st.eye(2, given)
      for _, name in ipairs{"solve", "inv", "cholesky", "lstsq", "pinv"} do
        assert.tensor_equal(st.eye(2, expected), call(name, a):abs())
      end
    end
    assert.equal("complex128", linalg.solve(st.eye(2), st.ones({2}, "complex64")):dtype())
  end)

  it("answers for matrices with no elements", function()
    assert.equal(1, linalg.det(st.zeros{0, 0}))
    assert.same({1, 0}, {linalg.slogdet(st.zeros{0, 0})})
    assert.same({0, 3, 3}, linalg.inv(st.zeros{0, 3, 3}):shape())
    assert.tensor_equal(st.eye(3), (linalg.qr(st.zeros{3, 0}, {mode = "complete"})))
    assert.tensor_equal(st.eye(3), (select(3, linalg.svd(st.zeros{0, 3}))))
    assert.tensor_equal(st.zeros{3}, linalg.lstsq(st.zeros{0, 3}, st.zeros{0}))
    assert.same({3, 0}, linalg.pinv(st.zeros{0, 3}):shape())
    assert.equal(0, linalg.matrix_rank(st.zeros{0, 3}))
  end)

  it("gives the same results inside st.fuse", function()
    local root = support.regular(st.random(1), {2, 3, 3}, "float64")
    local batch = root:matmul(root:transpose())
    local runs = {
      function(a) return linalg.matrix_power(a, -2), linalg.cross(a, a:flip(-1)), linalg.trace(a) end,
      function(a) return a / linalg.vector_norm(a), linalg.matrix_norm(a, {ord = 2}), linalg.vector_norm(a, -1) end,
      function(a) return linalg.diagonal(a) * 2, linalg.matrix_transpose(a) + 1, linalg.matmul(a, a) end,
    }
    for _, name in ipairs(FACTORISING) do runs[#runs + 1] = function(a) return call(name, a * 2) end end
    for _, run in ipairs(runs) do
      for _, a in ipairs{batch, batch[1]} do
        local expected, actual = {run(a)}, {st.fuse(run)(a)}
        assert.equal(#expected, #actual)
        for i = 1, #expected do support.close(st.mul(expected[i], 0.5), st.mul(actual[i], 0.5)) end
      end
    end
    helpers.raises(function() st.fuse(function(a) return linalg.inv(a * 0) end)(batch) end, "singular")
  end)

  it("counts its workspace toward the memory limit, and gives it back", function()
    local a, limit = st.eye(200), st.memory().limit
    finally(function() st.set_memory_limit(limit) end)
    collectgarbage()
    local used = st.memory().used
    st.set_memory_limit(used + a:nbytes() / 2)
    helpers.raises(function() linalg.det(a) end, "not enough memory")
    st.set_memory_limit(used + a:nbytes() * 1.5)
    assert.same({1, 1, 1}, linalg.det(a:broadcast_to{3, 200, 200}):totable())
    collectgarbage()
    assert.equal(used, st.memory().used)
  end)

  it("names the package if OpenBLAS has no LAPACK, and still solves small systems", function()
    for _, name in ipairs{"p.so.0", ".so.0", "o.so.0", ".so.3", ".so"} do
      scratch.write("libopenblas" .. name, helpers.read_file(helpers.build .. "/blas_stand_in.so"))
    end
    local _, output = helpers.run_lua([[
      local st = require "striate"
      print(st.linalg.det(st.eye(8)), select(2, pcall(st.linalg.det, st.eye(9))))]],
      "LD_LIBRARY_PATH=" .. helpers.quote(scratch.folder))
    assert.matches("^" .. 1.0 .. "\t.*LAPACK.*libopenblas%-dev", output)
  end)
end)

devices.describe_device("st.linalg", function(device)
  it("says that factorisations run on the CPU", function()
    local a = st.eye(2, {dtype = "float32", device = device})
    for _, name in ipairs(FACTORISING) do
      helpers.raises(function() call(name, a) end, "factorisations run on the CPU")
    end
  end)
end)
