program_sources += files('archive.c')
