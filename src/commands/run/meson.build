program_sources += files('run.c')
