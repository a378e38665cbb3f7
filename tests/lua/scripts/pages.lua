-- Runs the Lua code of each Lua page of the manual, as one program.
local check = require("check")

local tests = {}

for _, page in ipairs({ "lua.md", "lua-tables.md", "lua-wires.md" }) do
    tests[page] = function()
        local file = assert(io.open(check.root .. "/docs/" .. page))
        local code = {}
        for block in file:read("*a"):gmatch("```lua\n(.-)```") do
            code[#code + 1] = check.on_luajit and block:gsub(" <close>", "") or block
        end
        file:close()
        assert(#code > 0)
        local quiet = setmetatable({ print = function() end }, { __index = _G })
        assert(load(table.concat(code), "@" .. page, "t", quiet))()
    end
end

return tests
