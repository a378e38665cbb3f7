# `examples/run NAME` builds and runs the target example-NAME.
subdir('wires')
subdir('net')
subdir('cpp')
subdir('lua')
subdir('arcade')
subdir('trace')
