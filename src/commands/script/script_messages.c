#include "commands/script/script_messages.h"

#include "commands/script/script_events.h"
#include "engine/driver.h"
#include "fields/place_text.h"
#include "symbols/symbol_table.h"
#include "ui/json_text.h"
#include "ui/recording/sample_text.h"

#include <elf.h>

enum { COMMON_FIELDS = 3 };

#define FIXED_NUMBERS (SHOW_PID | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_IP | SHOW_PERIOD)

typedef struct {
    const Location *location;
    u64 key;
} SentFrame;

/* Each worker has one. New frames are sent before the samples that use them. */
typedef struct {
    GString *frames_out, *scratch;
    InternTable *frames, *comms;
    Arena arena;
    Frame stack[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
} MessageWriter;

typedef struct {
    TraceField fields[COMMON_FIELDS];
} CommonFields;

typedef struct {
    Session *session;
    const Filter *filter;
    Choice inlines;
    Terminal *pipe;
    MessageWriter *writers;
    GArray *common;     /* CommonFields, by event */
    GPtrArray *numbers; /* Field: those that a sample's message has no fixed place for */
} Sender;

static bool send_line(Terminal *pipe, GString *messages)
{
    if (messages->len)
        text_add(g_string_prepend_c(messages, '['), "]\n");
    return terminal_write(pipe, messages);
}

/* Writes the scratch text as a JSON string, and empties it. */
static void write_scratch(MessageWriter *writer, Worker *worker)
{
    json_text_value(&worker->out, json_stringn(writer->scratch->str, writer->scratch->len));
    g_string_truncate(writer->scratch, 0);
}

static json_t *binding_of(const Location *location)
{
    const Symbol *function = location_function(location);
    if (!function || !binary_is_file(location->binary))
        return json_null();
    return json_integer(function->rank & RANK_LOCAL    ? STB_LOCAL
                        : function->rank & RANK_GLOBAL ? STB_GLOBAL
                                                       : STB_WEAK);
}

static void describe_frame(const SentFrame *sent, Frame frame, bool inlines, GString *out)
{
    const Location *location = sent->location;
    const Symbol *function = location_function(location);
    const BuildId id = location->binary->identity.build_id;
    json_text_add(out, "[\"frame\"");
    json_text_count(out, sent->key);
    json_text_value(out, frame.binary ? json_string(location->binary->long_name) : json_null());
    json_text_hex(out, bytes_of(id.bytes, id.size));
    json_text_count(out, function ? function->start : 0);
    json_text_count(out, function ? function->size : 0);
    json_text_value(out, binding_of(location));
    json_text_count(
        out, function ? place_symbol_offset(&(Place){.frame = frame, .location = location}) : 0);
    json_text_add(out, "[");
    for (u32 level = inlines ? 0 : location->depth - 1; level < location->depth; level++) {
        const Symbol *symbol =
            inlines ? location->scopes[level].symbol : location_sampled_function(location);
        json_text_value(out, symbol ? json_string(symbol->name) : json_null());
    }
    text_add(out, "]]");
}

static const SentFrame *send_frame(MessageWriter *writer, const Worker *worker, Frame frame,
                                   bool inlines)
{
    const struct {
        Frame frame;
        u64 inlines;
    } key = {.frame = frame, .inlines = inlines};
    SentFrame *sent = intern(writer->frames, &key, sizeof key);
    if (G_UNLIKELY(!sent->location)) {
        *sent = (SentFrame){.location = frame_locate(&frame, worker->session->catalog),
                            .key = (u64)intern_values(writer->frames)->len * MOST_THREADS +
                                   worker->number};
        describe_frame(sent, frame, inlines, writer->frames_out);
    }
    return sent;
}

static void write_comm(MessageWriter *writer, Worker *worker)
{
    comm_write(worker->stacks.thread.comm, worker->sample.tid, writer->scratch);
    const char **json = intern(writer->comms, writer->scratch->str, writer->scratch->len);
    if (*json) {
        json_text_add(&worker->out, *json);
        g_string_truncate(writer->scratch, 0);
        return;
    }
    const size_t start = worker->out.len + strlen(",");
    write_scratch(writer, worker);
    *json = arena_string(&writer->arena, worker->out.str + start, worker->out.len - start);
}

static void write_chain(const Sender *sender, MessageWriter *writer, Worker *worker)
{
    const Attr *attr = &worker->current->event->attr;
    const bool inlines = choice_or(sender->inlines, attr_copies_stacks(attr));
    const Stack stack = attr_has_stacks(attr)
                            ? worker_recorded_stack(worker, writer->stack, writer->addresses)
                            : (Stack){0};
    worker->stats.cut_stacks += stack.cut != CUT_NONE;
    json_text_add(&worker->out, "[");
    for (u32 i = 0; i < stack.depth; i++) {
        json_text_count(&worker->out, stack.addresses[i]);
        json_text_count(&worker->out, send_frame(writer, worker, stack.frames[i], inlines)->key);
    }
    text_char(&worker->out, ']');
}

/* As in perf, bytes that are printable up to a final NUL are a string. */
static bool is_only_text(const TraceField *field, Bytes raw)
{
    const Bytes bytes = trace_field_bytes(field, raw);
    const size_t length = trace_field_text(field, raw).size;
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isprint(bytes.data[i]))
            return false;
    return length && length + 1 == bytes.size;
}

