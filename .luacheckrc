std = "lua54"
max_line_length = 100

-- Annotations have parameters and no bodies.
files["src/lua/meta"] = { unused = false }
