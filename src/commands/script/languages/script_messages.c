#include "commands/script/languages/script_messages.h"

#include "engine/driver.h"

#define FIXED_NUMBERS (SHOW_PID | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_IP | SHOW_PERIOD)

typedef struct {
    Session *session;
    const ScriptSelection *selection;
    FrameDetail detail;
    const ScriptEncoding *encoding;
    Terminal *pipe;
    ScriptWriter *writers;
    GArray *common; /* CommonFields, by event */
} Sender;

static bool send_batch(const ScriptEncoding *encoding, Terminal *pipe, GString *messages)
{
    if (messages->len)
        encoding->enclose(messages);
    return terminal_write(pipe, messages);
}

static const SentFrame *own_frame(ScriptWriter *writer, Worker *worker)
{
    return script_writer_frame(writer, worker, worker_sample_frame(worker), false);
}

static void visit_sample(const Sender *sender, Worker *worker)
{
    ScriptWriter *writer = &sender->writers[worker->number];
    const bool needs_place = filter_looks_at_places(&sender->selection->filter);
    if (script_selects(sender->selection, worker,
                       needs_place ? own_frame(writer, worker)->location : NULL))
        sender->encoding->write_sample(writer, worker, own_frame(writer, worker)->key);
}

static void visit(void *context, Worker *worker)
{
    const Sender *sender = context;
    const Sample *sample = &worker->sample;
    const Filter *filter = &sender->selection->filter;
    if (worker->current->record.type == PERF_RECORD_SAMPLE)
        visit_sample(sender, worker);
    else if (sender->encoding->write_other && filter_admits_trailer(filter, sample) &&
             filter_selects_thread(filter, worker->stacks.thread.comm, sample->pid, sample->tid))
        sender->encoding->write_other(worker);
}

static bool flush(void *context, Worker *worker)
{
    const Sender *sender = context;
    const ScriptWriter *writer = &sender->writers[worker->number];
    return send_batch(sender->encoding, sender->pipe, writer->frames_out) &&
           send_batch(sender->encoding, sender->pipe, &worker->out) &&
           !script_selection_has_failed(sender->selection);
}

static void prepare(void *context)
{
    const Sender *sender = context;
    const Session *session = sender->session;
    SymbolDetail detail =
        DETAIL_SYMBOLS | sender->selection->detail | (sender->detail.has_code ? DETAIL_LINES : 0);
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Tracepoint *tracepoint = session_tracepoint(session, event->index);
        CommonFields *common = ARRAY_SLOT(CommonFields, sender->common, event->index);
        if (tracepoint)
            *common = (CommonFields){
                .pid = tracepoint_field(tracepoint, "common_pid"),
                .flags = tracepoint_field(tracepoint, "common_flags"),
                .preempt_count = tracepoint_field(tracepoint, "common_preempt_count"),
                .lock_depth = tracepoint_field(tracepoint, "common_lock_depth")};
        detail |= choice_or(sender->detail.inlines, attr_copies_stacks(&event->attr))
                      ? DETAIL_INLINES
                      : 0;
    }
    catalog_set_detail(session->catalog, detail);
    g_autoptr(GString) events = g_string_new(NULL);
    sender->encoding->write_events(session, events);
    send_batch(sender->encoding, sender->pipe, events);
}

void script_messages_open(const Session *session, const ScriptEncoding *encoding, bool offers_reply,
                          Terminal *pipe)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (offers_reply)
        encoding->write_reply_offer(out);
    encoding->write_opening(session, out);
    send_batch(encoding, pipe, out);
}

void script_messages_write(Session *session, const ScriptSelection *selection, FrameDetail detail,
                           const ScriptEncoding *encoding, Terminal *pipe)
{
    const unsigned workers = pool_size(session->pool);
    g_autoptr(GArray) common = ARRAY_OF(CommonFields);
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();
    FOR_EACH_FIELD(field)
        if (field_is_number(field) && !(field->part & FIXED_NUMBERS))
            g_ptr_array_add(numbers, (void *)field);
    g_autofree ScriptWriter *writers = g_new0(ScriptWriter, workers);
    for (ScriptWriter *writer = writers; writer < writers + workers; writer++) {
        writer->encoding = encoding;
        writer->detail = detail;
        writer->common = common;
        writer->numbers = numbers;
        writer->frames_out = g_string_new(NULL);
        writer->scratch = g_string_new(NULL);
        writer->frames = intern_table_new(sizeof(SentFrame));
        writer->comms = intern_table_new(sizeof(char *));
    }
    Sender sender = {.session = session,
                     .selection = selection,
                     .detail = detail,
                     .encoding = encoding,
                     .pipe = pipe,
                     .writers = writers,
                     .common = common};
    drive_ordered(session, &(Visitor){.context = &sender,
                                      .visit = visit,
                                      .flush = flush,
                                      .wants_every_record = true,
                                      .is_sequential = script_selection_has_state(selection),
                                      .prepare = prepare});
    for (ScriptWriter *writer = writers; writer < writers + workers; writer++) {
        g_string_free(writer->frames_out, true);
        g_string_free(writer->scratch, true);
        intern_table_free(writer->frames);
        intern_table_free(writer->comms);
        arena_clear(&writer->arena);
    }
}
