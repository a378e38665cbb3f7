if not eventbus_lua_dep.found()
  subdir_done()
endif

lua_state_dep = declare_dependency(
  link_with: static_library(
    'lua-state',
    'state.c',
    c_args: [
      '-DSCRIPTS="@0@"'.format(meson.current_source_dir() / 'scripts'),
      '-DMODULE="@0@"'.format(eventbus_lua_module.full_path()),
    ],
    dependencies: [support_dep, eventbus_lua_dep],
  ),
  dependencies: [support_dep, eventbus_lua_dep],
)
test(
  'lua',
  executable('test-lua', 'scripted.c', 'engine.c', 'memory.c', dependencies: lua_state_dep),
  depends: eventbus_lua_module,
  suite: 'lua',
)
if have_cpp
  test(
    'languages',
    executable(
      'test-languages',
      'languages.cpp',
      'fibers.cpp',
      dependencies: [lua_state_dep, from_c_dep, coroutine_dep],
    ),
    suite: ['lua', 'cpp'],
  )
endif
