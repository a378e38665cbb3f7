arcade_dep = dependency('', required: false)
if not (eventbus_sdl3_dep.found() and eventbus_json_dep.found())
  subdir_done()
endif

arcade_uses = [eventbus_sdl3_dep, eventbus_json_dep]
arcade_sources = ['draw.c', 'game.c', 'input.c', 'save.c']
arcade_level = meson.current_source_dir().replace('\\', '/') / 'level.esscene'
arcade_dep = declare_dependency(
  link_with: static_library('arcade', arcade_sources, dependencies: arcade_uses),
  compile_args: '-DARCADE_LEVEL="@0@"'.format(arcade_level),
  include_directories: include_directories('.'),
  dependencies: arcade_uses,
)
executable('example-arcade', 'main.c', dependencies: arcade_dep)
