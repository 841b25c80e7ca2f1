program_sources += files('timechart.c', 'timechart_record.c')
