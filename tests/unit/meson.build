executable(
  'unit-tests',
  files(
    'main.c',
    'build_id_cache.c',
    'cfi.c',
    'derived_rules.c',
    'expression.c',
    'format.c',
    'function_scan.c',
    'ranges.c',
    'sort.c',
    'text.c',
    'threads.c',
  ),
  copied_files_source,
  dependencies: core,
  build_by_default: false,
)
