#include "commands/script/script_selection.h"

#include "base/error.h"
#include "commands/script/sample_facts.h"

static GArray *addresses_among(GHashTable *symbols)
{
    g_autoptr(GArray) addresses = ARRAY_OF(u64);
    g_autoptr(GList) items = symbols ? g_hash_table_get_keys(symbols) : NULL;
    for (const GList *link = items; link; link = link->next) {
        const char *item = link->data;
        guint64 address;
        if (g_ascii_string_to_unsigned(item + (g_str_has_prefix(item, "0x") ? 2 : 0), 16, 0,
                                       G_MAXUINT64, &address, NULL))
            g_array_append_val(addresses, address);
    }
    return addresses->len ? g_steal_pointer(&addresses) : NULL;
}

static bool has_call_depths(const Session *session)
{
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (attr_has_flow_detail(&event->attr))
            return true;
    return false;
}

static bool init_graph(ScriptSelection *selection, const char *functions, const Session *session,
                       GError **error)
{
    if (!has_call_depths(session))
        return session_fail_without_trace(session, "graph-function", error);
    selection->detail |= DETAIL_SYMBOLS;
    selection->graph_depths = intern_table_new(sizeof(i64));
    return filter_init(&selection->graph_functions, &(FilterOptions){.symbols = functions},
                       session->header, error);
}

bool script_selection_init(ScriptSelection *selection, const FilterOptions *usual,
                           const ScriptSelectionOptions *options, const Session *session,
                           GError **error)
{
    *selection = (ScriptSelection){.address_range = options->address_range ?: 1};
    if (!filter_init(&selection->filter, usual, session->header, error))
        return false;
    selection->detail = selection->filter.detail;
    selection->addresses = addresses_among(selection->filter.symbols);
    if (options->address_range && !selection->addresses)
        return fail(error, ERROR_INVALID, "--addr-range needs an address, as in -S 0x4007a0");
    if (options->graph_functions &&
        !init_graph(selection, options->graph_functions, session, error))
        return false;
    if (!options->dlfilter)
        return true;
    selection->detail |= DETAIL_SYMBOLS | DETAIL_LINES;
    selection->dlfilter = dlfilter_start(options->dlfilter, options->dlfilter_arguments, error);
    return selection->dlfilter;
}

void script_selection_clear(ScriptSelection *selection)
{
    filter_clear(&selection->filter);
    filter_clear(&selection->graph_functions);
    g_clear_pointer(&selection->addresses, g_array_unref);
    g_clear_pointer(&selection->graph_depths, intern_table_free);
    g_clear_pointer(&selection->dlfilter, dlfilter_free);
}

/* The start of a function stands for all of it. */
bool script_selects_by_address(const ScriptSelection *selection, const Worker *worker,
                               const Location *location)
{
    const Symbol *function = location_function(location);
    const u64 ip = worker->sample.ip;
    Filter rest = selection->filter;
    rest.symbols = NULL;
    rest.unique_names = NULL;
    FOR_EACH(u64, address, selection->addresses)
        if (ip - *address < selection->address_range ||
            (function && *address == ip - (location->address - function->start)))
            return filter_selects_sampled(&rest, location);
    return false;
}

/* Whether the sample is in a listed function, or in what that calls. A trace may be decoded without
 * its returns, so a function also ends where something no deeper begins. */
static bool is_in_graph(const ScriptSelection *selection, Worker *worker)
{
    const i64 thread = traced_thread_key(worker->sample.tid, worker->sample.cpu);
    i64 *open = intern(selection->graph_depths, &thread, sizeof thread);
    const Attr *attr = &worker->event->attr;
    if (!attr_has_flow_detail(attr))
        return *open;
    const FlowDetail detail = worker_flow_detail(worker);
    const bool calls = detail.flags & IP_CALL, returns = detail.flags & IP_RETURN;
    /* A branch that calls counts in the function that it enters, and an instruction in its own. */
    const bool enters = calls && attr_lists_branches(attr);
    const i64 depth = MAX(1, 1 + (i64)detail.depth + returns - (calls && !enters));
    if (depth - enters < *open)
        *open = 0;
    if (!*open) {
        Frame frame = enters ? worker_address_frame(worker) : worker_sample_frame(worker);
        const Location *location = frame_locate(&frame, worker->session->catalog);
        *open = filter_selects_sampled(&selection->graph_functions, location) ? depth : 0;
    }
    const bool is_inside = *open;
    if (returns && depth == *open)
        *open = 0;
    return is_inside;
}

bool script_selects_by_state(const ScriptSelection *selection, Worker *worker, bool is_selected)
{
    if (selection->graph_depths && !is_in_graph(selection, worker))
        is_selected = false;
    return selection->dlfilter ? dlfilter_keeps(selection->dlfilter, worker, is_selected)
                               : is_selected;
}
