# Both modules are named eventbus, so this one needs a folder of its own.
module = shared_module('eventbus', kwargs: lua_module)
