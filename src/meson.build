public_headers = include_directories('../include')
private_headers = include_directories('.')
library_args = ['-DEB_BUILDING'] + cc.get_supported_arguments(
  '-Wconversion',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wvla',
  '-fno-semantic-interposition',
)

# Each layer adds its files. They need only libc, and so they share one library.
sources = []
subdir('core')
subdir('frame')
subdir('wires')
subdir('tables')
subdir('trace')

libeventbus = library(
  'eventbus',
  sources,
  c_args: library_args,
  include_directories: [public_headers, private_headers],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)
eventbus_dep = declare_dependency(link_with: libeventbus, include_directories: public_headers)
meson.override_dependency('eventbus', eventbus_dep)
pkgconfig.generate(libeventbus, description: 'Typed, in-process event buses for game engines')

# Each adapter is a library of its own, and sees only the public headers.
subdir('json')
subdir('enet')
subdir('lua')
subdir('sdl3')
