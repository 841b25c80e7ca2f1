#include "commands/mem/memory_record.h"

#include "base/key_list.h"
#include "cli/shared_options/measuring.h"
#include "commands/commands.h"
#include "perfdata/data_source.h"

bool option_operations(void *target, const char *text, GError **error)
{
    static const char *const names[] = {"load|loads", "store|stores", NULL};
    KeyList list = {0};
    if (!key_list_parse(&list, text, names, error))
        return false;
    *(u64 *)target = list.count != 1 ? 0 : list.keys[0] ? SOURCE_WRITES : SOURCE_READS;
    return true;
}

static bool is_list_of_ids(const char *text)
{
    return text && *text && !text[strspn(text, G_CSET_DIGITS ",")];
}

static bool parse_type(void *target, const char *text, GError **error)
{
    MemoryRecordSettings *settings = target;
    return is_list_of_ids(text)
               ? option_text(&settings->record.record.measurement.target.tids, text, error)
               : option_operations(&settings->request.operations, text, error);
}

#define AT(member) offsetof(MemoryRecordSettings, member)
#define EVENT_HELP "the events, or 'list' for those that this machine has"
#define LATENCY_HELP "only loads that take at least N cycles (default: 30)"

const Option mem_record_options[] = {
    {'t', "type", "LIST", "load, store, or both (default); with numbers, --tid", 0, parse_type},
    {'e', "event", "LIST", EVENT_HELP, AT(record.selection), option_events,
     .complete = complete_events},
    {0, "ldlat", "N", LATENCY_HELP, AT(request.least_latency), option_count},
    {'U', "all-user", NULL, "measure only user code", AT(record.selection.only_user), option_flag},
    {'K', "all-kernel", NULL, "measure only the kernel", AT(record.selection.only_kernel),
     option_flag},
    {'p', "phys-data", NULL, "record physical data addresses; before numbers, --pid",
     AT(record.record.sampling.fields), option_flag, .mask = PERF_SAMPLE_PHYS_ADDR},
    {'f', "force", NULL, "no effect: nothing is read", 0, option_without_effect},
    {.include = record_options},
    OPTIONS_END,
};

const Option c2c_record_options[] = {
    {'e', "event", "LIST", EVENT_HELP, AT(record.selection), option_events,
     .complete = complete_events},
    {'l', "ldlat", "N", LATENCY_HELP, AT(request.least_latency), option_count},
    {'u', "all-user", NULL, "measure only user code", AT(record.selection.only_user), option_flag},
    {'k', "all-kernel", NULL, "measure only the kernel", AT(record.selection.only_kernel),
     option_flag},
    {.include = record_options},
    OPTIONS_END,
};

/* As in perf, options after "--" are record's own. */
static bool parse(Invocation *invocation, MemoryRecordSettings *settings, GError **error)
{
    RecordOptions *record = &settings->record.record;
    while (invocation_parse(invocation, settings, error)) {
        char **words = invocation->words;
        if (is_list_of_ids(*words) && str_equal(words[-1], "-p") &&
            invocation->command->options == mem_record_options) {
            record->measurement.target.pids = *words;
            g_ptr_array_set_size(invocation->given, (int)invocation->given->len - 1);
            if (!invocation_has_any(invocation, "phys-data"))
                record->sampling.fields &= ~(u64)PERF_SAMPLE_PHYS_ADDR;
        } else if (*words && **words == '-' && invocation->command != &command_record) {
            invocation->command = &command_record;
            invocation->words--;
        } else {
            return true;
        }
    }
    return false;
}

static bool wants_list(const Selection *selection)
{
    if (selection->steps)
        FOR_EACH(SelectionStep, step, selection->steps)
            if (step->kind == STEP_EVENTS && str_equal(step->text, "list"))
                return true;
    return false;
}

static bool list_events(Invocation *invocation, const MemoryRecordSettings *settings,
                        GError **error)
{
    g_autoptr(GArray) offered =
        memory_events_available(&settings->request, &settings->record.selection);
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH(MemoryEvent, event, offered)
        g_string_append_printf(out, "%-13s: available  %s\n", event->tag, event->events);
    terminal_write(&invocation->terminal, out);
    return offered->len ||
           fail(error, ERROR_UNSUPPORTED, "this machine cannot sample memory accesses");
}

static bool record(Invocation *invocation, MemoryRecordSettings *settings, GError **error)
{
    RecordSettings *usual = &settings->record;
    if (!memory_events_choose(&settings->request, usual->is_dry_run, &usual->selection,
                              &usual->record.sampling, invocation_notifier(invocation), error))
        return false;
    FOR_EACH(SelectionStep, step, usual->selection.steps)
        if (invocation->verbosity && step->kind == STEP_EVENTS)
            terminal_say("recording -e %s", step->text);
    return record_run_parsed(invocation, usual, &(RecordPreset){0}, error);
}

bool memory_record_run(Invocation *invocation, GError **error)
{
    MemoryRecordSettings settings = {.record = record_default_settings(invocation)};
    const bool is_done =
        parse(invocation, &settings, error) &&
        (wants_list(&settings.record.selection) ? list_events(invocation, &settings, error)
                                                : record(invocation, &settings, error));
    measuring_clear(&settings.record.selection);
    return is_done;
}