static void write_field(MessageWriter *writer, Worker *worker, const TraceField *field, Bytes raw)
{
    if (trace_field_is_number(field) && field->is_signed) {
        json_text_number(&worker->out, (i64)trace_field_number(field, raw));
    } else if (trace_field_is_number(field) || !field->name) {
        json_text_count(&worker->out, trace_field_number(field, raw));
    } else if (field->is_text || (field->is_string && is_only_text(field, raw))) {
        trace_field_print(field, raw, writer->scratch);
        write_scratch(writer, worker);
    } else {
        const Bytes bytes = trace_field_bytes(field, raw);
        json_text_add(&worker->out, "[");
        for (size_t i = 0; i < bytes.size; i++)
            json_text_count(&worker->out, bytes.data[i]);
        text_char(&worker->out, ']');
    }
}

static void write_fields(const Sender *sender, MessageWriter *writer, Worker *worker)
{
    const u32 event = worker->event->index;
    const Tracepoint *tracepoint = session_tracepoint(sender->session, event);
    json_text_add(&worker->out, "[");
    if (tracepoint && worker->event == worker->current->event) {
        for (size_t i = 0; i < COMMON_FIELDS; i++)
            write_field(writer, worker,
                        &g_array_index(sender->common, CommonFields, event).fields[i],
                        worker->sample.raw);
        FOR_EACH(TraceField, field, tracepoint->fields)
            write_field(writer, worker, field, worker->sample.raw);
    }
    text_char(&worker->out, ']');
}

static u64 branch_end_key(MessageWriter *writer, Worker *worker, u64 address)
{
    const Frame frame = stack_reader_frame_anywhere(&worker->stacks, address);
    return send_frame(writer, worker, frame, false)->key;
}

static void write_branches(MessageWriter *writer, Worker *worker)
{
    JSON_COLUMN(&worker->out, "branches", i, sample_branch_count(&worker->sample)) {
        const Branch branch = sample_branch(&worker->sample, (u32)i);
        const u64 from = branch_end_key(writer, worker, branch.from),
                  to = branch_end_key(writer, worker, branch.to);
        const u64 members[] = {branch.from,
                               branch.to,
                               from,
                               to,
                               branch.cycles,
                               branch.mispredicted,
                               branch.predicted,
                               branch.in_transaction,
                               branch.aborted};
        json_text_add(&worker->out, "[");
        for (size_t member = 0; member < G_N_ELEMENTS(members); member++)
            json_text_count(&worker->out, members[member]);
        text_char(&worker->out, ']');
    }
}

static void write_registers(MessageWriter *writer, Worker *worker, const char *key,
                            const SampleRegisters *registers)
{
    if (!registers->values.count)
        return;
    json_text_add(&worker->out, key);
    registers_text_write(registers, worker->stacks.arch[0], writer->scratch);
    write_scratch(writer, worker);
}

/* An object of what most samples lack. Numbers that are 0 are left out. */
static void write_rest(const Sender *sender, MessageWriter *writer, Worker *worker)
{
    const Sample *sample = &worker->sample;
    json_text_add(&worker->out, "{");
    FOR_EACH_POINTER(Field, field, sender->numbers) {
        if (field_read(field, sample)) {
            json_text_add(&worker->out, "\"");
            text_add(&worker->out, field->name);
            text_add(&worker->out, "\":");
            json_text_count(&worker->out, field_read(field, sample));
        }
    }
    if (sample->data_source) {
        json_text_add(&worker->out, "\"datasrc_decode\":");
        data_source_text_write(sample->data_source, writer->scratch);
        g_string_erase(writer->scratch, 0, (gssize)strspn(writer->scratch->str, " "));
        write_scratch(writer, worker);
    }
    write_registers(writer, worker, "\"iregs\":", &sample->interrupt_registers);
    write_registers(writer, worker, "\"uregs\":", &sample->user_registers);
    if (sample_branch_count(sample))
        write_branches(writer, worker);
    if (sample->counters.count) {
        JSON_COLUMN(&worker->out, "values", i,
                    sample_counter_count(sample, worker->current->event)) {
            const CounterValue counter = sample_counter(sample, worker->current->event, (u32)i);
            json_text_separate(&worker->out);
            g_string_append_printf(&worker->out, "[%" PRIu64 ",%" PRIu64 "]", counter.id,
                                   counter.value);
        }
    }
    text_char(&worker->out, '}');
}

