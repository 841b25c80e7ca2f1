# What the program and libperch share, and what only one of them needs.
core_sources = []
library_sources = []
program_sources = []
subdir('base')
subdir('arch')
subdir('perfdata')
subdir('system')
subdir('events')
subdir('kernel')
subdir('symbols')
subdir('process')
subdir('unwind')
subdir('hwtrace')
subdir('probe')
subdir('fields')
subdir('record')
subdir('engine')
subdir('profile')
subdir('ui')
subdir('cli')
subdir('commands')
subdir('libperch')

core = declare_dependency(
  link_with: static_library('core', core_sources, dependencies: libraries),
  include_directories: '.',
  dependencies: libraries,
)

exports = meson.current_source_dir() / 'libperch/libperch.map'
if not for_wheel
  pprof_sources = custom_target(
    input: 'ui/export/pprof.proto',
    output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
    command: [find_program('protoc-c', 'protoc'), '-I', meson.current_source_dir() / 'ui/export', '--c_out=@OUTDIR@', 'pprof.proto'],
  )
endif
