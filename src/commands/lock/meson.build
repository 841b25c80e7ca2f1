program_sources += files(
  'contention.c',
  'lock.c',
  'lock_text.c',
  'lock_types.c',
)
