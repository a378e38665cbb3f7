test(
  'platform',
  executable('test-platform', 'platform.c', dependencies: support_dep),
  suite: 'sdl3',
)

if not eventbus_sdl3_dep.found()
  subdir_done()
endif

headless = {'SDL_VIDEO_DRIVER': 'dummy', 'SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS': '1'}
test(
  'sdl3',
  executable('test-sdl3', 'adapter.c', dependencies: [support_dep, eventbus_sdl3_dep]),
  env: headless,
  suite: 'sdl3',
)

if examples.allowed() and arcade_dep.found()
  test(
    'arcade',
    executable('test-arcade', 'arcade.c', dependencies: [support_dep, arcade_dep]),
    env: headless,
    suite: ['sdl3', 'examples'],
  )
endif
