program_sources += files(
  'probe.c',
  'probe_query.c',
  'probe_text.c',
)
