/* `ftrace trace`, which is also what `ftrace` does with no subcommand. */
#include "base/file/file.h"
#include "base/text.h"
#include "commands/ftrace/ftrace_run.h"
#include "commands/probe/name_filter.h"
#include "system/tracefs.h"

#include <errno.h>

typedef struct {
    FtraceOptions ftrace;
    const char *listed; /* the filter of -F */
} Settings;

typedef struct {
    int pipe;
    Terminal *terminal;
    GString *out;
} TextTrace;

static bool parse_tracer(void *target, const char *value, GError **error)
{
    *(const char **)target = value;
    return text_list_has(GRAPH_TRACER " " FUNCTION_TRACER, " ", value) ||
           fail(error, ERROR_INVALID, "the tracers are function_graph and function, not '%s'",
                value);
}

static const Option options[] = {
    {'t', "tracer", "NAME", "function_graph (default), or function (default with only -T or -N)",
     offsetof(Settings, ftrace.tracer), parse_tracer},
    {'F', "funcs", "[FILTER]", "list the functions that can be traced", offsetof(Settings, listed),
     option_text},
    {.include = ftrace_filter_options, .offset = offsetof(Settings, ftrace)},
    {0, "graph-opts", "LIST",
     "depth=N, thresh=MICROSECONDS, nosleep-time, noirqs, verbose, tail, args, retval, retval-hex "
     "and retaddr",
     offsetof(Settings, ftrace), option_graph_words},
    {0, "func-opts", "LIST", "call-graph and irq-info", offsetof(Settings, ftrace),
     option_function_words},
    {.include = ftrace_run_options, .offset = offsetof(Settings, ftrace)},
    OPTIONS_END,
};

