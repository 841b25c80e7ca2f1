#include "fields/filter.h"

#include "base/error.h"
#include "base/lock.h"
#include "fields/time_ranges.h"
#include "fields/unique_names.h"
#include "fields/where.h"
#include "system/cpu_list.h"

#define FILE_PREFIX "file://"

/* Remembers, for each Symbol, whether `symbols` has a unique name of it. Workers share it. */
typedef struct UniqueNameCache {
    pthread_mutex_t lock;
    GHashTable *by_symbol;
} UniqueNameCache;

static bool add_lines(GHashTable *set, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return error_from_glib(error);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line))
            g_hash_table_add(set, g_strdup(*line));
    return true;
}

/* The commas of "std::map<int, int>::find" do not end an item. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0;
         text[length] && (text[length] != ',' || (depth > 0 && text[length + 1] == ' ')); length++)
        depth += !!strchr("<(", text[length]) - !!strchr(">)", text[length]);
    return length;
}

static bool parse_set(const char *text, GHashTable **set, GError **error)
{
    if (!text)
        return true;
    *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (*text) {
        size_t length = item_length(text);
        g_autofree char *item = g_strstrip(g_strndup(text, length));
        text += length + (text[length] == ',');
        if (g_str_has_prefix(item, FILE_PREFIX)) {
            if (!add_lines(*set, item + strlen(FILE_PREFIX), error))
                return false;
        } else if (*item) {
            g_hash_table_add(*set, g_steal_pointer(&item));
        }
    }
    return true;
}

static bool parse_ids(const char *option, const char *text, GHashTable **ids, GError **error)
{
    g_autoptr(GHashTable) items = NULL;
    if (!parse_set(text, &items, error) || !items)
        return !text;
    *ids = g_hash_table_new(NULL, NULL);
    g_autofree const char **words = (const char **)g_hash_table_get_keys_as_array(items, NULL);
    for (const char **word = words; *word; word++) {
        gint64 id;
        if (!g_ascii_string_to_signed(*word, 10, -1, G_MAXINT32, &id, NULL))
            return fail(error, ERROR_INVALID, "%s: '%s' is not a number", option, *word);
        g_hash_table_add(*ids, GINT_TO_POINTER(id));
    }
    return true;
}

static bool parse_parallelism(const char *text, GArray **levels, GError **error)
{
    return !text || ((*levels = cpu_list_parse(text, NULL)) && !sorted_ints_have(*levels, 0)) ||
           fail(error, ERROR_INVALID,
                "--parallelism: '%s' is not a list of numbers of threads, from 1 to %d (a list "
                "looks like 1,4-8)",
                text, MOST_CPUS - 1);
}

static gboolean may_be_unique_name(void *name, G_GNUC_UNUSED void *value,
                                   G_GNUC_UNUSED void *context)
{
    return strpbrk(name, "([{<") || strstr(name, "::h");
}

static bool parse_symbols(const char *text, Filter *filter, GError **error)
{
    if (!parse_set(text, &filter->symbols, error))
        return false;
    if (text && g_hash_table_find(filter->symbols, may_be_unique_name, NULL)) {
        filter->unique_names = g_new(UniqueNameCache, 1);
        *filter->unique_names = (UniqueNameCache){.lock = PTHREAD_MUTEX_INITIALIZER,
                                                  .by_symbol = g_hash_table_new(NULL, NULL)};
    }
    return true;
}

static GStrv words_of(const FilterOptions *options)
{
    const char *const given[][2] = {{"comms", options->comms},
                                    {"pid", options->pids},
                                    {"tid", options->tids},
                                    {"dsos", options->dsos},
                                    {"symbols", options->symbols},
                                    {"cpu", options->cpus},
                                    {"time", options->time},
                                    {"where", options->where},
                                    {"parallelism", options->parallelism}};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (!given[i][1])
            continue;
        g_autofree char *word = g_strdup_printf("--%s=%s", given[i][0], given[i][1]);
        g_strv_builder_add(words, word);
    }
    if (options->hide_unresolved)
        g_strv_builder_add(words, "--hide-unresolved");
    return g_strv_builder_end(words);
}

bool filter_init(Filter *filter, const FilterOptions *options, const Header *header, GError **error)
{
    *filter = (Filter){
        .hide_unresolved = options->hide_unresolved,
        .hide_host = options->hide_host,
        .hide_guests = options->hide_guests,
        .needs = (options->comms ? NEEDS_COMM : 0) | (options->pids ? NEEDS_PID : 0) |
                 (options->tids ? NEEDS_TID : 0) | (options->parallelism ? NEEDS_PARALLELISM : 0),
        .detail = options->symbols || options->hide_unresolved ? DETAIL_SYMBOLS : 0,
        .words = words_of(options),
    };
    if (options->cpus && !(header_sample_type(header) & PERF_SAMPLE_CPU))
        return fail(error, ERROR_UNSUPPORTED,
                    "--cpu: the samples of this recording do not say which CPU they are "
                    "from (record with --sample-cpu)");
    if (options->time && !(header_sample_type(header) & PERF_SAMPLE_TIME))
        return fail(error, ERROR_UNSUPPORTED,
                    "--time: the samples of this recording have no times");
    if (options->where &&
        !(filter->conditions = where_parse(options->where, header->events, error))) {
        g_prefix_error(error, "--where: ");
        return false;
    }
    return parse_set(options->comms, &filter->comms, error) &&
           parse_set(options->dsos, &filter->dsos, error) &&
           parse_symbols(options->symbols, filter, error) &&
           parse_ids("--pid", options->pids, &filter->pids, error) &&
           parse_ids("--tid", options->tids, &filter->tids, error) &&
           parse_parallelism(options->parallelism, &filter->parallelism, error) &&
           (!options->cpus || (filter->cpus = cpu_list_parse(options->cpus, error))) &&
           (!options->time || (filter->times = time_ranges_parse(options->time, header, error)));
}

void filter_clear(Filter *filter)
{
    GHashTable **sets[] = {&filter->comms, &filter->pids, &filter->tids, &filter->dsos,
                           &filter->symbols};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        g_clear_pointer(sets[i], g_hash_table_unref);
    if (filter->unique_names)
        g_hash_table_unref(filter->unique_names->by_symbol);
    g_clear_pointer(&filter->unique_names, g_free);
    g_clear_pointer(&filter->words, g_strfreev);
    g_clear_pointer(&filter->cpus, g_array_unref);
    g_clear_pointer(&filter->parallelism, g_array_unref);
    g_clear_pointer(&filter->times, g_array_unref);
    g_clear_pointer(&filter->conditions, g_array_unref);
}

static inline bool admits_cpu_and_mode(const Filter *filter, const Sample *sample)
{
    const u16 mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER
            ? filter->hide_guests
            : filter->hide_host)
        return false;
    return !filter->cpus || sorted_ints_have(filter->cpus, sample->cpu);
}

bool filter_admits_time(const Filter *filter, u64 time)
{
    if (!filter->times)
        return true;
    FOR_EACH(TimeRange, range, filter->times)
        if (range->first <= time && time <= range->last)
            return true;
    return false;
}

bool filter_admits_at_some_time(const Filter *filter, const Sample *sample)
{
    return admits_cpu_and_mode(filter, sample) &&
           (!filter->conditions || where_holds(filter->conditions, sample));
}

bool filter_admits(const Filter *filter, const Sample *sample)
{
    return filter_admits_time(filter, sample->time) && filter_admits_at_some_time(filter, sample);
}

bool filter_admits_trailer(const Filter *filter, const Sample *trailer)
{
    return admits_cpu_and_mode(filter, trailer) && filter_admits_time(filter, trailer->time);
}

/* As filter_admits, but a wait is shortened to its part inside the ranges of time. */
static bool admits_part(const Filter *filter, const Event *event, Sample *sample)
{
    if (!filter->times || !event_wait_kind(event) || sample->period > sample->time)
        return filter_admits(filter, sample);
    if (!filter_admits_at_some_time(filter, sample))
        return false;
    const u64 end = sample->time, start = end - sample->period;
    sample->period = 0;
    FOR_EACH(TimeRange, range, filter->times) {
        const u64 part_end = MIN(end, time_range_end(range)),
                  part = time_between(MAX(start, range->first), part_end);
        sample->period += part;
        sample->time = part ? part_end : sample->time;
    }
    return sample->period;
}

