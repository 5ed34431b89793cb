require "striate.assertions"
local files = require "spec.support.files"
local helpers = require "spec.support.helpers"
local st = require "striate"

local NAN = 0 / 0
local CLEAN = "day,höhe,count\nMo,1.5,2000\nZürich €,-0.25,\nWe,1234.5,7\n"

local function utf16(text, layout)
  return (text:gsub(utf8.charpattern, function(character)
    local code = utf8.codepoint(character)
    if code < 0x10000 then return layout:pack(code) end
    return layout:pack(0xd7c0 + math.floor(code / 1024)) .. layout:pack(0xdc00 + code % 1024)
  end))
end

local function european(text)
  return (text:gsub(",", ";"):gsub("%.", ","))
end

describe("a table", function()
  local scratch = files.scratch()

  local function expect(text, settings, values, names, text_columns)
    local actual, actual_names, actual_text = scratch.load("a.csv", text, settings)
    assert.tensor_equal(values, actual)
    assert.same(names, actual_names)
    assert.same(text_columns or {}, actual_text)
  end

  local function refuses(text, settings, ...)
    scratch.refuses("a.csv", text, settings, ...)
  end

  describe("reads the same", function()
    for change, text in pairs{
      ["when clean"] = CLEAN,
      ["with no last line end"] = CLEAN:sub(1, -2),
      ["with a byte-order mark"] = "\u{feff}" .. CLEAN,
      ["in UTF-16"] = utf16("\u{feff}" .. CLEAN, "<I2"),
      ["in big-endian UTF-16"] = utf16("\u{feff}" .. CLEAN, ">I2"),
      ["in UTF-16 with no mark"] = utf16(CLEAN, "<I2"),
      ["in Windows-1252"] = CLEAN:gsub("ö", "\xf6"):gsub("ü", "\xfc"):gsub("€", "\x80"),
      ["with CRLF"] = CLEAN:gsub("\n", "\r\n"),
      ["with CR"] = CLEAN:gsub("\n", "\r"),
      ["with CR CR LF and a DOS end"] = CLEAN:gsub("\n", "\r\r\n") .. "\x1a",
      ["with quotes"] = CLEAN:gsub("([^,\n]*)([,\n])", '"%1"%2'),
      ["with padding"] = CLEAN:gsub("([^,\n]*)([,\n])", " %1\u{a0} %2"),
      ["with padded quotes"] = CLEAN:gsub("([^,\n]*)([,\n])", ' "%1" %2'),
      ["with tabs"] = CLEAN:gsub(",", "\t"),
      ["with bars"] = CLEAN:gsub(",", "|"),
      ["with semicolons"] = CLEAN:gsub(",", ";"),
      ["with decimal commas"] = european(CLEAN),
      ["with quoted decimal commas"] = CLEAN:gsub("(-?%d+)%.(%d+)", '"%1,%2"'),
      ["with a sep= line"] = "sep=;\n" .. european(CLEAN),
      ["with thousands commas"] = CLEAN:gsub("2000", '"2,000"'):gsub("1234.5", '"1,234.5"'),
      ["with thousands points"] = european(CLEAN):gsub("2000", "2.000"):gsub("1234", "1.234"),
      ["with thousands spaces"] = european(CLEAN):gsub("2000", "2 000"):gsub("1234", "1\u{202f}234"),
      ["with other spellings"] = CLEAN:gsub("2000", "+2E+03"):gsub("-0", "\u{2212}"),
      ["with full-width digits"] = CLEAN:gsub("2000", "２０００"):gsub("-0.25", "－０．２５"),
      ["with empty rows"] = "\n" .. CLEAN:gsub("\n", '\n\n,,\n  \n"",""\n'),
      ["with a last separator"] = CLEAN:gsub("\n", ",\n"),
      ["with a last separator in the header"] = CLEAN:gsub("\n", ",\n", 1),
      ["with a last separator in the rows"] = CLEAN:gsub("\n", ",\n"):gsub(",\n", "\n", 1),
      ["with an empty first column"] = CLEAN:gsub("[^\n]+", ",%0"),
      ["in a Markdown code block"] = "```csv\n" .. CLEAN .. "```\n",
      ["under a title"] = "Report, May\nRun,7\n\n" .. CLEAN,
      ["under a padded title"] = "Report,,\nRun,7,\n,,\n" .. CLEAN,
      ["under a title with commas"] = "Report, May\nBy us, today\n" .. european(CLEAN),
      ["with comments"] = '# 1,2,"3\n#plain\n' .. CLEAN:gsub("\nWe", "\n# Tu,1,2\n#late\nWe"),
    } do
      it(change, function()
        expect(text, nil, {{1.5, 2000}, {-0.25, NAN}, {1234.5, 7}}, {"höhe", "count"},
          {day = {"Mo", "Zürich €", "We"}})
      end)
    end
  end)

  it("may have no header, one column, no rows or no numbers", function()
    expect("1,2\n3,4", nil, {{1, 2}, {3, 4}})
    expect("```\n1\n2\n```", nil, {{1}, {2}})
    expect("Title,,\nBy us,,\n1,2,3", nil, {{1, 2, 3}})
    expect("Title\n1.5,2\n3,4", nil, {{1.5, 2}, {3, 4}})
    expect("a,1\nb,2", nil, {{1}, {2}}, nil, {{"a", "b"}})
    expect("2024-01-01,\n2024-01-02,2", nil, {{NAN}, {2}}, nil, {{"2024-01-01", "2024-01-02"}})
    expect('Title\n\nmean speed\n1.5\n""\n2', nil, {{1.5}, {NAN}, {2}}, {"mean speed"})
    expect("nan\n-inf\nInfinity", nil, {{NAN}, {-1 / 0}, {1 / 0}})
    expect("a,b\n", nil, st.zeros{0, 2}, {"a", "b"})
    expect("a,b\nNan,x y\nBo,\n", nil, st.zeros{2, 0}, {}, {a = {"Nan", "Bo"}, b = {"x y", ""}})
  end)

  it("may be as NumPy and pandas write it", function()
    expect("# x y\n1.0e+00  2\n 3 4 \n", nil, {{1, 2}, {3, 4}}, {"x", "y"})
    expect("# made today\n# x,y\n1,2\n", nil, {{1, 2}}, {"x", "y"})
    expect(",a\n0,5\n1,6\n", nil, {{0, 5}, {1, 6}}, {"", "a"})
  end)

  it("keeps text as it is", function()
    expect('a,b,a\n"x,""y""\r\n z",1,5" disk\n#ff0000,2,1.2.3', nil, {{1}, {2}}, {"b"},
      {a = {'x,"y"\r\n z', "#ff0000"}, [3] = {'5" disk', "1.2.3"}})
    expect("code\n```\n", nil, st.zeros{1, 0}, {}, {code = {"```"}})
    expect("#,ip\n1,192.168.100.200\n", nil, {{1}}, {"#"}, {ip = {"192.168.100.200"}})
    expect("a\tb\n1\tx, 12345\n", nil, {{1}}, {"a"}, {b = {"x, 12345"}})
    expect("a,b\n1,x\n2,y|2024\n", nil, {{1}, {2}}, {"a"}, {b = {"x", "y|2024"}})
    expect('x,"1;2;3;4",5\n', nil, {{5}}, nil, {{"x"}, {"1;2;3;4"}})
  end)

  it("has gaps spelled as other programs spell them", function()
    for _, gap in ipairs{"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", '"NA"'} do
      expect(("a,b,c\n?,?,?\n1,?,x\n"):gsub("?", gap), nil, {{NAN, NAN}, {1, NAN}}, {"a", "b"},
        {c = {(gap:gsub('"', "")), "x"}})
      expect(gap .. "\n1\n", nil, {{NAN}, {1}})
    end
    expect('"","x","y"\n"1",1.5,NA\n"2",2.5,3\n', nil, {{1, 1.5, NAN}, {2, 2.5, 3}}, {"", "x", "y"})
    expect("a\nNA\n-\n1\n", {missing = "-"}, {{NAN}, {NAN}, {1}}, {"a"})
    refuses("a\n1\nNA\n", "int32", "line 3, column 'a'", "missing")
  end)

  it("has a text column wherever most filled cells are text", function()
    expect("film,gross\nUp,7\n300,4\nHeat,2\n", nil, {{7}, {4}, {2}}, {"gross"}, {film = {"Up", "300", "Heat"}})
    expect("film,n\n300,4\n,1\nUp,7\nHeat,2\n", "int8", {{4}, {1}, {7}, {2}}, {"n"},
      {film = {"300", "", "Up", "Heat"}})
    expect("film;n\n2.0;4\nUp;7,5\nHeat;2\n", nil, {{4}, {7.5}, {2}}, {"n"}, {film = {"2.0", "Up", "Heat"}})
    local numbers, words = ("12345678901234567891,1\n"):rep(150), ("x,1\n"):rep(151)
    local values, _, text = scratch.load("a.csv", "id,n\n" .. numbers .. words)
    assert.same({{301, 1}, "12345678901234567891", "x"}, {values:shape(), text.id[1], text.id[301]})
    refuses("id,n\n" .. words .. ("5,1\n"):rep(151), nil, "line 2, column 'id': 'x' is not a number", "text")
  end)

  it("keeps a row of full width that starts with #", function()
    expect("day,v\nmon,1\n########,2\n# 3,9\n", nil, {{1}, {2}, {9}}, {"v"}, {day = {"mon", "########", "# 3"}})
    expect("day v\n# 1\n## 2\ntue 3\n", nil, {{1}, {2}, {3}}, {"v"}, {day = {"#", "##", "tue"}})
    expect("####,1\n####,2\n", nil, {{1}, {2}}, nil, {{"####", "####"}})
    expect("tag\na\n# b\n", nil, st.zeros{2, 0}, {}, {tag = {"a", "# b"}})
    expect("# 3,9\nmon,1\n", {header = false}, {{9}, {1}}, nil, {{"# 3", "mon"}})
    refuses("# 3,9\nmon,1\n", nil, "line 1", "comment or header")
    refuses("a,b\n1,2\n####,4\n5,6\n", nil, "line 3, column 'a': '####' is not a number")
    refuses("1 2\n#### 4\n5 6\n", nil, "line 2", 'comment = "#"')
    expect("1,2\n# 3,4\n", {text = {1}}, {{2}, {4}}, nil, {{"1", "# 3"}})
  end)

  it("skips rows that are commented out among numbers, or in a file that opens with a comment", function()
    for _, text in ipairs{"1,2\n# 3,4\n5,6\n", "1;2\n## 3;4\n5;6\n", "1,2\n# run 2, 20\n5,6\n", "1 2\n## 3\n5 6\n"} do
      expect(text, nil, {{1, 2}, {5, 6}})
    end
    expect("x\n# 1\n3\n# 5\n", nil, {{3}}, {"x"})
    for _, settings in ipairs{{}, {header = 2}} do
      expect("# log\nday,v\nmon,1\n# tue,2\n####,3\n", settings, {{1}, {3}}, {"v"}, {day = {"mon", "####"}})
    end
    expect("day,v\nmon,1\n# late, cold\n", nil, {{1}}, {"v"}, {day = {"mon"}})
  end)

  it("skips comments that cannot be rows, or that the settings name", function()
    for _, text in ipairs{"1,2\n# later, warmer\n5,6\n", "1 2\n# 3\n5 6\n", "1,2\n# 3,4,5\n#####\n5,6\n"} do
      expect(text, nil, {{1, 2}, {5, 6}})
    end
    expect("1,2\n# 3,4\n#3,4\n5,6\n", {comment = "#"}, {{1, 2}, {5, 6}})
    expect("% x,y\n1,2\n%3,4\n", {comment = "%"}, {{1, 2}}, {"x", "y"})
    helpers.raises(function() st.load("a.csv", {comment = "//"}) end, "comment must be")
  end)

  it("is not silently empty when every row starts with #", function()
    for _, text in ipairs{"# 1,5\n# 2,6\n", "# n;v\n# a;6\n", "# 1 5\n# 2 6\n"} do
      refuses(text, nil, "every line starts with #, but line 2 may be a row; give comment")
      expect(text, {comment = "#"}, st.zeros{0, 0})
    end
    expect("# 1,5\n# 2,6\n", {comment = "!"}, {{5}, {6}}, nil, {{"# 1", "# 2"}})
    expect("# made in 2024\n# x,y\n", nil, st.zeros{0, 0})
  end)

  it("does not take a header of numbers for a row", function()
    for _, text in ipairs{
      "probe,400,450\nA,0.1,0.2\nB,0.3,0.4\n", ",2019,2020\nFR,1.5,2\n", ",0\n0,0.5\n1,1.5\n",
      "gene,0,6,12\ng1,5,3,9\ng2,7,1,4\n", "nm;400,5;450,5\na;0,1;0,2\n", "0,1,target\n0.5,0.7,a\n0.1,0.2,b\n",
      "Region,2019,2020\nNorth,1950,2040\nSouth,2100,1800\n",
      "date,101,57\n2024-01-01,5,6\n", "Probe,400\nAl,0.1\nBo,0.3\n", '"","7","3"\n"a",1,2\n',
    } do
      refuses(text, nil, "line 1 may be names or values; give header")
      local rows = select(2, text:gsub("\n", ""))
      assert.equal(rows - 1, #scratch.load("a.csv", text, {header = true}))
      assert.equal(rows, #scratch.load("a.csv", text, {header = false}))
    end
  end)

  it("does not take a row with text among its numbers for a header", function()
    for _, text in ipairs{
      "A1,<0.01\nA2,0.5\nA3,0.7\n", "A1,ND\nB2,0.5\n", "ctrl,failed\nctrl,0.5\n", "Al,<LOD\nBo,0.5\n",
      "#DIV/0!\n0.5\n", "1.5*,--\n0.5,1\n", "run 1,x\nrun 2,y\n", "A,ND\nB,0.5\n", "Al,n.d.,<1\nBo,0.5,2\n",
    } do
      refuses(text, nil, "line 1 may be names or values; give header")
    end
    expect("A1,<0.01\nA2,0.5\n", {missing = "<0.01"}, {{NAN}, {0.5}}, nil, {{"A1", "A2"}})
  end)

  it("needs no setting where the first row is plainly names or values", function()
    expect("a,1,2\nb,3.5,4.5\n", nil, {{1, 2}, {3.5, 4.5}}, nil, {{"a", "b"}})
    expect("5,30,setosa\n4.9,3.1,setosa\n", nil, {{5, 30}, {4.9, 3.1}}, nil, {[3] = {"setosa", "setosa"}})
    expect("0,1,2\n0.5,0.1,0.7\n", nil, {{0, 1, 2}, {0.5, 0.1, 0.7}})
    expect(",2.5\n1.5,3\n", nil, {{NAN, 2.5}, {1.5, 3}})
    expect("Title,,\n,,\nA,1,2\n", nil, {{1, 2}}, nil, {{"A"}})
    expect("１．５,２\n3,4\n", nil, {{1.5, 2}, {3, 4}})
    expect('"１","２"\n3,4\n', nil, {{3, 4}}, {"１", "２"})
    expect("Иван,1.5,20\nBo,-2.5,3000\nCy,3.5,70\n", nil, {{1.5, 20}, {-2.5, 3000}, {3.5, 70}}, nil,
      {{"Иван", "Bo", "Cy"}})
    expect("ND\n1\n", nil, {{1}}, {"ND"})
    expect(scratch.saved("a.csv", {A = {"B"}, ND = st.ones{1}}), nil, {{1}}, {"ND"}, {A = {"B"}})
    expect("<DATE>,<OPEN>\n1,2\n", nil, {{1, 2}}, {"<DATE>", "<OPEN>"})
    expect("a,b,city\n1,2,city\n", nil, {{1, 2}}, {"a", "b"}, {city = {"city"}})
    expect("y,p,q,n\ny,a,b,1\n", nil, {{1}}, {"n"}, {y = {"y"}, p = {"a"}, q = {"b"}})
    expect('"","kind"\n"1","x"\n', nil, {{1}}, {""}, {kind = {"x"}})
  end)

  it("may have a header that is one cell short, as R writes it", function()
    for _, settings in ipairs{{}, {header = true}, {header = 1}} do
      for _, separator in ipairs{",", "\t", " "} do
        expect(("a,b\nVisit,1,2\nBuy,3,4\n"):gsub(",", separator), settings, {{1, 2}, {3, 4}}, {"a", "b"},
          {{"Visit", "Buy"}})
      end
      expect('"x"\n"1" 1.5\n"2" 2.5\n', settings, {{1, 1.5}, {2, 2.5}}, {"", "x"})
      expect('"n" "kind"\n"Al B" 1 "x"\n"C" NA "y"\n', settings, {{1}, {NAN}}, {"n"},
        {{"Al B", "C"}, kind = {"x", "y"}})
    end
    expect("a,b,\nVisit,1,2,\n", nil, {{1, 2}}, {"a", "b"}, {{"Visit"}})
    expect("2019,2020\nFR,1,2\n", {header = true}, {{1, 2}}, {"2019", "2020"}, {{"FR"}})
    expect("Report, May\na,b,c\n1,2,3\n", nil, {{1, 2, 3}}, {"a", "b", "c"})
    refuses("a,b\nVisit,x,y\nBuy,z,w\n", nil, "names may be on line 1 or on line 2; give header")
    refuses("a,b\nAl,Oslo\nBo,Rome,5\nCy,Nice,6\n", nil, "line 3 has 3 cells, but line 2 has 2")
  end)

  it("takes its names from a comment if header is true", function()
    expect("# x\n1\n3\n5\n", {header = true}, {{1}, {3}, {5}}, {"x"})
    expect("# name,v\na,1\nb,2\n", {header = true}, {{1}, {2}}, {"v"}, {name = {"a", "b"}})
    expect("# 400 450\n1 2\n", {header = true}, {{1, 2}}, {"400", "450"})
    expect("# made today\n2019,2020\n1,2\n", {header = true}, {{1, 2}}, {"2019", "2020"})
    refuses("# x y\n1,2\n3,4\n", {header = true}, "names on line 1 are not separated like the rows", "header")
    refuses("# name,city\nAl,Oslo\n", nil, "names may be on line 1 or on line 2; give header")
  end)

  it("is not split at decimal commas between spaces", function()
    for _, text in ipairs{"1,5 2,5\n3,25 4,75\n", "x y\n1 2,5\n3 4,75\n", "A 1,5 2,5\nB 3,25 4,75\n"} do
      refuses(text, nil, "may be separated by spaces or by ','; give separator or decimal")
    end
    expect("1,5 2,5\n3,25 4,75\n", {decimal = ","}, {{1.5, 2.5}, {3.25, 4.75}})
    expect("1, 5\n3, 4\n", nil, {{1, 5}, {3, 4}})
    expect("Room 1,5\nRoom 2,7\n", nil, {{5}, {7}}, nil, {{"Room 1", "Room 2"}})
    expect("n,at\n1,5 2\n", nil, {{1}}, {"n"}, {at = {"5 2"}})
  end)

  it("does not leave numbers between spaces in one column of text", function()
    expect("1.0D+00 2.5D-01\n3.0d0 45D-02\n", nil, {{1, 0.25}, {3, 0.45}})
    expect("n,code\n1,3D5\n", nil, {{1}}, {"n"}, {code = {"3D5"}})
    expect("2024-05-01 12:30:01 1.5\n2024-05-01 12:30:02 2.5\n", nil, {{1.5}, {2.5}}, nil,
      {{"2024-05-01", "2024-05-01"}, {"12:30:01", "12:30:02"}})
    for _, text in ipairs{"Al Oslo 1\nBo Rome 2\n", "1.0-100 2.5-101\n", "1 2\n3 4\nend of data\n"} do
      refuses(text, nil, "may be separated by spaces or be one cell; give separator")
    end
    expect("address\n12 Main St\n", nil, st.zeros{1, 0}, {}, {address = {"12 Main St"}})
  end)

  it("is refused if its only numbers are rows that were saved as single cells", function()
    for _, text in ipairs{
      '"x y"\n"1.5 2"\n"3 4"\n', '"x,y"\n"1.5,2"\n"3,4.5"\n', "x y,\n1.5 2,\n3 4,\n", "x y,note\n1.5 2,ok\n3 4,ok\n",
      "sep=,\n1.5 2\n3 4\n",
    } do
      refuses(text, nil, "line 2", "each cell holds several numbers", "separator", "in text")
    end
    expect("sep=,\n1.5 2\n3 4\n", {separator = " "}, {{1.5, 2}, {3, 4}})
    expect('"x y"\n"1.5 2"\n', {text = {1}}, st.zeros{1, 0}, {}, {["x y"] = {"1.5 2"}})
    expect("phone,name\n555 1234,Al\n", nil, st.zeros{1, 0}, {}, {phone = {"555 1234"}, name = {"Al"}})
    expect("at,n\n1.5 2,7\n", nil, {{7}}, {"n"}, {at = {"1.5 2"}})
    local columns = {["x y"] = {"1.5 2", "3;4"}}
    expect(scratch.saved("a.csv", columns), nil, st.zeros{2, 0}, {}, columns)
  end)

  it("is never refused for two lines that have as many cells", function()
    refuses("T,U,,\n,18 - 34,b,c\nx,1%,2%,3%\n", nil, "names may be on line 1 or on line 2; give header")
    refuses("a,b,c\n1,2,\n3,4\n5,6\n", nil, "line 3 has 2 cells, but line 1 has 3")
  end)

  it("may be in any encoding that iconv knows", function()
    for encoding, text in pairs{
      ["SHIFT_JIS"] = "\x95\x5c,n\n\x83\x7c,1\n",
      ["ISO-2022-JP"] = "\27$BI=\27(B,n\n\27$B%]\27(B,1\n",
      ["UTF-16"] = utf16("\u{feff}表,n\nポ,1\n", ">I2"),
      ["UTF-16LE"] = utf16("\u{feff}表,n\nポ,1\n", "<I2"),
      ["utf-8"] = "\u{feff}表,n\nポ,1\n",
    } do
      expect(text, {encoding = encoding}, {{1}}, {"n"}, {["表"] = {"ポ"}})
    end
    expect("n,w\n1,\xe0", {encoding = "CP1255"}, {{1}}, {"n"}, {w = {"א"}})
    local _, _, text = scratch.load("a.csv", "n,w\n" .. ("1," .. ("\x80"):rep(50) .. "\n"):rep(3000),
      {encoding = "CP1252"})
    assert.is_true(table.concat(text.w) == ("€"):rep(150000))
    refuses("a\n\x81\n", nil, "line 2", "give encoding")
    refuses("a\nb\xff\n", {encoding = "UTF-8"}, "damaged at byte 3", "encoding is not 'UTF-8'")
    refuses("a\n\x95", {encoding = "SHIFT_JIS"}, "truncated at byte 2", "encoding")
    refuses("a\n", {encoding = "Elvish"}, "encoding 'Elvish'")
    helpers.raises(function() st.load("a.csv", {encoding = ""}) end, "encoding must be")
  end)

  it("finds each of 40,000 columns by name", function()
    local names, reversed = {}, {}
    for i = 1, 40000 do names[i], reversed[40001 - i] = "c" .. i, "c" .. i end
    local text = scratch.saved("a.csv", st.range(1, 40000):unsqueeze(1), {columns = names})
    local values, found = scratch.load("a.csv", text, {columns = reversed})
    assert.tensor_equal(st.range(40000, 1, -1):unsqueeze(1):astype "float64", values)
    assert.is_true(table.concat(reversed, ",") == table.concat(found, ","))
  end)

  it("follows its settings", function()
    local text = "id,a,b,note\n007,1,NA,x\nA8,-999,4,5\n"
    local missing = {"NA", -999}
    expect(text, {columns = {"b", 2}, missing = missing}, {{NAN, 1}, {4, NAN}}, {"b", "a"})
    expect(text, {text = {"id", -1}, missing = missing}, {{1, NAN}, {NAN, 4}}, {"a", "b"},
      {id = {"007", "A8"}, note = {"x", "5"}})
    expect("1,-9\n-9,-9.0", {missing = "-9"}, {{1, NAN}, {NAN, -9}})
    expect("1,2\n3,4", {header = true}, {{3, 4}}, {"1", "2"})
    expect("a,b\nc,d", {header = false}, st.zeros{2, 0}, nil, {{"a", "c"}, {"b", "d"}})
    expect('"odd\n1,2\nx,y\n3,4', {header = 3}, {{3, 4}}, {"x", "y"})
    expect("1:2\n", {separator = ":"}, {{1, 2}})
    expect("v\n1,5\n2", {decimal = ","}, {{1.5}, {2}}, {"v"})
    expect("1.234;5", {decimal = ","}, {{1234, 5}})
    expect("1.234;5", {decimal = "."}, {{1.234, 5}})
    refuses(text, {columns = {"c"}}, "no column is named 'c'", "'id', 'a'")
    refuses(text, {columns = {5}}, "no column 5 among 4")
    refuses(text, {columns = {"a", 2}}, "column 2 twice")
    refuses("a,a\n1,2", {columns = {"a"}}, "both named 'a'")
    refuses(text, {header = 9}, "no line 9")
    helpers.raises(function() st.load("a.csv", {separator = "ab"}) end, "separator must be")
    helpers.raises(function() st.load("a.csv", {separator = ",", decimal = ","}) end, "must differ")
    helpers.raises(function() st.load("a.csv", {missing = {{}}}) end, "entry 1 is a table")
  end)

  it("is refused, with the line and the cause, where reading would be a guess", function()
    for text, cause in pairs{
      ["a,b\n1,2\n3,x\n"] = "line 3, column 'b': 'x' is not a number, but line 2 has one",
      ["a,b\n1,-\n3,4\n"] = "line 2, column 'b': '-' is not a number, but line 3 has one",
      ["?\n1\n2\n"] = "line 1, column 1: '?' is not a number",
      ['a,b\n"x\ny",2\nz\n'] = "line 4 has 1 cell, but line 1 has 2",
      ["1,2\n3,4\n5,6,7\n8,9\n"] = "line 3 has 3 cells, but line 1 has 2",
      ["1,2\n3,4,5\n6,7,8\n"] = "line 2 has 3 cells, but line 1 has 2",
      ["x,2\ny,4,5\nz,7,8\n"] = "line 2 has 3 cells, but line 1 has 2",
      ["a,b\n1,5,2,5\n3,5,4,5\n"] = "line 2 has 4 cells, but line 1 has 2",
      ["1,2\n\na,b,c\n3,4,5\n"] = "line 3 has 3 cells, but line 1 has 2",
      ["value\n1,5\n2,5\n"] = "line 2 may be one value or 2",
      ["id,2019\n1,2\n"] = "line 1 may be names or values",
      ["city,2019,2020\nOslo,1,2\n"] = "line 1 may be names or values",
      [",0,1\n0,5,6\n"] = "line 1 may be names or values",
      ["2024-01-01,ERR\n2024-01-02,2\n"] = "line 1 may be names or values",
      ["a;b\n1.234;5\n"] = "line 2, column 'a': '1.234' may have a decimal mark or group thousands",
      ["a\tb\n1,234\t5\n"] = "line 2, column 'a': '1,234' may have",
      ["a;b\n1,5;1.234\n"] = "line 2, column 'b': '1.234' may have",
      ["a;b\n1,5;1\n2;2.5\n"] = "line 3, column 'b': '2.5' does not go with the decimal comma of line 2",
      ["id,tags\nx,a;1\ny,b;2\n"] = "line 3 may be separated by ';' or by ','",
      ["5,a;7\n"] = "line 1 may be separated by ';' or by ','",
      ['a,b\n1,"2\n3,4\n'] = "line 2 has a quote that is never closed",
      ['a,b\n1,"2"3\n'] = "line 2, column 'b': '2' has text after its closing quote",
      ["a,b\nx,1\ny,2\nTotal,3\n"] = "line 4 seems to hold totals",
      ["id\n9007199254740993\n"] = "'9007199254740993' would be rounded",
      ["1e999\n"] = "'1e999' is no value of float64",
      ["a,b\n1,\0002\n"] = "line 2 has a zero byte",
      ["a\n\x81\n"] = "line 2 is neither UTF-8 nor Windows-1252",
      ["\xff\xfe1\0\n"] = "UTF-16 is truncated",
      ["\xff\xfe\0\0001\0\0\0"] = "UTF-32",
      ["PK\3\4 a workbook"] = "ZIP archive",
    } do
      refuses(text, nil, cause)
    end
  end)

  it("has no thousands in a number with an exponent", function()
    expect("1.200E+03;1,5\n", nil, {{1200, 1.5}})
    expect("1.250e+00;-5.500D-01\n", nil, {{1.25, -0.55}})
    expect("1,200E+03\t7\n", nil, {{1200, 7}})
    expect("1.200E+03;1.234,5\n", {decimal = ","}, {{1200, 1234.5}})
  end)

  it("is refused for negative numbers as accountants write them, however many", function()
    refuses("a,b\n1,(5)\n2,(6.5)\n3,7\n", nil, "line 2, column 'b': '(5)' may be a negative number", "in text")
    refuses("a,b\n1,7\n2,5-\n3,6-\n", nil, "line 3, column 'b': '5-' may be a negative number")
    expect("a,b\n1,(1)\n2,(2)\n", nil, {{1}, {2}}, {"a"}, {b = {"(1)", "(2)"}})
  end)

  it("is refused for a second row of names or units, with the setting that reads it", function()
    refuses("a,b\nm,s\n1,2\n3,4\n", nil, "'m' is not a number", "names or units, give header = 2")
    expect("a,b\nm,s\n1,2\n3,4\n", {header = 2}, {{1, 2}, {3, 4}}, {"m", "s"})
  end)

  it("is refused for mixing tabs and spaces, with the setting that reads it", function()
    for text, cause in pairs{
      ["a b\n1   2\n3\t4\n"] = "line 3 is separated by tabs, but line 2 by spaces",
      ["a\tb\n1\t2\n3 4\n"] = "line 1 is separated by tabs, but line 3 by spaces",
    } do
      refuses(text, nil, cause, 'give separator = " "')
      expect(text, {separator = " "}, {{1, 2}, {3, 4}}, {"a", "b"})
    end
    refuses("1 2\n3\t4\n", nil, "line 2 is separated by tabs, but line 1 by spaces")
    expect("a b\n1\t2\n3   4\n", nil, {{1, 2}, {3, 4}}, {"a", "b"})
    expect("Run 7\na\tb\n1\t2\n", nil, {{1, 2}}, {"a", "b"})
    refuses("Run 7\na\tb\n1\t2\n3\tx\n", nil, "'x' is not a number")
    refuses("a\tb\n1\t2\n3 4\n", {separator = "\t"}, "'3 4' is not a number")
  end)

  it("may show what a column holds only after many rows", function()
    local values, names, text = scratch.load("a.csv", "n;note;;\n" .. ("1,234;;;\n"):rep(30000) .. "0,5;late;7;\n")
    assert.same({"n", ""}, names)
    assert.tensor_equal({{1.234, NAN}, {0.5, 7}}, values:slice{-2, -1})
    assert.same({30001, "", "late"}, {#text.note, text.note[1], text.note[30001]})
    refuses(("1,2\n"):rep(30000) .. "3,x\n", nil, "line 30001, column 2")
  end)

  it("is cut correctly wherever the reader's window ends", function()
    for padding = 0, 15 do
      local text = "#" .. (" "):rep(padding) .. "\r\n" .. ('"\u{1f600}""\r\n",25\r\n'):rep(4500)
      for _, encoded in ipairs{text, padding % 4 == 1 and utf16("\u{feff}" .. text, "<I2") or nil} do
        local values, _, columns = scratch.load("a.csv", encoded)
        assert.equal(25 * 4500, values:sum())
        assert.is_true(('\u{1f600}"\r\n'):rep(4500) == table.concat(columns[1]))
        refuses(encoded .. (encoded == text and "x" or "x\0"), nil, "line 9002 has 1 cell")
      end
    end
    local wide = st.range(1, 50000):unsqueeze(1):astype "float64"
    assert.tensor_equal(wide, (scratch.round_trip("a.csv", wide)))
  end)

  it("rounds every decimal as strtod does", function()
    local cells = {
      "0.1", "5e-324", "2.4703282292062327e-324", "2.4703282292062328e-324", "1e-999", "1e23", "0e99",
      "1.7976931348623157e308", "9007199254740993.0", "9007199254740993.000000000000000000001",
      "0." .. ("0"):rep(400) .. "1e400", "9007199254740993." .. ("0"):rep(900) .. "1", "-.5", "5.",
    }
    math.randomseed(1)
    for _ = 1, 20000 do
      local digits = ("%d%018d"):format(math.random(0, 99999), math.random(0, math.floor(10 ^ 18 - 128)))
      digits = digits:sub(1, math.random(22))
      local point = math.random(0, #digits)
      cells[#cells + 1] = ("%s.%se%d"):format(digits:sub(1, point), digits:sub(point + 1), math.random(-35, 35))
    end
    for _ = 1, 5000 do cells[#cells + 1] = ("%." .. math.random(0, 14) .. "f"):format(math.random() * 200 - 100) end
    local expected = {}
    for i, cell in ipairs(cells) do expected[i] = {tonumber(cell)} end
    expect(table.concat(cells, "\n"), nil, expected)
    expect("1.00000005960464477539062500001", "float32", {{1 + 2 ^ -23}})
  end)

  it("holds integers exactly in an integer dtype #integers", function()
    expect("9007199254740993,-9223372036854775808,2.50e1,-0", "int64",
      {{9007199254740993, math.mininteger, 25, 0}})
    expect("18446744073709551615", "uint64", st.tensor({{-1}}, "uint64"))
    expect("on\nTRUE\n0\nfalse", "bool", {{true}, {false}, {false}}, {"on"})
    expect("a,b\n1,\n2,x", "int8", {{1}, {2}}, {"a"}, {b = {"", "x"}})
    expect("9007199254740993", "float64", {{2 ^ 53}})
    for dtype, cell in pairs{
      int8 = "128", uint8 = "-1", int16 = "1.5", int64 = "9223372036854775808", bool = "2",
      uint64 = "18446744073709551616", int32 = "1e99999999999999999999", float16 = "70000", float32 = "1e39",
    } do
      refuses("0\n" .. cell, dtype, "line 2", cell, "no value of " .. dtype)
    end
    refuses("a,b\n1,2\n3,\n", "int32", "line 3, column 'b'", "missing")
  end)

  it("loads in little more than the memory of its result", function()
    local path = scratch.write("a.csv", ("0.12345678901234567,1234567.1234567890\n\n"):rep(50000))
    helpers.within_memory(50000 * 16 + 100000, function()
      assert.same({50000, 2}, st.load(path):shape())
    end)
  end)

  it("reads back every value that was saved", function()
    for _, dtype in ipairs(helpers.dtypes) do
      local values = files.noise({300, 7}, dtype)
      for _, name in ipairs{"a.csv", "a.tsv"} do
        assert.tensor_equal(values, (scratch.load(name, scratch.saved(name, values), dtype)))
      end
    end
    local powers = 10 ^ st.range(-20, 25):unsqueeze(2)
    for _, values in ipairs{
      powers * st.linspace(0.9, 9.9, 301), powers * (1 + st.range(-9, 9) * 2 ^ -53),
      -2 ^ st.range(-1074, 1023):unsqueeze(2),
      st.tensor{{1.234, 5.678}}, st.tensor{{1, 234}, {5, 678}}, st.tensor{{NAN, NAN}, {0, 1}},
      st.tensor({{0.1}}, "float32"),
    } do
      for _, name in ipairs{"a.csv", "a.tsv"} do
        assert.tensor_equal(values:astype "float64", (scratch.round_trip(name, values)))
      end
    end
  end)

  it("is written with few digits", function()
    assert.equal("0.1,-0,2500,1e-7\n0.0001,1.5e300,nan,-inf\n",
      scratch.saved("a.csv", st.tensor{{0.1, -0.0, 2500, 1e-7}, {1e-4, 1.5e300, NAN, -1 / 0}}))
    assert.equal(-1 / 0, 1 / scratch.load("a.csv", "-0"):item())
    assert.equal("x\ty\n1\t0\n", scratch.saved("a.tsv", st.tensor{{true, false}}, {columns = {"x", "y"}}))
    assert.equal("1\n2\n", scratch.saved("a.csv", st.range(1, 2)))
    assert.same({0, 0}, scratch.round_trip("a.csv", st.zeros{0, 3}):shape())
    scratch.refuses_to_save("b.csv", st.zeros{1, 1, 1}, nil, "1 or 2 axes")
    scratch.refuses_to_save("b.csv", st.zeros{1, 2}, {columns = {"a"}}, "1 names", "2 columns")
    scratch.refuses_to_save("b.csv", st.zeros{1, 1}, {columns = {1}}, "must hold strings")
  end)

  it("has names that stay text in a spreadsheet, and read back", function()
    assert.equal([["'=1+1","'+a","'-b","'@c","'2024","ID",plain]] .. "\n",
      scratch.saved("a.csv", st.zeros{0, 7}, {columns = {"=1+1", "+a", "-b", "@c", "2024", "ID", "plain"}}))
    local names = {
      "=1+1", "'=x", "'", "'a", "", " ", " a ", "\t=x", "1.5", "nan", "NA", "true", "a,b", "a;b", "a\tb",
      "a b", 'say "x"', "two\r\nlines", "# x", "#", "sep=;", "P5", "\u{feff}é", "x",
    }
    for _, name in ipairs(names) do
      for _, columns in ipairs{{name}, {name, name}, {name, "y", ""}} do
        for rows = 0, 2, 2 do
          local values = st.full({rows, #columns}, 5.0)
          expect(scratch.saved("a.csv", values, {columns = columns}), nil, values, columns)
          expect(scratch.saved("a.tsv", values, {columns = columns}), nil, values, columns)
        end
      end
    end
  end)

  it("is the same while the host's locale has a decimal comma", function()
    assert(helpers.shell("env -u LD_PRELOAD localedef -i de_DE -f ISO-8859-1 " .. scratch.path "de_DE"))
    local text = "1.5,1.2345678901234567e-200,INF\n"
    local ok, output = helpers.run_lua(([[
      local st = require "striate"
      assert(os.setlocale "de_DE" and (jit or ("%%.1f"):format(1.5) == "1,5"))
      st.save(%q, (st.load(%q)))]]):format(scratch.path "b.csv", scratch.write("a.csv", text)),
      "LOCPATH=" .. scratch.folder)
    assert(ok, output)
    assert.equal(text:lower(), helpers.read_file(scratch.path "b.csv"))
  end)
end)
