#include "ui/report/report_csv_json.h"

#include "ui/report/columns.h"

/* The columns of a row's counts, after those that are named by their RowSum. */
enum { EVENT = ROW_SUM_COUNT };
/* Those of a call graph's nodes. */
enum { DEPTH, FRAME, NODE_SAMPLES, NODE_WEIGHT };

typedef struct {
    const Histogram *histogram;
    const Query *query;
    const HistogramTable *table;
    CallTrees *trees;
    TableOutput *output;
    TablePrinter *rows, *counts, *nodes;
} Document;

static const char *event_name(const Document *document, u32 member)
{
    const Event *event = document->table->events->pdata[member];
    return document->query->clock ? "wall-clock" : event->name;
}

/* Several tracepoints may have a field of one name. They share the first one's column. */
static unsigned key_id(const GArray *keys, const Field *key)
{
    unsigned id = 0;
    while (!str_equal(g_array_index(keys, Field, id).name, key->name))
        id++;
    return id;
}

static void add_columns(const Document *document)
{
    const bool is_of_latency = document->query->options.graph.is_of_latency;
    const TableColumn nodes[] = {[DEPTH] = {.key = "depth"},
                                 [FRAME] = {.key = "frame"},
                                 [NODE_SAMPLES] = {.key = "samples"},
                                 [NODE_WEIGHT] = {.key = is_of_latency ? "latency" : "period"}};
    const bool is_csv = document->output->format == TABLE_CSV;
    const GArray *keys = document->query->keys;
    /* In CSV, a tracepoint's field could have the name of one of the counts. */
    FOR_EACH(Field, key, keys)
        if (!printer_shows(document->rows, key_id(keys, key)))
            printer_add_column(document->rows, key_id(keys, key),
                               &(TableColumn){.key = key->name,
                                              .group = !is_csv            ? "keys"
                                                       : key->trace_field ? "trace"
                                                                          : NULL});
    TablePrinter *counts = document->counts;
    printer_add_column(counts, EVENT, &(TableColumn){.key = is_csv ? "event" : NULL});
    printer_add_column(counts, ROW_SUM_SAMPLES, &(TableColumn){.key = "samples"});
    printer_add_column(counts, ROW_SUM_PERIOD, &(TableColumn){.key = "period"});
    printer_add_column(counts, ROW_SUM_SELF, &(TableColumn){.key = "overhead"});
    FOR_EACH(Field, field, document->query->columns)
        if (field->row_sum && !printer_shows(counts, field->row_sum))
            printer_add_column(counts, field->row_sum, &(TableColumn){.key = field->name});
    printer_add_columns(document->nodes, nodes, G_N_ELEMENTS(nodes));
}

/* False if the row has no key at all. */
static bool set_keys(const Document *document, const Row *row)
{
    const Query *query = document->query;
    FieldStyle style = query->options.style;
    style.is_bare = true;
    bool has_any = false;
    for (u32 i = 0; i < query->keys->len && (!query->options.hierarchy || i <= row->level); i++) {
        const Field *key = &g_array_index(query->keys, Field, i);
        if (!field_applies_to(key, row->input.context->event))
            continue;
        const unsigned id = key_id(query->keys, key);
        GString *text = printer_compose(document->rows, id);
        key->write(key, &row->input, &style, text);
        if (key->measure)
            printer_set_real(document->rows, id, row_mean(row, i, key), 2);
        else if ((key->number || key->needs >= NEEDS_FIRST_PLAIN_KEY) &&
                 str_equal(text->str, "N/A"))
            printer_set_null(document->rows, id);
        else if (key->number)
            printer_set_signed(document->rows, id, field_number(key, &row->input));
        has_any = true;
    }
    return has_any;
}

static void write_counts(const Document *document, const Row *row)
{
    TablePrinter *printer = document->counts;
    printer_begin(printer);
    for (u32 member = 0; member < document->table->events->len; member++) {
        printer_set_text(printer, EVENT, event_name(document, member));
        for (RowSum row_sum = ROW_SUM_CHILDREN; row_sum < ROW_SUM_COUNT; row_sum++)
            row_sum_set_cell(printer, row_sum, row_sum, document->table, row, member);
        printer_write_row(printer);
    }
    printer_end(printer);
}

/* A flat list, each node after its parent: stacks can be deeper than JSON readers nest. */
static void write_call_graph(const Document *document, const CallNode *root)
{
    TablePrinter *printer = document->nodes;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    CallWalk walk = {.path = path, .most_children = document->query->options.graph.print_limit};
    printer_begin(printer);
    for (const CallNode *node; (node = call_walk_next(&walk, root));) {
        printer_set_unsigned(printer, DEPTH, path->len - 1);
        call_node_write(node, document->query, printer_compose(printer, FRAME));
        printer_set_unsigned(printer, NODE_SAMPLES, node->total.samples);
        if (document->query->options.graph.is_of_latency)
            printer_set_real(printer, NODE_WEIGHT,
                             percent_of(node->total.period, document->table->latencies[0]), 2);
        else
            printer_set_unsigned(printer, NODE_WEIGHT, node->total.period);
        printer_write_row(printer);
    }
    printer_end(printer);
}

