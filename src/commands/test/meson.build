program_sources += files(
  'capabilities.c',
  'self_measurement.c',
  'test.c',
)
