#include "profile/histogram_view.h"

ReportOptions histogram_view_options(ReportOptions options)
{
    options.extra_needs = extra_needs_union(
        options.extra_needs,
        (ExtraNeeds){.needs = NEEDS_COMM, .detail = DETAIL_SYMBOLS, .stacks = true});
    options.may_search_cells = true;
    return options;
}

void histogram_view_init(HistogramView *view, const Query *collected)
{
    *view = (HistogramView){.filter = collected->profile.filter,
                            .options = collected->options,
                            .strings = g_string_chunk_new(256)};
    view->options.branches = collected->profile.needs & NEEDS_BRANCH ? CHOICE_YES : CHOICE_NO;
}

void histogram_view_clear(HistogramView *view)
{
    histogram_view_free_call_trees(view);
    g_clear_pointer(&view->histogram, histogram_free);
    query_clear(&view->query);
    g_string_chunk_free(view->strings);
}

void histogram_view_rebuild(HistogramView *view)
{
    histogram_view_free_call_trees(view);
    g_clear_pointer(&view->histogram, histogram_free);
    query_clear(&view->query);
    /* This cannot fail: the options were checked before the profile was collected. */
    query_init(&view->query, &view->options, view->filter, view->profile->session, NULL);
    view->histogram = histogram_new(view->profile, &view->query);
}

const char *histogram_view_copy(HistogramView *view, const char *text)
{
    return text ? g_string_chunk_insert_const(view->strings, text) : NULL;
}

const HistogramTable *histogram_view_table(const HistogramView *view)
{
    const GPtrArray *tables = view->histogram->tables;
    return tables->len ? view->histogram->table_of[view->event] ?: tables->pdata[0] : NULL;
}

void histogram_view_next_table(HistogramView *view, int step)
{
    GPtrArray *tables = view->histogram->tables;
    guint at;
    if (g_ptr_array_find(tables, histogram_view_table(view), &at))
        view->event = table_event(tables->pdata[(at + tables->len + step) % tables->len])->index;
}

bool histogram_view_can_show_wall(const HistogramView *view)
{
    return view->options.branches != CHOICE_YES &&
           query_can_show_wall(view->profile->session->header);
}

bool histogram_view_is_hybrid(const HistogramView *view)
{
    g_auto(LogicalEvents) logical;
    logical_events_init(&logical, view->profile->session->header->events, true);
    return logical.merged->len;
}

const Binary *histogram_view_kernel(const HistogramView *view)
{
    FOR_EACH(Place, place, view->profile->places)
        if (place->location->binary->identity.kind == BINARY_KERNEL)
            return place->location->binary;
    return NULL;
}

void histogram_view_by_thread(const HistogramView *view, HistogramView *threads)
{
    histogram_view_init(threads, &view->query);
    threads->profile = view->profile;
    threads->event = view->event;
    const ReportOptions shown = threads->options;
    threads->options = (ReportOptions){.sort = "comm",
                                       .socket = shown.socket,
                                       .excludes_other = shown.excludes_other,
                                       .children = CHOICE_NO,
                                       .group = shown.group,
                                       .hybrid_merge = shown.hybrid_merge,
                                       .branches = shown.branches,
                                       .relative = shown.relative,
                                       .wall = shown.wall,
                                       .hides_idle = shown.hides_idle,
                                       .graph.type = GRAPH_NONE,
                                       .zoom = shown.zoom};
    histogram_view_rebuild(threads);
}

const CallNode *histogram_view_call_tree(HistogramView *view, const Row *row, u64 whole)
{
    view->call_trees = view->call_trees ?: call_trees_new(view->histogram);
    return call_trees_add(view->call_trees, row, whole);
}

void histogram_view_free_call_trees(HistogramView *view)
{
    g_clear_pointer(&view->call_trees, call_trees_free);
}

SampleWalk *histogram_view_flame(const HistogramView *view, bool is_inverted)
{
    const HistogramTable *table = histogram_view_table(view);
    if (!table || !table->tallies->len)
        return NULL;
    SampleWalk *walk =
        sample_walk_new((TreeShape){.is_inverted = is_inverted, .starts_with_thread = true});
    sample_walk_add(walk, view->histogram, table, WALK_FLAME);
    return walk;
}

FunctionCalls *histogram_view_calls(const HistogramView *view, Bytes key)
{
    const HistogramTable *table = histogram_view_table(view);
    return table ? function_calls_new(view->profile, table->tallies, key) : NULL;
}

static bool find_function(HistogramView *view, const char *name, bool with_children,
                          const Binary **binary, const Symbol **symbol)
{
    FOR_EACH_POINTER(HistogramTable, table, view->histogram->tables) {
        g_autoptr(GPtrArray) functions =
            hot_functions_called(view->histogram, table, name, with_children);
        if (functions->len) {
            const HotFunction *hottest = functions->pdata[0];
            *binary = hottest->binary;
            *symbol = hottest->symbol;
            view->event = table_event(table)->index;
            return true;
        }
    }
    return false;
}

bool histogram_view_find_function(HistogramView *view, const char *name, const Binary **binary,
                                  const Symbol **symbol)
{
    const bool has_stacks = histogram_view_has_stacks(view);
    return (!name && find_function(view, NULL, false, binary, symbol)) ||
           find_function(view, name, has_stacks, binary, symbol);
}

Annotation *histogram_view_annotate(const HistogramView *view, const Binary *binary,
                                    const Symbol *function, const AnnotationOptions *options,
                                    GError **error)
{
    return annotation_new(view->profile->session, binary, function, options, error);
}

InstructionSamples *histogram_view_instruction_samples(const HistogramView *view,
                                                       const Annotation *annotation,
                                                       bool with_children, GArray *ranking)
{
    const HistogramTable *table = histogram_view_table(view);
    g_array_set_size(ranking, 0);
    if (!table)
        return NULL;
    g_autoptr(GPtrArray) functions = with_children ? NULL : hot_functions(view->histogram, table);
    InstructionSamples *samples =
        with_children ? instruction_samples_with_children(annotation, view->histogram, table)
                      : instruction_samples_new(annotation, annotation_find(annotation, functions),
                                                view->histogram, table);
    instruction_samples_rank(samples, annotation, ranking);
    return samples;
}

const Place *histogram_view_place_in(const HistogramView *view, const Annotation *annotation)
{
    FOR_EACH(Place, place, view->profile->places)
        if (annotation_is_of(annotation, place->location->binary, place->scope.symbol))
            return place;
    return NULL;
}
