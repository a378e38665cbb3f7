if not eventbus_json_dep.found()
  subdir_done()
endif

wires_files = meson.current_source_dir() / '../../wires/files'
fuzz_wires = executable(
  'fuzz-wires',
  'wires.c',
  c_args: '-DFILES="@0@"'.format(wires_files),
  link_args: fuzz_link_args,
  dependencies: eventbus_json_dep,
)

# Given files and not folders, libFuzzer leaves the source tree alone.
wires_seeds = []
foreach name : ['every-type', 'overrides', 'own-row', 'property', 'rows']
  wires_seeds += meson.current_source_dir() / 'seeds' / name
endforeach
foreach name : ['alert.esprefab', 'dialog.esprefab', 'every.esscene', 'lamp.esfsm', 'window.esprefab']
  wires_seeds += wires_files / name
endforeach
test(
  'fuzz-wires',
  fuzz_wires,
  args: [
    '-seed=1',
    '-max_total_time=5',
    '-dict=' + meson.current_source_dir() / 'keys.dict',
    '-seed_inputs=' + ','.join(wires_seeds),
  ],
  suite: 'fuzz',
)
