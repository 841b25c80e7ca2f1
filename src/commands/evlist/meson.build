program_sources += files('evlist.c')
