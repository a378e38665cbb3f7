sources += files('bulk.c', 'crate.c', 'many.c', 'reader.c', 'retained.c', 'scratch.c')
