program_sources += files(
  'python.c',
  'script.c',
  'script_events.c',
  'script_fields.c',
  'script_messages.c',
  'script_text.c',
)
