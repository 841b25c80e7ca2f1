#include "ui/explanation.h"

#include "base/text.h"
#include "profile/quality.h"
#include "symbols/explanation.h"

static const char *stack_method(const Attr *attr)
{
    if (!attr_has_stacks(attr))
        return "no stacks (record with -g to get them)";
    if (attr_has_flow_detail(attr))
        return "stacks from the trace";
    if (attr_has_branch_calls(attr))
        return "stacks from the processor's LBRs";
    if (attr_was_unwound(attr))
        return "stacks that the recorder unwound";
    return attr_copies_stacks(attr) ? "copies of the stack, to be unwound"
                                    : "stacks that the kernel found by frame pointers";
}

void explain_start(const Session *session)
{
    MessageFunction *say = session->options.naming.explain;
    if (!say)
        return;
    const Header *header = session->header;
    const unsigned threads = pool_size(session->pool);
    if (session->reader)
        say("reading %s, from %s (%s, Linux %s), with %u thread%s", reader_path(session->reader),
            header_string(header, FEATURE_HOSTNAME) ?: "an unknown host", session->machine,
            header_string(header, FEATURE_OS_RELEASE) ?: "unknown", threads, plural(threads));
    FOR_EACH_POINTER(Event, event, header->events)
        if (!attr_is_dummy(&event->attr))
            say("the event %s has %s", event->name, stack_method(&event->attr));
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
