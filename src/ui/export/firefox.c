/* The Firefox Profiler's processed format. It upgrades old versions itself. */
#include "ui/export/formats.h"

#include "ui/json_text.h"

enum { PROCESSED_VERSION = 49, GECKO_VERSION = 24, LIBRARY_RESOURCE = 1 };
enum { MS_DECIMALS = 6, WEIGHT_DECIMALS = 6 };

/* The items that one thread uses, renumbered: the format has separate tables for each thread. */
typedef struct {
    GArray *used;  /* u32 */
    u32 *index_of; /* by item: its index in `used`, plus one */
} Subset;

typedef struct {
    const Conversion *conversion;
    const Session *session;
    const StackTree *tree;
    Subset nodes, functions, binaries, all_binaries;
    GString *out;
} FirefoxWriter;

static Subset subset_new(size_t size)
{
    return (Subset){.used = ARRAY_OF(u32), .index_of = g_new0(u32, size)};
}

static u32 subset_add(Subset *subset, u32 item)
{
    if (!subset->index_of[item])
        subset->index_of[item] = g_array_append_val(subset->used, item)->len;
    return subset->index_of[item] - 1;
}

static u32 subset_item(const Subset *subset, size_t index)
{
    return g_array_index(subset->used, u32, index);
}

static void subset_empty(Subset *subset)
{
    FOR_EACH(u32, item, subset->used)
        subset->index_of[*item] = 0;
    g_array_set_size(subset->used, 0);
}

static void subset_clear(Subset *subset)
{
    g_array_unref(subset->used);
    g_free(subset->index_of);
}

/* A stack must come after its prefix. */
static u32 add_stack(FirefoxWriter *writer, u32 node)
{
    if (writer->nodes.index_of[node])
        return writer->nodes.index_of[node] - 1;
    g_autoptr(GArray) missing = ARRAY_OF(u32);
    for (u32 up = node; up && !writer->nodes.index_of[up];
         up = stack_tree_node(writer->tree, up).parent)
        g_array_append_val(missing, up);
    for (guint i = missing->len; i--;)
        subset_add(&writer->nodes, g_array_index(missing, u32, i));
    return writer->nodes.index_of[node] - 1;
}

static void begin_table(GString *out, const char *name, size_t length)
{
    json_text_separate(out);
    g_string_append_printf(out, "\"%s\":{\"length\":%zu", name, length);
}

/* Ends a table, after adding columns that have the same value in every row. */
static void end_table(GString *out, size_t length, const char *const (*columns)[2])
{
    for (; **columns; columns++) {
        g_string_append_printf(out, ",\"%s\":[", (*columns)[0]);
        for (size_t i = 0; i < length; i++)
            json_text_add(out, (*columns)[1]);
        text_char(out, ']');
    }
    text_char(out, '}');
}

#define END_TABLE(out, length, ...) \
    end_table(out, length, (const char *const[][2]){__VA_ARGS__, {0}})

static bool is_of_cycles(const HistogramTable *table)
{
    const Attr *attr = &table_event(table)->attr;
    return attr->type == PERF_TYPE_HARDWARE && config_without_pmu(attr) == PERF_COUNT_HW_CPU_CYCLES;
}

static u64 millionths_of_mean(const HistogramTable *table, u64 period)
{
    const double share = (double)MIN(period, table->period) / (double)MAX(table->period, 1);
    return (u64)(share * (double)table->samples * 1e6 + 0.5);
}

/* The format has units only for samples, time and bytes. Unless the user asks for raw periods,
 * other events are weighed in multiples of the mean period, which keeps both the shares and the
 * sample total right. */
static void write_weight(const Conversion *conversion, u64 period, GString *out)
{
    if (conversion->counts_samples)
        json_text_count(out, 1);
    else if (table_is_of_time(conversion->table))
        json_text_time(out, period, MS_DECIMALS);
    else if (conversion->wants_periods)
        json_text_count(out, period);
    else
        json_text_time(out, millionths_of_mean(conversion->table, period), WEIGHT_DECIMALS);
}

static void write_samples(FirefoxWriter *writer, const ThreadTimeline *thread)
{
    const Conversion *conversion = writer->conversion;
    const bool weighs_time = !conversion->counts_samples && table_is_of_time(conversion->table);
    const TimedSample *samples = (const TimedSample *)thread->samples->data;
    const size_t count = thread->samples->len;
    const u64 start = conversion->walk->start;
    GString *out = writer->out;
    begin_table(out, "samples", count);
    JSON_COLUMN(out, "stack", i, count)
        json_text_number(out, add_stack(writer, samples[i].stack->node));
    /* The viewer draws a sample from its time to the next one's, so a wait gets its start time. */
    u64 time = start;
    JSON_COLUMN(out, "time", i, count) {
        time = MAX(time, timed_sample_start(&samples[i]));
        json_text_time(out, time - start, MS_DECIMALS);
    }
    /* Without this, a thread is drawn as busy all the way from one sample to the next. */
    if (table_is_of_time(conversion->table) || is_of_cycles(conversion->table)) {
        JSON_COLUMN(out, "threadCPUDelta", i, count)
            json_text_count(out, samples[i].stack->state ? 0 : samples[i].period);
    }
    JSON_COLUMN(out, "weight", i, count)
        write_weight(conversion, samples[i].period, out);
    text_add(out, weighs_time ? ",\"weightType\":\"tracing-ms\"}" : ",\"weightType\":\"samples\"}");
}

