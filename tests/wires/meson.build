# localedef exits with 1 for the categories that this locale leaves out.
localedef = find_program('localedef', required: false)
if localedef.found() and not meson.is_cross_build()
  run_command(
    localedef, '--force', '--charmap=UTF-8', '--inputfile', files('arabic-point.locale'),
    meson.current_build_dir() / 'arabic-point',
    check: false,
  )
endif
wires_env = {'LOCPATH': meson.current_build_dir()}

test(
  'wires',
  executable(
    'test-wires',
    'builtins.c',
    'events.c',
    'hooks.c',
    'inputs.c',
    'lifetime.c',
    'machines.c',
    'memory.c',
    'recovery.c',
    'registry.c',
    'rows.c',
    'saves.c',
    'targets.c',
    'world.c',
    dependencies: support_dep,
  ),
  env: wires_env,
  suite: 'wires',
)

test(
  'wires-reach',
  executable('test-wires-reach', 'reach.c', dependencies: [support_dep, pages_dep]),
  suite: 'wires',
)

if eventbus_json_dep.found()
  test(
    'json',
    executable(
      'test-json',
      'json/entities.c',
      'json/instances.c',
      'json/limits.c',
      'json/prefabs.c',
      'json/reading.c',
      'json/stage.c',
      'json/writing.c',
      dependencies: [support_dep, eventbus_json_dep, jansson],
    ),
    env: wires_env + {'SCRATCH_FILE': meson.current_build_dir() / 'saved.esscene'},
    workdir: meson.current_source_dir(),
    suite: 'wires',
  )
endif
