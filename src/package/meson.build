# CMake's package files. Meson's own module for them would need CMake to be installed.
installed_adapters = lua_builds.keys()
foreach adapter : ['sdl3', 'json', 'enet'] # The Lua libraries link the ENet one, so it comes first.
  if is_variable('libeventbus_' + adapter)
    installed_adapters = [adapter] + installed_adapters
  endif
endforeach

# An absolute folder stays absolute, since `/` drops what is left of one.
prefix_from_lib = get_option('prefix')
if not fs.is_absolute(get_option('libdir'))
  prefix_from_lib = '.'
  foreach folder : get_option('libdir').split('/')
    prefix_from_lib = prefix_from_lib / '..'
  endforeach
endif

import_file = ''
soname = 'libeventbus.so.@0@'.format(installed_library['soversion'])
if host_machine.system() in ['windows', 'cygwin']
  import_file = cc.get_argument_syntax() == 'msvc' ? 'eventbus.lib' : 'libeventbus.dll.a'
elif host_machine.system() == 'darwin'
  soname = ''
endif

foreach file : ['eventbus-config.cmake', 'eventbus-config-version.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    configuration: {
      'VERSION': meson.project_version(),
      'POINTER_BYTES': cc.sizeof('void *'),
      'ADAPTERS': ';'.join(installed_adapters),
      'DEFAULT_LIBRARY': get_option('default_library'),
      'SHARED_FILE': fs.name(libeventbus.full_path()),
      'IMPORT_FILE': import_file,
      'SONAME': soname,
      'BIN_FROM_LIB': prefix_from_lib / get_option('bindir'),
      'INCLUDE_FROM_LIB': prefix_from_lib / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake' / 'eventbus',
  )
endforeach
