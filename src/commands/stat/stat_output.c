#include "commands/stat/stat_output.h"

#include "base/file/file.h"
#include "commands/stat/compare/compared_text.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

enum { INTERVALS_PER_HEADING = 25 };

#define CLEAR_SCREEN "\033[H\033[2J"

/* --metric-only has no fixed keys, but its figures have six decimals. Anyone's CSV may have those,
 * so there the first title must also be one of stat's own. */
static const OutputKind kind_counts = {
    .name = "an output of perch stat",
    .start = "# started on |\\{(\".*, )?\"(counter|metric)-value\" : .*\\}\\n"
             "|\\{(\"[a-z-]+\" : (\"[^\"\\n]*\"|[\\d.]+), ){0,3}"
             "(\"[^\"\\n]*\" : (-?\\d+\\.\\d{6}|null)(, |(?=\\})))+\\}\\n"
             "|\\{\"event\" : \"elapsed\", |event,unit,runs,old-mean,"
             "|(interval,)?((cpu|core|cache|cluster|die|socket|node|thread|port),)?"
             "((counters,)?counter-value,unit,event,"
             "|(CPUs utilized|GHz|insn per cycle|of all |\\w+end cycles idle|%  \\w"
             "|Inbound Read|[\\w/#]+  \\w)"
             ".*\\r\\n.*\\.\\d{6}[,\\r])"};

#define SPLIT_PARSER(name, value)                                                 \
    static bool name(void *split, G_GNUC_UNUSED const char *text, GError **error) \
    {                                                                             \
        return choose_split(split, value, error);                                 \
    }

static bool choose_split(Split *split, Split value, GError **error)
{
    if (*split && *split != value)
        return fail(error, ERROR_INVALID, "only one of -A and the --per- options can be given");
    *split = value;
    return true;
}

SPLIT_PARSER(by_cpu, SPLIT_CPU)
SPLIT_PARSER(by_core, SPLIT_CORE)
SPLIT_PARSER(by_cluster, SPLIT_CLUSTER)
SPLIT_PARSER(by_die, SPLIT_DIE)
SPLIT_PARSER(by_socket, SPLIT_SOCKET)
SPLIT_PARSER(by_node, SPLIT_NODE)
SPLIT_PARSER(by_thread, SPLIT_THREAD)

static bool by_cache(void *target, const char *text, GError **error)
{
    AggregationOptions *options = target;
    guint64 level = 0;
    if (text && (g_ascii_toupper(*text) != 'L' ||
                 !g_ascii_string_to_unsigned(text + 1, 10, 1, G_MAXUINT8, &level, NULL)))
        return fail(error, ERROR_INVALID, "'%s' is not a level of cache, such as L2", text);
    options->cache_level = (u32)level;
    return choose_split(&options->split, SPLIT_CACHE, error);
}

static bool parse_separator(void *target, const char *text, GError **error)
{
    return option_text(target, str_equal(text, "\\t") ? "\t" : text, error);
}

#define AT(member) offsetof(StatOutput, member)

