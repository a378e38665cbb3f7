# The containers are not exported, so their test compiles them in.
test(
  'base',
  executable(
    'test-base',
    'index.c',
    '../../src/base/index.c',
    '../../src/base/map.c',
    '../../src/base/memory.c',
    '../../src/base/slots.c',
    dependencies: cmocka,
    include_directories: [public_headers, include_directories('../../src'), support_headers],
  ),
  suite: 'core',
)
