require "striate.assertions"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

local ints = helpers.ints

local NAN = 0 / 0

describe("a table by column", function()
  local scratch = files.scratch()

  local function expect_columns(expected, order, ...)
    assert.equal(2, select("#", ...))
    local actual, actual_order = ...
    assert.same(order, actual_order)
    for key in pairs(actual) do assert.is_not_nil(expected[key], key) end
    for key, column in pairs(expected) do
      if type(column) == "table" then
        assert.same(column, actual[key])
      else
        assert.tensor_equal(column, actual[key])
      end
    end
  end

  local function expect_round_trip(columns, order)
    for _, name in ipairs{"a.csv", "a.tsv"} do
      local text = scratch.saved(name, columns, {columns = order})
      expect_columns(columns, order, scratch.load(name, text, {named = true}))
    end
  end

  it("loads by name, or else by position, with the keys in order", function()
    local text = ",b,note,b\n1,2.5,x,4\n2,NA,y,5\n"
    expect_columns({st.tensor{1.0, 2}, b = st.tensor{2.5, NAN}, note = {"x", "y"}, [4] = st.tensor{4.0, 5}},
      {1, "b", "note", 4}, scratch.load("a.csv", text, {named = true}))
    expect_columns({note = {"x", "y"}, b = st.tensor({4, 5}, "int8"), [1] = {"1", "2"}}, {"note", "b", 1},
      scratch.load("a.csv", text, {named = true, dtype = "int8", columns = {"note", 4}, text = 1}))
    expect_columns({{"a", "b"}, st.tensor{1.0, 2}}, {1, 2}, scratch.load("a.csv", "a,1\nb,2\n", {named = true}))
    expect_columns({a = st.zeros{0}}, {"a"}, scratch.load("a.csv", "a\n", {named = true}))
    assert.equal(3, select("#", scratch.load("a.csv", text, {named = false})))
  end)

  it("loads columns that are dense, and outlive one another", function()
    local columns = scratch.load("a.csv", "a,b\n1,2\n3,4\n", {named = true})
    assert.same({1}, columns.b:strides())
    columns.a:fill(0):free()
    assert.tensor_equal({2, 4}, columns.b)
  end)

  it("is saved from tensors of any dtypes and lists of strings #integers", function()
    local columns = {
      id = st.tensor{math.maxinteger, -1}, on = st.tensor{true, false}, day = {"2024-05-01", 'a, "b"'},
      x = st.tensor({{0.5, 9}, {NAN, 9}}, "float32"):select(2, 1),
    }
    assert.equal('day,id,on,x\n2024-05-01,9223372036854775807,1,0.5\n"a, ""b""",-1,0,nan\n',
      scratch.saved("a.csv", columns))
    assert.equal("x\ton\n0.5\t1\nnan\t0\n", scratch.saved("a.tsv", columns, {columns = {"x", "on"}}))
    assert.equal("1,3\n2,4\n", scratch.saved("a.csv", {st.range(1, 2), st.range(3, 4)}))
    assert.equal('b,"\'",c\n1,2,3\n', scratch.saved("a.csv", {b = ints{1}, [2] = ints{2}, c = ints{3}}))
    assert.equal("a,b\n", scratch.saved("a.csv", {a = {}, b = st.zeros{0}}))
    expect_round_trip({}, {})
  end)

  it("is encoded and decoded like a file", function()
    local columns = {n = st.tensor{1.5}, t = {"=é"}}
    expect_columns(columns, {"n", "t"}, st.decode(st.encode(columns, "tsv"), "tsv", {named = true}))
  end)

  it("is saved whole when it is longer than a block of rows", function()
    local values = st.range(1, 200 * 700):reshape{700, 200}:astype "float64"
    local columns = {}
    for i = 1, 200 do columns[i] = values:select(2, i) end
    assert.tensor_equal(values, (scratch.round_trip("a.csv", columns)))
  end)

  it("has text that stays text in a spreadsheet", function()
    local cells = {"=1+1", "+a", "-5", "@c", "\tx", "\rx", "007", "NA", "'=x", "'tis", "", "Total", "a-b"}
    assert.equal('"\'=f"\n"\'=1+1"\n"\'+a"\n"\'-5"\n"\'@c"\n"\'\tx"\n"\'\rx"\n"\'007"\n"\'NA"\n"\'\'=x"\n'
      .. '"\'tis"\n"\'"\nTotal\na-b\n', scratch.saved("a.csv", {["=f"] = cells}))
    assert.equal("n,t\n1,\n2,x\n", scratch.saved("a.csv", {n = st.range(1, 2), t = {"", "x"}}))
  end)

  it("keeps the apostrophes of other programs' text", function()
    local _, _, text = scratch.load("a.csv", "n,t\n1,'007\n2,\"'90s\"\n3,'\n")
    assert.same({"'007", "'90s", "'"}, text.t)
  end)

  it("reads back any text, under any name", function()
    local texts = {
      "", " ", "a", "x1", "y2", "=1+1", "-", "-5", "\tq", "\rq", "'", "''", "'a", "'=x", "'5", "007", "1,5",
      "1.234.567", "NA", "nan", "true", "Total", "# x", "####", "a,b", "1;2", "1\t2", "a b 1.5", '"', "a\r\n\nb",
      "é", "\u{a0}", "\u{feff}", "2024-01-01", "<5", "...", "sep=;", "1D+00", "\26",
    }
    for i, text in ipairs(texts) do
      local other, name = texts[i % #texts + 1], text == "" and 1 or text
      expect_round_trip({[name] = {text, text}}, {name})
      expect_round_trip({[name] = {other, "b", text}, n = st.tensor{1.234, NAN, 2019}}, {name, "n"})
      expect_round_trip({[name] = st.tensor{1.0, 2}, t = {text, other}, u = {"", ""}}, {name, "t", "u"})
      expect_round_trip({{text, ""}, {other, ""}}, {1, 2})
    end
  end)

  it("is refused, leaving the old file, unless its columns make a table", function()
    local path, one = scratch.write("a.csv", "old"), st.zeros{1}
    for _, case in ipairs{
      {"column 'b' has 2 rows, but column 'a' has 1", {a = one, b = {"x", "y"}}},
      {"column 'a' must be a tensor of 1 axis", {a = st.zeros{1, 1}}},
      {"column 'a' must be a tensor or a list of strings, got 5", {a = 5}},
      {"list of strings, but entry 2 is 5", {a = {"x", 5}}},
      {"entry 1 does not", {a = {"a\0b"}}},
      {"must hold UTF-8", {a = {"\xff"}}},
      {"must be UTF-8", {["\xff"] = one}},
      {"key must be a name or a position", {[true] = one}},
      {"the table has no column 'b'", {a = one}, {"b"}},
      {"columns lists column 'a' twice", {a = one}, {"a", "a"}},
    } do
      helpers.raises(function() st.save(path, case[2], {columns = case[3]}) end, case[1])
      assert.equal("old", helpers.read_file(path))
    end
  end)
end)