const Option stat_output_options[] = {
    {'A', "no-aggr", NULL, "a row for each CPU", AT(aggregation.split), by_cpu},
    {0, "per-core", NULL, "rows for each core", AT(aggregation.split), by_core},
    {0, "per-cache", "[LEVEL]", "rows for each cache of a level, such as L2 (default: the last)",
     AT(aggregation), by_cache},
    {0, "per-cluster", NULL, "rows for each cluster of cores", AT(aggregation.split), by_cluster},
    {0, "per-die", NULL, "rows for each die", AT(aggregation.split), by_die},
    {0, "per-socket", NULL, "rows for each socket", AT(aggregation.split), by_socket},
    {0, "per-node", NULL, "rows for each NUMA node", AT(aggregation.split), by_node},
    {0, "per-thread", NULL, "a row for each thread", AT(aggregation.split), by_thread},
    {0, "percore-show-thread", NULL, "with -A, show the sum of a percore event for each CPU",
     AT(aggregation.repeats_cores), option_flag},
    {0, "no-merge", NULL, "a row for each PMU that an event is on",
     AT(aggregation.keeps_pmus_apart), option_flag},
    {0, "hybrid-merge", NULL, "one row for all kinds of core", AT(aggregation.merges_core_kinds),
     option_flag},
    {0, "scale", NULL, "scale up multiplexed events (default; or --no-scale)", AT(scales),
     option_choice},
    {0, "hide-zero-events", NULL, "leave out rows that counted nothing", AT(style.hides_zeros),
     option_flag},
    {0, "metric-only", NULL, "show only metrics and ratios, in columns", AT(only_metrics),
     option_choice},
    {'x', "field-separator", "SEP", "write CSV without a heading, with this between the fields",
     AT(style.separator), parse_separator},
    {'j', "json-output", NULL, "write a JSON object for each row", AT(style.format), option_flag,
     .mask = TABLE_JSON},
    {0, "csv", NULL, "write CSV with a heading", AT(style.format), option_flag, .mask = TABLE_CSV},
    {'B', "big-num", NULL, "group digits as the locale does (default; or --no-big-num)",
     AT(style.groups_digits), option_flag},
    {'o', "output", "FILE", "write to FILE, and not to standard error", AT(path), option_text},
    {0, "append", NULL, "add to that file", AT(appends), option_flag},
    {.include = clobber_options},
    {0, "log-fd", "N", "write to this descriptor", AT(log_fd), option_text},
    QUIET_OPTION("print only errors"),
    OPTIONS_END,
};

bool stat_output_take_split(StatOutput *output, const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    for (const Option *option = stat_output_options; option->name; option++)
        if (g_str_has_prefix(word, "--per-") && str_equal(option->name, parts[0] + strlen("--")))
            return option->parse((u8 *)output + option->offset, parts[1], NULL);
    return false;
}

static bool open_file(Invocation *invocation, StatOutput *output, GError **error)
{
    const OutputFlags flags =
        invocation_output_flags(invocation) | OUTPUT_GROWS | (output->appends ? OUTPUT_APPENDS : 0);
    char date[32];
    ctime_r(&(time_t){time(NULL)}, date);
    output->heading = output->style.format ? NULL : g_strdup_printf("# started on %s\n", date);
    if (!output_file_open(&output->file, output->path, &kind_counts, flags, error))
        return false;
    output->fd = output->file.fd;
    struct stat status;
    output->has_csv_heading = fstat(output->file.fd, &status) == 0 && status.st_size > 0;
    return true;
}

bool stat_output_open(Invocation *invocation, StatOutput *output, GError **error)
{
    if (!invocation_excludes(invocation, "json-output", "field-separator csv", error) ||
        !invocation_excludes(invocation, "csv", "field-separator table", error))
        return false;
    if (output->path && output->log_fd)
        return fail(error, ERROR_INVALID, "--output and --log-fd cannot be used together");
    output->style.only_metrics = choice_or(output->only_metrics, output->style.only_metrics);
    output->aggregation.scales = choice_or(output->scales, true);
    output->aggregation.keeps_pmus_apart |= output->aggregation.split == SPLIT_CPU;
    if (invocation->is_quiet)
        return true;
    if (output->path && !str_equal(output->path, "-"))
        return open_file(invocation, output, error);
    guint64 number = STDERR_FILENO;
    if (!output->log_fd ||
        g_ascii_string_to_unsigned(output->log_fd, 10, 0, G_MAXINT, &number, NULL))
        output->fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
    return !output->log_fd ||
           (output->fd >= 0 && (fcntl(output->fd, F_GETFL) & O_ACCMODE) != O_RDONLY) ||
           fail(error, ERROR_INVALID, "--log-fd: '%s' is not a descriptor that is open for writing",
                output->log_fd);
}

static TableOutput table_for(const StatOutput *output, GString *out)
{
    return (TableOutput){.format = output->style.format,
                         .out = out,
                         .separator = output->style.separator,
                         .json_style = JSON_STYLE_LINES,
                         .has_csv_heading = output->has_csv_heading};
}

