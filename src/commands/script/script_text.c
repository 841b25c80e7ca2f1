#include "commands/script/script_text.h"

#include "base/text.h"
#include "commands/script/branch_text.h"
#include "commands/script/instruction_text.h"
#include "engine/driver.h"
#include "fields/place_text.h"
#include "ui/recording/frame_text.h"
#include "ui/recording/record_text.h"
#include "ui/recording/sample_text.h"
#include "ui/recording/synthesized_text.h"

enum { COMM_WIDTH = 16, ID_WIDTH = 5, WORD_WIDTH = 16 };

#define NAME_FIELDS (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE)
#define BRANCH_FIELDS (SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF)

typedef struct {
    ScriptParts shown;
    bool is_shown, shows_stack, is_of_branches;
    GPtrArray *before_ip, *at_end; /* Field: the numbers that have no part of their own */
    char *label;                   /* the event's name, padded to the longest */
} EventLayout;

/* The start of the lines that a thread had last. */
typedef struct {
    const char *comm;
    ScriptParts shown;
    i32 pid, tid;
    bool pads_comm;
    u8 size;
    char text[SHORT_TEXT];
} ThreadText;

/* Each worker has one. */
typedef struct {
    FrameTexts *frame_texts;
    InstructionTexts *instruction_texts;
    Frame *frames;
    ThreadText *threads; /* RECENT_THREADS, by tid */
} LineWriter;

typedef struct {
    Session *session;
    const ScriptLayout *layout;
    const Filter *filter;
    Terminal *terminal;
    GArray *events; /* EventLayout */
    LineWriter *writers;
    const Binary *awaited; /* the last that preview found was still being read */
    u32 samples_previewed;
} Script;

static SymbolDetail detail_for(const Script *script, const EventLayout *event)
{
    /* A tracepoint may print a kernel address as a name. */
    SymbolDetail detail =
        event->shown & (SHOW_SYM | SHOW_BRSTACKSYM | SHOW_TRACE | SHOW_CALLINDENT | SHOW_DISASM)
            ? DETAIL_SYMBOLS
            : 0;
    detail |= event->shown & SHOW_SRCLINE ? DETAIL_LINES : 0;
    return detail | (detail && event->shows_stack && script->layout->inlines ? DETAIL_INLINES : 0);
}

static EventLayout event_layout(const ScriptLayout *script, const Event *event, int name_width)
{
    const bool has_stack = attr_has_stacks(&event->attr) && !script->hides_stacks;
    EventLayout layout = {.is_of_branches = attr_lists_branches(&event->attr),
                          .before_ip = g_ptr_array_new(),
                          .at_end = g_ptr_array_new(),
                          .label = g_strdup_printf("%*s: ", name_width, event->name)};
    FOR_EACH_FIELD(field) {
        if (!script_fields_show(&script->fields, field, &event->attr, has_stack))
            continue;
        layout.is_shown = true;
        layout.shown |= field->part | (field->part == SHOW_DSOFF ? SHOW_DSO : 0);
        if (!field->part)
            g_ptr_array_add(field->precedes_ip ? layout.before_ip : layout.at_end, (void *)field);
    }
    layout.shows_stack = has_stack && layout.shown & SHOW_IP;
    return layout;
}

static void event_layout_clear(void *item)
{
    EventLayout *layout = item;
    g_ptr_array_unref(layout->before_ip);
    g_ptr_array_unref(layout->at_end);
    g_free(layout->label);
}

static void prepare(void *context)
{
    Script *script = context;
    const GPtrArray *events = script->session->header->events;
    SymbolDetail detail = script->filter->detail;
    int name_width = 0;
    FOR_EACH_POINTER(Event, event, events)
        name_width = MAX(name_width, (int)strlen(event->name));
    g_array_set_size(script->events, 0);
    FOR_EACH_POINTER(Event, event, events) {
        EventLayout layout = event_layout(script->layout, event, name_width);
        g_array_append_val(script->events, layout);
        detail |= detail_for(script, &layout);
    }
    catalog_set_detail(script->session->catalog, detail);
}

