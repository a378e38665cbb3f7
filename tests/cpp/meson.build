if not have_cpp
  subdir_done()
endif

from_c_dep = declare_dependency(
  link_with: static_library('from-c', 'from_c.c', dependencies: eventbus_dep),
  include_directories: include_directories('.'),
)
cpp_deps = [support_dep, from_c_dep]
cpp_args = []
cpp_plugins = []
if host_machine.system() == 'linux' and get_option('default_library') != 'static'
  cpp_plugins += shared_module(
    'plugin-cpp',
    'plugin.cpp',
    dependencies: eventbus_dep,
    override_options: ['cpp_rtti=false'],
  )
  cpp_args += '-DPLUGIN="@0@"'.format(cpp_plugins[0].full_path())
  cpp_deps += cc.find_library('dl', required: false)
endif
if eventbus_enet_dep.found()
  cpp_args += '-DWITH_ENET'
  cpp_deps += eventbus_enet_dep
endif

# The second is built as many engines are: optimised, and without exceptions or RTTI.
cpp_programs = {
  'cpp': {
    'suites': 'types identity exceptions ending depth recipes wires tables saves',
    'options': ['optimization=0'],
  },
  'cpp-bare': {
    'suites': 'bus ending depth systems',
    'options': ['optimization=2', 'cpp_eh=none', 'cpp_rtti=false'],
  },
}
foreach name, program : cpp_programs
  suite_files = ['main.cpp']
  suite_list = ''
  foreach suite : program['suites'].split()
    suite_files += suite + '.cpp'
    suite_list += 'SUITE(@0@)'.format(suite)
  endforeach
  test(
    name,
    executable(
      'test-' + name,
      suite_files,
      cpp_args: cpp_args + ['-DSUITES=' + suite_list],
      dependencies: cpp_deps,
      override_options: program['options'],
    ),
    depends: cpp_plugins,
    suite: 'cpp',
  )
endforeach

if cc.get_argument_syntax() == 'gcc' and not meson.is_cross_build()
  include_folder = meson.project_source_root() / 'include'
  cxx_command = meson.get_compiler('cpp').cmd_array()
  test(
    'cpp-misuse',
    find_program('misuse'),
    args: [include_folder, cxx_command],
    suite: 'cpp',
    timeout: 120,
  )
  foreach language, command : {'c': cc.cmd_array(), 'c++': cxx_command}
    test(
      'headers-' + language,
      find_program('headers'),
      args: [include_folder, language, command],
      env: {'PKG_CONFIG_PATH': ':'.join(get_option('pkg_config_path'))},
      suite: 'cpp',
      timeout: 120,
    )
  endforeach
endif
