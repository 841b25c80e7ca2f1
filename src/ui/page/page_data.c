#include "ui/page/page_data.h"

#include "fields/place_text.h"
#include "profile/waits/idle_threads.h"
#include "ui/command_text.h"
#include "ui/compression.h"
#include "ui/report/report_heading.h"
#include "ui/warnings.h"

enum { COMPRESSION_LEVEL = 6 };

/* Made from web/ by the build. */
extern const unsigned char page_before_data[], page_after_data[];

typedef struct {
    u32 node, self;
    u32 number; /* counting from 1 */
} PageStack;

void page_data_init(PageData *page, const StackTree *tree, const char *title)
{
    *page = (PageData){.tree = tree,
                       .stacks = intern_table_new(sizeof(PageStack)),
                       .root = json_pack("{so ss s[] s[] s[] s[] sn s[] s[] s[]}", "title",
                                         json_untrusted(title), "version", PERCH_VERSION, "details",
                                         "filters", "idleThreads", "warnings", "timeline",
                                         "binaries", "threads", "views"),
                       .json = g_string_new("{\"series\":["),
                       .listings = g_string_new(NULL),
                       .schedule = g_string_new(NULL)};
}

void page_data_clear(PageData *page)
{
    intern_table_free(page->stacks);
    json_decref(page->root);
    g_string_free(page->json, true);
    g_string_free(page->listings, true);
    g_string_free(page->schedule, true);
}

static u32 append(PageData *page, const char *list, json_t *item)
{
    json_t *array = json_object_get(page->root, list);
    json_array_append_new(array, item);
    return (u32)json_array_size(array) - 1;
}

static void add_detail(PageData *page, const char *name, const char *label, const char *value)
{
    g_auto(Arena) arena = {0};
    if (value && *value)
        append(page, "details",
               json_pack("[o s]", label ? json_sprintf("%s (%s)", name, label) : json_string(name),
                         text_printable(&arena, value)));
}

json_t *page_data_words(char **words)
{
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, json_untrusted(*words));
    return list;
}

void page_data_describe(PageData *page, const Profile *profile, const Filter *filter,
                        const char *label)
{
    const Session *session = profile->session;
    const Header *header = session->header;
    const u64 ended_at = header_ended_at(header);
    g_autoptr(GDateTime) end =
        ended_at ? g_date_time_new_from_unix_utc((i64)(ended_at / NS_PER_SECOND)) : NULL;
    g_autofree char *date = end ? g_date_time_format(end, "%F %T UTC") : NULL;
    g_auto(GStrv) words = command_text_words(session);
    g_autofree char *command = g_strjoinv(" ", words);
    const u32 online = header_cpu_counts(header).online;
    g_autofree char *cpus = online ? g_strdup_printf("%u", online) : NULL;

    add_detail(page, "Command", label, command);
    add_detail(page, "Recorded", label, date);
    add_detail(page, "Host", label, header_string(header, FEATURE_HOSTNAME));
    add_detail(page, "Kernel", label, header_string(header, FEATURE_OS_RELEASE));
    add_detail(page, "Architecture", label, header_string(header, FEATURE_ARCH));
    add_detail(page, "Processor", label, header_string(header, FEATURE_CPU_DESCRIPTION));
    add_detail(page, "CPUs", label, cpus);
    add_detail(page, "Recorder", label, header_string(header, FEATURE_VERSION));
    append(page, "filters", page_data_words(filter->words));
    g_autoptr(GString) idle = g_string_new(NULL);
    if (profile->idle_threads && g_hash_table_size(profile->idle_threads))
        idle_threads_write(profile->idle_threads, idle);
    append(page, "idleThreads", json_untrusted(idle->str));
    g_autoptr(GPtrArray) warnings = warnings_list(session, false);
    FOR_EACH_POINTER(char, warning, warnings) {
        const char *text = strchr(warning, ' ') + 1; /* after "warning:" or "note:" */
        append(page, "warnings", label ? json_sprintf("%s: %s", label, text) : json_string(text));
    }
}

u32 page_data_stack(PageData *page, const WalkedStack *stack)
{
    const u32 key[] = {stack->node, stack->self};
    PageStack *known = intern(page->stacks, key, sizeof key);
    if (!known->number)
        *known = (PageStack){
            .node = stack->node, .self = stack->self, .number = intern_values(page->stacks)->len};
    return known->number - 1;
}

u32 page_data_add_thread(PageData *page, i32 pid, i32 tid, const char *name)
{
    return append(page, "threads", json_pack("{si si ss}", "pid", pid, "tid", tid, "name", name));
}

static int compare_entries(const void *left, const void *right)
{
    const PageEntry *a = left, *b = right;
    return COMPARE(a->slot, b->slot) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->span, b->span);
}

