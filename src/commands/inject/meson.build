program_sources += files(
  'inject.c',
  'jit_injection.c', 'trace_injection.c',
)
