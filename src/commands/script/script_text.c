#include "commands/script/script_text.h"

#include "base/text.h"
#include "engine/driver.h"
#include "fields/place_text.h"
#include "ui/recording/frame_text.h"
#include "ui/recording/record_text.h"
#include "ui/recording/sample_text.h"

enum { COMM_WIDTH = 16, ID_WIDTH = 5, WORD_WIDTH = 16 };

#define NAME_FIELDS (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE)
#define BRANCH_FIELDS (SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF)

typedef struct {
    Shown shown;
    bool shows_stack;
    char *label; /* its name, padded to the longest */
} EventLayout;

/* What each worker writes with. */
typedef struct {
    GString *out;
    FrameTexts *frame_texts;
    Frame *frames;
} Desk;

typedef struct {
    Session *session;
    const ScriptLayout *layout;
    const Filter *filter;
    Terminal *terminal;
    GArray *events; /* EventLayout */
    Desk *desks;
} Script;

static Detail detail_for(const Script *script, const EventLayout *event)
{
    /* A tracepoint may print a kernel address as a name. */
    Detail detail = event->shown & (SHOW_SYM | SHOW_BRSTACKSYM | SHOW_TRACE) ? DETAIL_SYMBOLS : 0;
    detail |= event->shown & SHOW_SRCLINE ? DETAIL_LINES : 0;
    return detail | (detail && event->shows_stack && script->layout->inlines ? DETAIL_INLINES : 0);
}

static void prepare(void *context)
{
    Script *script = context;
    const GPtrArray *events = script->session->header->events;
    Detail detail = script->filter->detail;
    int name_width = 0;
    FOR_EACH_POINTER(Event, event, events)
        name_width = MAX(name_width, (int)strlen(event->name));
    g_array_set_size(script->events, 0);
    FOR_EACH_POINTER(Event, event, events) {
        bool has_stack = attr_has_stacks(&event->attr) && !script->layout->hides_stacks;
        Shown shown = script_fields_for(&script->layout->fields, &event->attr, has_stack);
        EventLayout layout = {shown, has_stack && shown & SHOW_IP,
                              g_strdup_printf("%*s: ", name_width, event->name)};
        g_array_append_val(script->events, layout);
        detail |= detail_for(script, &layout);
    }
    catalog_set_detail(script->session->catalog, detail);
}

/* Readers of stacks would take the line for a frame, or for a comment. */
static void disguise_first_character(GString *out, size_t start)
{
    const char first = out->str[start];
    if (first == ' ' || first == '#')
        g_string_insert(g_string_erase(out, (gssize)start, 1), (gssize)start,
                        first == ' ' ? "\\x20" : "\\x23");
}

static void write_thread(const Worker *worker, Shown shown, bool pads_comm, GString *out)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_COMM) {
        size_t start = out->len;
        const char *comm = worker->stacks.thread.comm;
        comm_write(pads_comm || (comm && *comm) ? comm : NULL, sample->tid, out);
        if (!pads_comm)
            disguise_first_character(out, start);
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

/* Who, where and when: the start of every line. */
static void write_occasion(const Script *script, const Worker *worker, Shown shown, bool pads_comm,
                           GString *out)
{
    write_thread(worker, shown, pads_comm, out);
    if (shown & SHOW_CPU) {
        text_char(out, '[');
        text_zero_padded(out, (u64)MAX(worker->sample.cpu, 0), 3);
        text_add(out, "] ");
    }
    if (shown & SHOW_MISC) {
        size_t start = out->len;
        misc_text_write(&worker->delivery->record, out);
        text_align(out, start, -6);
    }
    if (shown & SHOW_TIME) {
        text_time(out, worker->sample.time, ID_WIDTH, script->layout->nanoseconds);
        text_add(out, ": ");
    }
}

static void write_frame(const Desk *desk, Frame frame, Shown shown, FrameForm form)
{
    Bytes text = frame_texts_get(desk->frame_texts, frame, shown & NAME_FIELDS, form)->text;
    text_bytes(desk->out, text.data, text.size);
}

static bool is_page_fault(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void write_memory_access(const Desk *desk, Worker *worker, Shown shown)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_ADDR) {
        text_hex(desk->out, sample->address, WORD_WIDTH);
        if (is_page_fault(&worker->event->attr))
            write_frame(desk, stack_reader_frame_anywhere(&worker->stacks, sample->address),
                        shown & ~SHOW_SRCLINE, FRAME_AS_NAME);
    }
    if (shown & SHOW_DATA_SRC)
        data_source_text_write(sample->data_source, desk->out);
    if (shown & SHOW_WEIGHT)
        text_unsigned(desk->out, sample->weight, WORD_WIDTH);
    if (shown & SHOW_INS_LAT)
        text_unsigned(desk->out, sample->instruction_latency, WORD_WIDTH);
    if (shown & SHOW_RETIRE_LAT)
        text_unsigned(desk->out, sample->retire_latency, WORD_WIDTH);
}

