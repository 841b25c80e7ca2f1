core_sources += files(
  'field.c',
  'filter.c',
  'list.c',
  'memory_fields.c',
  'namesakes.c',
  'place_text.c',
  'script_fields.c',
  'source_text.c',
  'time_ranges.c',
)
