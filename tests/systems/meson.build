suites = ['readers', 'many', 'retained', 'observers', 'hooks', 'saves', 'sweep']

suite_files = []
foreach suite : suites
  suite_files += suite + '.c'
endforeach
test(
  'systems',
  executable(
    'test-systems',
    suite_files,
    'common.c',
    c_args: '-DSUITES=SUITE(@0@)'.format(')SUITE('.join(suites)),
    dependencies: stage_dep,
  ),
  suite: 'systems',
  timeout: 120,
)
