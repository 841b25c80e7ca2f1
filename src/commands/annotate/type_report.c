#include "commands/annotate/type_report.h"

#include "ui/annotation/type_layout_text.h"

/* Over all tables. */
typedef struct {
    u64 samples, by_outcome[TYPE_OUTCOME_COUNT], unknown;
    u64 named, shown; /* types */
} TypeTotals;

static void write_table(const TypeSamples *samples, const TypeReport *report,
                        const CodeReport *code, TypeTotals *totals, GString *out)
{
    if (report->shows_outcomes)
        type_outcomes_write(samples, out);
    if (report->shows_mnemonics)
        type_mnemonics_write(samples, out);
    FOR_EACH_POINTER(HotType, type, samples->types) {
        if (*report->name && !data_access_has_type(type->binary, &type->first, report->name))
            continue;
        totals->named++;
        if (percent_of(type->weight.period, samples->table->totals[0]) < code->percent_limit)
            continue;
        totals->shown++;
        type_layout_write(samples, type, &code->layout, out);
    }
    totals->samples += samples->samples;
    totals->unknown += type_samples_unknown(samples);
    for (unsigned outcome = 0; outcome < TYPE_OUTCOME_COUNT; outcome++)
        totals->by_outcome[outcome] += samples->by_outcome[outcome];
}

static const OutcomeWords *commonest(const TypeTotals *totals, TypeOutcome first)
{
    TypeOutcome most = first;
    for (TypeOutcome outcome = first; outcome < TYPE_OUTCOME_COUNT; outcome++)
        most = totals->by_outcome[outcome] > totals->by_outcome[most] ? outcome : most;
    return type_outcome_words(most);
}

static bool explain_nothing(const TypeTotals *totals, const TypeReport *report, GError **error)
{
    if (totals->named)
        return fail(error, ERROR_NOT_FOUND, "--percent-limit leaves no type to show");
    if (totals->by_outcome[TYPED])
        return fail(error, ERROR_NOT_FOUND,
                    "no sample touches a type called '%s' (perch report --sort type lists them)",
                    report->name);
    return fail(error, ERROR_NOT_FOUND, "no sample has a known data type: for most, %s",
                commonest(totals, TYPED)->explanation);
}

static bool has_function(const Histogram *histogram, const char *name, GError **error)
{
    return code_report_check(histogram, &(CodeReport){.name = name}, error);
}

bool type_report_write(const Histogram *histogram, const TypeReport *report, const CodeReport *code,
                       Terminal *terminal, GError **error)
{
    TypeTotals totals = {0};
    if (code->name && !has_function(histogram, code->name, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        g_autoptr(TypeSamples) samples = type_samples_new(histogram, table, code->name);
        write_table(samples, report, code, &totals, out);
    }
    /* In perf's `annotate --data-type WORD`, the word is a function. */
    if (!totals.named && *report->name && !code->name &&
        has_function(histogram, report->name, NULL)) {
        TypeReport all = *report;
        CodeReport function = *code;
        all.name = "";
        function.name = report->name;
        return type_report_write(histogram, &all, &function, terminal, error);
    }
    terminal_write(terminal, out);
    terminal_close(terminal);
    if (!totals.shown)
        return explain_nothing(&totals, report, error);
    if (totals.unknown && !report->shows_outcomes && !code->layout.is_quiet)
        terminal_say("note: the type is unknown for %" PRIu64 " of %" PRIu64
                     " samples; the commonest cause is: %s (see --type-stat)",
                     totals.unknown, totals.samples,
                     commonest(&totals, UNKNOWN_WITHOUT_CODE)->name);
    return true;
}
