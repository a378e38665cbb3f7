if eventbus_enet_dep.found() and host_machine.system() != 'windows'
  example = executable(
    'example-net',
    'net.c',
    'relay.c',
    c_args: '-D_POSIX_C_SOURCE=200809L',
    dependencies: eventbus_enet_dep,
  )
  if not meson.is_cross_build()
    test(
      'example-net',
      find_program('../../tests/examples/expect'),
      # The age is the one figure that depends on the machine.
      args: [
        files('../../tests/examples/net.txt'),
        ['bash', '-o', 'pipefail', '-c'],
        '"$0" --latency 20 --loss 5 | sed "s/[0-9][0-9]* ms/N ms/"',
        example,
      ],
      timeout: 60,
      suite: 'examples',
    )
  endif
endif
