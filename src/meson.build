public_headers = include_directories('../include')
private_headers = include_directories('.')
library_args = ['-DEB_BUILDING'] + cc.get_supported_arguments(
  '-Wconversion',
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wvla',
)
if host_machine.system() not in ['windows', 'darwin', 'emscripten']
  library_args += cc.get_supported_arguments('-fno-semantic-interposition')
endif
installed_library = {
  'gnu_symbol_visibility': 'hidden',
  'version': meson.project_version(),
  'soversion': 1,
  'install': true,
  'install_rpath': '$ORIGIN', # A program's own search path does not serve its libraries' needs.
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

adapters = ['json', 'enet', 'lua', 'sdl3']
amalgamate = [
  find_program('package/amalgamate.py'),
  '--version=' + meson.project_version(),
  '--adapters=' + ','.join(adapters),
  sources,
]

# The macros need MSVC's conforming preprocessor, and the inbox needs its <stdatomic.h>.
public_args = []
if cc.get_id() == 'msvc'
  public_args += '/Zc:preprocessor'
  library_args += ['/Zc:preprocessor', '/experimental:c11atomics']
endif

if host_machine.system() == 'windows'
  library_args += '-D_CRT_SECURE_NO_WARNINGS'
endif

core_sources = sources
core_args = library_args
core_header = []
if get_option('amalgamated')
  amalgamation = custom_target(
    output: ['eventbus.c', 'eventbus.h'],
    command: [amalgamate, '--into', '@OUTDIR@'],
    build_always_stale: true,
  )
  core_sources = amalgamation
  core_args += cc.get_supported_arguments('-Wno-shadow')
  # It has every header's guard, so those add nothing afterwards. It comes before any file's own
  # request for POSIX.
  core_header = amalgamation[1]
  public_args += ['-D_POSIX_C_SOURCE=200809L', '-D_DEFAULT_SOURCE', '-include', core_header.full_path()]
endif

libeventbus = library(
  'eventbus',
  core_sources,
  c_args: core_args,
  include_directories: get_option('amalgamated') ? [] : [public_headers, private_headers],
  kwargs: installed_library,
)
eventbus_dep = declare_dependency(
  link_with: libeventbus,
  sources: core_header,
  compile_args: public_args,
  include_directories: public_headers,
)
meson.override_dependency('eventbus', eventbus_dep)
pkgconfig.generate(
  libeventbus,
  description: 'Typed, in-process event buses for game engines',
  extra_cflags: cc.get_id() == 'msvc' ? ['/Zc:preprocessor'] : [],
)

# Each adapter is a library of its own, and sees only the public headers.
subdir('json')
subdir('enet')
subdir('lua')
subdir('sdl3')

# An adapter's header is installed only with its library, so that a user can test for it.
libraries = [libeventbus]
absent_headers = []
absent_folders = []
foreach adapter : adapters
  built = is_variable('libeventbus_' + adapter)
  if built
    libraries += get_variable('libeventbus_' + adapter)
  else
    absent_headers += [adapter + '.h', adapter + '.hpp']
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

subdir('package')
