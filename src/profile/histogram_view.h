/* A profile as a browser sees it. The histogram is built again whenever the user narrows the
 * profile, or a live profile is refreshed. The terminal browser gets every result through this, on
 * demand. */
#pragma once

#include "profile/annotation/instruction_samples.h"
#include "profile/call_tree.h"
#include "profile/stacks/function_calls.h"
#include "profile/stacks/sample_walk.h"

/* It points into itself, so it must not be moved. */
typedef struct {
    const Profile *profile;
    const Filter *filter;
    ReportOptions options; /* after changing them, call histogram_view_rebuild */
    Query query;
    Histogram *histogram;
    CallTrees *call_trees; /* NULL until one is asked for */
    u32 event;             /* the index of the event that the user has chosen */
    GStringChunk *strings; /* that the options point to */
} HistogramView;

/* Adds to the options what must be collected for every zoom and search to be possible. */
ReportOptions histogram_view_options(ReportOptions options);

/* `collected` is the query that its profiles are collected with. */
void histogram_view_init(HistogramView *view, const Query *collected);
void histogram_view_clear(HistogramView *view);

/* Frees the histogram, and builds one from the current profile and options. */
void histogram_view_rebuild(HistogramView *view);

/* Copies a string for the options, so that it outlives the profile. NULL stays NULL. */
const char *histogram_view_copy(HistogramView *view, const char *text);

/* The chosen event's table; if that has no samples, the first table; or NULL. */
const HistogramTable *histogram_view_table(const HistogramView *view);
/* Chooses the next table, or with -1 the previous one. */
void histogram_view_next_table(HistogramView *view, int step);

bool histogram_view_can_show_wall(const HistogramView *view);
/* Whether any event was recorded on several kinds of core. */
bool histogram_view_is_hybrid(const HistogramView *view);
static inline bool histogram_view_has_stacks(const HistogramView *view)
{
    return view->query.profile.with_stacks;
}

/* NULL if no frame is in the kernel. */
const Binary *histogram_view_kernel(const HistogramView *view);

/* Initialises `threads` as a view of the same samples, with a row for each thread name. */
void histogram_view_by_thread(const HistogramView *view, HistogramView *threads);

/* Builds a row's call tree, whose threshold is a share of `whole`. It lasts until the next rebuild,
 * or histogram_view_free_call_trees. */
const CallNode *histogram_view_call_tree(HistogramView *view, const Row *row, u64 whole);
void histogram_view_free_call_trees(HistogramView *view);

/* A walk with the chosen table's flame graph, or NULL if no sample is selected. */
SampleWalk *histogram_view_flame(const HistogramView *view, bool is_inverted);

/* A function's calls in the chosen table, or NULL if there is no table. */
FunctionCalls *histogram_view_calls(const HistogramView *view, Bytes key);

/* Chooses the first table in which a function has that name (NULL: any), and finds the hottest such
 * function. A named one may have all its samples in its callees. False if there is none. */
bool histogram_view_find_function(HistogramView *view, const char *name, const Binary **binary,
                                  const Symbol **symbol);
Annotation *histogram_view_annotate(const HistogramView *view, const Binary *binary,
                                    const Symbol *function, const AnnotationOptions *options,
                                    GError **error);
/* The chosen table's samples in an annotated function, or NULL if there is no table. `ranking` is
 * set as by instruction_samples_rank. */
InstructionSamples *histogram_view_instruction_samples(const HistogramView *view,
                                                       const Annotation *annotation,
                                                       bool with_children, GArray *ranking);
/* A place in the annotated function itself, or NULL if no stack has one. */
const Place *histogram_view_place_in(const HistogramView *view, const Annotation *annotation);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HistogramView, histogram_view_clear)
