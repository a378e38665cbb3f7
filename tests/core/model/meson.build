test(
  'model',
  executable(
    'test-model',
    ['main.c', 'player.c', 'reference.c', 'script.c'],
    dependencies: [support_dep, coroutine_dep],
  ),
  suite: 'core',
  timeout: 120,
)
