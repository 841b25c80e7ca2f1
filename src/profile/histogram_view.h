/* A profile as a browser sees it: grouped anew whenever the user narrows it, or it changes. */
#pragma once

#include "profile/histogram.h"

/* It points into itself, and so must stay where it is. */
typedef struct {
    const Profile *profile;
    const Filter *filter;
    ReportOptions options; /* change them, and then focus */
    Query query;
    Histogram *histogram;
    u32 event;          /* the one that the user has chosen */
    GStringChunk *kept; /* texts of the options */
} HistogramView;

/* What must be counted, if every way of looking is to be open. */
ReportOptions histogram_view_options(ReportOptions options);

/* `counted` is the query of the profiles that it will be turned to. */
void histogram_view_init(HistogramView *shown, const Query *counted);
void histogram_view_clear(HistogramView *shown);

/* Makes the histogram anew. */
void histogram_view_rebuild(HistogramView *shown);

/* A copy that outlasts the profile, for the options. NULL stays NULL. */
const char *histogram_view_keep(HistogramView *shown, const char *text);

/* The chosen event's table; if that has no samples, the first that has; or NULL. */
const Table *histogram_view_table(const HistogramView *shown);
/* Chooses the next table, or with -1 the one before. */
void histogram_view_next_table(HistogramView *shown, int step);

bool histogram_view_can_show_wall(const HistogramView *shown);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HistogramView, histogram_view_clear)
