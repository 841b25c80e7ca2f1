program_sources += files(
  'capabilities.c',
  'test.c',
)
