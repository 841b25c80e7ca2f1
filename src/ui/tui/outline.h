/* A table's rows as lines, with the levels and call graphs that the user has opened under them. */
#pragma once

#include "profile/histogram_view.h"

typedef struct {
    const Row *row;
    const CallNode *node; /* NULL: the line is the row's own */
    u64 id;               /* identifies the same line in a rebuilt histogram */
    u64 whole;            /* the period that is 100%; 0 for a frame that only continues a branch */
    u32 depth;
    bool can_open, is_open;
} OutlineLine;

typedef enum { FOLD_CLOSED = 1, FOLD_OPEN, FOLD_OPEN_ALL } Fold;

typedef struct {
    GArray *lines;
    HistogramView *shown;
    const HistogramTable *table; /* NULL if there are no samples */
    GHashTable *folds;           /* by id: the Folds that the user has set */
    bool opens_all;
    GHashTable *tree_of; /* by row */
} Outline;

void outline_init(Outline *outline);
void outline_clear(Outline *outline);

/* Lays out the view's chosen table. Lines that were open stay open. */
void outline_update(Outline *outline, HistogramView *shown);

void outline_fold(Outline *outline, guint index, Fold fold);
void outline_fold_all(Outline *outline, bool opens);

static inline const OutlineLine *outline_line(const Outline *outline, int index)
{
    return (guint)index < outline->lines->len ? &g_array_index(outline->lines, OutlineLine, index)
                                              : NULL;
}

/* The index of a line; or -1. */
int outline_find(const Outline *outline, u64 id);
/* The index of a line's parent, or of the line itself if it has none. */
int outline_parent(const Outline *outline, int index);
