if not eventbus_json_dep.found()
  subdir_done()
endif

wires_demo = meson.current_source_dir()
example_wires = executable(
  'example-wires',
  'wires.c',
  c_args: '-DDEMO_ROOT="@0@"'.format(wires_demo.replace('\\', '/')),
  dependencies: eventbus_json_dep,
)
if not meson.is_cross_build()
  test('example-wires', find_program('../../tests/wires/example'), args: example_wires, suite: 'examples')
endif
