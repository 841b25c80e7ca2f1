#include "profile/histogram.h"

#include "base/error.h"
#include "base/text.h"

typedef struct {
    Histogram *histogram;
    const Profile *profile;
    const Query *query;
    InternTable *contexts;
    InternTable *rows_by_place;
    struct RecentRow {
        const void *context;
        Row *row;
    } * recent; /* by place */
    GString *key;
    bool *is_shown; /* by place */
} Builder;

static void table_clear(HistogramTable *table)
{
    FOR_EACH_POINTER(Row, row, intern_values(table->rows_by_key)) {
        g_clear_pointer(&row->paths, g_array_unref);
        g_clear_pointer(&row->children, g_ptr_array_unref);
    }
    intern_table_free(table->rows_by_key);
    g_ptr_array_unref(table->rows);
    g_ptr_array_unref(table->tallies);
    g_ptr_array_unref(table->events);
    g_array_unref(table->problems);
}

/* Whether `wanted` is the event name `name` without its terms and modifiers. */
static bool is_short_for(const char *wanted, const char *name)
{
    const size_t length = strlen(wanted) - g_str_has_suffix(wanted, "/");
    return strncmp(name, wanted, length) == 0 && strchr(":/,", name[length]);
}

static bool is_short_for_any(const char *wanted, const GPtrArray *events)
{
    FOR_EACH_POINTER(Event, event, events)
        if (is_short_for(wanted, event->name))
            return true;
    return false;
}

/* If --event names one kind of core's part of a merged event, events are not merged. */
static void find_logical_events(Histogram *histogram)
{
    const GPtrArray *recorded = histogram->profile->session->header->events;
    const ReportOptions *options = &histogram->query->options;
    logical_events_init(&histogram->logical, recorded, options->hybrid_merge != CHOICE_NO);
    if (options->event && !is_short_for_any(options->event, histogram->logical.all) &&
        is_short_for_any(options->event, recorded)) {
        logical_events_clear(&histogram->logical);
        logical_events_init(&histogram->logical, recorded, false);
    }
}

/* Puts a group's sampling event before a leader that only counts, such as `slots`, which only one
 * kind of core has. */
static GPtrArray *in_order_shown(const GPtrArray *events)
{
    GPtrArray *order = g_ptr_array_new();
    FOR_EACH_POINTER(Event, event, events) {
        const Event *first = event_sampler(events, events->pdata[event->leader]);
        if (event->leader == event->index)
            g_ptr_array_add(order, (void *)first);
        if (event != first)
            g_ptr_array_add(order, event);
    }
    return order;
}

static HistogramTable *add_table(Histogram *histogram, const Event *leader)
{
    HistogramTable *table = arena_new(&histogram->arena, HistogramTable, 1);
    *table = (HistogramTable){.events = g_ptr_array_new(),
                              .group_name = leader->group_name,
                              .gathered_problems = intern_table_new(sizeof(QualityProblem)),
                              .tallies = g_ptr_array_new(),
                              .rows = g_ptr_array_new()};
    g_ptr_array_add(histogram->tables, table);
    return table;
}

static void make_tables(Histogram *histogram)
{
    const GPtrArray *events = histogram->profile->session->header->events;
    const LogicalEvents *logical = &histogram->logical;
    const Choice group = histogram->query->options.group;
    const Event *clock = histogram->query->clock;
    bool has_groups = false;
    FOR_EACH_POINTER(Event, event, events)
        has_groups |= event->leader != event->index;

    g_autoptr(GPtrArray) order = in_order_shown(events);
    FOR_EACH_POINTER(Event, recorded, order) {
        const Event *event = logical_event(logical, recorded);
        if (event->index != recorded->index) {
            histogram->table_of[recorded->index] = histogram->table_of[event->index];
            histogram->member_of[recorded->index] = histogram->member_of[event->index];
            continue;
        }
        if (clock && recorded != clock)
            continue;
        bool joins_first = group == CHOICE_YES && !has_groups && !attr_is_dummy(&event->attr);
        u32 leader = joins_first ? 0 : group == CHOICE_NO || clock ? event->index : event->leader;
        if (!histogram->table_of[leader])
            histogram->table_of[leader] = add_table(histogram, events->pdata[leader]);
        HistogramTable *table = histogram->table_of[event->index] = histogram->table_of[leader];
        histogram->member_of[event->index] = table->events->len;
        g_ptr_array_add(table->events, (void *)event);
    }
    FOR_EACH_POINTER(Event, event, events)
        if (clock && event_wait_kind(event))
            histogram->table_of[event->index] = histogram->table_of[clock->index];
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        table->totals = arena_new(&histogram->arena, u64, table->events->len);
        table->total_samples = arena_new(&histogram->arena, u64, table->events->len);
        table->rows_by_key = intern_table_new(sizeof(Row) + table->events->len * sizeof(Counts));
    }
}

