local helpers = require "spec.support.helpers"

describe("the page on the architecture", function()
  it("names only files and folders that exist", function()
    local count, missing = 0, {}
    for path in helpers.read_file "docs/architecture.md":gmatch "`(%l+/[%w_/.]+)`" do
      local file = io.open(path)
      if file then file:close() else missing[#missing + 1] = path end
      count = count + 1
    end
    assert.same({}, missing)
    assert.is_true(count > 50)
  end)
end)
