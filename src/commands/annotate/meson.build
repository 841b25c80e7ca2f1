program_sources += files('annotate.c')