static void write_place(const Desk *desk, Worker *worker, const EventLayout *layout)
{
    if (!layout->shows_stack) {
        text_char(desk->out, ' ');
        text_hex(desk->out, worker->sample.ip, WORD_WIDTH);
        write_frame(desk, worker_sample_frame(worker), layout->shown, FRAME_AS_NAME);
        return;
    }
    text_char(desk->out, '\n');
    Stack stack = worker_recorded_stack(worker, desk->frames, NULL);
    worker->stats.cut_stacks += stack.cut != CUT_NONE;
    for (u32 i = 0; i < stack.depth; i++)
        write_frame(desk, stack.frames[i], layout->shown, FRAME_AS_STACK_LINES);
}

static bool shows_branch_names(Shown shown)
{
    return shown & SHOW_BRSTACKSYM && !(shown & SHOW_BRSTACK);
}

static void write_branch_end(const Desk *desk, Worker *worker, u64 address, Shown shown)
{
    Frame frame = stack_reader_frame_anywhere(&worker->stacks, address);
    const Binary *binary = catalog_binary(worker->session->catalog, frame.binary);
    if (shows_branch_names(shown)) {
        Bytes name =
            frame_texts_get(desk->frame_texts, frame, SHOW_SYM | SHOW_SYMOFF, FRAME_AS_NAME)->text;
        text_bytes(desk->out, name.data + 1, name.size - 1);
    } else {
        text_add(desk->out, "0x");
        text_hex(desk->out, shown & SHOW_BRSTACK ? address : frame.offset - binary->identity.start,
                 0);
    }
    if (shown & SHOW_DSO)
        g_string_append_printf(desk->out, "(%s)", binary->long_name);
}

static void write_branches(const Desk *desk, Worker *worker, Shown shown)
{
    for (u32 i = 0; i < sample_branch_count(&worker->sample); i++) {
        Branch branch = sample_branch(&worker->sample, i);
        if (!i || !shows_branch_names(shown))
            text_char(desk->out, ' ');
        write_branch_end(desk, worker, branch.from, shown);
        text_char(desk->out, '/');
        write_branch_end(desk, worker, branch.to, shown);
        branch_flags_text_write(&branch, desk->out);
        text_char(desk->out, ' ');
    }
}

static void write_hardware_state(const Desk *desk, Worker *worker, Shown shown)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_IREGS)
        registers_text_write(&sample->interrupt_registers, worker->stacks.arch[0], desk->out);
    if (shown & SHOW_UREGS)
        registers_text_write(&sample->user_registers, worker->stacks.arch[0], desk->out);
    if (shown & BRANCH_FIELDS)
        write_branches(desk, worker, shown);
    if (shown & SHOW_PHYS_ADDR)
        text_hex(desk->out, sample->physical_address, WORD_WIDTH);
    if (shown & SHOW_DATA_PAGE_SIZE)
        page_size_text_write(sample->data_page_size, g_string_append_c(desk->out, ' '));
    if (shown & SHOW_CODE_PAGE_SIZE)
        page_size_text_write(sample->code_page_size, g_string_append_c(desk->out, ' '));
}

