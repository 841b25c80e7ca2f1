/* Which tallies, places and columns a query lets into its rows. */
#include "fields/keys/sample_keys.h"
#include "profile/query.h"

static bool is_in_binary(const Zoom *zoom, const Place *place)
{
    return !zoom->binary || str_equal(zoom->binary, place->location->binary->long_name);
}

static bool zoom_selects(const ReportOptions *options, const Profile *profile, const Tally *tally)
{
    const Zoom *zoom = &options->zoom;
    const SampleContext *context = tally->context;
    const Place *own = profile_place(profile, tally->place);
    /* A stack that only passes through the binary counts too, unless percentages are relative. */
    bool has_binary = is_in_binary(zoom, own);
    FOR_EACH_IN_STACK(node, profile, has_binary || options->relative ? NO_STACK : tally->stack)
        has_binary |= is_in_binary(zoom, profile_place(profile, node->place));
    return has_binary &&
           !(own->frame.cpu_mode == PERF_RECORD_MISC_KERNEL ? zoom->hides_kernel
                                                            : zoom->hides_user) &&
           (!zoom->comm || g_strcmp0(zoom->comm, context->comm) == 0) &&
           (!zoom->has_tid || zoom->tid == context->tid);
}

/* A filter may also use the longer name that tells a function or binary from others of the same
 * name. */
static bool selects_place(const Filter *filter, const Place *place)
{
    if (!filter_looks_at_places(filter))
        return true;
    Filter rest = *filter;
    if (rest.symbols && place->names.function &&
        g_hash_table_contains(rest.symbols, place->names.function))
        rest.symbols = NULL;
    if (rest.dsos && place->names.binary && g_hash_table_contains(rest.dsos, place->names.binary))
        rest.dsos = NULL;
    return filter_selects_place(&rest, place->location);
}

bool query_hides_as_idle(const Query *query, const Profile *profile, const Tally *tally)
{
    return query->clock && query->options.hides_idle && profile->idle_threads &&
           g_hash_table_contains(profile->idle_threads, tally->context->life);
}

bool query_selects(const Query *query, const Profile *profile, const Tally *tally)
{
    const Filter *filter = query->profile.filter;
    const SampleContext *context = tally->context;
    const Place *own = profile_place(profile, tally->place);
    return !(query->is_of_accesses && tally->named_access->access->certainty == ADDRESS_NONE) &&
           !query_hides_as_idle(query, profile, tally) &&
           (!query->options.excludes_other || context->parent) &&
           (!query->options.socket ||
            cpu_socket(query->cpu_places, context->cpu) == query->socket) &&
           zoom_selects(&query->options, profile, tally) &&
           filter_selects_thread(filter, context->comm, context->pid, context->tid) &&
           filter_selects_parallelism(filter, context->parallelism) &&
           (selects_place(filter, own) ||
            (query->profile.needs & NEEDS_BRANCH &&
             selects_place(filter, profile_place(profile, tally_target(profile, tally)))));
}

bool query_shows_place(const Query *query, const Place *place)
{
    const Symbol *symbol = place->scope.symbol;
    const char *wanted = query->searches_cells ? NULL : query->options.symbol_filter;
    return is_in_binary(&query->options.zoom, place) &&
           (symbol ? !wanted || strstr(place_function_name(place), wanted)
                   : !wanted && !query->profile.filter->hide_unresolved);
}

static const char *sole_item(GHashTable *set)
{
    g_autoptr(GList) items = set && g_hash_table_size(set) == 1 ? g_hash_table_get_keys(set) : NULL;
    return items ? items->data : NULL;
}

const char *query_fixed_value(const Query *query, const Field *field)
{
    const Filter *filter = query->profile.filter;
    if (query->options.hierarchy || field->trace_field)
        return NULL;
    if (str_equal(field->name, "comm"))
        return sole_item(filter->comms);
    if (str_equal(field->name, "dso"))
        return sole_item(filter->dsos);
    return str_equal(field->name, "symbol") ? sole_item(filter->symbols) : NULL;
}

bool query_leaves_out(const Query *query, const Field *field)
{
    bool is_all_fixed = true;
    FOR_EACH(Field, key, query->keys)
        is_all_fixed &= query_fixed_value(query, key) != NULL;
    /* Filters select samples by their own function. With children, the callers have rows too. */
    bool has_other_values = query->has_children && str_equal(field->name, "symbol");
    return query_fixed_value(query, field) && !is_all_fixed && !has_other_values;
}
