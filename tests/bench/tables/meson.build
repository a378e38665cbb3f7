# The adapter is compiled in, so that it uses the same static library as the rest.
bench_sources = ['tables.c']
bench_args = []
if eventbus_enet_dep.found()
  bench_sources += enet_sources
  bench_args += '-DWITH_ENET'
endif
benchmark(
  'tables',
  executable(
    'bench-tables',
    bench_sources,
    c_args: bench_args,
    dependencies: [bench_dep, enet, openssl],
    override_options: bench_options,
    build_by_default: false,
  ),
  timeout: 300,
)

if eventbus_enet_dep.found() and host_machine.system() != 'windows'
  foreach name, extra : {'freshness': ['../../../examples/net/relay.c'], 'server': []}
    benchmark(
      name,
      executable(
        'bench-' + name,
        [name + '.c', extra, enet_sources],
        c_args: '-D_POSIX_C_SOURCE=200809L',
        dependencies: [bench_dep, enet, openssl],
        override_options: bench_options,
        build_by_default: false,
      ),
      timeout: 300,
    )
  endforeach
endif
