#include "commands/stat/stat_output.h"

#include "base/file/file.h"
#include "cli/shared_options/format_options.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

/* A row of --metric-only has no fixed keys, but ends in a figure with six decimals. */
static const OutputKind kind_counts = {
    .name = "an output of perch stat",
    .start = "# started on |\\{(\".*, )?\"(counter|metric)-value\" : .*\\}\\n"
             "|\\{(\"[a-z-]+\" : (\"[^\"\\n]*\"|[\\d.]+), ){0,3}"
             "(\"[^\"\\n]*\" : (-?\\d+\\.\\d{6}|null)(, |(?=\\})))+\\}\\n"
             "|(interval,)?((cpu|core|die|socket|node|thread),)?(counters,)?"
             "(counter-value,unit,event,|CPUs utilized\\b|GHz\\b|insn per cycle\\b)"};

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
SPLIT_PARSER(by_die, SPLIT_DIE)
SPLIT_PARSER(by_socket, SPLIT_SOCKET)
SPLIT_PARSER(by_node, SPLIT_NODE)
SPLIT_PARSER(by_thread, SPLIT_THREAD)

static bool parse_separator(void *target, const char *text, GError **error)
{
    return option_text(target, str_equal(text, "\\t") ? "\t" : text, error);
}

#define AT(member) offsetof(StatOutput, member)

const Option stat_output_options[] = {
    {'A', "no-aggr", NULL, "a row for each CPU", AT(view.aggregation.split), by_cpu},
    {0, "per-core", NULL, "rows for each core", AT(view.aggregation.split), by_core},
    {0, "per-die", NULL, "rows for each die", AT(view.aggregation.split), by_die},
    {0, "per-socket", NULL, "rows for each socket", AT(view.aggregation.split), by_socket},
    {0, "per-node", NULL, "rows for each NUMA node", AT(view.aggregation.split), by_node},
    {0, "per-thread", NULL, "a row for each thread", AT(view.aggregation.split), by_thread},
    {0, "no-merge", NULL, "a row for each PMU that an event is on",
     AT(view.aggregation.keeps_pmus_apart), option_flag},
    {0, "hybrid-merge", NULL, "one row for all kinds of core",
     AT(view.aggregation.merges_core_kinds), option_flag},
    {0, "scale", NULL, "scale up multiplexed events (default; or --no-scale)", AT(scales),
     option_choice},
    {0, "hide-zero-events", NULL, "leave out rows that counted nothing", AT(view.style.hides_zeros),
     option_flag},
    {0, "metric-only", NULL, "show only metrics and ratios, in columns",
     AT(view.style.only_metrics), option_flag},
    {'x', "field-separator", "SEP", "write CSV without a heading, with this between the fields",
     AT(view.style.separator), parse_separator},
    {'j', "json-output", NULL, "write a JSON object for each row", AT(view.style.format),
     option_flag, .mask = TABLE_JSON},
    {.offset = AT(view.style.format), .include = format_options},
    {'B', "big-num", NULL, "group digits as the locale does (default; or --no-big-num)",
     AT(view.style.groups_digits), option_flag},
    {'o', "output", "FILE", "write to FILE, and not to standard error", AT(path), option_text},
    {0, "append", NULL, "add to that file", AT(appends), option_flag},
    {.include = clobber_options},
    {0, "log-fd", "N", "write to this descriptor", AT(log_fd), option_text},
    {'q', "quiet", NULL, "print only errors", AT(is_quiet), option_flag},
    OPTIONS_END,
};

static bool open_file(Invocation *invocation, StatOutput *output, GError **error)
{
    const OutputFlags flags =
        invocation_output_flags(invocation) | OUTPUT_GROWS | (output->appends ? OUTPUT_APPENDS : 0);
    char date[32];
    ctime_r(&(time_t){time(NULL)}, date);
    output->heading = output->view.style.format ? NULL : g_strdup_printf("# started on %s\n", date);
    if (!output_file_open(&output->file, output->path, &kind_counts, flags, error))
        return false;
    output->view.fd = output->file.fd;
    struct stat status;
    output->view.has_csv_heading = fstat(output->file.fd, &status) == 0 && status.st_size > 0;
    return true;
}

bool stat_output_open(Invocation *invocation, StatOutput *output, GError **error)
{
    StatView *view = &output->view;
    if (!invocation_excludes(invocation, "json-output", "field-separator csv", error) ||
        !format_options_check(invocation, "field-separator", "", error))
        return false;
    if (output->path && output->log_fd)
        return fail(error, ERROR_INVALID, "--output and --log-fd cannot be used together");
    view->aggregation.scales = choice_or(output->scales, true);
    view->aggregation.keeps_pmus_apart |= view->aggregation.split == SPLIT_CPU;
    if (output->is_quiet)
        return true;
    if (output->path && !str_equal(output->path, "-"))
        return open_file(invocation, output, error);
    guint64 number = STDERR_FILENO;
    if (!output->log_fd ||
        g_ascii_string_to_unsigned(output->log_fd, 10, 0, G_MAXINT, &number, NULL))
        view->fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
    return !output->log_fd ||
           (view->fd >= 0 && (fcntl(view->fd, F_GETFL) & O_ACCMODE) != O_RDONLY) ||
           fail(error, ERROR_INVALID, "--log-fd: '%s' is not a descriptor that is open for writing",
                output->log_fd);
}

bool stat_output_add(StatOutput *output, const CountSet *counts, GError **error)
{
    g_autofree char *heading = g_steal_pointer(&output->heading);
    return (!output->file.path || output_file_publish(&output->file, error)) &&
           (!heading || file_write_all(output->file.fd, heading, strlen(heading)) ||
            fail(error, error_kind(errno), "cannot write %s: %s", output->path,
                 g_strerror(errno))) &&
           stat_view_add(&output->view, counts, error);
}

void stat_output_close(StatOutput *output)
{
    stat_view_clear(&output->view);
    if (!output->file.path)
        fd_close(&output->view.fd);
    output_file_clear(&output->file);
    g_clear_pointer(&output->heading, g_free);
}
