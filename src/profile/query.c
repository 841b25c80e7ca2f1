#include "profile/query.h"

#include "base/error.h"
#include "base/text.h"
#include "engine/parallelism.h"
#include "fields/keys/memory_keys.h"
#include "system/topology.h"

#define DEFAULT_THRESHOLD 0.5
#define DEFAULT_TIME_QUANTUM (100 * NS_PER_MS)
/* System calls and page faults, by the names of old kernels and of new ones. */
#define DEFAULT_PARENT "^(__[a-z0-9]+_)?sys_|^(do|exc)_page_fault"

typedef struct {
    bool has_stacks, has_branches, has_only_tracepoints, has_estimates;
} RecordedKinds;

static RecordedKinds find_recorded_kinds(const Session *session)
{
    RecordedKinds recorded = {.has_only_tracepoints = true};
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Attr *attr = &event->attr;
        if (attr_is_dummy(attr))
            continue;
        recorded.has_estimates |= event_is_estimated(event);
        recorded.has_stacks |= attr_has_stacks(attr);
        recorded.has_branches |=
            attr->sample_type & PERF_SAMPLE_BRANCH_STACK && !attr_has_branch_calls(attr);
        recorded.has_only_tracepoints &= session_tracepoint(session, event->index) != NULL;
    }
    return recorded;
}

bool query_can_show_children(const Session *session)
{
    return find_recorded_kinds(session).has_stacks;
}

static const char *memory_keys(const MemoryMode *mode, bool are_estimated)
{
    if (mode->is_by_type)
        return are_estimated ? "type,typeoff,op" : "mem,snoop,tlb,type";
    return are_estimated ? "symbol_daddr,op,symbol,dso,locked,mem,snoop,tlb"
                         : "local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,"
                           "blocked,local_ins_lat";
}

static const char *default_keys(const ReportOptions *options, RecordedKinds recorded,
                                bool by_branch)
{
    if (options->memory.is_on)
        return memory_keys(&options->memory, recorded.has_estimates);
    if (options->wall)
        return "state,comm,dso,symbol";
    if (options->is_of_blocks)
        return "avg_cycles_share,avg_cycles,block_range,dso";
    if (options->has_branch_history)
        return "srcline,symbol,dso,callchain_branch_predicted,callchain_branch_abort,"
               "callchain_branch_cycles";
    if (by_branch)
        return "comm,dso_from,symbol_from,symbol_to,cycles";
    if (recorded.has_only_tracepoints)
        return options->raw_trace ? "trace_fields" : "trace";
    return options->usual_keys ?: "comm,dso,symbol";
}

/* A list that starts with "+" adds to the default one. */
static bool is_whole_list(const char *list)
{
    return list && list[0] != '+';
}

