executable(
  'unit-tests',
  files(
    'main.c',
    'build_id_cache.c',
    'derived_rules.c',
    'expression.c',
    'format.c',
    'ranges.c',
    'text.c',
  ),
  copied_files_source,
  dependencies: core,
  build_by_default: false,
)
