test(
  'table-codec',
  executable(
    'test-table-codec',
    'codec.c',
    '../../src/tables/wire.c',
    '../../src/tables/wire_row.c',
    c_args: cc.get_supported_arguments('-ffast-math'),
    include_directories: private_headers,
    dependencies: support_dep,
  ),
  suite: 'tables',
)
