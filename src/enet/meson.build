enet = dependency('libenet', version: '>=1.3.17', required: get_option('enet'), include_type: 'system')
openssl = dependency('openssl', version: '>=3.0', required: get_option('enet'), include_type: 'system')
eventbus_enet_dep = dependency('', required: false)

# Each file calls only those above it.
enet_sources = files('tls.c', 'link.c', 'screen.c', 'enet.c')

if enet.found() and openssl.found()
  libeventbus_enet = library(
    'eventbus-enet',
    enet_sources,
    c_args: library_args,
    dependencies: [eventbus_dep, enet, openssl],
    kwargs: installed_library,
  )
  eventbus_enet_dep = declare_dependency(link_with: libeventbus_enet, dependencies: eventbus_dep)
  meson.override_dependency('eventbus-enet', eventbus_enet_dep)
  pkgconfig.generate(
    libeventbus_enet,
    description: 'Event tables over ENet, encrypted',
    requires: libeventbus,
  )
endif