static void write_rows(const Document *document, const GPtrArray *rows)
{
    printer_begin(document->rows);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        const bool has_keys = set_keys(document, row);
        printer_open_row(document->rows);
        if (!has_keys)
            table_output_members(document->output, json_pack("{s{}}", "keys"));
        write_counts(document, row);
        if (row->children)
            write_rows(document, row->children);
        else if (document->trees)
            write_call_graph(document, call_trees_build(document->trees, document->table, rows, i));
        if (!printer_close_row(document->rows))
            break;
    }
    printer_end(document->rows);
}

static json_t *quality_problems_array(const HistogramTable *table)
{
    static const char *const kinds[] = {
        [PROBLEM_UNNAMED] = "unnamed", [PROBLEM_CUT] = "cut",
        [PROBLEM_GAP] = "gap",         [PROBLEM_STACKLESS] = "stackless",
        [PROBLEM_WAKEUP] = "wakeup",   [PROBLEM_ADDRESSLESS] = "addressless"};
    json_t *array = json_array();
    g_auto(Arena) arena = {0};
    FOR_EACH(QualityProblem, problem, table->problems) {
        g_autofree char *reason = quality_problem_reason(problem);
        json_array_append_new(
            array, json_pack("{ss ss? so so ss}", "kind", kinds[problem->kind], "dso",
                             problem->binary ? problem->binary->short_name : NULL, "samples",
                             json_count(problem->samples), "period", json_count(problem->period),
                             "reason", text_printable(&arena, reason)));
    }
    return array;
}

/* NULL unless the event is a sum over kinds of core. */
static json_t *core_kinds_array(const Histogram *histogram, const Event *event)
{
    g_autoptr(GPtrArray) parts = histogram_parts(histogram, event);
    json_t *array = parts->len ? json_array() : NULL;
    FOR_EACH_POINTER(Event, part, parts) {
        const Weight weight = histogram->weight_of[part->index];
        json_array_append_new(array, json_pack("{ss so so}", "name", part->name, "samples",
                                               json_count(weight.samples), "period",
                                               json_count(weight.period)));
    }
    return array;
}

static json_t *table_members(const Document *document)
{
    const HistogramTable *table = document->table;
    json_t *events = json_array();
    for (guint member = 0; member < table->events->len; member++) {
        const Event *event = table->events->pdata[member];
        json_array_append_new(events,
                              json_pack("{ss so so*}", "name", event_name(document, member),
                                        "period", json_count(table->totals[member]), "parts",
                                        core_kinds_array(document->histogram, event)));
    }
    const bool is_estimate =
        document->query->is_of_accesses && event_is_estimated(table_event(table));
    return json_pack("{so so* so so so}", "events", events, "is_estimate",
                     is_estimate ? json_true() : NULL, "samples", json_count(table->samples),
                     "cut_stacks", json_count(table->cut_samples), "flaws",
                     quality_problems_array(table));
}

static json_t *count_if_known(u64 count)
{
    return count ? json_count(count) : NULL;
}

static json_t *throttled_array(const Session *session)
{
    json_t *array = json_array();
    g_autoptr(GArray) throttled = session_throttled(session);
    FOR_EACH(Throttled, event, throttled)
        json_array_append_new(
            array,
            json_pack("{ss so so? so? so?}", "event", event->name, "times",
                      json_count(event->times), "estimated_percent",
                      throttled_has_share(event) ? json_real(throttled_percent(event)) : NULL,
                      "first_rate", count_if_known(event->first_rate), "last_rate",
                      count_if_known(event->last_rate)));
    return array;
}

void report_write_csv_or_json(const Histogram *histogram, CallTrees *trees, TableFormat format,
                              Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = format, .out = out, .terminal = terminal};
    g_autoptr(TablePrinter) tables = printer_new(&output, &(TableStyle){.key = "tables"});
    g_autoptr(TablePrinter) rows =
        printer_new(&output, &(TableStyle){.key = "rows", .parent = tables});
    g_autoptr(TablePrinter) counts =
        printer_new(&output, &(TableStyle){.key = "counts", .parent = rows});
    g_autoptr(TablePrinter) nodes = printer_new(&output, &(TableStyle){.key = "call_graph"});
    Document document = {.histogram = histogram,
                         .query = histogram->query,
                         .trees = trees,
                         .output = &output,
                         .rows = rows,
                         .counts = counts,
                         .nodes = nodes};
    add_columns(&document);

    const Session *session = histogram->profile->session;
    table_output_open_object(&output, NULL);
    table_output_members(&output, json_pack("{so so}", "lost_samples",
                                            json_count(record_stats_lost(&session->stats)),
                                            "throttled", throttled_array(session)));
    printer_begin(tables);
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        document.table = table;
        table_output_open_object(&output, NULL);
        table_output_members(&output, table_members(&document));
        write_rows(&document, table->rows);
        table_output_close_object(&output);
    }
    printer_end(tables);
    table_output_close_object(&output);
    terminal_write(terminal, out);
}
