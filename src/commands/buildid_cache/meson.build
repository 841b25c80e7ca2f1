program_sources += files('buildid_cache.c')
