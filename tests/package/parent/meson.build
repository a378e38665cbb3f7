# A project that takes the library as a subproject. tests/package/run copies it and adds the wrap.
project('parent', 'c')
executable('core', 'core.c', dependencies: dependency('eventbus'))