static void write_sample(const Script *script, const Desk *desk, Worker *worker,
                         const EventLayout *layout)
{
    const Shown shown = layout->shown;
    const Tracepoint *tracepoint =
        session_tracepoint(script->session, worker->delivery->event->index);
    GString *out = desk->out;
    /* Tools that fold stacks tell a sample's first line by its not being indented. */
    write_occasion(script, worker, shown, !layout->shows_stack, out);
    if (shown & SHOW_PERIOD) {
        text_unsigned(out, worker->sample.period, 10);
        text_char(out, ' ');
    }
    if (shown & SHOW_EVENT)
        text_add(out, layout->label);
    if (shown & SHOW_TRACE && tracepoint && worker->event == worker->delivery->event)
        tracepoint_print(tracepoint, worker->sample.raw, out);
    write_memory_access(desk, worker, shown);
    if (shown & SHOW_IP)
        write_place(desk, worker, layout);
    write_hardware_state(desk, worker, shown);
    text_char(out, '\n');
}

static void visit(void *context, Worker *worker)
{
    const Script *script = context;
    const Desk *desk = &script->desks[worker->number];
    const EventLayout *layout = &g_array_index(script->events, EventLayout, worker->event->index);
    const Record *record = &worker->delivery->record;
    const Sample *sample = &worker->sample;
    const Filter *filter = script->filter;

    if (record->type == PERF_RECORD_SAMPLE) {
        if (layout->shown && filter_admits_part(filter, worker->event, &worker->sample) &&
            filter_selects_thread(filter, worker->stacks.thread.comm, sample->pid, sample->tid) &&
            (!filter_looks_at_places(filter) ||
             filter_selects_sampled(
                 filter,
                 frame_texts_get(desk->frame_texts, worker_sample_frame(worker), 0, FRAME_AS_NAME)
                     ->location)))
            write_sample(script, desk, worker, layout);
    } else if (record->type < RECORD_TYPE_COUNT && script->layout->shown_records[record->type]) {
        /* What was there before the recording began has no time or CPU, and bears on all of it. */
        if (sample->time && !filter_admits(filter, sample))
            return;
        if (record->type < RECORD_ATTR)
            write_occasion(script, worker, layout->shown, !layout->shows_stack, desk->out);
        record_text_write_for_script(record, desk->out);
    }
}

static bool flush(void *context, Worker *worker)
{
    const Script *script = context;
    return terminal_write(script->terminal, script->desks[worker->number].out);
}

static void event_layout_clear(void *layout)
{
    g_free(((EventLayout *)layout)->label);
}

void script_text_write(Session *session, const ScriptLayout *layout, const Filter *filter,
                       Terminal *terminal)
{
    const unsigned workers = pool_size(session->pool);
    g_autoptr(GArray) events = ARRAY_OF(EventLayout);
    g_array_set_clear_func(events, event_layout_clear);
    g_auto(TextStore) store;
    text_store_init(&store);
    g_autofree Desk *desks = g_new(Desk, workers);
    for (unsigned i = 0; i < workers; i++)
        desks[i] = (Desk){g_string_new(NULL),
                          frame_texts_new(session->catalog, layout->full_source_path, &store),
                          g_new(Frame, STACK_CAPACITY)};

    Script script = {session, layout, filter, terminal, events, desks};
    bool shows_other_records = memchr(layout->shown_records, true, sizeof layout->shown_records);
    drive_ordered(session,
                  &(Visitor){&script, visit, flush, shows_other_records, .prepare = prepare});

    for (unsigned i = 0; i < workers; i++) {
        g_string_free(desks[i].out, true);
        frame_texts_free(desks[i].frame_texts);
        g_free(desks[i].frames);
    }
}
