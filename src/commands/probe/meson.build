program_sources += files(
  'probe.c',
  'probe_text.c',
)
