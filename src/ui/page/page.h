/* A profile as one web page. The page is in web/, and web/data.d.ts describes its data. */
#pragma once

#include "base/file/output_file.h"
#include "profile/annotation/hot_listings.h"
#include "profile/false_sharing/false_sharing.h"
#include "profile/sched/timechart.h"
#include "ui/page/page_data.h"

extern const OutputKind kind_page;

/* All of one profile. */
typedef struct {
    SampleWalk *walk;       /* of a table for each event, with PAGE_WALK and WALK_TIMELINES */
    const GArray *listings; /* HotListing, for the wall-clock table and then those of the walk */
    bool omits_source;
    const Query *query; /* of the walk's tables */
    char *
        *report_words; /* what follows "perch", and precedes the filters, to get the same figures */
    /* Each of these may be NULL. */
    const Histogram *wall; /* has one table */
    const CpuHistory *cpus;
    const Timechart *chart; /* of the same history */
    const Sharing *sharing;
} PageContent;

/* Empties the walk, to make room for the page. */
void page_write(const PageContent *content, Terminal *terminal);
