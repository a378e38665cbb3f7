sources += files('chrome.c', 'dump.c', 'inspect.c', 'printer.c', 'timeline.c', 'tracer.c')
