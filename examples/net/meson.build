if eventbus_enet_dep.found() and host_machine.system() != 'windows'
  example = executable(
    'example-net',
    'net.c',
    c_args: '-D_POSIX_C_SOURCE=200809L',
    dependencies: eventbus_enet_dep,
  )
  if not meson.is_cross_build()
    test(
      'example-net',
      find_program('../../tests/examples/expect'),
      args: [files('../../tests/examples/net.txt'), example],
      suite: 'examples',
    )
  endif
endif
