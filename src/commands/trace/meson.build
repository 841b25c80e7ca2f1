program_sources += files(
  'call_summary.c',
  'call_summary_text.c',
  'fd_table.c',
  'syscall_events.c',
  'syscall_filter.c',
  'syscall_tracker.c',
  'trace.c',
  'trace_lines.c',
  'trace_live.c',
  'trace_run.c',
  'tracees.c',
)
