frame_bench_sources = files('rows.c', 'sides.c')
frame_bench_deps = [dependency('threads')]
libev = meson.get_compiler('c').find_library('ev', has_headers: 'ev.h', required: false)
if libev.found()
  frame_bench_sources += files('libev.c')
  frame_bench_deps += declare_dependency(dependencies: libev, compile_args: '-DHAVE_LIBEV')
endif
if have_cpp and meson.get_compiler('cpp').has_header('concurrentqueue/concurrentqueue.h')
  frame_bench_sources += files('moodycamel.cpp')
  frame_bench_deps += declare_dependency(compile_args: '-DHAVE_MOODYCAMEL')
endif

benchmark(
  'frame',
  executable(
    'bench-frame',
    frame_bench_sources,
    c_args: '-D_POSIX_C_SOURCE=200809L',
    dependencies: [bench_dep, frame_bench_deps],
    override_options: bench_options,
    build_by_default: false,
  ),
  timeout: 0,
)
