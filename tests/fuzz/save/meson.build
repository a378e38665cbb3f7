foreach name, args : {'save': [], 'recording': ['-DRECORDINGS']}
  test(
    'fuzz-' + name,
    executable(
      'fuzz-' + name,
      'save.c',
      c_args: args,
      link_args: fuzz_link_args,
      dependencies: eventbus_dep,
    ),
    args: [
      '-runs=5000',
      '-seed=1',
      '-timeout=10',
      '-seed_inputs=' + meson.current_source_dir() / '../../save/golden' / name + '-1.bin',
    ],
    suite: 'fuzz',
  )
endforeach