static Row *intern_row(HistogramTable *table, const GString *key, const FieldInput *input,
                       Row *parent)
{
    Row *row = intern(table->rows_by_key, key->str, key->len);
    if (!row->input.context) {
        *row = (Row){.input = *input,
                     .parent = parent,
                     .level = parent ? parent->level + 1 : 0,
                     .height = G_MAXUINT32};
        if (parent && !parent->children)
            parent->children = g_ptr_array_new();
        g_ptr_array_add(parent ? parent->children : table->rows, row);
    }
    return row;
}

static Row *row_for_input(Builder *builder, const FieldInput *input)
{
    const Query *query = builder->query;
    HistogramTable *table = builder->histogram->table_of[input->context->event];
    GString *key = g_string_truncate(builder->key, 0);
    Row *parent = NULL;
    FOR_EACH(Field, field, query->keys) {
        if (query->options.hierarchy && key->len)
            parent = intern_row(table, key, input, parent);
        if (field->write_identity)
            field->write_identity(field_place(field, input), key);
        else
            field->write(field, input, &query->options.style, key);
        text_char(key, '\0');
    }
    return intern_row(table, key, input, parent);
}

static FieldInput field_input(const Profile *profile, const Tally *tally, u32 place, u32 target)
{
    return (FieldInput){.context = tally->context,
                        .event = profile_event(profile, tally),
                        .tracepoint = session_tracepoint(profile->session, tally->context->event),
                        .raw = tally->raw,
                        .place = profile_place(profile, place),
                        .target = profile_place(profile, target),
                        .named_access = tally->named_access,
                        .samples = 1};
}

/* Caches the row for each pair of a context and a place, so that keys are formatted once however
 * many stacks have that pair. */
static inline Row *row_for_place(Builder *builder, const Tally *tally, const void *context,
                                 u32 place)
{
    struct RecentRow *recent = &builder->recent[place];
    if (recent->context != context) {
        const uintptr_t pair[] = {(uintptr_t)context, place};
        Row **row = intern(builder->rows_by_place, pair, sizeof pair);
        if (!*row) {
            FieldInput input = field_input(builder->profile, tally, place, place);
            *row = row_for_input(builder, &input);
        }
        *recent = (struct RecentRow){.context = context, .row = *row};
    }
    return recent->row;
}

/* Adds a tally to a row's Children column and call graph. Graphs show the table's first event. */
static inline void count_children(const Builder *builder, Row *row, const Tally *tally, Path path)
{
    if (row->last_tally == path.tally + 1)
        return;
    u32 member = builder->histogram->member_of[tally->context->event];
    row->last_tally = path.tally + 1;
    row->counts[member].of[ROW_SUM_CHILDREN] += tally->period;
    if (builder->query->has_graphs && member == 0 && tally->place_count > 1) {
        if (!row->paths)
            row->paths = g_array_new(false, false, sizeof(Path));
        g_array_append_val(row->paths, path);
    }
}

static void count_self(Row *row, u32 member, const Tally *tally, u16 cpu_mode)
{
    for (; row; row = row->parent) {
        u64 *of = row->counts[member].of;
        row->counts[member].squares += tally->squares;
        of[ROW_SUM_SELF] += tally->period;
        of[ROW_SUM_PERIOD] += tally->period;
        of[ROW_SUM_SAMPLES] += tally->samples;
        of[ROW_SUM_KERNEL] += cpu_mode == PERF_RECORD_MISC_KERNEL ? tally->period : 0;
        of[ROW_SUM_USER] += cpu_mode == PERF_RECORD_MISC_USER ? tally->period : 0;
    }
}

static void add_tally(Builder *builder, HistogramTable *table, const Tally *tally)
{
    const Query *query = builder->query;
    const u32 number = tally->number, member = builder->histogram->member_of[tally->context->event];
    const bool callers_first = query->options.graph.order == ORDER_CALLER;
    const u32 last = tally->place_count - 1;
    FieldInput input =
        field_input(builder->profile, tally, tally->places[0], tally->places[MIN(last, 1)]);
    if (member == 0)
        g_ptr_array_add(table->tallies, (void *)tally);
    if (builder->is_shown[tally->places[0]]) {
        Row *own = row_for_input(builder, &input);
        count_self(own, member, tally, input.place->frame.cpu_mode);
        count_children(builder, own, tally,
                       (Path){.tally = number, .start = callers_first ? last : 1});
    }
    if (!query->has_children)
        return;

    g_string_truncate(builder->key, 0);
    text_bytes(builder->key, tally->context, sample_context_size(tally->context));
    text_bytes(builder->key, tally->raw.data, tally->raw.size);
    const void *context = intern(builder->contexts, builder->key->str, builder->key->len);
    for (u32 step = 0; step < last; step++) {
        u32 index = callers_first ? last - step : 1 + step;
        if (!builder->is_shown[tally->places[index]])
            continue;
        Row *row = row_for_place(builder, tally, context, tally->places[index]);
        row->height = MIN(row->height, last - index);
        count_children(builder, row, tally, (Path){.tally = number, .start = index});
    }
}

