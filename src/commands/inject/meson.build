program_sources += files(
  'inject.c',
  'injection.c',
  'jit_injection.c',
)
