program_sources += files(
  'description.c',
  'name_filter.c',
  'persistent.c',
  'probe.c',
  'probe_changes.c',
  'probe_queries.c',
  'probe_text.c',
)
