/* A summary, as a screen of text or as JSON. */
#pragma once

#include "profile/summary/summary.h"
#include "ui/summary/hotspot_table.h"

enum { MOST_SUMMARY_LINES = 40 };

typedef struct {
    int width;
    const char *program; /* as the user calls perch; NULL to suggest no commands */
    const SourceSearch *source;
    GArray *lines; /* see HotspotPage */
} SummaryLayout;

/* The output's text must be empty. */
void summary_write(const Summary *summary, const SummaryLayout *layout, TableOutput *output);
