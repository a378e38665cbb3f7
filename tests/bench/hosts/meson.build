if have_cpp
  benchmark(
    'cpp',
    executable(
      'bench-cpp',
      'cpp.cpp',
      'from_c.c',
      dependencies: bench_dep,
      override_options: bench_options,
      build_by_default: false,
    ),
    timeout: 300,
  )
endif

foreach name, built : lua_builds
  benchmark(
    name,
    executable(
      'bench-' + name,
      'lua.c',
      lua_sources,
      c_args: lua_args + '-DWORKLOADS="@0@"'.format(meson.current_source_dir() / 'workloads.lua'),
      dependencies: [bench_dep, built['runtime']],
      override_options: bench_options,
      build_by_default: false,
    ),
    timeout: 300,
  )
endforeach
