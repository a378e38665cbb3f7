subdir('support')

subdir('base')
subdir('core')
subdir('frame')
subdir('systems')
subdir('save')
subdir('wires')
subdir('tables')
subdir('trace')
subdir('cpp')
subdir('lua')
subdir('reference')
subdir('sdl3')
subdir('docs')

if not meson.is_cross_build()
  subdir('bench')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
