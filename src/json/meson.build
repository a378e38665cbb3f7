jansson = dependency('jansson', version: '>=2.14', required: get_option('json'))
eventbus_json_dep = dependency('', required: false)
if not jansson.found()
  subdir_done()
endif

json_sources = files(
  'blueprint.c',
  'changes.c',
  'component.c',
  'document.c',
  'draft.c',
  'entities.c',
  'instance.c',
  'library.c',
  'load.c',
  'machine.c',
  'print.c',
  'property.c',
  'reading.c',
  'rows.c',
  'save.c',
  'scene.c',
  'spot.c',
  'stuff.c',
)
libeventbus_json = library(
  'eventbus-json',
  json_sources,
  c_args: library_args + ['-D_POSIX_C_SOURCE=200809L'],
  dependencies: [eventbus_dep, jansson],
  kwargs: installed_library,
)
eventbus_json_dep = declare_dependency(link_with: libeventbus_json, dependencies: eventbus_dep)
meson.override_dependency('eventbus-json', eventbus_json_dep)
pkgconfig.generate(
  libeventbus_json,
  description: 'Scenes, prefabs, wires and state machines for libeventbus, as JSON',
  requires: libeventbus,
)
