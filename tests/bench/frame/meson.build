benchmark(
  'frame',
  executable(
    'bench-frame',
    'rows.c',
    c_args: '-D_POSIX_C_SOURCE=200809L',
    dependencies: [bench_dep, dependency('threads')],
    override_options: bench_options,
    build_by_default: false,
  ),
  timeout: 0,
)
