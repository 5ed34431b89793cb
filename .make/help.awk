# usage: awk -f help.awk docs/reference.md docs/numpy.md
# Prints the C lists of src/bind/api/system/help.h, so that st.help says what the manual says.

function quote(text,    i, character, result) {
  for (i = 1; i <= length(text); i++) {
    character = substr(text, i, 1)
    result = result (character == "\n" ? "\\n" : character ~ /["\\?]/ ? "\\" character : character)
  }
  return "\"" result "\""
}

# Drops Markdown's backquotes, and the targets of its links.
function plain(text,    label) {
  while (match(text, /\[[^][]*\]\([a-z.][^()]*\)/)) {
    label = substr(text, RSTART + 1, RLENGTH)
    text = substr(text, 1, RSTART - 1) substr(label, 1, index(label, "]") - 1) substr(text, RSTART + RLENGTH)
  }
  gsub(/`/, "", text)
  gsub(/\001/, "|", text)
  return text
}

function wrap(text, indent,    count, words, i, line, result) {
  count = split(text, words, " ")
  for (i = 1; i <= count; i++) {
    if (line != "" && length(indent line " " words[i]) > 80) {
      result = result indent line "\n"
      line = ""
    }
    line = line (line == "" ? "" : " ") words[i]
  }
  return line == "" ? result : result indent line "\n"
}

# Fills `codes` with what stands between backquotes, and returns how many that makes.
function read_codes(text, codes,    count, parts, i) {
  count = split(text, parts, "`")
  for (i = 2; i < count; i += 2) codes[i / 2] = parts[i]
  return int(count / 2)
}

# The name at the start of a call such as `st.sum(t)` or `t:shape()`, or "".
function name_in(code) {
  return match(code, /^[a-z]+[.:][A-Za-z0-9_.]+/) ? substr(code, 1, RLENGTH) : ""
}

function end_topic() {
  if (title == "") return
  notes = wrap(plain(notes), "") "See docs/" page "."
  topics = topics "{" quote(title) ", " quote(wrap(contents, "  ")) ", " quote(notes) "},\n"
  topic_count++
  title = ""
}

function begin_topic(heading) {
  title = plain(heading)
  page = match(heading, /\]\([^()]*\)/) ? substr(heading, RSTART + 2, RLENGTH - 3) : "reference.md"
  contents = notes = ""
}

# The tables of element-wise functions have bare names, and their heading says what those take.
function add_entry(    count, codes, i, name, names, calls) {
  count = read_codes(cells[2], codes)
  for (i = 1; i <= count; i++) {
    if (codes[i] ~ /^[a-z0-9_]+$/) codes[i] = "st." codes[i] operands
    calls = calls plain(codes[i]) "\n"
    name = name_in(codes[i])
    if (name == "" || index(" " names, " " name " ")) continue
    names = names name " "
    sub(/^st\./, "", name)
    if (!index(contents " ", " " name " ")) contents = contents " " name
  }
  entries = entries "{" quote(" " names) ", " quote(calls wrap(plain(cells[3]), "    ")) ", " topic_count "},\n"
}

function add_foreign_name(name, advice, code) {
  advice = wrap("For " name ", use " plain(advice) ".", "")
  sub(/\n$/, "", advice)
  foreign = foreign "{" quote(name) ", " quote(advice) ", " quote(code ~ /^math/ ? "" : name_in(code)) "},\n"
}

# A row of the standard's table has one counterpart for each name, and `*` where they are the same.
function add_foreign_names(is_standard,    count, names, targets, i) {
  count = read_codes(cells[2], names)
  if (read_codes(cells[3], targets) != count && is_standard || targets[1] ~ /\*$/) return
  for (i = 1; i <= count; i++)
    add_foreign_name(names[i], is_standard && count > 1 ? targets[i] : cells[3], targets[is_standard ? i : 1])
}

BEGIN { topic_count = 0 }
FNR == 1 { end_topic(); is_reference = NR == 1 }
/^```/ { is_code = !is_code; next }
is_code { next }

/^## / {
  end_topic()
  section = substr($0, 4)
  if (is_reference) begin_topic(section)
  next
}

/^\|/ {
  row = $0
  gsub(/\\\|/, "\001", row)
  split(row, cells, / *\| */)
  if (cells[2] ~ /^Of /) operands = cells[2] ~ /two/ ? "(a, b [, …])" : "(x [, …])"
  if (cells[2] !~ /^`/) next
  if (is_reference) add_entry()
  else if (section == "The Array API standard") add_foreign_names(1)
  else if (section == "Other names") add_foreign_names(0)
  next
}

{ notes = notes " " $0 }

END {
  print "/* Made by .make/help.awk. */"
  print "#include \"bind/api/system/help.h\""
  print "const st_help_topic st_help_topics[] = {\n" topics "{0}};"
  print "const st_help_entry st_help_entries[] = {\n" entries "{0}};"
  print "const st_help_foreign_name st_help_foreign_names[] = {\n" foreign "{0}};"
}
