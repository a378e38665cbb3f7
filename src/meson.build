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
installed_library = {
  'gnu_symbol_visibility': 'hidden',
  'version': meson.project_version(),
  'soversion': 1,
  'install': true,
}

# Each layer adds its files. They need only libc, and so they share one library.
sources = []
subdir('base')
subdir('core')
subdir('frame')
subdir('systems')
subdir('save')
subdir('wires')
subdir('tables')
subdir('trace')

libeventbus = library(
  'eventbus',
  sources,
  c_args: library_args,
  include_directories: [public_headers, private_headers],
  kwargs: installed_library,
)
eventbus_dep = declare_dependency(link_with: libeventbus, include_directories: public_headers)
meson.override_dependency('eventbus', eventbus_dep)
pkgconfig.generate(libeventbus, description: 'Typed, in-process event buses for game engines')

# Each adapter is a library of its own, and sees only the public headers.
subdir('json')
subdir('enet')
subdir('lua')
subdir('sdl3')

# An adapter's header is installed only with its library, so that a user can test for it.
libraries = [libeventbus]
absent_headers = []
absent_folders = []
foreach adapter : ['json', 'enet', 'lua', 'sdl3']
  built = is_variable('libeventbus_' + adapter)
  if built
    libraries += get_variable('libeventbus_' + adapter)
  else
    absent_headers += adapter + '.h'
    absent_folders += adapter
  endif
  summary(adapter, built, bool_yn: true, section: 'Adapters')
endforeach
install_subdir(
  '../include/eventbus',
  install_dir: get_option('includedir'),
  exclude_files: absent_headers,
  exclude_directories: absent_folders,
)
