suites = [
  'events',
  'types',
  'values',
  'delivery',
  'bubble',
  'depth',
  'recovery',
  'lifetime',
  'entity',
  'death',
  'hooks',
  'queue',
  'storage',
  'memory',
  'growth',
  'sweep',
  'errors',
  'layers',
]
suite_deps = [stage_dep]
suite_args = []
plugins = []

if not windows
  suites += 'console'
endif
if not is_disabler(pages_dep)
  suites += 'reach'
  suite_deps += pages_dep
endif
if not is_disabler(coroutine_dep)
  suites += ['fibers', 'stack']
  suite_deps += coroutine_dep
endif
# A host and its plugins must share one copy of the library.
if get_option('default_library') != 'static'
  suites += 'plugins'
  suite_deps += cc.find_library('dl', required: false)
  foreach version : ['ORIGINAL', 'REVISED']
    plugins += shared_module(
      'plugin-' + version.to_lower(),
      'plugin/plugin.c',
      c_args: '-D' + version,
      dependencies: eventbus_dep,
    )
    suite_args += '-D@0@_PLUGIN="@1@"'.format(version, plugins[-1].full_path())
  endforeach
endif

suite_files = []
foreach suite : suites
  suite_files += suite + '.c'
endforeach
test(
  'core',
  executable(
    'test-core',
    suite_files,
    c_args: suite_args + ['-DSUITES=SUITE(@0@)'.format(')SUITE('.join(suites))],
    dependencies: suite_deps,
  ),
  depends: plugins,
  suite: 'core',
  timeout: 120,
)

if cc.get_argument_syntax() == 'gcc' and not meson.is_cross_build()
  test(
    'misuse',
    find_program('misuse'),
    args: [meson.project_source_root() / 'include', cc.cmd_array()],
    suite: 'core',
  )
endif

subdir('model')
