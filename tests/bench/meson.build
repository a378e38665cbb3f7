# Both sides of every row are built alike: as a game would ship, or as a debug build is.
bench_options = ['b_lto=false']
if get_option('optimization') != '0'
  bench_options += ['optimization=2', 'b_ndebug=true']
endif
bench_library = libeventbus
if get_option('default_library') == 'both'
  bench_library = libeventbus.get_static_lib()
endif
bench_harness_dep = declare_dependency(
  link_with: static_library(
    'bench',
    'bench.c',
    c_args: '-D_POSIX_C_SOURCE=200809L',
    include_directories: support_headers,
    override_options: bench_options,
    build_by_default: false,
  ),
  include_directories: [include_directories('.'), support_headers],
)
bench_dep = declare_dependency(
  dependencies: bench_harness_dep,
  link_with: bench_library,
  include_directories: public_headers,
)

subdir('core')
subdir('frame')
subdir('save')
subdir('systems')
subdir('wires')
subdir('tables')
subdir('hosts')
