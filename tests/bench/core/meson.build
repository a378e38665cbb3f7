core_bench_sources = files('inputs.c', 'ours_calls.c', 'ours_frame.c', 'ours_variety.c', 'rows.c')
core_bench_deps = []
entt = dependency('entt', required: false, include_type: 'system')
if have_cpp and entt.found()
  core_bench_sources += files('entt_calls.cpp', 'entt_frame.cpp')
  core_bench_deps += declare_dependency(dependencies: entt, compile_args: '-DHAVE_ENTT')
endif

core_bench = executable(
  'bench-core',
  core_bench_sources,
  dependencies: [bench_dep, core_bench_deps],
  override_options: bench_options,
  build_by_default: false,
)
if meson.version().version_compare('>=0.62')
  benchmark('core', core_bench, timeout: 0, verbose: true)
else
  benchmark('core', core_bench, timeout: 0)
endif
