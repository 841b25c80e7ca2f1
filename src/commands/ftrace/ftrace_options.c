#include "commands/ftrace/ftrace_options.h"

#include "base/quantity.h"
#include "ui/terminal.h"

#define AT(member) offsetof(FtraceOptions, member)

/* A word of --graph-opts or --func-opts. */
typedef struct {
    const char *name;
    u64 flags;
    size_t number; /* the offset of its value, if it has no flags */
} Word;

/* Those that affect times come last. */
static const Word graph_words[] = {
    {"args", FTRACE_ARGUMENTS},
    {"retval", FTRACE_RETURN_VALUES},
    {"retval-hex", FTRACE_RETURN_VALUES | FTRACE_IN_HEX},
    {"retaddr", FTRACE_RETURN_ADDRESSES},
    {"verbose", FTRACE_VERBOSE},
    {"tail", FTRACE_TAILS},
    {"nosleep-time", FTRACE_NO_SLEEP_TIME},
    {"noirqs", FTRACE_NO_INTERRUPTS},
    {"thresh", .number = AT(threshold_us)},
    {"depth", .number = AT(depth)},
    {0},
};
enum { FIRST_TIMING_WORD = 6 };

static const Word function_words[] = {
    {"call-graph", FTRACE_STACKS},
    {"irq-info", FTRACE_INTERRUPT_STATE},
    {0},
};

static bool apply_word(FtraceOptions *options, const Word *word, const char *value, GError **error)
{
    if (!word->flags)
        return value ? option_number((u8 *)options + word->number, value, error)
                     : fail(error, ERROR_INVALID, "%s needs a number, as in %s=5", word->name,
                            word->name);
    u64 is_on = 1;
    if (value && !option_number(&is_on, value, error))
        return false;
    options->flags = is_on ? options->flags | word->flags : options->flags & ~word->flags;
    return true;
}

static bool refuse_word(const Word *words, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (; words->name; words++)
        g_string_append_printf(known, "%s%s%s", known->len ? ", " : "", words->name,
                               words->flags ? "" : "=N");
    return fail(error, ERROR_INVALID, "'%s' is not one of %s", name, known->str);
}

static bool parse_words(FtraceOptions *options, const Word *words, const char *list, GError **error)
{
    g_autofree char *copy = g_strdup(list);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        const Word *word = words;
        while (word->name && !str_equal(word->name, name))
            word++;
        if (word->name ? !apply_word(options, word, value, error)
                       : !refuse_word(words, name, error))
            return false;
    }
    return true;
}

bool option_graph_words(void *target, const char *value, GError **error)
{
    return parse_words(target, graph_words, value, error);
}

bool option_graph_timing_words(void *target, const char *value, GError **error)
{
    return parse_words(target, graph_words + FIRST_TIMING_WORD, value, error);
}

bool option_function_words(void *target, const char *value, GError **error)
{
    return parse_words(target, function_words, value, error);
}

/* A command such as "name:traceoff" would outlast the run. */
bool option_function_glob(void *target, const char *value, GError **error)
{
    const char *colon = strchr(value, ':');
    if (!*value || strpbrk(value, " \t\n,") || (colon && !g_str_has_prefix(colon, ":mod:")))
        return fail(error, ERROR_INVALID,
                    "'%s' is not a function, a glob or GLOB:mod:MODULE (give the option once for "
                    "each)",
                    value);
    return option_list(target, value, error);
}

static bool parse_buffer_size(void *target, const char *value, GError **error)
{
    return size_parse(value, 1, target, error) &&
           (*(u64 *)target >= 1024 ||
            fail(error, ERROR_INVALID, "%s is less than 1K (give a unit, as in 8M)", value));
}

const Option ftrace_run_options[] = {
    {'p', "pid", "LIST", "trace these running processes", AT(measurement.target.pids), option_text},
    {0, "tid", "LIST", "trace these running threads", AT(measurement.target.tids), option_text},
    {'a', "all-cpus", NULL, "trace the whole system (default, with no command)",
     AT(measurement.target.all_cpus), option_flag},
    {'C', "cpu", "LIST", "trace these CPUs, such as 0,2-3", AT(measurement.target.cpus),
     option_text},
    {0, "inherit", NULL, "follow new threads and children", AT(inherits), option_flag},
    {'D', "delay", "MS", "start tracing after so long", AT(delay_ms), option_number},
    {'m', "buffer-size", "SIZE", "of each CPU's buffer", AT(buffer_size), parse_buffer_size},
    OPTIONS_END,
};

const Option ftrace_filter_options[] = {
    {'T', "trace-funcs", "GLOB", "trace only these functions", AT(functions), option_function_glob},
    {'N', "notrace-funcs", "GLOB", "do not trace these functions", AT(excluded),
     option_function_glob},
    {'G', "graph-funcs", "GLOB", "trace only these functions and what they call", AT(graph_roots),
     option_function_glob},
    {'g', "nograph-funcs", "GLOB", "do not trace these functions, or what they call",
     AT(graph_excluded), option_function_glob},
    OPTIONS_END,
};

FtraceOptions ftrace_options_new(const char *tracer)
{
    return (FtraceOptions){.measurement.warn = terminal_say,
                           .tracer = tracer,
                           .functions = g_ptr_array_new(),
                           .excluded = g_ptr_array_new(),
                           .graph_roots = g_ptr_array_new(),
                           .graph_excluded = g_ptr_array_new()};
}

void ftrace_options_clear(FtraceOptions *options)
{
    g_ptr_array_unref(options->functions);
    g_ptr_array_unref(options->excluded);
    g_ptr_array_unref(options->graph_roots);
    g_ptr_array_unref(options->graph_excluded);
}