static bool allows(GHashTable *set, const void *item)
{
    return !set || g_hash_table_contains(set, item);
}

bool filter_selects_thread(const Filter *filter, const char *comm, i32 pid, i32 tid)
{
    g_autofree char *placeholder = filter->comms && !comm ? g_strdup_printf(":%d", tid) : NULL;
    return allows(filter->comms, comm ?: placeholder) &&
           allows(filter->pids, GINT_TO_POINTER(pid)) && allows(filter->tids, GINT_TO_POINTER(tid));
}

bool filter_selects_parallelism(const Filter *filter, u16 parallelism)
{
    return !filter->parallelism || sorted_ints_have(filter->parallelism, parallelism);
}

bool filter_selects_sample(const Filter *filter, const Event *event, Sample *sample,
                           const char *comm)
{
    return admits_part(filter, event, sample) &&
           filter_selects_thread(filter, comm, sample->pid, sample->tid);
}

/* A function without a name is listed by the offset that its row shows. */
static bool lists_unnamed(GHashTable *symbols, const Location *location)
{
    char row[sizeof "0x" + 2 * sizeof(u64)];
    g_snprintf(row, sizeof row, "0x%016" PRIx64, location->unnamed_start);
    return location->unnamed_start && g_hash_table_contains(symbols, row);
}

bool filter_selects_place(const Filter *filter, const Location *location)
{
    const Symbol *function = location_sampled_function(location);
    if (!function ? filter->hide_unresolved ||
                        (filter->symbols && !lists_unnamed(filter->symbols, location))
                  : !allows(filter->symbols, function->name))
        return false;
    return allows(filter->dsos, location->binary->short_name) ||
           allows(filter->dsos, location->binary->long_name);
}

static bool lists_unique_name(const Filter *filter, const Location *location,
                              const Symbol *function)
{
    LOCK_SCOPE(&filter->unique_names->lock);
    void *is_listed;
    if (!g_hash_table_lookup_extended(filter->unique_names->by_symbol, function, NULL,
                                      &is_listed)) {
        is_listed = GINT_TO_POINTER(unique_name_is_among(filter->symbols, location, function));
        g_hash_table_insert(filter->unique_names->by_symbol, (void *)function, is_listed);
    }
    return is_listed;
}

/* Whether the set has the end of the path, such as "v2/libfoo.so". */
static bool lists_tail(GHashTable *set, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (g_hash_table_contains(set, slash + 1))
            return true;
    return false;
}

bool filter_selects_sampled(const Filter *filter, const Location *location)
{
    if (filter_selects_place(filter, location))
        return true;
    Filter rest = *filter;
    const Symbol *function = location_sampled_function(location);
    if (rest.dsos && lists_tail(rest.dsos, location->binary->long_name))
        rest.dsos = NULL;
    if (rest.unique_names && function && lists_unique_name(filter, location, function))
        rest.symbols = NULL;
    return (rest.dsos != filter->dsos || rest.symbols != filter->symbols) &&
           filter_selects_place(&rest, location);
}
