systems_bench_sources = files('rows.c')
systems_bench_deps = []
entt = dependency('entt', required: false, include_type: 'system')
if have_cpp and entt.found()
  systems_bench_sources += files('entt.cpp')
  systems_bench_deps += declare_dependency(dependencies: entt, compile_args: '-DHAVE_ENTT')
endif

benchmark(
  'systems',
  executable(
    'bench-systems',
    systems_bench_sources,
    dependencies: [bench_dep, systems_bench_deps],
    override_options: bench_options,
    build_by_default: false,
  ),
  timeout: 0,
)