static void write_sample(const Sender *sender, MessageWriter *writer, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const SentFrame *own = send_frame(writer, worker, worker_sample_frame(worker), false);
    if (!filter_selects_sampled(sender->filter, own->location))
        return;
    GString *out = &worker->out;
    json_text_add(out, "[\"sample\"");
    json_text_count(out, worker->event->index);
    write_comm(writer, worker);
    json_text_number(out, sample->pid);
    json_text_number(out, sample->tid);
    json_text_number(out, sample->cpu);
    json_text_count(out, sample->time);
    json_text_count(out, sample->ip);
    json_text_count(out, sample->period);
    json_text_count(out, record_cpu_mode(&worker->current->record));
    json_text_count(out, own->key);
    write_chain(sender, writer, worker);
    write_fields(sender, writer, worker);
    json_text_hex(out, sample->raw);
    write_rest(sender, writer, worker);
    text_char(out, ']');
}

static void write_other(const Worker *worker, GString *out)
{
    const Record *record = &worker->current->record;
    const Sample *at = &worker->sample;
    Cursor body = record_body(record);
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        const bool is_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
        const i32 pid = is_wide ? (i32)cursor_u32(&body) : -1,
                  tid = is_wide ? (i32)cursor_u32(&body) : -1;
        json_text_value(out, json_pack("[s o iiiiii bb]", "context_switch", json_count(at->time),
                                       at->cpu, at->pid, at->tid, pid, tid, -1,
                                       record->misc & PERF_RECORD_MISC_SWITCH_OUT,
                                       record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT));
    } else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        const u64 time = cursor_u64(&body), id = cursor_u64(&body), stream = cursor_u64(&body);
        json_text_value(out,
                        json_pack("[s ooo iii]",
                                  record->type == PERF_RECORD_THROTTLE ? "throttle" : "unthrottle",
                                  json_count(time), json_count(id), json_count(stream), at->cpu,
                                  at->pid, at->tid));
    }
}

static void visit(void *context, Worker *worker)
{
    const Sender *sender = context;
    const Sample *sample = &worker->sample;
    MessageWriter *writer = &sender->writers[worker->number];
    const char *comm = worker->stacks.thread.comm;
    if (worker->current->record.type == PERF_RECORD_SAMPLE) {
        if (filter_selects_sample(sender->filter, worker->event, &worker->sample, comm))
            write_sample(sender, writer, worker);
    } else if (filter_admits_trailer(sender->filter, sample) &&
               filter_selects_thread(sender->filter, comm, sample->pid, sample->tid)) {
        write_other(worker, &worker->out);
    }
}

static bool flush(void *context, Worker *worker)
{
    const Sender *sender = context;
    const MessageWriter *writer = &sender->writers[worker->number];
    return send_line(sender->pipe, writer->frames_out) && send_line(sender->pipe, &worker->out);
}

static void prepare(void *context)
{
    static const char *const names[COMMON_FIELDS] = {"common_pid", "common_flags",
                                                     "common_preempt_count"};
    const Sender *sender = context;
    const Session *session = sender->session;
    SymbolDetail detail = DETAIL_SYMBOLS | sender->filter->detail;
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Tracepoint *tracepoint = session_tracepoint(session, event->index);
        CommonFields *common = ARRAY_SLOT(CommonFields, sender->common, event->index);
        for (size_t i = 0; tracepoint && i < COMMON_FIELDS; i++)
            common->fields[i] = tracepoint_field(tracepoint, names[i]);
        detail |= choice_or(sender->inlines, attr_copies_stacks(&event->attr)) ? DETAIL_INLINES : 0;
    }
    catalog_set_detail(session->catalog, detail);
    g_autoptr(GString) events = g_string_new(NULL);
    script_events_write(session, events);
    send_line(sender->pipe, events);
}

void script_messages_open(const Session *session, Terminal *pipe)
{
    g_autoptr(GString) out = g_string_new(NULL);
    script_syscalls_write(session, out);
    script_events_write(session, out);
    json_text_add(out, "[\"ready\"]");
    send_line(pipe, out);
}

void script_messages_write(Session *session, const Filter *filter, Choice inlines, Terminal *pipe)
{
    const unsigned workers = pool_size(session->pool);
    g_autoptr(GArray) common = ARRAY_OF(CommonFields);
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();
    FOR_EACH_FIELD(field)
        if (field_is_number(field) && !(field->part & FIXED_NUMBERS))
            g_ptr_array_add(numbers, (void *)field);
    g_autofree MessageWriter *writers = g_new0(MessageWriter, workers);
    for (MessageWriter *writer = writers; writer < writers + workers; writer++) {
        writer->frames_out = g_string_new(NULL);
        writer->scratch = g_string_new(NULL);
        writer->frames = intern_table_new(sizeof(SentFrame));
        writer->comms = intern_table_new(sizeof(char *));
    }
    Sender sender = {.session = session,
                     .filter = filter,
                     .inlines = inlines,
                     .pipe = pipe,
                     .writers = writers,
                     .common = common,
                     .numbers = numbers};
    drive_ordered(session, &(Visitor){.context = &sender,
                                      .visit = visit,
                                      .flush = flush,
                                      .wants_every_record = true,
                                      .prepare = prepare});
    for (MessageWriter *writer = writers; writer < writers + workers; writer++) {
        g_string_free(writer->frames_out, true);
        g_string_free(writer->scratch, true);
        intern_table_free(writer->frames);
        intern_table_free(writer->comms);
        arena_clear(&writer->arena);
    }
}
