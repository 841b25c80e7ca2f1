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
} Lens;

/* What must be counted, if every way of looking is to be open. */
ReportOptions lens_options(ReportOptions options);

/* `counted` is the query of the profiles that it will be turned to. */
void lens_init(Lens *lens, const Query *counted);
void lens_clear(Lens *lens);

/* Makes the histogram anew. */
void lens_focus(Lens *lens);

/* A copy that outlasts the profile, for the options. NULL stays NULL. */
const char *lens_keep(Lens *lens, const char *text);

/* The chosen event's table; if that has no samples, the first that has; or NULL. */
const Table *lens_table(const Lens *lens);
/* Chooses the next table, or with -1 the one before. */
void lens_turn(Lens *lens, int step);

bool lens_can_show_wall(const Lens *lens);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lens, lens_clear)