static bool parse_list(GArray *list, const char *option, const char *text, const FieldScope *scope,
                       GError **error)
{
    if (!text || field_list_parse(list, text + (text[0] == '+'), scope, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

static void add_row_sum_if(GArray *list, RowSum row_sum, bool is_wanted)
{
    if (is_wanted)
        field_list_add(list, field_for_row_sum(row_sum));
}

static void add_key_if(GArray *list, const char *name, bool is_wanted)
{
    if (is_wanted)
        field_list_add(list, field_find(name, FIELD_IN_REPORT));
}

static void add_all(GArray *list, const GArray *more)
{
    FOR_EACH(Field, field, more)
        field_list_add(list, field);
}

static Needs needs_of_all(const GArray *list)
{
    Needs needs = 0;
    FOR_EACH(Field, field, list)
        needs |= field->needs;
    return needs;
}

static bool is_ordered_by_latency(const GArray *order)
{
    FOR_EACH(Field, field, order)
        if (field->row_sum)
            return row_sum_is_latency(field->row_sum);
    return false;
}

/* Each latency goes beside its overhead, and first in the latency view. */
static void add_shares(const Query *query, const GArray *sort, const Filter *filter)
{
    const ReportOptions *options = &query->options;
    const bool leads = !options->wall && (options->latency || is_ordered_by_latency(sort));
    const bool follows =
        !options->wall &&
        (options->adds_latency || (needs_of_all(sort) | filter->needs) & NEEDS_PARALLELISM);
    add_row_sum_if(query->columns, ROW_SUM_LATENCY_CHILDREN, query->has_children && leads);
    add_row_sum_if(query->columns, ROW_SUM_CHILDREN, query->has_children);
    add_row_sum_if(query->columns, ROW_SUM_LATENCY_CHILDREN, query->has_children && follows);
    add_row_sum_if(query->columns, ROW_SUM_LATENCY, leads);
    add_row_sum_if(query->columns, ROW_SUM_SELF, true);
    add_row_sum_if(query->columns, ROW_SUM_LATENCY, follows);
}

static bool choose_fields(Query *query, const char *defaults, const FieldScope *scope,
                          const Filter *filter, GError **error)
{
    const ReportOptions *options = &query->options;
    const bool columns_are_given = is_whole_list(options->fields);
    g_autoptr(GArray) sort = ARRAY_OF(Field);
    if (!is_whole_list(options->sort) && (options->sort || !columns_are_given))
        field_list_parse(sort, defaults, scope, NULL);
    if (!parse_list(sort, "--sort", options->sort, scope, error))
        return false;
    add_key_if(sort, "type", options->memory.is_by_type);
    add_key_if(sort, "phys_daddr", options->memory.shows_physical_address);
    add_key_if(sort, "data_page_size", options->memory.shows_page_size);

    if (!columns_are_given) {
        add_shares(query, sort, filter);
        if (!field_list_has(sort, field_for_row_sum(ROW_SUM_SELF)) &&
            !field_list_has(sort, field_for_row_sum(ROW_SUM_LATENCY)))
            add_all(query->order, query->columns);
        add_row_sum_if(query->columns, ROW_SUM_KERNEL, options->show_modes);
        add_row_sum_if(query->columns, ROW_SUM_USER, options->show_modes);
        add_row_sum_if(query->columns, ROW_SUM_SAMPLES, options->show_samples);
        add_row_sum_if(query->columns, ROW_SUM_PERIOD, options->show_period);
    }
    if (!parse_list(query->columns, "--fields", options->fields, scope, error))
        return false;
    memory_keys_break_down(query->columns);
    add_all(query->columns, sort);
    add_key_if(query->columns, "parent", options->parent);
    add_all(query->order, sort);
    add_all(query->order, query->columns);
    FOR_EACH(Field, field, query->order)
        if (!field->row_sum)
            field_list_add(query->keys, field);
    return query->columns->len || fail(error, ERROR_INVALID, "--fields: the list is empty");
}

static const Event *find_wall_clock(const Header *header, GError **error)
{
    const Event *clock = NULL;
    FOR_EACH_POINTER(Event, event, header->events)
        if (!clock && attr_is_clock(&event->attr))
            clock = event;
    if (!header_has_waits(header))
        return fail_null(error, ERROR_UNSUPPORTED,
                         "--wall: the recording has no waits (record with --off-cpu)");
    return clock
               ?: fail_null(error, ERROR_UNSUPPORTED,
                            "--wall: no event of the recording measures running time "
                            "(record with -e cpu-clock)");
}

bool query_can_show_wall(const Header *header)
{
    return find_wall_clock(header, NULL);
}

bool query_can_show_sharing(const Header *header)
{
    const u64 wanted = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    FOR_EACH_POINTER(Event, event, header->events)
        if ((event->attr.sample_type & wanted) == wanted &&
            event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)
            return true;
    return false;
}

bool query_check_accesses(const Session *session, GError **error)
{
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (session->reader &&
            (event->attr.sample_type & PERF_SAMPLE_ADDR || event_is_estimated(event)))
            return true;
    return fail(error, ERROR_UNSUPPORTED,
                "these samples have no data addresses (record with 'perch mem record' or "
                "'perch c2c record')");
}

static bool prepare_accesses(Query *query, const Session *session, GError **error)
{
    const MemoryMode *mode = &query->options.memory;
    ProfileQuery *profile = &query->profile;
    query->is_of_accesses = mode->is_on;
    FOR_EACH(Field, key, query->keys)
        query->is_of_accesses |= (key->needs & NEEDS_ACCESS) != 0;
    if (!query->is_of_accesses && !(profile->needs & NEEDS_ACCESS))
        return true;
    if (profile->needs & (NEEDS_RAW | NEEDS_BRANCH | NEEDS_SLEEP) || query->clock)
        return fail(error, ERROR_INVALID,
                    "memory accesses cannot be shown together with tracepoints, branches or waits");
    /* Naming a stack address takes the thread. */
    profile->needs |= NEEDS_ACCESS | NEEDS_PID | NEEDS_TID;
    profile->is_of_accesses = query->is_of_accesses;
    profile->weighs_latency = mode->is_on;
    profile->operations = mode->operations;
    query->detail |= DETAIL_SYMBOLS;
    return query_check_accesses(session, error);
}

static bool names_key(const ReportOptions *options, const char *name)
{
    g_autofree char *all = g_strjoin(",", options->sort ?: "", options->fields ?: "", NULL);
    return text_list_has(g_strdelimit(all, "+ ", ','), ",", name);
}

static ReportOptions with_defaults(ReportOptions options, RecordedKinds recorded)
{
    options.has_branch_history |= options.graph.wants_branches && recorded.has_branches;
    if (options.is_of_blocks) {
        options.branches = CHOICE_YES;
        options.show_period = true;
    }
    /* A branch is not a caller, and only the sampled instruction's address is kept. */
    if (options.has_branch_history || names_key(&options, "addr"))
        options.children = options.children ?: CHOICE_NO;
    if (options.has_branch_history) {
        options.branches = CHOICE_NO;
        options.graph.key = options.graph.has_key ? options.graph.key : KEY_ADDRESS;
    }
    if (options.borrows_graphs)
        options.group = options.group ?: CHOICE_NO;
    /* A memory report hides callers, and also the group leader that Intel's load events need. */
    if (options.memory.is_on) {
        options.children = options.children ?: CHOICE_NO;
        options.group = options.group ?: CHOICE_NO;
        options.branches = options.branches ?: CHOICE_NO;
    }
    return options;
}

static void set_graph_defaults(GraphOptions *graph, const ReportOptions *options,
                               bool callers_first)
{
    if (graph->order == ORDER_UNSET)
        graph->order = callers_first ? ORDER_CALLER : ORDER_CALLEE;
    if (!graph->has_threshold)
        graph->threshold = options->percent_limit > 0 ? options->percent_limit : DEFAULT_THRESHOLD;
}

static bool prepare_latency(Query *query, const Session *session, GError **error)
{
    const bool leads = query->options.graph.is_of_latency = is_ordered_by_latency(query->order);
    query->self_sum = leads ? ROW_SUM_LATENCY : ROW_SUM_SELF;
    query->children_sum = leads ? ROW_SUM_LATENCY_CHILDREN : ROW_SUM_CHILDREN;
    query->profile.needs |=
        needs_of_all(query->columns) | (query->options.latency ? NEEDS_PARALLELISM : 0);
    return !(query->profile.needs & NEEDS_PARALLELISM) || parallelism_check(session, error);
}

static void prepare_sockets(Query *query, const Session *session)
{
    const char *wanted = query->options.socket;
    if (!wanted && !field_list_has(query->keys, field_find("socket", FIELD_IN_REPORT)))
        return;
    query->profile.needs |= NEEDS_CPU;
    query->cpu_places = session->reader ? topology_read(session->header) : topology_of_host();
    query->socket = wanted ? (i32)g_ascii_strtoll(wanted, NULL, 10) : -1;
}

static void prepare_patterns(Query *query)
{
    const ReportOptions *options = &query->options;
    ProfileQuery *profile = &query->profile;
    if (options->excludes_other || profile->needs & NEEDS_PARENT)
        profile->parent = options->parent ?: DEFAULT_PARENT;
    profile->ignored_callees = options->ignored_callees;
    if (profile->parent || profile->ignored_callees) {
        profile->with_stacks = true;
        query->detail |= DETAIL_SYMBOLS;
    }
}

static bool is_by_type(const Query *query)
{
    FOR_EACH(Field, key, query->keys)
        if (key->detail & DETAIL_VARIABLES)
            return true;
    return false;
}

static Needs needs_of_mode(const Query *query)
{
    return (query->is_of_branches ? NEEDS_BRANCH : 0) |
           (query->options.is_of_blocks ? NEEDS_BLOCK : 0) |
           (query->options.has_branch_history ? NEEDS_HISTORY : 0);
}

/* Works out what the profile must be collected and named with. */
static void find_needs(Query *query, const Filter *filter, const Session *session, bool uses_stacks)
{
    const ReportOptions *options = &query->options;
    const ExtraNeeds *extra_needs = &options->extra_needs;
    query->profile =
        (ProfileQuery){.needs = filter->needs | extra_needs->needs | needs_of_mode(query),
                       .with_stacks = query->has_children || query->has_graphs ||
                                      (uses_stacks && extra_needs->stacks),
                       .with_hits = extra_needs->hits,
                       .time_quantum = options->time_quantum ?: DEFAULT_TIME_QUANTUM,
                       .also_visit = options->also_visit,
                       .filter = filter};
    query->detail =
        filter->detail | extra_needs->detail | (options->symbol_filter ? DETAIL_SYMBOLS : 0);
    query->searches_cells = options->symbol_filter && options->may_search_cells;
    FOR_EACH(Field, key, query->keys) {
        query->searches_cells &= !key->write_identity;
        query->profile.needs |= key->needs;
        /* A tracepoint may print a kernel address as a name. */
        query->detail |= key->detail | (key->needs & NEEDS_RAW ? DETAIL_SYMBOLS : 0);
    }
    if (options->hides_idle && query_can_show_wall(session->header) &&
        !(query->profile.needs & (NEEDS_ACCESS | NEEDS_HISTORY))) {
        query->profile.needs |= NEEDS_SLEEP | NEEDS_LIFE;
        query->detail |= DETAIL_SYMBOLS;
    }
    prepare_patterns(query);
    prepare_sockets(query, session);
    query->profile.with_stacks |= uses_stacks && query->profile.needs & NEEDS_SLEEP;
    if (query->has_graphs)
        query->detail |= DETAIL_SYMBOLS | (options->graph.key == KEY_FUNCTION ? 0 : DETAIL_LINES);
    if (query->profile.with_stacks && query->detail && options->inlines)
        query->detail |= DETAIL_INLINES;
}

bool query_init(Query *query, const ReportOptions *given, const Filter *filter,
                const Session *session, GError **error)
{
    const RecordedKinds recorded = find_recorded_kinds(session);
    const ReportOptions completed = with_defaults(*given, recorded), *options = &completed;
    const bool by_branch =
        options->branches == CHOICE_YES ||
        (options->branches == CHOICE_UNSET && recorded.has_branches && !options->wall);
    const bool uses_stacks = (recorded.has_stacks || options->has_branch_history) && !by_branch;
    *query = (Query){
        .options = *options,
        .columns = ARRAY_OF(Field),
        .order = ARRAY_OF(Field),
        .keys = ARRAY_OF(Field),
        .is_of_branches = by_branch,
        .has_children = uses_stacks && options->children != CHOICE_NO && !options->hierarchy,
        .has_graphs = uses_stacks && options->graph.type != GRAPH_NONE,
    };
    set_graph_defaults(&query->options.graph, options, options->children != CHOICE_NO);
    const FieldScope scope = {.events = session->header->events,
                              .tracepoints = session->tracepoints,
                              .is_raw = options->raw_trace};
    if (!choose_fields(query, default_keys(options, recorded, by_branch), &scope, filter, error) ||
        (options->wall && !(query->clock = find_wall_clock(session->header, error))))
        return false;
    if (query->has_children && !given->children && is_by_type(query)) {
        ReportOptions without_callers = *given; /* they touch none of their callees' data */
        without_callers.children = CHOICE_NO;
        query_clear(query);
        return query_init(query, &without_callers, filter, session, error);
    }

    find_needs(query, filter, session, uses_stacks);
    return prepare_latency(query, session, error) && prepare_accesses(query, session, error);
}

void query_clear(Query *query)
{
    g_clear_pointer(&query->columns, g_array_unref);
    g_clear_pointer(&query->order, g_array_unref);
    g_clear_pointer(&query->keys, g_array_unref);
    g_clear_pointer(&query->cpu_places, g_array_unref);
}
