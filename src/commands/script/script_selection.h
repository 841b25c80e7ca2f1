/* Which samples `script` shows: the usual filter, and the ways to choose that only it has. */
#pragma once

#include "commands/script/dlfilter/dlfilter.h"
#include "fields/filter.h"

typedef struct {
    u64 address_range;           /* how many bytes an address of --symbols covers; 0: one */
    const char *graph_functions; /* as typed; or NULL */
    const char *dlfilter;
    GPtrArray *dlfilter_arguments;
} ScriptSelectionOptions;

typedef struct {
    Filter filter;
    SymbolDetail detail;
    GArray *addresses; /* u64: the items of --symbols that are hexadecimal; NULL if none is */
    u64 address_range;
    Filter graph_functions;
    InternTable *graph_depths; /* by thread: the depth of the open function, plus 1; or NULL */
    Dlfilter *dlfilter;
} ScriptSelection;

/* A zeroed selection can be cleared. */
bool script_selection_init(ScriptSelection *selection, const FilterOptions *usual,
                           const ScriptSelectionOptions *options, const Session *session,
                           GError **error);
void script_selection_clear(ScriptSelection *selection);

/* Whether it must see the samples one at a time, in order, and only once. */
static inline bool script_selection_has_state(const ScriptSelection *selection)
{
    return selection->dlfilter || selection->graph_depths;
}

static inline bool script_selection_has_failed(const ScriptSelection *selection)
{
    return selection->dlfilter && dlfilter_has_failed(selection->dlfilter);
}

bool script_selects_by_address(const ScriptSelection *selection, const Worker *worker,
                               const Location *location);
bool script_selects_by_state(const ScriptSelection *selection, Worker *worker, bool is_selected);

/* Whether the worker's sample is shown. `location` is the sample's, and may be NULL unless
 * filter_looks_at_places. */
static inline bool script_selects(const ScriptSelection *selection, Worker *worker,
                                  const Location *location)
{
    const Filter *filter = &selection->filter;
    const bool is_selected =
        filter_selects_sample(filter, worker->event, &worker->sample, worker->stacks.thread.comm) &&
        (!location || filter_selects_sampled(filter, location) ||
         (selection->addresses && script_selects_by_address(selection, worker, location)));
    return script_selection_has_state(selection)
               ? script_selects_by_state(selection, worker, is_selected)
               : is_selected;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScriptSelection, script_selection_clear)
