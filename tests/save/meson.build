suites = ['rewinding', 'types', 'sections', 'failures', 'replays', 'golden']

suite_files = ['common.c']
foreach suite : suites
  suite_files += suite + '.c'
endforeach
test(
  'save',
  executable(
    'test-save',
    suite_files,
    c_args: [
      '-DSUITES=SUITE(@0@)'.format(')SUITE('.join(suites)),
      '-DGOLDEN="@0@"'.format(meson.current_source_dir().replace('\\', '/') / 'golden'),
    ],
    dependencies: stage_dep,
  ),
  suite: 'save',
  timeout: 120,
)