static bool write_text(const StatOutput *output, const GString *text, GError **error)
{
    return output->fd < 0 || file_write_all(output->fd, text->str, text->len) ||
           fail(error, error_kind(errno), "cannot write the counts: %s", g_strerror(errno));
}

static void write_block(StatOutput *output, const StatBlock *block, GString *out)
{
    TableOutput table = table_for(output, out);
    if (table.format || table.separator) {
        stat_table_write(block, !output->interval_count, &table);
    } else if (block->stamp != STAMP_TIME) {
        stat_run_write(block, output->subject, &output->previous, &table);
    } else {
        text_add(out, output->clears_screen ? CLEAR_SCREEN : "");
        stat_table_write(
            block, output->clears_screen || output->interval_count % INTERVALS_PER_HEADING == 0,
            &table);
    }
    output->has_csv_heading = table.has_csv_heading;
}

/* `block` has its aggregation and its stamp. */
static bool show(StatOutput *output, StatBlock block, GError **error)
{
    /* Programs know the usual rates and ratios by their units alone. */
    const bool is_for_people = !output->style.format && !output->style.separator;
    g_autoptr(GArray) rows =
        count_rows(block.aggregation, output->metrics, output->style.hides_zeros, is_for_people);
    g_autoptr(GPtrArray) metric_rows = POINTERS_FREED_BY(g_array_unref);
    if (output->style.only_metrics)
        FOR_EACH_POINTER(Aggregate, aggregate, block.aggregation->aggregates)
            g_ptr_array_add(metric_rows, derived_metrics_of(aggregate, output->metrics));
    block.style = &output->style;
    block.rows = rows;
    block.metric_rows = metric_rows;
    g_autoptr(GString) text = g_string_new(NULL);
    write_block(output, &block, text);
    return write_text(output, text, error);
}

static bool start_file(StatOutput *output, GError **error)
{
    g_autofree char *heading = g_steal_pointer(&output->heading);
    if (output->file.path && !output_file_publish(&output->file, error))
        return false;
    return !heading || file_write_all(output->fd, heading, strlen(heading)) ||
           fail(error, error_kind(errno), "cannot write %s: %s", output->path, g_strerror(errno));
}

bool stat_output_add(StatOutput *output, const CountSet *counts, GError **error)
{
    if (!start_file(output, error))
        return false;
    if (output->by_interval) {
        g_autoptr(Aggregation) interval = aggregation_new(&output->aggregation, counts);
        aggregation_add(interval, counts, output->previous.counts ? &output->previous : NULL);
        if (!show(output,
                  (StatBlock){.aggregation = interval, .stamp = STAMP_TIME, .time = counts->clock},
                  error))
            return false;
        output->interval_count++;
    }
    if (counts->is_last) {
        output->total = output->total ?: aggregation_new(&output->aggregation, counts);
        aggregation_add(output->total, counts, NULL);
    }
    g_clear_pointer(&output->previous.counts, g_array_unref);
    output->previous = *counts;
    output->previous.counts = g_array_copy(counts->counts);
    return true;
}

bool stat_output_finish(StatOutput *output, GError **error)
{
    g_autoptr(Aggregation) total = g_steal_pointer(&output->total);
    /* CSV keeps the column even without the label, since all its rows have the same columns. */
    const bool has_stamp =
        output->by_interval && (output->style.format == TABLE_CSV ||
                                (output->style.separator && !output->style.omits_summary_label));
    return !total || (output->by_interval && !output->shows_summary) ||
           show(output,
                (StatBlock){.aggregation = total, .stamp = has_stamp ? STAMP_SUMMARY : STAMP_NONE},
                error);
}

bool stat_output_comparison(StatOutput *output, const ComparedCommands *commands, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput table = table_for(output, text);
    compared_text_write(commands, &table);
    return start_file(output, error) && write_text(output, text, error);
}

void stat_output_close(StatOutput *output)
{
    g_clear_pointer(&output->previous.counts, g_array_unref);
    if (!output->file.path)
        fd_close(&output->fd);
    output_file_clear(&output->file);
    g_free(output->heading);
}
