support_headers = include_directories('..')
support_dep = declare_dependency(
  link_with: static_library('support', 'fixture.c', dependencies: [eventbus_dep, cmocka]),
  include_directories: support_headers,
  dependencies: [eventbus_dep, cmocka],
)
