program_sources += files(
  'buildid_cache.c',
  'cache_changes.c',
  'kcore_changes.c',
)
