rollback = executable('example-rollback', 'rollback.c', dependencies: eventbus_dep)
test('example-rollback', rollback, suite: 'examples')
