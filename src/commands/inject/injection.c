#include "commands/inject/injection.h"

#include "base/text.h"
#include "commands/inject/record_copy.h"
#include "ui/terminal.h"

static bool check_input(const Session *session, const InjectionOptions *options, GError **error)
{
    const Header *header = session->header;
    if (header->swap)
        return fail(error, ERROR_UNSUPPORTED,
                    "it is in the other byte order (use a machine like the one that made it)");
    if (!session->trace &&
        (header->features[FEATURE_AUXTRACE] || reader_decodes_spe(session->reader)))
        return fail(error, ERROR_UNSUPPORTED, HAS_AUX_DATA);
    FOR_EACH_POINTER(Event, event, header->events)
        if (options->maps_lazily && event->attr.flags & ATTR_DEFER_CALLCHAIN)
            return fail(error, ERROR_UNSUPPORTED,
                        "its samples come before their stacks, so -B cannot tell which mappings "
                        "they need (give --mmap2-buildid-all)");
    return session->trace || !options->strips ||
           fail(error, ERROR_INVALID, "--strip needs --itrace");
}

/* The events of the copy share all but their attrs with `events`. */
static GPtrArray *stored_events(const SampleRewriter *rewriter, const GPtrArray *events)
{
    GPtrArray *stored = POINTERS_FREED_BY(g_free);
    FOR_EACH_POINTER(Event, event, events) {
        Event *copy = g_memdup2(event, sizeof *event);
        copy->attr = sample_rewriter_attr(rewriter, event);
        g_ptr_array_add(stored, copy);
    }
    return stored;
}

static void tell_of_gaps(const Injection *injection)
{
    const InjectionOptions *options = injection->options;
    const GPtrArray *events = injection->session->header->events;
    const u64 unmatched = injection->delays ? sched_stat_unmatched(injection->delays) : 0;
    if (unmatched)
        options->notify("left out %" PRIu64 " delay%s of threads that had not yet switched out",
                        unmatched, plural(unmatched));
    bool has_copies = false;
    FOR_EACH_POINTER(Event, event, events) {
        has_copies |= attr_copies_stacks(&event->attr);
        if (options->shuffles && !event->is_synthesized &&
            event->attr.sample_type & PERF_SAMPLE_RAW)
            terminal_say(
                "warning: the raw data of %s is copied as it is, and may hold real addresses",
                event->name);
    }
    if (options->unwinds && !has_copies)
        options->notify("there were no stack copies to unwind, which --call-graph dwarf records");
    const u64 unmapped = options->shuffles ? injection->samples->shuffle->unmapped : 0;
    if (unmapped)
        options->notify("%" PRIu64 " of the addresses were in no mapping, and became 0", unmapped);
}

/* `injection` has its options, its session, and what changes its records. */
static bool write_copy(Injection injection, const Destination *output, GError **error)
{
    const InjectionOptions *options = injection.options;
    const GPtrArray *events = injection.session->header->events;
    g_autoptr(GPtrArray) stored =
        stored_events(injection.samples, injection.trace ? injection.trace->events : events);
    g_autoptr(GPtrArray) rewritten = stored_events(injection.samples, events);
    g_autoptr(Writer) writer = writer_new(output->file.fd, output->form, stored, 0);
    g_autofree char *folder = g_path_get_dirname(output->file.is_regular ? output->file.path : ".");
    g_autoptr(JitInjection) jit =
        options->converts_jit_code ? jit_injection_new(folder, options->output_flags) : NULL;
    g_autofree Frame *frames = g_new(Frame, STACK_CAPACITY);
    g_autofree u64 *addresses = g_new(u64, STACK_CAPACITY);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) build_ids = ARRAY_OF(BuildIdRecord);
    g_autoptr(GByteArray) out = g_byte_array_new();
    injection.writer = writer;
    injection.is_pipe = output->form == FORM_PIPE;
    injection.events = rewritten;
    injection.jit = jit;
    injection.places = (Stack){.frames = frames, .addresses = addresses, .limit = STACK_CAPACITY};
    injection.seen = seen;
    injection.build_ids = build_ids;
    injection.out = out;
    record_copy_run(&injection);
    session_progress(injection.session, NULL, 1);
    if (injection.error)
        g_propagate_error(error, injection.error);
    else
        tell_of_gaps(&injection);
    return !injection.error;
}

bool injection_run(Session *session, const InjectionOptions *options, const Destination *output,
                   GError **error)
{
    g_auto(TraceInjection) trace = {0};
    g_autoptr(SchedStat) delays = NULL;
    if (!check_input(session, options, error) ||
        (session->trace &&
         !trace_injection_init(&trace, session->header, options->strips, error)) ||
        (options->merges_delays && !(delays = sched_stat_new(session, error))))
        return false;
    catalog_set_detail(session->catalog, options->converts_jit_code ? DETAIL_SYMBOLS : 0);
    g_auto(AddressShuffle) shuffle;
    address_shuffle_init(&shuffle);
    /* A stack copy is full of addresses, so it can be kept only as a chain. */
    g_auto(SampleRewriter) samples = {.unwinds = options->unwinds || options->shuffles,
                                      .shuffle = options->shuffles ? &shuffle : NULL,
                                      .weighs_switches = options->merges_delays};
    sample_rewriter_init(&samples);
    g_auto(MmapRewriter) mmaps = {.adds_build_ids =
                                      options->maps_lazily || options->maps_with_build_ids,
                                  .drops_unused = options->maps_lazily,
                                  .known = options->known_build_ids,
                                  .shuffle = samples.shuffle};
    mmap_rewriter_init(&mmaps);
    return write_copy((Injection){.options = options,
                                  .session = session,
                                  .trace = session->trace ? &trace : NULL,
                                  .delays = delays,
                                  .samples = &samples,
                                  .mmaps = &mmaps},
                      output, error);
}
