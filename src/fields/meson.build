core_sources += files(
  'data_source_text.c',
  'field.c',
  'filter.c',
  'list.c',
  'own_code.c',
  'place_text.c',
  'registry.c',
  'time_ranges.c',
  'unique_names.c',
  'where.c',
  'keys/branch_keys.c',
  'keys/sample_keys.c',
)