static void settings_clear(Settings *settings)
{
    ftrace_options_clear(&settings->ftrace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

/* A line is "name", or "name [module]". */
static bool list_functions(Invocation *invocation, Settings *settings, GError **error)
{
    const char *filter = settings->listed ?: *invocation->words ?: "*";
    /* A filter that is a word of its own has ended the options, as a workload would. */
    if (filter == *invocation->words && !invocation_parse(invocation, settings, error))
        return false;
    if (!invocation_allows_only(invocation, "funcs", "", error) ||
        !invocation_limit_operands(invocation, 0, error) || !name_filter_check(filter, error))
        return false;
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0)
        return false;
    g_autofree char *text = file_read_text(tracefs, "available_filter_functions");
    if (!text)
        return fail(error, error_kind(errno), "cannot list the functions: %s",
                    errno == ENOENT ? "this kernel has no function tracer" : g_strerror(errno));
    g_autoptr(GString) out = g_string_new(NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        g_autofree char *name = g_strndup(line, strcspn(line, " "));
        if (!g_str_has_prefix(name, "__ftrace_invalid_address__") &&
            name_filter_passes(filter, NULL, name))
            g_string_append_printf(out, "%s\n", line);
    }
    return terminal_write(&invocation->terminal, out);
}

/* What is typed wins over what other options imply, and that over the configuration. */
static bool choose_tracer(Invocation *invocation, FtraceOptions *ftrace, GError **error)
{
    const bool needs_graph = invocation_has_any(invocation, "graph-funcs nograph-funcs graph-opts"),
               needs_function = invocation_has_any(invocation, "func-opts"),
               has_filter = invocation_has_any(invocation, "trace-funcs notrace-funcs");
    if (!invocation_has_any(invocation, "tracer"))
        ftrace->tracer = needs_graph                    ? GRAPH_TRACER
                         : needs_function || has_filter ? FUNCTION_TRACER
                                                        : ftrace->tracer;
    if (str_equal(ftrace->tracer, GRAPH_TRACER))
        return !needs_function ||
               fail_usage(invocation, error, "--func-opts is only for the function tracer");
    return !needs_graph ||
           fail_usage(invocation, error, "-G, -g and --graph-opts are only for the graph tracer");
}

/* The lines have the names of threads. */
static void add_untrusted_lines(GString *out, const char *text, size_t size)
{
    for (const char *end = text + size, *next; text < end; text = next + 1) {
        next = memchr(text, '\n', (size_t)(end - text)) ?: end;
        text_untrusted_bytes(out, text, (size_t)(next - text));
        if (next < end)
            text_char(out, '\n');
    }
}

static DrainResult copy_text(void *context)
{
    enum { MOST_READS = 64, READ_SIZE = 1 << 14 };
    const TextTrace *trace = context;
    char text[READ_SIZE];
    ssize_t size = 1;
    for (int i = 0; i < MOST_READS && (size = read(trace->pipe, text, sizeof text)) > 0; i++)
        add_untrusted_lines(trace->out, text, (size_t)size);
    return !terminal_write(trace->terminal, trace->out) ? DRAIN_UNWANTED
           : size > 0                                   ? DRAIN_HAS_MORE
                                                        : DRAIN_CAUGHT_UP;
}

static bool run_trace(Invocation *invocation, GError **error)
{
    g_auto(Settings) settings = {.ftrace = ftrace_options_new(GRAPH_TRACER)};
    settings.ftrace.reads_text = true;
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (invocation_has_any(invocation, "funcs"))
        return list_functions(invocation, &settings, error);
    g_auto(FtraceRun) run = {0};
    if (!choose_tracer(invocation, &settings.ftrace, error) ||
        !ftrace_run_open(&run, invocation, &settings.ftrace, error))
        return false;
    /* While the buffers are empty, this file has only the headings. */
    g_autofree char *headings = tracer_read(&run.tracer, "trace");
    g_autoptr(GString) out = g_string_append_c(g_string_new(headings), '\n');
    auto_fd pipe = tracer_open_pipe(&run.tracer, "trace_pipe", error);
    invocation->terminal.avoids_pager = true; /* events would be lost while it waits */
    return pipe >= 0 && terminal_write(&invocation->terminal, out) &&
           ftrace_run_to_end(
               &run, copy_text,
               &(TextTrace){.pipe = pipe, .terminal = &invocation->terminal, .out = out}, error);
}

static const ConfigKey config_keys[] = {{"ftrace.tracer", "--tracer="}, {0}};

static const Command *const subcommands[] = {
    &(const Command){
        .name = "ftrace trace",
        .operands = WORKLOAD_OPERANDS,
        .summary = "Print each call of a kernel function; this is the default",
        .options = options,
        .runs_a_command = true,
        .run = run_trace,
        .config_keys = config_keys,
    },
    &ftrace_latency,
    &ftrace_profile,
    NULL,
};

/* Only a subcommand's whole name counts, as any other word is the workload. */
static bool run(Invocation *invocation, GError **error)
{
    for (const Command *const *each = subcommands; *each; each++) {
        if (str_equal(command_word(*each), invocation->words[1] ?: "")) {
            invocation->words++;
            invocation->command = *each;
            return (*each)->run(invocation, error);
        }
    }
    return run_trace(invocation, error);
}

static const Example examples[] = {
    {"ftrace -F 'vfs_*'", "the functions that can be traced"},
    {"ftrace trace -G vfs_read --graph-opts depth=3 ./program", "what each read does"},
    {"ftrace trace -a -T 'tcp_*' sleep 1", "each call of those, on the whole system"},
    {"ftrace latency -a -T vfs_fsync_range sleep 10", "how long each fsync takes"},
    {"ftrace profile -G do_sys_openat2 ./program", "where opening files takes its time"},
    {0},
};

const Command command_ftrace = {
    .name = "ftrace",
    .operands = "[SUBCOMMAND] " WORKLOAD_OPERANDS,
    .summary = "Trace and time the kernel's functions with ftrace",
    .options = options,
    .runs_a_command = true,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
    .config_keys = config_keys,
};
