program_sources += files(
  'event_pairs.c',
  'ftrace.c',
  'ftrace_histogram.c',
  'ftrace_latency.c',
  'ftrace_options.c',
  'ftrace_profile.c',
  'ftrace_run.c',
  'raw_events.c',
  'tracer.c',
  'tracer_settings.c',
  'undo_log.c',
)
