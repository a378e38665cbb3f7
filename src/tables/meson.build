sources += files('wire.c', 'wire_row.c')
