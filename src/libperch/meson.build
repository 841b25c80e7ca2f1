library_sources += files(
  'counters.c',
  'failure.c',
  'frames.c',
  'record.c',
  'recording.c',
  'stream.c',
  'stream_open.c',
)
