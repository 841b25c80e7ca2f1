#include "base/suggestion.h"
#include "base/text.h"
#include "cli/shared_options/format_options.h"
#include "commands/test/capabilities.h"
#include "ui/table/printer.h"

typedef struct {
    bool only_lists;
    TableFormat format;
} Settings;

static const Option options[] = {
    {'l', "list", NULL, "only name the abilities", offsetof(Settings, only_lists), option_flag},
    {.offset = offsetof(Settings, format), .include = format_options},
    OPTIONS_END,
};

enum { VERDICT, NAME, SUMMARY, WORKS, DETAIL, COLUMNS };

static const TableColumn columns[COLUMNS] = {
    [VERDICT] = {"", NULL, -3}, [NAME] = {"", "name", -18}, [SUMMARY] = {"", "summary", -30},
    [WORKS] = {.key = "works"}, [DETAIL] = {"", "detail"},
};

static bool check_names(char *const *names, GError **error)
{
    for (; *names; names++) {
        Suggestion suggestion = {.typed = *names};
        const Capability *capability = capabilities;
        for (; capability->name && !str_equal(capability->name, *names); capability++)
            suggestion_offer(&suggestion, capability->name);
        g_autofree char *hint = suggestion_hint(&suggestion, " (see 'perch test --list')");
        if (!capability->name)
            return fail(error, ERROR_INVALID, "unknown ability '%s'%s", *names, hint);
    }
    return true;
}

static bool try_capability(const Capability *capability, TablePrinter *printer)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *seen = capability->try(capability, &cause);
    const char *message = seen ?: cause->message;
    printer_set_text(printer, VERDICT, seen ? "ok" : "NO");
    printer_set_bool(printer, WORKS, seen);
    text_bytes(printer_compose(printer, DETAIL), message, strcspn(message, "\n"));
    return seen;
}

/* Each row is written as soon as it is known, since trying takes a while. */
static void write_table(Invocation *invocation, const Settings *settings, const char *const *names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput output = {.format = settings->format, .out = text};
    g_autoptr(TablePrinter) printer =
        printer_new(&output, &(TableStyle){.key = "abilities", .trims_lines = true});
    for (unsigned id = 0; id < COLUMNS; id++)
        if (!settings->only_lists || id == NAME || id == SUMMARY)
            printer_add_column(printer, id, &columns[id]);
    table_output_open_object(&output, NULL);
    printer_begin(printer);
    for (const Capability *capability = capabilities; capability->name; capability++) {
        if (*names && !g_strv_contains(names, capability->name))
            continue;
        printer_set_text(printer, NAME, capability->name);
        printer_set_text(printer, SUMMARY, capability->summary);
        if (!settings->only_lists && !try_capability(capability, printer) &&
            (*names || capability->is_essential))
            invocation->status = STATUS_FAILED;
        printer_write_row(printer);
        terminal_write(&invocation->terminal, text);
    }
    printer_end(printer);
    table_output_close_object(&output);
    terminal_write(&invocation->terminal, text);
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {0};
    if (!invocation_parse(invocation, &settings, error) ||
        !format_options_check(invocation, "", "", error))
        return false;
    if (g_strcmp0(*invocation->words, "list") == 0) { /* as perf spells it */
        settings.only_lists = true;
        invocation->words++;
    }
    if (!check_names(invocation->words, error))
        return false;
    invocation->terminal.avoids_pager = true;
    write_table(invocation, &settings, (const char *const *)invocation->words);
    return true;
}

static const Example examples[] = {
    {"test", "try everything"},
    {"test --list", "name the things to try"},
    {0},
};

const Command command_test = {
    .name = "test",
    .operands = "[ABILITY...]",
    .summary = "Try what this machine can measure, and say how to get the rest",
    .options = options,
    .run = run,
    .examples = examples,
};