static void write_stacks(FirefoxWriter *writer)
{
    const Subset *nodes = &writer->nodes;
    const size_t count = nodes->used->len;
    GString *out = writer->out;
    begin_table(out, "stackTable", count);
    JSON_COLUMN(out, "prefix", i, count) {
        const u32 parent = stack_tree_node(writer->tree, subset_item(nodes, i)).parent;
        if (parent == ROOT_NODE)
            json_text_add(out, "null");
        else
            json_text_number(out, nodes->index_of[parent] - 1);
    }
    JSON_COLUMN(out, "frame", i, count)
        json_text_number(out,
                         subset_add(&writer->functions,
                                    stack_tree_node(writer->tree, subset_item(nodes, i)).function));
    JSON_COLUMN(out, "category", i, count)
        json_text_number(out, stack_tree_function(writer->tree, subset_item(nodes, i))->kind);
    END_TABLE(out, count, {"subcategory", "0"});
}

static const Function *function_at(const FirefoxWriter *writer, size_t index)
{
    return writer->tree->functions->pdata[subset_item(&writer->functions, index)];
}

/* A frame is a function. The strings are the functions' names, and then the binaries'. */
static void write_functions(FirefoxWriter *writer)
{
    const size_t count = writer->functions.used->len;
    GString *out = writer->out;
    begin_table(out, "frameTable", count);
    JSON_COLUMN(out, "func", i, count)
        json_text_count(out, i);
    JSON_COLUMN(out, "category", i, count)
        json_text_number(out, function_at(writer, i)->kind);
    END_TABLE(out, count, {"address", "-1"}, {"inlineDepth", "0"}, {"subcategory", "0"},
              {"nativeSymbol", "null"}, {"innerWindowID", "null"}, {"implementation", "null"},
              {"line", "null"}, {"column", "null"});

    begin_table(out, "funcTable", count);
    JSON_COLUMN(out, "name", i, count)
        json_text_count(out, i);
    JSON_COLUMN(out, "resource", i, count)
        json_text_number(out, subset_add(&writer->binaries,
                                         function_at(writer, i)->place->location->binary->index));
    END_TABLE(out, count, {"isJS", "false"}, {"relevantForJS", "false"}, {"fileName", "null"},
              {"lineNumber", "null"}, {"columnNumber", "null"});

    const size_t binaries = writer->binaries.used->len;
    begin_table(out, "resourceTable", binaries);
    JSON_COLUMN(out, "lib", i, binaries)
        json_text_number(out, subset_add(&writer->all_binaries, subset_item(&writer->binaries, i)));
    JSON_COLUMN(out, "name", i, binaries)
        json_text_count(out, count + i);
    JSON_COLUMN(out, "type", i, binaries)
        json_text_number(out, LIBRARY_RESOURCE);
    END_TABLE(out, binaries, {"host", "null"});

    json_text_add(out, "\"stringArray\":[");
    for (size_t i = 0; i < count; i++)
        json_text_value(out, json_string(function_at(writer, i)->name));
    FOR_EACH(u32, binary, writer->binaries.used)
        json_text_value(out,
                        json_string(catalog_binary(writer->session->catalog, *binary)->short_name));
    text_char(out, ']');
}

static void write_thread(FirefoxWriter *writer, const ThreadTimeline *thread)
{
    GString *out = writer->out;
    text_char(out, '{');
    json_text_members(out, json_pack("{ss ss so si sb ss si sn si sn s[]}", "name", thread->name,
                                     "processName", thread->process->name, "pid",
                                     json_sprintf("%d", thread->pid), "tid", thread->tid,
                                     "isMainThread", thread->pid == thread->tid, "processType",
                                     "default", "processStartupTime", 0, "processShutdownTime",
                                     "registerTime", 0, "unregisterTime", "pausedRanges"));
    write_samples(writer, thread);
    write_stacks(writer);
    write_functions(writer);
    begin_table(out, "markers", 0);
    END_TABLE(out, 0, {"category"}, {"data"}, {"endTime"}, {"name"}, {"phase"}, {"startTime"});
    begin_table(out, "nativeSymbols", 0);
    END_TABLE(out, 0, {"address"}, {"functionSize"}, {"libIndex"}, {"name"});
    text_char(out, '}');
    subset_empty(&writer->nodes);
    subset_empty(&writer->functions);
    subset_empty(&writer->binaries);
}

