example_trace = executable('example-trace', 'trace.c', dependencies: eventbus_dep)
