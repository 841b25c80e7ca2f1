program_sources += files(
  'contention.c',
  'lock.c',
  'lock_analysis.c',
  'lock_rows.c',
  'lock_text.c',
  'lock_types.c',
  'owner_probes.c',
)
