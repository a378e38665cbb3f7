support_headers = include_directories('..')
support_dep = declare_dependency(
  link_with: static_library('support', 'fixture.c', dependencies: [eventbus_dep, cmocka]),
  include_directories: support_headers,
  dependencies: [eventbus_dep, cmocka],
)

stage_dep = declare_dependency(
  sources: 'main.c',
  link_with: static_library(
    'stage',
    'stage.c',
    c_args: '-DSTAGE_EMULATED=@0@'.format(meson.is_cross_build().to_int()),
    dependencies: support_dep,
  ),
  dependencies: support_dep,
)

# Tests that need fibers are skipped on a system that has neither kind.
coroutine_dep = disabler()
windows = host_machine.system() == 'windows'
if windows or cc.has_function('makecontext', prefix: '#include <ucontext.h>')
  coroutine_dep = declare_dependency(
    link_with: static_library(
      'coroutine',
      windows ? 'coroutine_win32.c' : 'coroutine_ucontext.c',
      c_args: get_option('b_sanitize').contains('address') ? ['-DCOROUTINE_ASAN'] : [],
    ),
  )
endif

# Counting pages needs mprotect(), which an emulator makes slow.
pages_dep = disabler()
if not windows and not meson.is_cross_build()
  pages_dep = declare_dependency(
    link_with: static_library('pages', 'pages.c', dependencies: support_dep),
  )
endif
