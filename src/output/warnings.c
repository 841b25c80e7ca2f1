#include "output/warnings.h"

#include "base/text.h"
#include "output/terminal.h"

enum { MOST_BINARIES_NAMED = 5 };

static void tell_of_binaries(const Catalog *catalog)
{
    unsigned count = 0;
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(catalog)) {
        const char *trouble = binary_trouble(binary);
        if (trouble && count++ < MOST_BINARIES_NAMED)
            terminal_say("warning: %s: %s", binary->identity.path, trouble);
    }
    if (count > MOST_BINARIES_NAMED)
        terminal_say("warning: names are missing from %u more binaries",
                     count - MOST_BINARIES_NAMED);
}

/* The kernel leaves a record where a ring was full. It also drops samples for other reasons. */
const char *warnings_why_lost(const Census *census)
{
    return census->lost_records ? "the buffers were full (record with a larger -m or a lower -F)"
                                : "the kernel dropped them (record with a lower -F)";
}

void warnings_tell_of_losses(const Census *census)
{
    u64 lost = census_lost(census);
    if (lost)
        terminal_say(
            "warning: %" PRIu64 " sample%s lost while recording (record with %sa lower -F)", lost,
            lost == 1 ? " was" : "s were", census->lost_records ? "a larger -m or " : "");
    if (census->lost_side_records)
        terminal_say("warning: %" PRIu64 " record%s of mappings and threads %s lost, so some names "
                     "may be missing or wrong (record with a larger -m)",
                     census->lost_side_records, plural(census->lost_side_records),
                     census->lost_side_records == 1 ? "was" : "were");
}

static void tell_of_skips(const Session *session)
{
    const Census *census = &session->census;
    warnings_tell_of_losses(census);
    if (census->cut_stacks)
        terminal_say("note: %" PRIu64 " stack%s cut short of the thread's first function",
                     census->cut_stacks, census->cut_stacks == 1 ? " is" : "s are");
    if (census->records[RECORD_AUXTRACE])
        terminal_say("note: skipped %" PRIu64
                     " bytes of hardware trace (AUX) data, which perch does not decode",
                     census->aux_bytes);
    if (census->unknown_records)
        terminal_say("note: skipped %" PRIu64 " record%s of unknown type", census->unknown_records,
                     plural(census->unknown_records));
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (event->attr.type == PERF_TYPE_TRACEPOINT &&
            !session_tracepoint(session, event->index) && census_of(census, event)->samples)
            terminal_say(
                "warning: the recording has no readable format for %s, so its fields are not shown",
                event->name);
}

bool warnings_tell(const Session *session, bool is_quiet)
{
    const Census *census = &session->census;
    const Damage *damage = reader_damage(session->reader);
    const char *path = reader_path(session->reader);
    if (!is_quiet) {
        tell_of_binaries(session->catalog);
        tell_of_skips(session);
    }
    if (census->malformed)
        terminal_say("warning: %s is damaged: skipped %" PRIu64
                     " malformed record%s, the first at offset %" PRIu64,
                     path, census->malformed, plural(census->malformed),
                     census->first_malformed_offset);
    if (damage->what)
        terminal_say("warning: %s is incomplete: %s (at offset %" PRIu64
                     "). All that is whole before the damage was read.",
                     damage->path, damage->what, damage->offset);
    return !damage->what && !census->malformed;
}
