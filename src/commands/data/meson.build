program_sources += files('data.c')
