support_headers = include_directories('..')
support_dep = declare_dependency(
  link_with: static_library('support', 'fixture.c', dependencies: [eventbus_dep, cmocka]),
  include_directories: support_headers,
  dependencies: [eventbus_dep, cmocka],
)

stage_dep = declare_dependency(
  sources: 'main.c',
  link_with: static_library('stage', 'stage.c', dependencies: support_dep),
  dependencies: support_dep,
)

# Tests that need fibers are skipped where there is no ucontext.
coroutine_dep = disabler()
if cc.has_function('makecontext', prefix: '#include <ucontext.h>')
  coroutine_dep = declare_dependency(
    link_with: static_library(
      'coroutine',
      'coroutine.c',
      c_args: get_option('b_sanitize').contains('address') ? ['-DCOROUTINE_ASAN'] : [],
    ),
  )
endif
