eventbus_sdl3_dep = dependency('', required: false)
sdl3 = dependency('sdl3', version: '>=3.2.0', required: get_option('sdl3'), include_type: 'system')
if not sdl3.found()
  subdir_done()
endif

libeventbus_sdl3 = library(
  'eventbus-sdl3',
  'adapter.c',
  'translate.c',
  c_args: library_args,
  dependencies: [eventbus_dep, sdl3],
  kwargs: installed_library,
)
eventbus_sdl3_dep = declare_dependency(
  link_with: libeventbus_sdl3,
  dependencies: [eventbus_dep, sdl3],
)
meson.override_dependency('eventbus-sdl3', eventbus_sdl3_dep)
pkgconfig.generate(
  libeventbus_sdl3,
  description: 'Platform events from SDL3 for libeventbus',
  requires: [libeventbus, sdl3],
)
