#include "commands/script/text/script_text.h"

#include "commands/script/text/sample_lines.h"
#include "commands/script/text/script_output.h"
#include "engine/driver.h"
#include "ui/recording/record_text.h"
#include "ui/recording/synthesized_text.h"

typedef struct {
    Session *session;
    const ScriptLayout *layout;
    const ScriptSelection *selection;
    ScriptOutput *output;
    GArray *events; /* EventLayout */
    LineWriter *writers;
    LineHistory *history;  /* NULL unless a field needs it */
    const Binary *awaited; /* the last that preview found was still being read */
    u32 samples_previewed;
} Script;

static void prepare(void *context)
{
    Script *script = context;
    catalog_set_detail(
        script->session->catalog,
        script->selection->detail |
            event_layouts_update(script->events, script->layout, script->session->header->events));
}

static bool is_selected(const Script *script, Worker *worker)
{
    FrameTexts *texts = script->writers[worker->number].frame_texts;
    return script_selects(
        script->selection, worker,
        filter_looks_at_places(&script->selection->filter)
            ? frame_texts_get(texts, worker_sample_frame(worker), 0, FRAME_AS_NAME).location
            : NULL);
}

static bool flush(void *context, Worker *worker)
{
    const Script *script = context;
    return script_output_write(script->output, &worker->out,
                               script->writers[worker->number].starts.marks) &&
           !script_selection_has_failed(script->selection);
}

static void visit_other(const Script *script, LineWriter *writer, Worker *worker,
                        const EventLayout *layout)
{
    const Record *record = &worker->current->record;
    const Sample *sample = &worker->sample;
    const Filter *filter = &script->selection->filter;
    if (script->layout->splits_events)
        ARRAY_ADD(TextMark, writer->starts.marks, .at = worker->out.len, .kind = MARK_OTHER_RECORD);
    if (record->type == RECORD_AUXTRACE_ERROR) {
        const u64 time = trace_error_decode(record).time;
        if (!time || !filter->times || filter_admits_time(filter, time))
            trace_error_text_write(record, &worker->out);
        return;
    }
    /* A synthesized record has no time or CPU, and applies to the whole recording. */
    if (record->type >= RECORD_TYPE_COUNT || !script->layout->shown_records[record->type] ||
        record_is_command_line(record) || (sample->time && !filter_admits_trailer(filter, sample)))
        return;
    if (record->type == RECORD_CALLCHAIN_DEFERRED) {
        if (filter_selects_thread(filter, worker->stacks.thread.comm, sample->pid, sample->tid))
            deferred_chain_write(writer, worker, layout);
        return;
    }
    if (record->type < RECORD_ATTR)
        line_start_write(&writer->starts, worker, layout);
    record_text_write_for_script(record, &worker->out);
}

static void visit(void *context, Worker *worker)
{
    const Script *script = context;
    LineWriter *writer = &script->writers[worker->number];
    const EventLayout *layout = &g_array_index(script->events, EventLayout, worker->event->index);
    if (worker->current->record.type != PERF_RECORD_SAMPLE)
        return visit_other(script, writer, worker, layout);
    if (!layout->is_shown || !is_selected(script, worker))
        return;
    if (script->layout->splits_events)
        ARRAY_ADD(TextMark, writer->starts.marks, .at = worker->out.len, .kind = MARK_EVENT,
                  .value = worker->event->index);
    sample_lines_write(writer, worker, layout);
}

static void visit_in_turn(void *context, Worker *worker)
{
    const Script *script = context;
    if (script->history)
        line_history_follow(script->history, worker);
    visit(context, worker);
    if (script->output->shares_stdio)
        flush(context, worker);
}

/* Nearly every stack passes through the C library, so no line can be written while a worker
 * inflates its debug information. Meanwhile, name the frames of other binaries. */
static bool preview(void *context, Worker *worker)
{
    enum { LEAST_SAMPLES = 256 };
    Script *script = context;
    const EventLayout *layout = &g_array_index(script->events, EventLayout, worker->event->index);
    if (layout->shows_stack && is_selected(script, worker)) {
        const Stack stack = worker_recorded_stack(worker, script->writers->frames, NULL);
        for (const Frame *frame = stack.frames; frame < stack.frames + stack.depth; frame++) {
            const Binary *binary = catalog_binary(script->session->catalog, frame->binary);
            binary_read_ahead(binary);
            if (binary_is_inflating(binary))
                script->awaited = binary;
            else
                frame_texts_get(script->writers->frame_texts, *frame, layout->shown & NAME_FIELDS,
                                FRAME_AS_STACK_LINES);
        }
    }
    return ++script->samples_previewed < LEAST_SAMPLES ||
           (script->awaited && binary_is_inflating(script->awaited));
}