/* Tools that fold stacks would take a line that starts with a space for a frame, and one that
 * starts with # for a comment. */
static void escape_first_character(GString *out, size_t start)
{
    const char first = out->str[start];
    if (first == ' ' || first == '#')
        g_string_insert(g_string_erase(out, (gssize)start, 1), (gssize)start,
                        first == ' ' ? "\\x20" : "\\x23");
}

static void write_thread(const Worker *worker, ScriptParts shown, bool pads_comm, GString *out)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_COMM) {
        size_t start = out->len;
        const char *comm = worker->stacks.thread.comm;
        comm_write(pads_comm || (comm && *comm) ? comm : NULL, sample->tid, out);
        if (!pads_comm)
            escape_first_character(out, start);
        text_align(out, start, pads_comm ? COMM_WIDTH : 0);
        text_char(out, ' ');
    }
    if (shown & SHOW_PID) {
        text_signed(out, sample->pid, ID_WIDTH);
        text_char(out, shown & SHOW_TID ? '/' : ' ');
    }
    if (shown & SHOW_TID) {
        text_signed(out, sample->tid, shown & SHOW_PID ? -ID_WIDTH : ID_WIDTH);
        text_char(out, ' ');
    }
}

static void write_recent_thread(const LineWriter *writer, const Worker *worker,
                                const EventLayout *layout, GString *out)
{
    const Sample *sample = &worker->sample;
    const char *comm = worker->stacks.thread.comm;
    ThreadText *recent = &writer->threads[(u32)sample->tid % RECENT_THREADS];
    const ScriptParts shown = layout->shown & (SHOW_COMM | SHOW_PID | SHOW_TID);
    /* Tools that fold stacks tell a sample's first line by its not being indented. */
    const bool pads_comm = !layout->shows_stack;
    if (recent->shown == shown && recent->pads_comm == pads_comm && recent->comm == comm &&
        recent->pid == sample->pid && recent->tid == sample->tid)
        return text_short_bytes(out, recent->text, recent->size);
    const size_t start = out->len;
    write_thread(worker, shown, pads_comm, out);
    if (out->len - start > SHORT_TEXT)
        return;
    *recent = (ThreadText){.comm = comm,
                           .shown = shown,
                           .pads_comm = pads_comm,
                           .pid = sample->pid,
                           .tid = sample->tid,
                           .size = (u8)(out->len - start)};
    memcpy(recent->text, out->str + start, recent->size);
}

/* The thread, the CPU and the time. */
static void write_line_start(const Script *script, const Worker *worker, const EventLayout *layout,
                             GString *out)
{
    const ScriptParts shown = layout->shown;
    write_recent_thread(&script->writers[worker->number], worker, layout, out);
    if (shown & SHOW_CPU) {
        text_char(out, '[');
        text_zero_padded(out, (u64)MAX(worker->sample.cpu, 0), 3);
        text_add(out, "] ");
    }
    if (shown & SHOW_MISC) {
        size_t start = out->len;
        misc_text_write(&worker->current->record, out);
        text_align(out, start, -6);
    }
    if (shown & SHOW_TIME) {
        text_time(out, worker->sample.time, ID_WIDTH, script->layout->nanoseconds);
        text_add(out, ": ");
    }
}

static void write_frame(const LineWriter *writer, Worker *worker, Frame frame, ScriptParts shown,
                        FrameForm form)
{
    Bytes text = frame_texts_get(writer->frame_texts, frame, shown & NAME_FIELDS, form).text;
    text_bytes(&worker->out, text.data, text.size);
}

static bool is_page_fault(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void write_memory_access(const LineWriter *writer, Worker *worker, ScriptParts shown)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_ADDR) {
        text_hex(&worker->out, sample->address, WORD_WIDTH);
        if (is_page_fault(&worker->event->attr))
            write_frame(writer, worker,
                        stack_reader_frame_anywhere(&worker->stacks, sample->address),
                        shown & ~SHOW_SRCLINE, FRAME_AS_NAME);
    }
    if (shown & SHOW_DATA_SRC)
        data_source_text_write(sample->data_source, &worker->out);
}

