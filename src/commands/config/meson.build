program_sources += files('config.c')
