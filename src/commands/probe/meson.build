program_sources += files(
  'description.c',
  'name_filter.c',
  'persistent.c',
  'probe.c',
  'probe_text.c',
)
