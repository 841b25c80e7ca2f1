program_sources += files('help.c')