static void add_tallies(Builder *builder)
{
    FOR_EACH_POINTER(Tally, tally, builder->profile->tallies) {
        HistogramTable *table = builder->histogram->table_of[tally->context->event];
        if (!table)
            continue;
        bool is_shown = query_selects(builder->query, builder->profile, tally);
        if (is_shown)
            add_tally(builder, table, tally);
        if (is_shown || !builder->query->options.relative) {
            const u32 member = builder->histogram->member_of[tally->context->event];
            weight_add(&builder->histogram->weight_of[tally->context->event], tally_weight(tally));
            table->totals[member] += tally->period;
            table->total_samples[member] += tally->samples;
            table->squares += tally->squares;
            table->samples += tally->samples;
            table->period += tally->period;
            table->cut_samples += tally->cut ? tally->samples : 0;
            table->period_by_wait[event_wait_kind(profile_event(builder->profile, tally))] +=
                tally->period;
            if (tally->named_access)
                table->period_by_certainty[tally->named_access->access->certainty] += tally->period;
            quality_problems_add(table->gathered_problems, builder->profile, tally,
                                 builder->query->detail & DETAIL_SYMBOLS);
        }
    }
}

Histogram *histogram_new(const Profile *profile, const Query *query)
{
    const guint events = profile->session->header->events->len;
    Histogram *histogram = g_new(Histogram, 1);
    *histogram =
        (Histogram){.profile = profile, .query = query, .tables = POINTERS_FREED_BY(table_clear)};
    histogram->table_of = arena_new(&histogram->arena, HistogramTable *, events);
    histogram->member_of = arena_new(&histogram->arena, u32, events);
    histogram->weight_of = arena_new(&histogram->arena, Weight, events);
    find_logical_events(histogram);
    g_autofree struct RecentRow *recent = g_new0(struct RecentRow, profile->places->len);
    g_autoptr(InternTable) contexts = intern_table_new(0);
    g_autoptr(InternTable) rows_by_place = intern_table_new(sizeof(Row *));
    g_autoptr(GString) key = g_string_new(NULL);
    g_autofree bool *is_shown = g_new(bool, profile->places->len);
    for (u32 place = 0; place < profile->places->len; place++)
        is_shown[place] = query_shows_place(query, profile_place(profile, place));
    Builder builder = {.histogram = histogram,
                       .profile = profile,
                       .query = query,
                       .contexts = contexts,
                       .rows_by_place = rows_by_place,
                       .recent = recent,
                       .key = key,
                       .is_shown = is_shown};

    make_tables(histogram);
    add_tallies(&builder);
    for (guint event = 0; event < events; event++)
        if (histogram->table_of[event] && !histogram->table_of[event]->samples)
            histogram->table_of[event] = NULL;
    for (guint i = histogram->tables->len; i-- > 0;) {
        HistogramTable *table = histogram->tables->pdata[i];
        table->problems = quality_problems_finish(g_steal_pointer(&table->gathered_problems));
        if (table->samples)
            table_sort_rows(table, query, &histogram->arena);
        else
            g_ptr_array_remove_index(histogram->tables, i);
    }
    return histogram;
}

const char *table_name(const Histogram *histogram, const HistogramTable *table)
{
    return histogram->query->clock ? "wall-clock" : table_event(table)->name;
}

HistogramTable *histogram_find_table(const Histogram *histogram, const char *wanted, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    HistogramTable *abbreviated = NULL;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        const char *name = table_name(histogram, table);
        if (str_equal(name, wanted))
            return table;
        if (!abbreviated && is_short_for(wanted, name))
            abbreviated = table;
        g_string_append_printf(names, names->len ? ", %s" : "%s", name);
    }
    return abbreviated
               ?: fail_null(error, ERROR_NOT_FOUND,
                            "--event: '%s' has no samples here, but these have: %s", wanted,
                            names->str);
}

GPtrArray *histogram_parts(const Histogram *histogram, const Event *event)
{
    const GPtrArray *recorded = histogram->profile->session->header->events;
    GPtrArray *parts = g_ptr_array_new();
    if (event == recorded->pdata[event->index])
        return parts;
    FOR_EACH_POINTER(Event, part, recorded)
        if (logical_event(&histogram->logical, part) == event)
            g_ptr_array_add(parts, part);
    return parts;
}

bool table_is_uniform(const HistogramTable *table)
{
    u64 each = 0;
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        each = each ?: tally->period / tally->samples;
        if (tally->period != each * tally->samples)
            return false;
    }
    return true;
}

void histogram_free(Histogram *histogram)
{
    g_ptr_array_unref(histogram->tables);
    logical_events_clear(&histogram->logical);
    arena_clear(&histogram->arena);
    g_free(histogram);
}
