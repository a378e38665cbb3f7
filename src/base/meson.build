sources += files('array.c', 'index.c', 'map.c', 'memory.c', 'number.c', 'slots.c')
