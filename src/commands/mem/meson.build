program_sources += files(
  'mem.c',
  'memory_record.c',
)
