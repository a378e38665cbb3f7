# `examples/run NAME` builds and runs the target example-NAME.
core_examples = {
  'game': [],
  'bubbling': [],
  'cutscene': [],
  'loader': dependency('threads'),
}
foreach name, extra : core_examples
  example = executable('example-' + name, name + '.c', dependencies: [eventbus_dep, extra])
  if not meson.is_cross_build()
    test(
      'example-' + name,
      find_program('../tests/examples/expect'),
      args: [files('../tests/examples' / name + '.txt'), example],
      suite: name == 'loader' ? ['examples', 'threads'] : 'examples',
    )
  endif
endforeach

subdir('rollback')
subdir('wires')
subdir('net')
subdir('cpp')
subdir('towers')
subdir('lua')
subdir('arcade')
subdir('trace')
