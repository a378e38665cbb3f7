capture = static_library('capture', 'capture.c', dependencies: support_dep)
test(
  'trace',
  executable(
    'test-trace',
    ['counts.c', 'dump.c', 'main.c', 'zones.c'],
    dependencies: support_dep,
    link_with: capture,
  ),
  suite: 'trace',
)

# The JSON is read back by a parser that shares no code with its writer.
jansson_reader = dependency('jansson', required: get_option('json'))
if not jansson_reader.found()
  subdir_done()
endif

outline = static_library('outline', 'outline.c', dependencies: [support_dep, jansson_reader])
chrome = executable(
  'test-trace-chrome',
  'chrome.c',
  dependencies: [support_dep, jansson_reader],
  link_with: [capture, outline],
)

# Few machines have the locale that one test needs, so it is built here if its source is at hand.
localedef = find_program('localedef', required: false)
odd_locale = []
if localedef.found() and import('fs').exists('/usr/share/i18n/locales/ps_AF')
  odd_locale = custom_target(
    output: 'ps_AF.UTF-8',
    command: [localedef, '-i', 'ps_AF', '-f', 'UTF-8', '@OUTPUT@'],
  )
endif
test(
  'trace-chrome',
  chrome,
  depends: odd_locale,
  env: {'LOCPATH': meson.current_build_dir()},
  workdir: meson.current_build_dir(),
  suite: 'trace',
)

if examples.allowed() and meson.can_run_host_binaries()
  example_json = custom_target(
    'trace-example',
    output: ['example.json'],
    command: [example_trace, '@OUTPUT@'],
    build_by_default: false,
    build_always_stale: true, # A change in the shared library does not relink the example.
  )
  test(
    'trace-example',
    executable(
      'test-trace-example',
      'example.c',
      dependencies: [support_dep, jansson_reader],
      link_with: outline,
    ),
    args: example_json,
    suite: ['trace', 'examples'],
  )
endif
