program_sources += files('c2c.c')
