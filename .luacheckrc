std = "lua54"
max_line_length = 100

-- These have literals and globals of LuaJIT or LÖVE.
files["tests/lua/scripts/cdata.lua"] = { std = "luajit" }
files["examples/love"] = { std = "luajit", globals = { "love" } }

-- Annotations have parameters and no bodies.
files["src/lua/meta"] = { unused = false }
