core_sources += files(
  'access_reader.c',
  'driver.c',
  'parallelism.c',
  'sample_completion.c',
  'scan.c',
  'session.c',
  'slice.c',
  'source.c',
  'trace_source.c',
  'tracepoint_pass.c',
  'window_scan.c',
  'worker.c',
)
