program_sources += files(
  'latency.c',
  'latency_text.c',
  'map_text.c',
  'replay.c',
  'replay_text.c',
  'sched.c',
  'summary_text.c',
  'timehist.c',
  'timehist_text.c',
)
