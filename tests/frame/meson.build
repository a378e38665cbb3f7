suites = ['watchers', 'timers', 'steering', 'pending', 'inbox', 'batches', 'update']

suite_files = []
foreach suite : suites
  suite_files += suite + '.c'
endforeach
test(
  'frame',
  executable(
    'test-frame',
    suite_files,
    c_args: '-DSUITES=SUITE(@0@)'.format(')SUITE('.join(suites)),
    dependencies: stage_dep,
  ),
  suite: 'frame',
  timeout: 120,
)

if not windows and not meson.is_cross_build()
  test(
    'threads',
    executable('test-threads', 'threads.c', dependencies: [support_dep, dependency('threads')]),
    suite: ['frame', 'threads'],
    timeout: 120,
  )
endif
