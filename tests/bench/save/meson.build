benchmark(
  'save',
  executable(
    'bench-save',
    'save.c',
    dependencies: bench_dep,
    override_options: bench_options,
    build_by_default: false,
  ),
  timeout: 300,
)