static inline void write_numbers(const GPtrArray *fields, const Sample *sample, GString *out)
{
    FOR_EACH_POINTER(Field, field, fields) {
        const u64 value = field_read(field, sample);
        if (field->format)
            field->format(value, g_string_append_c(out, ' '));
        else
            (field->is_hex ? text_hex : text_unsigned)(out, value, WORD_WIDTH);
    }
}

static void write_place(const LineWriter *writer, Worker *worker, const EventLayout *layout)
{
    if (!layout->shows_stack) {
        text_char(&worker->out, ' ');
        text_hex(&worker->out, worker->sample.ip, WORD_WIDTH);
        write_frame(writer, worker, worker_sample_frame(worker), layout->shown, FRAME_AS_NAME);
        return;
    }
    text_char(&worker->out, '\n');
    Stack stack = worker_recorded_stack(worker, writer->frames, NULL);
    worker_count_cut(worker, &stack);
    frame_texts_write_stack(writer->frame_texts, &stack, layout->shown & NAME_FIELDS, &worker->out);
}

static void write_hardware_state(const LineWriter *writer, Worker *worker, ScriptParts shown)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_IREGS)
        registers_text_write(&sample->interrupt_registers, worker->stacks.arch[0], &worker->out);
    if (shown & SHOW_UREGS)
        registers_text_write(&sample->user_registers, worker->stacks.arch[0], &worker->out);
    if (shown & BRANCH_FIELDS)
        branch_stack_write(writer->frame_texts, worker, shown);
}

static void write_branch_target(const LineWriter *writer, Worker *worker, ScriptParts shown)
{
    const u64 target = worker->sample.address;
    text_add(&worker->out, " => ");
    text_hex(&worker->out, target, WORD_WIDTH);
    write_frame(writer, worker, stack_reader_frame_anywhere(&worker->stacks, target),
                shown & ~SHOW_SRCLINE, FRAME_AS_NAME);
}

static void write_instruction(const LineWriter *writer, Worker *worker, ScriptParts shown, u32 size)
{
    const Frame frame = worker_sample_frame(worker);
    instruction_texts_write(writer->instruction_texts,
                            catalog_binary(worker->session->catalog, frame.binary), frame.offset,
                            size, shown, &worker->out);
}

static void write_sample(const Script *script, const LineWriter *writer, Worker *worker,
                         const EventLayout *layout)
{
    const ScriptParts shown = layout->shown;
    const Tracepoint *tracepoint =
        session_tracepoint(script->session, worker->current->event->index);
    const Attr *attr = &worker->event->attr;
    const bool swap = worker->current->record.swap;
    const FlowDetail detail = flow_detail_of(attr, &worker->sample, swap);
    GString *out = &worker->out;
    write_line_start(script, worker, layout, out);
    if (shown & SHOW_PERIOD) {
        text_unsigned(out, worker->sample.period, 10);
        text_char(out, ' ');
    }
    if (shown & SHOW_EVENT)
        text_add(out, layout->label);
    if (shown & SHOW_FLAGS)
        ip_flags_text_write(detail.flags, out);
    if (shown & SHOW_CALLINDENT && layout->is_of_branches)
        call_indent_write(writer->frame_texts, worker, shown, detail);
    if (shown & SHOW_SYNTH && attr->type == TYPE_SYNTHESIZED)
        synth_text_write(attr->config, cursor_over(worker->sample.raw, swap), out);
    if (shown & SHOW_TRACE && tracepoint && worker->event == worker->current->event)
        tracepoint_print(tracepoint, worker->sample.raw, out);
    if (!layout->is_of_branches)
        write_memory_access(writer, worker, shown);
    write_numbers(layout->before_ip, &worker->sample, out);
    if (shown & SHOW_IP)
        write_place(writer, worker, layout);
    if (shown & SHOW_ADDR && layout->is_of_branches)
        write_branch_target(writer, worker, shown);
    write_hardware_state(writer, worker, shown);
    if (shown & INSTRUCTION_FIELDS)
        write_instruction(writer, worker, shown, detail.size);
    write_numbers(layout->at_end, &worker->sample, out);
    text_char(out, '\n');
}

