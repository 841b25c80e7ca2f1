core_sources += files(
  'access_reader.c',
  'driver.c',
  'merger.c',
  'sample_completion.c',
  'session.c',
  'source.c',
  'tracepoint_pass.c',
  'worker.c',
)
