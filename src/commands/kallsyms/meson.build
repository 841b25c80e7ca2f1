program_sources += files('kallsyms.c')
