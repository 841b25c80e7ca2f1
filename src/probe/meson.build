core_sources += files(
  'arguments.c',
  'boundaries.c',
  'definition.c',
  'dynamic_events.c',
  'loaded_files.c',
  'matching.c',
  'plan.c',
  'point.c',
  'probe_option.c',
  'sites.c',
  'target.c',
  'temporary.c',
)
