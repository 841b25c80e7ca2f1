program_sources += files('iostat.c')
