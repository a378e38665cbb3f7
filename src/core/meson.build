sources += files('array.c', 'index.c', 'map.c', 'slots.c')
