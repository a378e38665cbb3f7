if meson.is_cross_build() or cc.get_argument_syntax() != 'gcc'
  subdir_done()
endif

# The pages are read when the test runs, so that editing or adding one needs no new configuration.
docs_args = [files('check.py'), '--build', meson.global_build_root()]
docs_compilers = {'--cc=': cc}
if have_cpp
  docs_compilers += {'--cxx=': meson.get_compiler('cpp')}
endif
docs_flags = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
foreach option, compiler : docs_compilers
  foreach word : compiler.cmd_array() + docs_flags
    docs_args += option + word
  endforeach
endforeach

docs_lua = find_program('lua5.4', 'lua54', required: false)
if docs_lua.found()
  docs_args += ['--lua', docs_lua.full_path()]
endif

test(
  'pages',
  find_program('python3'),
  args: docs_args,
  env: {'PKG_CONFIG_PATH': ':'.join(get_option('pkg_config_path'))},
  depends: libraries,
  protocol: 'tap',
  priority: 1,
  timeout: 300,
  suite: 'docs',
)
