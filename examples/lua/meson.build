if not eventbus_lua_dep.found()
  subdir_done()
endif

example = executable(
  'example-lua',
  'engine.c',
  c_args: '-DSCRIPT="@0@"'.format(meson.current_source_dir() / 'quest.lua'),
  dependencies: eventbus_lua_dep,
)
if not meson.is_cross_build()
  test(
    'example-lua',
    find_program('../../tests/examples/expect'),
    args: [files('../../tests/examples/lua.txt'), example],
    suite: 'examples',
  )
endif
