program_sources += files(
  'branch_text.c',
  'instruction_text.c',
  'interpreter.c',
  'perl_messages.c',
  'python_events.c',
  'python_messages.c',
  'script.c',
  'script_fields.c',
  'script_language.c',
  'script_messages.c',
  'script_text.c',
  'script_writer.c',
)
