doxygen = find_program('doxygen', required: false)
if doxygen.found()
  doxyfile = configure_file(
    input: 'Doxyfile',
    output: 'Doxyfile',
    configuration: {
      'VERSION': meson.project_version(),
      'SOURCE': meson.project_source_root(),
      'OUTPUT': meson.current_build_dir(),
    },
  )
  run_target('reference', command: [doxygen, doxyfile])
endif