u32 page_data_add_series(PageData *page, u32 thread, WaitKind state, bool is_idle, GArray *entries)
{
    g_array_sort(entries, compare_entries);
    PageEntry *merged = (PageEntry *)entries->data;
    size_t count = 0;
    FOR_EACH(PageEntry, entry, entries) {
        if (count && compare_entries(entry, &merged[count - 1]) == 0)
            weight_add(&merged[count - 1].weight, entry->weight);
        else
            merged[count++] = *entry;
    }
    GString *out = page->json;
    json_text_separate(out);
    g_string_append_printf(out, "{\"thread\":%u,\"state\":\"%s\",\"isIdle\":%s", thread,
                           wait_kind_name(state), is_idle ? "true" : "false");
    JSON_COLUMN(out, "stack", i, count)
        json_text_number(out, merged[i].stack);
    JSON_COLUMN(out, "slot", i, count)
        json_text_number(out, merged[i].slot);
    JSON_COLUMN(out, "span", i, count)
        json_text_number(out, merged[i].span);
    JSON_COLUMN(out, "samples", i, count)
        json_text_count(out, merged[i].weight.samples);
    JSON_COLUMN(out, "weight", i, count)
        json_text_count(out, merged[i].weight.period);
    text_char(out, '}');
    return page->series_count++;
}

void page_data_add_view(PageData *page, const Histogram *histogram, const HistogramTable *table,
                        json_t *series, json_t *comparison)
{
    json_t *notes = json_array();
    g_autoptr(GPtrArray) paragraphs = table_notes(table);
    FOR_EACH_POINTER(char, paragraph, paragraphs)
        json_array_append_new(notes, json_string(paragraph));
    g_autoptr(GString) parts = g_string_new(NULL);
    event_parts_write(histogram, table_event(table), parts);
    add_detail(page, "Kinds of core", comparison ? "after" : NULL, parts->str);
    append(page, "views",
           json_pack("{ss ss so so so? sb}", "name", table_name(histogram, table), "unit",
                     table_is_of_time(table) ? "ns" : "events", "series", series, "notes", notes,
                     "comparison", comparison, "hidesIdle",
                     histogram->query->clock && histogram->query->options.hides_idle));
}

static u32 binary_number(PageData *page, GHashTable *numbers, const Place *place)
{
    const Binary *binary = place->location->binary;
    const char *name = place_binary_name(place);
    const char *key = page->tree->shape.spans_builds ? name : binary->long_name;
    void *number;
    if (!g_hash_table_lookup_extended(numbers, key, NULL, &number)) {
        number = GUINT_TO_POINTER(append(
            page, "binaries", json_pack("{ss ss}", "name", name, "path", binary->long_name)));
        g_hash_table_insert(numbers, (char *)key, number);
    }
    return GPOINTER_TO_UINT(number);
}

static bool is_inlined(const Symbol *symbol)
{
    return symbol && symbol->is_inlined;
}

static void write_functions(PageData *page, GString *out)
{
    static const char *const kinds[] = {"\"user\"", "\"kernel\"", "\"jit\"", "\"unnamed\""};
    const Function *const *functions = (const Function *const *)page->tree->functions->pdata;
    const size_t count = page->tree->functions->len;
    g_autoptr(GHashTable) binaries = g_hash_table_new(g_str_hash, g_str_equal);
    json_text_add(out, "\"functions\":{");
    JSON_COLUMN(out, "name", i, count)
        json_text_value(out, json_string(functions[i]->name));
    JSON_COLUMN(out, "binary", i, count)
        json_text_number(out, binary_number(page, binaries, functions[i]->place));
    JSON_COLUMN(out, "kind", i, count)
        json_text_add(out, kinds[functions[i]->kind]);
    JSON_COLUMN(out, "inlined", i, count)
        json_text_number(out, is_inlined(functions[i]->place->scope.symbol));
    text_char(out, '}');
}

/* The page's data has no root node, so its node numbers are one less than the tree's. */
static void write_stacks(const PageData *page, GString *out)
{
    const StackTree *tree = page->tree;
    json_text_add(out, "\"nodes\":{");
    JSON_COLUMN(out, "parent", i, tree->nodes->len - 1)
        json_text_number(out, (i64)stack_tree_node(tree, (u32)i + 1).parent - 1);
    JSON_COLUMN(out, "function", i, tree->nodes->len - 1)
        json_text_number(out, stack_tree_node(tree, (u32)i + 1).function);
    text_add(out, "},\"stacks\":{");
    const GPtrArray *stacks = intern_values(page->stacks);
    JSON_COLUMN(out, "node", i, stacks->len)
        json_text_number(out, ((PageStack *)stacks->pdata[i])->node - 1);
    JSON_COLUMN(out, "self", i, stacks->len)
        json_text_number(out, ((PageStack *)stacks->pdata[i])->self);
    text_char(out, '}');
}

void page_data_write(PageData *page, Terminal *terminal)
{
    GString *json = page->json;
    text_add(json, "],\"listings\":[");
    text_add(json, page->listings->str);
    text_add(json, "],\"slices\":");
    text_add(json, page->schedule->len ? page->schedule->str : "null");
    write_functions(page, json);
    write_stacks(page, json);
    json_text_members(json, json_incref(page->root));
    text_char(json, '}');

    /* In base64, no name can be taken for markup. */
    g_autoptr(GString) packed =
        compress_bytes(bytes_of(json->str, json->len), WRAP_ZLIB, COMPRESSION_LEVEL);
    g_autofree char *encoded = g_base64_encode((const u8 *)packed->str, packed->len);
    g_string_assign(json, (const char *)page_before_data);
    text_add(json, encoded);
    text_add(json, (const char *)page_after_data);
    terminal_write(terminal, json);
}
