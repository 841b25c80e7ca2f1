program_sources += files('record.c')
