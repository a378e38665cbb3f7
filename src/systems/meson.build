sources += files('crate.c', 'many.c', 'reader.c', 'retained.c', 'scratch.c')
