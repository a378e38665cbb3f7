if not have_cpp
  subdir_done()
endif

example = executable('example-cpp', 'chat.cpp', dependencies: eventbus_dep)
if not meson.is_cross_build()
  test(
    'example-cpp',
    find_program('../../tests/examples/expect'),
    args: [files('../../tests/examples/cpp.txt'), example],
    suite: 'examples',
  )
endif
