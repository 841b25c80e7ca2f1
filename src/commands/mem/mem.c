#include "cli/shared_options/histogram_options.h"
#include "commands/mem/memory_record.h"
#include "commands/report/report.h"

#define AT(member) offsetof(ReportSettings, member)

static const Option own_options[] = {
    {'t', "type", "LIST", "load, store, or both (default)", AT(report.memory.operations),
     option_operations},
    {'p', "phys-data", NULL, "physical addresses too", AT(report.memory.shows_physical_address),
     option_flag},
    {0, "data-page-size", NULL, "the size of the data's page too",
     AT(report.memory.shows_page_size), option_flag},
    {'T', "type-profile", NULL, "for report: by data type, in place of code and addresses",
     AT(report.memory.is_by_type), option_flag},
    {'D', "dump-raw-samples", NULL, "print a line for each access", AT(dumps_accesses),
     option_flag},
    {'x', "field-separator", "TEXT", "put this between columns, and do not pad them",
     AT(layout.separator), option_separator},
    OPTIONS_END,
};

/* Only for the help, as the subcommands parse whatever comes before them. */
static const Option family_options[] = {
    {.include = own_options},
    {.include = file_options},
    {'C', "cpu", "LIST", "only these CPUs, such as 0,2-3", 0, option_text},
    {'U', "hide-unresolved", NULL, "for report: only rows whose function is known", 0, option_flag},
    VERBOSE_OPTION("for record: show the events"),
    OPTIONS_END,
};

static const Option mem_report_options[] = {
    {.include = own_options},
    {.include = report_options},
    OPTIONS_END,
};

static bool run_report(Invocation *invocation, GError **error)
{
    ReportSettings settings = {.input = INPUT_DEFAULTS,
                               .report = {.memory.is_on = true, .show_samples = true}};
    return report_run(invocation, &settings, error);
}

static const Command *const subcommands[] = {
    &(const Command){"mem record", WORKLOAD_OPERANDS,
                     "Record memory accesses, or without such hardware estimate them",
                     mem_record_options, true, memory_record_run},
    &(const Command){"mem report", "[SYMBOL-FILTER]",
                     "Show which data was slow to reach, and from where", mem_report_options,
                     .run = run_report},
    NULL,
};

static const Example examples[] = {
    {"mem record ./program", "sample its loads and stores"},
    {"mem report", "which data was slow to reach"},
    {"mem report -s data", "by variable and field alone"},
    {0},
};

const Command command_mem = {
    .name = "mem",
    .operands = "SUBCOMMAND",
    .summary = "Record and show memory accesses",
    .options = family_options,
    .run = invocation_dispatch,
    .subcommands = subcommands,
    .examples = examples,
};
