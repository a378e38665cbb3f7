test(
  'model',
  executable(
    'test-model',
    files(
      'draw.c',
      'events.c',
      'host.c',
      'main.c',
      'player.c',
      'reference/deliveries.c',
      'reference/frame.c',
      'reference/things.c',
      'reference/verbs.c',
      'script.c',
      'transcript.c',
      'world.c',
    ),
    dependencies: [support_dep, coroutine_dep],
  ),
  args: meson.is_cross_build() ? ['20000'] : [],
  suite: 'core',
  timeout: 120,
)
