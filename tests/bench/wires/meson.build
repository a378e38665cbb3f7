if not eventbus_json_dep.found()
  subdir_done()
endif

# The adapter's sources are built in, so that they use the same static library as the rest.
benchmark(
  'wires',
  executable(
    'bench-wires',
    'wires.c',
    json_sources,
    c_args: '-D_POSIX_C_SOURCE=200809L',
    dependencies: [bench_dep, jansson],
    override_options: bench_options,
    build_by_default: false,
  ),
  timeout: 0,
)
