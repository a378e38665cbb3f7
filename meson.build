project(
  'eventbus',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'warning_level=3',
    'buildtype=debugoptimized',
    'default_library=both',
    'b_ndebug=if-release',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')
pkgconfig = import('pkgconfig')

subdir('src')

# A parent project gets the libraries alone, unless it asks for more.
examples = get_option('examples').disable_auto_if(meson.is_subproject())
tests = get_option('tests').disable_auto_if(meson.is_subproject())
have_cpp = false
if examples.allowed() or tests.allowed()
  have_cpp = add_languages('cpp', required: false, native: false)
endif

if examples.allowed()
  subdir('examples')
endif
cmocka = dependency('cmocka', required: tests)
if cmocka.found()
  subdir('tests')
endif
if not meson.is_subproject()
  run_target(
    'amalgamation',
    command: [amalgamate, '--into', meson.current_build_dir() / 'amalgamation'],
  )
  meson.add_dist_script(amalgamate)
  subdir('docs')
endif
