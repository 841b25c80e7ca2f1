core_sources += files(
  'arguments.c',
  'definition.c',
  'matching.c',
  'plan.c',
  'point.c',
  'probe_option.c',
  'registry.c',
  'sites.c',
  'target.c',
  'temporary.c',
)
