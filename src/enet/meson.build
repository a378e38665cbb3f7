enet = dependency('libenet', version: '>=1.3.17', required: get_option('enet'), include_type: 'system')
eventbus_enet_dep = dependency('', required: false)

if enet.found()
  libeventbus_enet = library(
    'eventbus-enet',
    'enet.c',
    c_args: library_args,
    dependencies: [eventbus_dep, enet],
    kwargs: installed_library,
  )
  eventbus_enet_dep = declare_dependency(link_with: libeventbus_enet, dependencies: eventbus_dep)
  meson.override_dependency('eventbus-enet', eventbus_enet_dep)
  pkgconfig.generate(
    libeventbus_enet,
    description: 'Event tables over ENet',
    requires: libeventbus,
  )
endif
