-- st.help, st.version and st.features.
local st = require "striate"
local helpers = require "spec.support.helpers"
local exported = require "spec.support.reference".exported

local function has(text, ...)
  for _, piece in ipairs{...} do assert.matches(piece, text, 1, true) end
end

describe("st.help", function()
  it("has the call of every function, and lists each", function()
    local contents = st.help():gsub("%s+", " ")
    for name in pairs(exported) do
      local as_function = name:gsub("^t:", "st.")
      local listed = exported[as_function] and as_function or name
      has("\n" .. st.help(name), "\n" .. listed .. "(", "\nSee docs/")
      has(contents, " " .. listed:gsub("^st%.", "") .. " ")
    end
  end)

  it("has the functions of striate.unsafe and the assertions", function()
    for name in pairs(require "striate.unsafe") do has(st.help(name), "unsafe." .. name .. "(") end
    for _, name in ipairs{"tensor_equal", "tensor_close"} do has(st.help(name), "assert." .. name .. "(") end
  end)

  it("gives the reference's words, with no markup", function()
    assert.equal("st.eye(length [, {dtype, device}])\n    an identity matrix\nSee docs/tensors.md#making-and-reading.",
      st.help "eye")
    has(st.help "bor", "st.bor(a, b [, …])", "& | ~", "{dtype, out, combine}")
    has(st.help "exp", "st.exp(x [, …])")
    has(st.help "Brackets", "by indices and masks on any axes")
  end)

  it("takes a name in any spelling, a function, a group or a topic", function()
    for _, name in ipairs{"st.linalg.det", "linalg.det", "np.linalg.det", st.linalg.det} do
      assert.equal(st.help "det", st.help(name))
    end
    has(st.help "trace", "st.trace(", "st.linalg.trace(")
    has(st.help "linalg", "st.linalg.solve(", "st.linalg.svd(")
    has(st.help "views", "t:flip(", "t:unfold(")
  end)

  it("names the counterpart of each name from another library, and shadows none of its own", function()
    has(st.help "arange", "For arange, use st.range.", "st.range(first, last")
    has(st.help "multiply", "use st.mul.")
    has(st.help "gels", "use st.linalg.lstsq(")
    has(st.help "cv2.GaussianBlur", "use st.image.gaussian(")
    has(st.help "np.equal", "use st.eq.")
    has(st.help "equal", "st.equal(")
    local count, own = 0, {}
    for name in pairs(exported) do own[name:match "[%w_]+$"] = name end
    local section = helpers.read_file "docs/numpy.md":match "\n## Other names\n(.-)\n## "
    for names, advice in section:gmatch "\n| (`[^|]*) | ([^|]*) |" do
      for name in names:gmatch "[%w_]+" do
        assert.is_nil(own[name])
        has(st.help(name), "For " .. name .. ", use ")
        count = count + 1
      end
      for prefix, name in advice:gmatch "`(%a+[.:])([%w_.]+)" do
        assert(prefix == "math." or exported[prefix .. name], prefix .. name)
      end
    end
    assert.is_true(count > 100)
  end)

  it("corrects a misspelling", function()
    has(st.help "zeors", "Did you mean st.zeros?")
    has(st.help "transpos", "Did you mean t:transpose?")
    has(st.help "argMax", "Did you mean st.argmax?")
  end)

  it("refuses anything else", function()
    for _, name in ipairs{"qqqq", "", " ", ".", "st.", "%", ("a"):rep(5000)} do
      helpers.raises(function() st.help(name) end, "help: nothing is called", "st.help() lists")
    end
    helpers.raises(function() st.help(print) end, "must be a string")
    helpers.raises(function() st.help(1) end, "must be a string")
  end)
end)

describe("st.version", function()
  it("is that of the header and of the rockspec", function()
    has(helpers.read_file "src/striate.h", ('STRIATE_VERSION "%s"'):format(st.version))
    has(helpers.read_file(("striate-%s-1.rockspec"):format(st.version)), ('version = "%s-1"'):format(st.version))
  end)
end)

describe("st.features", function()
  it("has the keys in the manual, and is true of the libraries that the specs need", function()
    local listed = {}
    for cell in helpers.read_file "docs/installing.md":match "\n| For |[^\n]*(.-\n)\n":gmatch "([^|]*)|\n" do
      for key in cell:gmatch "`(%w+)`" do listed[key] = true end
    end
    assert.same(listed, st.features())
  end)
end)
