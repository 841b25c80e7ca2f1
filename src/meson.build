# What the program and libperch share, and what only one of them needs.
core_sources = []
library_sources = []
program_sources = []
subdir('base')
subdir('format')
subdir('system')
subdir('event')
subdir('kernel')
subdir('binary')
subdir('model')
subdir('unwind')
subdir('field')
subdir('probe')
subdir('capture')
subdir('engine')
subdir('analysis')
subdir('output')
subdir('tui')
subdir('api')
subdir('cmd')

core = declare_dependency(
  link_with: static_library('core', core_sources, dependencies: libraries),
  include_directories: '.',
  dependencies: libraries,
)

exports = meson.current_source_dir() / 'api/libperch.map'
if not for_wheel
  pprof_sources = custom_target(
    input: 'output/pprof.proto',
    output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
    command: [find_program('protoc-c', 'protoc'), '-I', meson.current_source_dir() / 'output', '--c_out=@OUTDIR@', 'pprof.proto'],
  )
endif
