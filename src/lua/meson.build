eventbus_lua_dep = dependency('', required: false)
# The names under which distributions ship it.
lua = dependency(
  'lua5.4',
  'lua-5.4',
  'lua54',
  'lua',
  version: ['>=5.4', '<5.5'],
  required: get_option('lua'),
)
if not lua.found()
  subdir_done()
endif

lua_sources = files(
  'arguments.c',
  'call.c',
  'event.c',
  'field.c',
  'frame.c',
  'hook.c',
  'layout.c',
  'module.c',
  'observe.c',
  'send.c',
  'type.c',
  'wait.c',
)

# An emit is some fifty short calls into Lua, so the jump through a stub shows.
lua_args = library_args + cc.get_supported_arguments('-fno-plt')

libeventbus_lua = library(
  'eventbus-lua',
  lua_sources,
  c_args: lua_args,
  dependencies: [eventbus_dep, lua],
  kwargs: installed_library,
)
eventbus_lua_dep = declare_dependency(link_with: libeventbus_lua, dependencies: [eventbus_dep, lua])
meson.override_dependency('eventbus-lua', eventbus_lua_dep)
pkgconfig.generate(
  libeventbus_lua,
  description: 'libeventbus for Lua 5.4 scripts',
  libraries: [libeventbus, lua],
)

# The module uses the Lua of the program that loads it. Only a DLL has to name one.
eventbus_lua_module = shared_module(
  'eventbus',
  objects: libeventbus_lua.extract_all_objects(recursive: false),
  dependencies: [
    eventbus_dep,
    host_machine.system() == 'windows' ? lua : lua.partial_dependency(compile_args: true, includes: true),
  ],
  name_prefix: '',
  name_suffix: host_machine.system() == 'windows' ? 'dll' : 'so',
  install: true,
  install_dir: get_option('libdir') / 'lua' / '5.4',
  install_rpath: '$ORIGIN/../..',
)

# Annotations only, so they are kept off package.path.
install_data('meta/eventbus.lua', install_dir: get_option('datadir') / 'eventbus' / 'lua')
