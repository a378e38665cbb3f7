test(
  'model',
  executable(
    'test-model',
    ['main.c', 'player.c', 'reference.c', 'script.c'],
    dependencies: [support_dep, coroutine_dep],
  ),
  args: meson.is_cross_build() ? ['20000'] : [],
  suite: 'core',
  timeout: 120,
)
