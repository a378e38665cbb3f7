core_bench_sources = files(
  'inputs.c',
  'ours_calls.c',
  'ours_contexts.c',
  'ours_frame.c',
  'ours_growth.c',
  'ours_variety.c',
  'rows.c',
)
core_bench_deps = []
if have_cpp
  core_bench_sources += files('floor.cpp')
  core_bench_deps += declare_dependency(compile_args: '-DHAVE_CPP')
  if meson.get_compiler('cpp').has_type(
    '__uint128_t',
    prefix: '#include <boost/unordered/unordered_flat_map.hpp>',
  )
    core_bench_sources += files('hand.cpp')
    core_bench_deps += declare_dependency(compile_args: '-DHAVE_BOOST')
  endif
  entt = dependency('entt', required: false, include_type: 'system')
  if entt.found()
    core_bench_sources += files('entt.cpp')
    core_bench_deps += declare_dependency(dependencies: entt, compile_args: '-DHAVE_ENTT')
  endif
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
