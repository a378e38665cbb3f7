suites = ['delivery', 'bubble', 'depth', 'lifetime', 'entity', 'queue']

suite_files = []
suite_list = ''
foreach suite : suites
  suite_files += suite + '.c'
  suite_list += 'SUITE(@0@)'.format(suite)
endforeach
test(
  'core',
  executable('test-core', suite_files, c_args: '-DSUITES=' + suite_list, dependencies: stage_dep),
  suite: 'core',
)

subdir('model')
