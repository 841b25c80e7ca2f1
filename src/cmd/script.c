#include "cmd/script.h"

#include "output/script_text.h"

typedef struct {
    InputSettings input;
    ScriptLayout layout;
} Settings;

static bool parse_fields(void *target, const char *text, GError **error)
{
    return script_fields_parse(target, text, error);
}

#define AT(member) offsetof(Settings, member)
#define SHOWS(type) AT(layout.shown_records[type]), option_flag

const Option script_options[] = {
    {'F', "fields", "LIST", "print these fields, or change the usual ones with +field and -field",
     AT(layout.fields), parse_fields},
    {'G', "hide-call-graph", NULL, "print no stacks", AT(layout.hides_stacks), option_flag},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {.offset = AT(input), .include = analysis_options},
    {0, "show-task-events", NULL, "also print fork, comm and exit records",
     SHOWS(PERF_RECORD_COMM)},
    {0, "show-mmap-events", NULL, "also print mmap records", SHOWS(PERF_RECORD_MMAP)},
    {0, "show-switch-events", NULL, "also print context switches", SHOWS(PERF_RECORD_SWITCH)},
    {0, "show-namespace-events", NULL, "also print namespace records",
     SHOWS(PERF_RECORD_NAMESPACES)},
    {0, "show-cgroup-events", NULL, "also print cgroup records", SHOWS(PERF_RECORD_CGROUP)},
    {0, "show-lost-events", NULL, "also print where records were lost", SHOWS(PERF_RECORD_LOST)},
    {0, "show-round-events", NULL, "also print the ends of rounds", SHOWS(RECORD_FINISHED_ROUND)},
    {0, "show-bpf-events", NULL, "also print BPF programs and their symbols",
     SHOWS(PERF_RECORD_BPF_EVENT)},
    {0, "show-text-poke-events", NULL, "also print changes to the kernel's code",
     SHOWS(PERF_RECORD_TEXT_POKE)},
    OPTIONS_END,
};

/* Each option sets one type of record, and stands for its kin too. */
static void show_related_records(bool *shown)
{
    shown[PERF_RECORD_FORK] = shown[PERF_RECORD_EXIT] = shown[PERF_RECORD_COMM];
    shown[PERF_RECORD_MMAP2] = shown[PERF_RECORD_MMAP];
    shown[PERF_RECORD_SWITCH_CPU_WIDE] = shown[PERF_RECORD_SWITCH];
    shown[PERF_RECORD_KSYMBOL] = shown[PERF_RECORD_BPF_EVENT] || shown[PERF_RECORD_TEXT_POKE];
}

bool script_run(Invocation *invocation, const InputSettings *given, GError **error)
{
    Settings settings = {.input = *given};
    InputSettings *input = &settings.input;
    ScriptLayout *layout = &settings.layout;
    if (!invocation_parse(invocation, &settings, error))
        return false;
    layout->inlines = input->inlines;
    layout->nanoseconds = input->nanoseconds;
    layout->full_source_path = input->full_source_path;
    show_related_records(layout->shown_records);

    g_autoptr(Session) session = input_open(invocation, input, error);
    g_auto(Filter) filter = {0};
    if (!session || !filter_init(&filter, &input->filter, session->header, error) ||
        !script_fields_check(&layout->fields, session->header->events, error))
        return false;
    if (input_show_preamble(invocation, input, session))
        script_text_write(session, layout, &filter, &invocation->terminal);
    return input_finish(invocation, input, session);
}

static bool run(Invocation *invocation, GError **error)
{
    return script_run(invocation, &(InputSettings)INPUT_DEFAULTS, error);
}

const Command command_script = {
    .name = "script",
    .summary = "Print every sample of a recording, in time order",
    .options = script_options,
    .run = run,
};
