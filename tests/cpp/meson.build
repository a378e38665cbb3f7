if not have_cpp
  subdir_done()
endif

from_c_dep = declare_dependency(
  link_with: static_library('from-c', 'from_c.c', dependencies: eventbus_dep),
  include_directories: include_directories('.'),
)
test(
  'cpp',
  executable('test-cpp', 'types.cpp', 'exceptions.cpp', dependencies: [support_dep, from_c_dep]),
  suite: 'cpp',
)
test(
  'cpp-bare',
  executable(
    'test-cpp-bare',
    'bus.cpp',
    dependencies: support_dep,
    override_options: ['cpp_eh=none', 'cpp_rtti=false'],
  ),
  suite: 'cpp',
)
if cc.get_argument_syntax() == 'gcc' and not meson.is_cross_build()
  test(
    'cpp-misuse',
    find_program('misuse'),
    args: [meson.project_source_root() / 'include', meson.get_compiler('cpp').cmd_array()],
    suite: 'cpp',
  )
endif
