/* What `report`'s options fill in. */
#pragma once

#include "commands/report/report_page.h"
#include "ui/annotation/code_lines.h"
#include "ui/report/report_text.h"
#include "ui/table/table_output.h"

typedef struct {
    InputSettings input;
    ReportOptions report;
    TextLayout layout;
    AnnotationOptions annotation;
    PageSettings page;
    CodeStyle code_style;
    Choice colour, browses, shows_idle, shows_summary;
    TableFormat format;
    bool is_inverted, shows_stats, dumps_accesses;
    bool shows_critical_path, shows_locks, shows_tasks, shows_mappings;
    bool shows_thread_counts, has_raw_counts;
    u64 samples_per_row;
} ReportSettings;
