test(
  'table-codec',
  executable(
    'test-table-codec',
    'codec.c',
    '../../src/tables/wire.c',
    '../../src/tables/format.c',
    c_args: cc.get_supported_arguments('-ffast-math'),
    include_directories: private_headers,
    dependencies: support_dep,
  ),
  suite: 'tables',
)

suites = ['declaring', 'rows', 'peers', 'protocol', 'memory', 'order', 'hosting', 'unreliable']
suite_files = ['game.c']
table_deps = [stage_dep]
table_args = []
if eventbus_enet_dep.found() and host_machine.system() != 'windows'
  suites += ['udp', 'secure']
  suite_files += 'room.c'
  table_deps += [eventbus_enet_dep, enet, openssl]
  table_args += '-D_POSIX_C_SOURCE=200809L'
endif

suite_list = ''
foreach suite : suites
  suite_files += suite + '.c'
  suite_list += 'SUITE(@0@)'.format(suite)
endforeach
test(
  'tables',
  executable(
    'test-tables',
    suite_files,
    c_args: table_args + ['-DSUITES=' + suite_list],
    dependencies: table_deps,
  ),
  suite: 'tables',
  timeout: 120,
)

if suites.contains('udp') and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test(
    'tables-released',
    find_program('released'),
    args: [
      executable('test-tables-peer', 'released.c', dependencies: eventbus_enet_dep),
      cc.cmd_array(),
    ],
    suite: 'tables',
    timeout: 120,
  )
endif

if have_cpp
  test(
    'tables-cpp',
    executable('test-tables-cpp', 'from_cpp.cpp', dependencies: eventbus_dep),
    suite: 'tables',
  )
endif
