# The names under which distributions ship it.
lua = dependency(
  'lua5.4',
  'lua-5.4',
  'lua54',
  'lua',
  version: ['>=5.4', '<5.5'],
  required: get_option('lua'),
)
luajit = dependency('luajit', version: '>=2.1', required: get_option('luajit'))
if luajit.found() and not cc.has_header('lua5.1/compat-5.3.h')
  if not cc.has_header('compat-5.3.h', dependencies: luajit, required: get_option('luajit'))
    luajit = dependency('', required: false)
  endif
endif

lua_sources = files(
  'action.c',
  'agent.c',
  'arguments.c',
  'box.c',
  'call.c',
  'column.c',
  'connection.c',
  'declaration.c',
  'draft.c',
  'endpoint.c',
  'event.c',
  'field.c',
  'frame.c',
  'handle.c',
  'hook.c',
  'layout.c',
  'module.c',
  'observe.c',
  'reader.c',
  'replay.c',
  'row.c',
  'save.c',
  'send.c',
  'table.c',
  'timer.c',
  'type.c',
  'value.c',
  'wait.c',
  'wires.c',
)

# An emit is some fifty short calls into Lua, so the jump through a stub shows.
lua_args = library_args + cc.get_supported_arguments('-fno-plt')

# For each of 'lua' and 'luajit' that was found: the runtime, the library and the module.
lua_builds = {}
eventbus_lua_dep = dependency('', required: false)
foreach name, runtime : {'lua': lua, 'luajit': luajit}
  if not runtime.found()
    continue
  endif
  linked = library(
    'eventbus-' + name,
    lua_sources,
    c_args: lua_args + (eventbus_enet_dep.found() ? ['-DEB_LUA_ENET'] : []),
    dependencies: [eventbus_dep, eventbus_enet_dep, runtime],
    kwargs: installed_library,
  )
  linked_dep = declare_dependency(link_with: linked, dependencies: [eventbus_dep, runtime])
  meson.override_dependency('eventbus-' + name, linked_dep)
  pkgconfig.generate(
    linked,
    description: 'libeventbus for @0@ scripts'.format(name == 'lua' ? 'Lua 5.4' : 'LuaJIT'),
    libraries: [libeventbus, runtime] + (eventbus_enet_dep.found() ? [libeventbus_enet] : []),
  )

  # The module uses the Lua of the program that loads it. Only a DLL has to name one.
  windows = host_machine.system() == 'windows'
  lua_module = {
    'objects': linked.extract_all_objects(recursive: false),
    'dependencies': [
      eventbus_dep,
      eventbus_enet_dep,
      windows ? runtime : runtime.partial_dependency(compile_args: true, includes: true),
    ],
    'name_prefix': '',
    'name_suffix': windows ? 'dll' : 'so',
    'install': true,
    'install_dir': get_option('libdir') / 'lua' / (name == 'lua' ? '5.4' : '5.1'),
    'install_rpath': '$ORIGIN/../..',
  }
  if name == 'lua'
    module = shared_module('eventbus', kwargs: lua_module)
    eventbus_lua_dep = linked_dep
  else
    subdir('luajit')
  endif
  lua_builds += {name: {'runtime': runtime, 'dep': linked_dep, 'module': module}}
  if not is_variable('libeventbus_lua')
    libeventbus_lua = linked
  endif
endforeach
summary('luajit', luajit.found(), bool_yn: true, section: 'Adapters')

# Annotations only, so they are kept off package.path.
if lua_builds.keys() != []
  install_data('meta/eventbus.lua', install_dir: get_option('datadir') / 'eventbus' / 'lua')
endif
