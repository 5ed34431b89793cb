std = "lua54"
max_line_length = 100
files["spec"] = {std = "+busted"}
files["examples/**/*_spec.lua"] = {std = "+busted"}
