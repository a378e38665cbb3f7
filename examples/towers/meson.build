entt = dependency('entt', required: false, include_type: 'system')
if not have_cpp or not entt.found()
  message('Skipping the towers example: it needs EnTT and a C++ compiler.')
  subdir_done()
endif

example = executable(
  'example-towers',
  'towers.cpp',
  dependencies: [eventbus_dep, entt, dependency('threads')],
)
if not meson.is_cross_build()
  test(
    'example-towers',
    find_program('../../tests/examples/expect'),
    args: [files('../../tests/examples/towers.txt'), example],
    suite: ['examples', 'threads'],
    timeout: 120,
  )
endif
