program_sources += files('buildid_list.c')
