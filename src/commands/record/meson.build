program_sources += files('record.c', 'record_options.c', 'record_settings.c', 'record_summary.c')
