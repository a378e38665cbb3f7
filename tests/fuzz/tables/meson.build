test(
  'fuzz-tables',
  executable('fuzz-tables', 'tables.c', link_args: fuzz_link_args, dependencies: eventbus_dep),
  args: ['-runs=3000', '-seed=1', '-max_len=128', '-len_control=0', '-timeout=10'],
  suite: 'fuzz',
)