static void drive(Script *script)
{
    const Session *session = script->session;
    const ScriptLayout *layout = script->layout;
    const bool has_state = script->history || script_selection_has_state(script->selection);
    /* A trace's errors are records too. */
    bool shows_other_records =
        session->trace || memchr(layout->shown_records, true, sizeof layout->shown_records);
    FOR_EACH_POINTER(Event, event, session->header->events)
        shows_other_records |= attr_has_flow_detail(&event->attr);
    /* Completion holds a sample back until its chain comes, but may have other work too. */
    const bool completes_more = header_sample_type(session->header) & PERF_SAMPLE_READ ||
                                session->options.stitches_lbr ||
                                event_switch_is_used(&session->options.event_switch);
    drive_ordered(
        script->session,
        &(Visitor){.context = script,
                   .visit = has_state ? visit_in_turn : visit,
                   .flush = flush,
                   /* A pipe can give a binary's build id after its samples. */
                   .preview = session->header->is_pipe || has_state ? NULL : preview,
                   .wants_every_record = shows_other_records || script->history,
                   .skips_completion = layout->merges_chains == CHOICE_NO && !completes_more,
                   .is_sequential = has_state,
                   .prepare = prepare});
}

static void write_text(Script *script, const Filter *last_frames)
{
    const Session *session = script->session;
    const unsigned workers = pool_size(session->pool);
    g_auto(TextStore) store;
    text_store_init(&store);
    g_autoptr(Disassemblies) disassemblies = disassemblies_new();
    g_autofree LineWriter *writers = g_new(LineWriter, workers);
    for (unsigned i = 0; i < workers; i++)
        writers[i] =
            (LineWriter){.layout = script->layout,
                         .last_frames = last_frames,
                         .history = script->history,
                         .frame_texts = frame_texts_new(session->catalog,
                                                        script->layout->full_source_path, &store),
                         .instruction_texts = instruction_texts_new(disassemblies),
                         .frames = g_new(Frame, STACK_CAPACITY),
                         .starts = {.layout = script->layout, .marks = ARRAY_OF(TextMark)}};
    script->writers = writers;
    drive(script);
    script->writers = NULL;
    for (unsigned i = 0; i < workers; i++) {
        frame_texts_free(writers[i].frame_texts);
        instruction_texts_free(writers[i].instruction_texts);
        g_free(writers[i].frames);
        g_array_unref(writers[i].starts.marks);
    }
    if (disassemblies_problem(disassemblies))
        terminal_say("warning: instructions were not disassembled: %s",
                     disassemblies_problem(disassemblies));
}

bool script_text_write(Invocation *invocation, Session *session, const ScriptLayout *layout,
                       const ScriptSelection *selection, GError **error)
{
    const ScriptParts asked = script_fields_asked(&layout->fields);
    if (asked & SHOW_TOD && !header_clock_data(session->header, &(ClockData){0}))
        return fail(error, ERROR_UNSUPPORTED,
                    "the recording does not relate its clock to the time of day, which 'tod' "
                    "needs (record with -k monotonic)");
    g_auto(Filter) last_frames = {0};
    if (!filter_init(&last_frames, &(FilterOptions){.symbols = layout->last_frames},
                     session->header, error))
        return false;
    g_autoptr(GArray) events = event_layouts_new();
    g_autoptr(LineHistory) history = asked & HISTORY_FIELDS ? line_history_new(session) : NULL;
    g_auto(ScriptOutput) output;
    script_output_init(&output, layout, session, &invocation->terminal,
                       invocation_output_flags(invocation));
    output.shares_stdio = selection->dlfilter;
    Script script = {.session = session,
                     .layout = layout,
                     .selection = selection,
                     .output = &output,
                     .events = events,
                     .history = history};
    write_text(&script, layout->last_frames ? &last_frames : NULL);
    return script_selection_has_failed(selection) ||
           script_output_finish(&output, invocation_notifier(invocation), error);
}
