core_sources += files(
  'arguments.c',
  'definition.c',
  'dynamic_events.c',
  'matching.c',
  'plan.c',
  'point.c',
  'probe_option.c',
  'sites.c',
  'target.c',
  'temporary.c',
)