/* The entry in the viewer's information panel that says what a "sample" stands for. */
static json_t *extra_array(const Conversion *conversion)
{
    const HistogramTable *table = conversion->table;
    if (table_is_of_time(table))
        return json_array();
    const u64 each = conversion->wants_periods ? 1 : table->period / table->samples;
    return json_pack("[{ss s[{ss ss so}]}]", "label", "Weights", "entries", "label",
                     "One sample stands for", "format", "string", "value",
                     json_sprintf("%" PRIu64 " of %s", each, table_event(table)->name));
}

static json_t *meta_object(const FirefoxWriter *writer)
{
    static const char *const categories[][2] = {[CODE_USER] = {"User", "yellow"},
                                                [CODE_KERNEL] = {"Kernel", "orange"},
                                                [CODE_JIT] = {"JIT", "green"},
                                                [CODE_UNNAMED] = {"Other", "grey"}};
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++)
        json_array_append_new(list, json_pack("{ss ss s[s]}", "name", categories[i][0], "color",
                                              categories[i][1], "subcategories", "Other"));
    const Conversion *conversion = writer->conversion;
    const u64 duration = conversion->walk->end - conversion->walk->start;
    const u64 interval = event_interval(table_event(conversion->table)) ?: NS_PER_MS;
    const u64 ended_at = header_ended_at(writer->session->header);
    /* Without an end time, the viewer would stop where the last wait starts. */
    const double length = (double)(duration + interval) / NS_PER_MS;
    return json_pack(
        "{si si ss sf sf si sf si si sb sb sb so s[] so s{ss ss ss}}", "version", GECKO_VERSION,
        "preprocessedProfileVersion", PROCESSED_VERSION, "product",
        table_name(conversion->histogram, conversion->table), "interval",
        (double)interval / NS_PER_MS, "startTime",
        (double)saturating_subtract(ended_at, duration) / NS_PER_MS, "profilingStartTime", 0,
        "profilingEndTime", length, "processType", 0, "stackwalk", 1, "symbolicated", true,
        "usesOnlyOneStackType", true, "sourceCodeIsNotOnSearchfox", true, "categories", list,
        "markerSchema", "extra", extra_array(conversion), "sampleUnits", "time", "ms", "eventDelay",
        "ms", "threadCPUDelta", is_of_cycles(conversion->table) ? "variable CPU cycles" : "ns");
}

static void write_libraries(const FirefoxWriter *writer)
{
    JSON_COLUMN(writer->out, "libs", i, writer->all_binaries.used->len) {
        const Binary *binary =
            catalog_binary(writer->session->catalog, subset_item(&writer->all_binaries, i));
        json_text_value(writer->out,
                        json_pack("{ss ss ss ss ss ss sn}", "name", binary->short_name, "path",
                                  binary->long_name, "debugName", binary->short_name, "debugPath",
                                  binary->long_name, "breakpadId", "", "arch", "", "codeId"));
    }
}

static void write_firefox(const Conversion *conversion)
{
    const Session *session = conversion->histogram->profile->session;
    const StackTree *tree = conversion->walk->tree;
    const size_t binaries = catalog_binaries(session->catalog)->len;
    g_autoptr(GString) out = g_string_new("{\"meta\":");
    FirefoxWriter writer = {.conversion = conversion,
                            .session = session,
                            .tree = tree,
                            .nodes = subset_new(tree->nodes->len),
                            .functions = subset_new(tree->functions->len),
                            .binaries = subset_new(binaries),
                            .all_binaries = subset_new(binaries),
                            .out = out};
    json_text_value(out, meta_object(&writer));

    text_add(out, ",\"threads\":[");
    const WalkedTable *walked = conversion->walk->tables->pdata[0];
    FOR_EACH_POINTER(ThreadTimeline, thread, walked->threads) {
        text_add(out, thread == walked->threads->pdata[0] ? "" : ",");
        write_thread(&writer, thread);
        terminal_write_if_full(conversion->terminal, out);
    }
    text_char(out, ']');
    write_libraries(&writer);
    text_add(out, "}\n");
    terminal_write(conversion->terminal, out);
    if (conversion->wants_periods && !table_is_of_time(conversion->table))
        conversion->note(
            "note: the weights are counts of %s, which the Firefox Profiler will call samples",
            table_event(conversion->table)->name);
    subset_clear(&writer.nodes);
    subset_clear(&writer.functions);
    subset_clear(&writer.binaries);
    subset_clear(&writer.all_binaries);
}

const ExportFormat firefox_format = {
    .option = "to-firefox",
    .help = "for the Firefox Profiler",
    .kind = {.name = "a profile for the Firefox Profiler",
             .start = "\\{\"meta\":\\{\"version\":\\d+,\"preprocessedProfileVersion\""},
    .takes_weight = true,
    .walk = WALK_TREE | WALK_TIMELINES,
    .write = write_firefox,
};