static bool is_selected(const Script *script, Worker *worker)
{
    const Filter *filter = script->filter;
    FrameTexts *texts = script->writers[worker->number].frame_texts;
    return filter_selects_sample(filter, worker->event, &worker->sample,
                                 worker->stacks.thread.comm) &&
           (!filter_looks_at_places(filter) ||
            filter_selects_sampled(
                filter,
                frame_texts_get(texts, worker_sample_frame(worker), 0, FRAME_AS_NAME).location));
}

static void visit(void *context, Worker *worker)
{
    const Script *script = context;
    const LineWriter *writer = &script->writers[worker->number];
    const EventLayout *layout = &g_array_index(script->events, EventLayout, worker->event->index);
    const Record *record = &worker->current->record;
    const Sample *sample = &worker->sample;
    const Filter *filter = script->filter;

    if (record->type == PERF_RECORD_SAMPLE) {
        if (layout->is_shown && is_selected(script, worker))
            write_sample(script, writer, worker, layout);
    } else if (record->type == RECORD_AUXTRACE_ERROR) {
        const u64 time = trace_error_decode(record).time;
        if (!time || !filter->times || filter_admits_time(filter, time))
            trace_error_text_write(record, &worker->out);
    } else if (record->type < RECORD_TYPE_COUNT && script->layout->shown_records[record->type] &&
               !record_is_command_line(record)) {
        /* A synthesized record has no time or CPU, and applies to the whole recording. */
        if (sample->time && !filter_admits_trailer(filter, sample))
            return;
        if (record->type < RECORD_ATTR)
            write_line_start(script, worker, layout, &worker->out);
        record_text_write_for_script(record, &worker->out);
    }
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

static bool flush(void *context, Worker *worker)
{
    const Script *script = context;
    return terminal_write(script->terminal, &worker->out);
}

void script_text_write(Session *session, const ScriptLayout *layout, const Filter *filter,
                       Terminal *terminal)
{
    const unsigned workers = pool_size(session->pool);
    g_autoptr(GArray) events = ARRAY_OF(EventLayout);
    g_array_set_clear_func(events, event_layout_clear);
    g_auto(TextStore) store;
    text_store_init(&store);
    g_autoptr(Disassemblies) disassemblies = disassemblies_new();
    g_autofree LineWriter *writers = g_new(LineWriter, workers);
    for (unsigned i = 0; i < workers; i++)
        writers[i] = (LineWriter){
            .frame_texts = frame_texts_new(session->catalog, layout->full_source_path, &store),
            .instruction_texts = instruction_texts_new(disassemblies),
            .frames = g_new(Frame, STACK_CAPACITY),
            .threads = g_new0(ThreadText, RECENT_THREADS)};

    Script script = {.session = session,
                     .layout = layout,
                     .filter = filter,
                     .terminal = terminal,
                     .events = events,
                     .writers = writers};
    /* A trace's errors are records too. */
    bool shows_other_records =
        session->trace || memchr(layout->shown_records, true, sizeof layout->shown_records);
    FOR_EACH_POINTER(Event, event, session->header->events)
        shows_other_records |= attr_has_flow_detail(&event->attr);
    drive_ordered(session, &(Visitor){.context = &script,
                                      .visit = visit,
                                      .flush = flush,
                                      /* A pipe can give a binary's build id after its samples. */
                                      .preview = session->header->is_pipe ? NULL : preview,
                                      .wants_every_record = shows_other_records,
                                      .prepare = prepare});

    for (unsigned i = 0; i < workers; i++) {
        frame_texts_free(writers[i].frame_texts);
        instruction_texts_free(writers[i].instruction_texts);
        g_free(writers[i].frames);
        g_free(writers[i].threads);
    }
    if (disassemblies_problem(disassemblies))
        terminal_say("warning: instructions were not disassembled: %s",
                     disassemblies_problem(disassemblies));
}
