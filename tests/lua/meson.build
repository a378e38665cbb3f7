# Every test runs on each runtime that was found.
lua_hosts = {}
foreach name, built : lua_builds
  state_dep = declare_dependency(
    link_with: static_library(
      name + '-state',
      'state.c',
      c_args: [
        '-DSCRIPTS="@0@"'.format(meson.current_source_dir() / 'scripts'),
        '-DMODULE="@0@"'.format(built['module'].full_path()),
      ],
      dependencies: [support_dep, built['dep']],
    ),
    dependencies: [support_dep, built['dep']],
  )
  test(
    name,
    executable(
      'test-' + name,
      'scripted.c',
      'engine.c',
      'limits.c',
      'memory.c',
      'tables.c',
      'wires.c',
      dependencies: state_dep,
    ),
    depends: built['module'],
    suite: 'lua',
  )
  test(
    name + '-reach',
    executable('test-@0@-reach'.format(name), 'reach.c', dependencies: [state_dep, pages_dep]),
    suite: 'lua',
  )
  host = executable(name + '-host', 'host.c', dependencies: state_dep)
  lua_hosts += {name: {'program': host, 'module': built['module']}}
  if eventbus_enet_dep.found()
    test(
      name + '-sockets',
      host,
      args: files('scripts/sockets.lua'),
      depends: built['module'],
      timeout: 120,
      suite: 'lua',
    )
  endif
  if have_cpp
    test(
      name + '-languages',
      executable(
        'test-@0@-languages'.format(name),
        'languages.cpp',
        'fibers.cpp',
        dependencies: [state_dep, from_c_dep, coroutine_dep],
      ),
      suite: ['lua', 'cpp'],
    )
  endif
endforeach

# LÖVE is not built with the sanitizers, so it cannot load a module that is.
if 'luajit' in lua_builds and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  love_module = lua_builds['luajit']['module']
  test(
    'example-love',
    find_program('play-love'),
    args: love_module.full_path(),
    depends: love_module,
    timeout: 120,
    suite: ['lua', 'examples'],
  )
endif

foreach release : 'lua' in lua_builds ? ['50405', '50406'] : []
  test(
    'lua-' + release,
    executable(
      'test-lua-' + release,
      'release.c',
      c_args: '-DRELEASE=' + release,
      dependencies: eventbus_lua_dep,
    ),
    suite: 'lua',
  )
endforeach
