#include "ui/report/report_json.h"

#include "base/text.h"
#include "profile/call_tree.h"
#include "ui/json_text.h"

typedef struct {
    const Histogram *histogram;
    const Query *query;
    const Table *table;
    CallTrees *trees;
    GString *scratch;
} Document;

static json_t *take_scratch(const Document *document)
{
    json_t *text = json_string(document->scratch->str);
    g_string_truncate(document->scratch, 0);
    return text;
}

static json_t *counts_object(const Document *document, const Row *row, u32 member)
{
    const u64 *of = row->counts[member].of, total = document->table->totals[member];
    json_t *object =
        json_pack("{so so sf}", "samples", json_count(of[METRIC_SAMPLES]), "period",
                  json_count(of[METRIC_PERIOD]), "overhead", percent_of(of[METRIC_SELF], total));
    FOR_EACH(Field, field, document->query->columns)
        if (field->metric && metric_is_share(field->metric))
            json_object_set_new(object, field->name,
                                json_real(percent_of(of[field->metric], total)));
    return object;
}

static void add_key(const Document *document, const Row *row, const Field *field, json_t *keys)
{
    FieldStyle style = document->query->options.style;
    style.is_bare = true;
    if (!field_applies_to(field, row->subject.context->event))
        return;
    field->write(field, &row->subject, &style, document->scratch);
    json_t *value = !field->number ? json_string(document->scratch->str)
                    : str_equal(document->scratch->str, "N/A")
                        ? json_null()
                        : json_integer(field->number(&row->subject));
    g_string_truncate(document->scratch, 0);
    json_object_set_new(keys, field->name, value);
}

/* A flat list, each node after its parent: stacks can be deeper than JSON readers nest. */
static json_t *nodes_array(const Document *document, const CallNode *root)
{
    json_t *nodes = json_array();
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    CallWalk walk = {path, document->query->options.graph.print_limit};
    for (const CallNode *node; (node = call_walk_next(&walk, root));) {
        call_node_write(node, document->query, document->scratch);
        json_array_append_new(nodes, json_pack("{si so so so}", "depth", (int)path->len - 1,
                                               "frame", take_scratch(document), "samples",
                                               json_count(node->total.samples), "period",
                                               json_count(node->total.period)));
    }
    return nodes;
}

static json_t *rows_array(const Document *document, const GPtrArray *rows)
{
    const Query *query = document->query;
    json_t *array = json_array();
    for (guint index = 0; index < rows->len; index++) {
        const Row *row = rows->pdata[index];
        json_t *keys = json_object(), *counts = json_array();
        for (u32 i = 0; i < query->keys->len && (!query->options.hierarchy || i <= row->level); i++)
            add_key(document, row, &g_array_index(query->keys, Field, i), keys);
        for (u32 member = 0; member < document->table->events->len; member++)
            json_array_append_new(counts, counts_object(document, row, member));
        json_t *object = json_pack("{so so}", "keys", keys, "counts", counts);
        if (row->children) {
            json_object_set_new(object, "rows", rows_array(document, row->children));
        } else if (document->trees) {
            const CallNode *root = call_trees_build(document->trees, document->table, rows, index);
            json_object_set_new(object, "call_graph", nodes_array(document, root));
        }
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *quality_problems_array(const Table *table)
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
static json_t *parts_array(const Histogram *histogram, const Event *event)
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

static json_t *table_object(const Document *document)
{
    const Table *table = document->table;
    json_t *events = json_array();
    for (guint member = 0; member < table->events->len; member++) {
        const Event *event = table->events->pdata[member];
        json_array_append_new(events, json_pack("{ss so so*}", "name",
                                                document->query->clock ? "wall-clock" : event->name,
                                                "period", json_count(table->totals[member]),
                                                "parts", parts_array(document->histogram, event)));
    }
    const bool is_estimate =
        document->query->is_of_accesses && event_is_estimated(table_event(table));
    return json_pack("{so so* so so so so}", "events", events, "is_estimate",
                     is_estimate ? json_true() : NULL, "samples", json_count(table->samples),
                     "cut_stacks", json_count(table->cut_samples), "flaws",
                     quality_problems_array(table), "rows", rows_array(document, table->rows));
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

void report_json_write(const Histogram *histogram, Terminal *terminal)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(CallTrees) trees = histogram->query->has_graphs ? call_trees_new(histogram) : NULL;
    json_t *tables = json_array();
    FOR_EACH_POINTER(Table, table, histogram->tables)
        json_array_append_new(
            tables, table_object(&(Document){histogram, histogram->query, table, trees, text}));
    const Session *session = histogram->profile->session;
    json_t *root =
        json_pack("{so so so}", "lost_samples", json_count(record_stats_lost(&session->stats)),
                  "throttled", throttled_array(session), "tables", tables);
    json_text_document(text, root);
    terminal_write(terminal, text);
}
