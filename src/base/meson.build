sources += files('array.c', 'index.c', 'map.c', 'memory.c', 'slots.c')
