-- At the top of a checkout: luarocks make src/lua/eventbus-scm-1.rockspec
rockspec_format = "3.0"
package = "eventbus"
version = "scm-1"
source = { url = "git+file://." }
description = {
    summary = "Typed, in-process event buses for games",
    detailed = "For Lua 5.4 and LuaJIT 2.1. Building it takes meson, ninja and pkg-config.",
    license = "MIT",
}
dependencies = { "lua >= 5.1, < 5.5" }
build = {
    type = "command",
    build_command = "sh src/lua/build-rock '$(LUA)'",
    install = { lib = { eventbus = "build-rock/eventbus.so" } },
}
