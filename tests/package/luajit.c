// The same engine builds on LuaJIT.
#include "lua.c" // NOLINT(bugprone-suspicious-include)
