#include "ui/explanation.h"

#include "base/text.h"
#include "profile/quality.h"
#include "symbols/explanation.h"

enum { MOST_NAMES = 3 };

/* NULL for an event that has no samples. */
static const char *stack_method(const Session *session, const Attr *attr)
{
    if (attr_is_dummy(attr))
        return NULL;
    if (!attr_has_stacks(attr))
        return session->options.is_own ? "no stacks"
               : session->trace ? "no stacks (add g or G to --itrace to get them from the trace)"
                                : "no stacks (record with -g to get them)";
    if (attr_has_flow_detail(attr))
        return "stacks from the trace";
    if (attr_has_branch_calls(attr))
        return "stacks from the processor's LBRs";
    if (attr_was_unwound(attr))
        return "stacks that the recorder unwound";
    return attr_copies_stacks(attr) ? "copies of the stack, to be unwound"
                                    : "stacks that the kernel found by frame pointers";
}

static void explain_method(const Session *session, const char *method, MessageFunction *say)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (g_strcmp0(stack_method(session, &event->attr), method) == 0 && count++ < MOST_NAMES)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->name);
    if (count > MOST_NAMES)
        g_string_append_printf(names, " and %u more", count - MOST_NAMES);
    say("the event%s %s %s %s", plural(count), names->str, count == 1 ? "has" : "have", method);
}

void explain_start(const Session *session)
{
    MessageFunction *say = session->options.naming.explain;
    if (!say)
        return;
    const Header *header = session->header;
    const unsigned threads = pool_size(session->pool);
    if (!session->reader || session->options.is_own)
        say("reading events as they come, with %u thread%s", threads, plural(threads));
    else
        say("reading %s, from %s (%s, Linux %s), with %u thread%s", reader_path(session->reader),
            header_string(header, FEATURE_HOSTNAME) ?: "an unknown host", session->machine,
            header_string(header, FEATURE_OS_RELEASE) ?: "unknown", threads, plural(threads));
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_POINTER(Event, event, header->events) {
        const char *method = stack_method(session, &event->attr);
        if (method && g_hash_table_add(told, (char *)method))
            explain_method(session, method, say);
    }
}

static void explain_cuts(const Session *session, MessageFunction *say)
{
    FOR_EACH(CutStacks, cuts, session->stats.cuts) {
        const Binary *binary = catalog_binary(session->catalog, cuts->binary);
        g_autofree char *reason = quality_problem_reason(&(QualityProblem){
            .kind = PROBLEM_CUT, .cut = cuts->reason, .binary = binary, .event = cuts->event});
        say("%" PRIu64 " stack%s cut short in %s: %s", cuts->count,
            cuts->count == 1 ? " is" : "s are", binary->short_name, reason);
    }
}

void explain_result(const Session *session)
{
    MessageFunction *say = session->options.naming.explain;
    if (!say)
        return;
    const RecordStats *stats = &session->stats;
    u64 records = stats->unknown_records;
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        records += stats->records[type];
    if (records)
        say("read %" PRIu64 " record%s, with %" PRIu64 " sample%s", records, plural(records),
            stats->records[PERF_RECORD_SAMPLE], plural(stats->records[PERF_RECORD_SAMPLE]));
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(session->catalog))
        binary_explain(binary, say);
    explain_cuts(session, say);
}
