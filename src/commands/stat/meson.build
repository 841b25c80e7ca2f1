program_sources += files(
  'aggregation.c',
  'count_rows.c',
  'counting.c',
  'counts_read.c',
  'counts_write.c',
  'derived_metrics.c',
  'event_choice.c',
  'stat.c',
  'stat_output.c',
  'stat_report.c',
  'stat_text.c',
)
