#include "commands/script/script_messages.h"

#include "commands/script/script_events.h"
#include "engine/driver.h"
#include "fields/place_text.h"
#include "symbols/symbol_table.h"
#include "ui/json_text.h"
#include "ui/recording/sample_text.h"

#include <elf.h>

enum { COMMON_FIELDS = 3 };

typedef struct {
    const Location *location;
    u64 key;
} ToldFrame;

/* What each worker writes with. New frames are sent before the samples that use them. */
typedef struct {
    GString *out, *frames_out, *scratch;
    InternTable *frames, *comms;
    Arena arena;
    Frame stack[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
} Desk;

typedef struct {
    TraceField fields[COMMON_FIELDS];
} CommonFields;

typedef struct {
    Session *session;
    const Filter *filter;
    Choice inlines;
    Terminal *pipe;
    Desk *desks;
    GArray *common; /* by event */
} Messenger;

static bool send_line(Terminal *pipe, GString *messages)
{
    if (messages->len)
        text_add(g_string_prepend_c(messages, '['), "]\n");
    return terminal_write(pipe, messages);
}

/* Takes what was written to the desk's scratch. */
static void write_scratch(Desk *desk)
{
    json_text_value(desk->out, json_stringn(desk->scratch->str, desk->scratch->len));
    g_string_truncate(desk->scratch, 0);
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

static void describe_frame(const ToldFrame *told, Frame frame, bool inlines, GString *out)
{
    const Location *location = told->location;
    const Symbol *function = location_function(location);
    const BuildId id = location->binary->identity.build_id;
    json_text_add(out, "[\"frame\"");
    json_text_count(out, told->key);
    json_text_value(out, frame.binary ? json_string(location->binary->long_name) : json_null());
    json_text_hex(out, (Bytes){id.bytes, id.size});
    json_text_count(out, function ? function->start : 0);
    json_text_count(out, function ? function->size : 0);
    json_text_value(out, binding_of(location));
    json_text_count(out, function ? place_symbol_offset(&(Place){frame, location}) : 0);
    json_text_add(out, "[");
    for (u32 level = inlines ? 0 : location->depth - 1; level < location->depth; level++) {
        const Symbol *symbol =
            inlines ? location->scopes[level].symbol : location_sampled_function(location);
        json_text_value(out, symbol ? json_string(symbol->name) : json_null());
    }
    text_add(out, "]]");
}

static const ToldFrame *tell_frame(Desk *desk, const Worker *worker, Frame frame, bool inlines)
{
    const struct {
        Frame frame;
        u64 inlines;
    } key = {frame, inlines};
    ToldFrame *told = intern(desk->frames, &key, sizeof key);
    if (G_UNLIKELY(!told->location)) {
        *told = (ToldFrame){frame_locate(&frame, worker->session->catalog),
                            (u64)intern_values(desk->frames)->len * MOST_THREADS + worker->number};
        describe_frame(told, frame, inlines, desk->frames_out);
    }
    return told;
}

static void write_comm(Desk *desk, const Worker *worker)
{
    comm_write(worker->stacks.thread.comm, worker->sample.tid, desk->scratch);
    const char **json = intern(desk->comms, desk->scratch->str, desk->scratch->len);
    if (*json) {
        json_text_add(desk->out, *json);
        g_string_truncate(desk->scratch, 0);
        return;
    }
    const size_t start = desk->out->len + strlen(",");
    write_scratch(desk);
    *json = arena_string(&desk->arena, desk->out->str + start, desk->out->len - start);
}

static void write_chain(const Messenger *messenger, Desk *desk, Worker *worker)
{
    const Attr *attr = &worker->delivery->event->attr;
    const bool inlines = choice_or(messenger->inlines, attr_copies_stacks(attr));
    const Stack stack = attr_has_stacks(attr)
                            ? worker_recorded_stack(worker, desk->stack, desk->addresses)
                            : (Stack){0};
    worker->stats.cut_stacks += stack.cut != CUT_NONE;
    json_text_add(desk->out, "[");
    for (u32 i = 0; i < stack.depth; i++) {
        json_text_count(desk->out, stack.addresses[i]);
        json_text_count(desk->out, tell_frame(desk, worker, stack.frames[i], inlines)->key);
    }
    text_char(desk->out, ']');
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

static void write_field(Desk *desk, const TraceField *field, Bytes raw)
{
    if (trace_field_is_number(field) && field->is_signed) {
        json_text_number(desk->out, (i64)trace_field_number(field, raw));
    } else if (trace_field_is_number(field) || !field->name) {
        json_text_count(desk->out, trace_field_number(field, raw));
    } else if (field->is_text || (field->is_string && is_only_text(field, raw))) {
        trace_field_print(field, raw, desk->scratch);
        write_scratch(desk);
    } else {
        const Bytes bytes = trace_field_bytes(field, raw);
        json_text_add(desk->out, "[");
        for (size_t i = 0; i < bytes.size; i++)
            json_text_count(desk->out, bytes.data[i]);
        text_char(desk->out, ']');
    }
}

static void write_fields(const Messenger *messenger, Desk *desk, const Worker *worker)
{
    const u32 event = worker->event->index;
    const Tracepoint *tracepoint = session_tracepoint(messenger->session, event);
    json_text_add(desk->out, "[");
    if (tracepoint && worker->event == worker->delivery->event) {
        for (size_t i = 0; i < COMMON_FIELDS; i++)
            write_field(desk, &g_array_index(messenger->common, CommonFields, event).fields[i],
                        worker->sample.raw);
        FOR_EACH(TraceField, field, tracepoint->fields)
            write_field(desk, field, worker->sample.raw);
    }
    text_char(desk->out, ']');
}

static void write_branches(Desk *desk, Worker *worker)
{
    JSON_COLUMN(desk->out, "branches", i, sample_branch_count(&worker->sample)) {
        const Branch branch = sample_branch(&worker->sample, (u32)i);
        const u64 members[] = {
            branch.from,
            branch.to,
            tell_frame(desk, worker, stack_reader_frame_anywhere(&worker->stacks, branch.from),
                       false)
                ->key,
            tell_frame(desk, worker, stack_reader_frame_anywhere(&worker->stacks, branch.to), false)
                ->key,
            branch.cycles,
            branch.mispredicted,
            branch.predicted,
            branch.in_transaction,
            branch.aborted};
        json_text_add(desk->out, "[");
        for (size_t member = 0; member < G_N_ELEMENTS(members); member++)
            json_text_count(desk->out, members[member]);
        text_char(desk->out, ']');
    }
}

static void write_registers(Desk *desk, const Worker *worker, const char *key,
                            const SampleRegisters *registers)
{
    if (!registers->values.count)
        return;
    json_text_add(desk->out, key);
    registers_text_write(registers, worker->stacks.arch[0], desk->scratch);
    write_scratch(desk);
}

/* What most samples lack. */
static void write_rest(Desk *desk, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const struct {
        const char *key;
        u64 value;
    } numbers[] = {{"\"id\":", sample->id},
                   {"\"addr\":", sample->address},
                   {"\"phys_addr\":", sample->physical_address},
                   {"\"weight\":", sample->weight},
                   {"\"transaction\":", sample->transaction},
                   {"\"datasrc\":", sample->data_source}};
    json_text_add(desk->out, "{");
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (numbers[i].value) {
            json_text_add(desk->out, numbers[i].key);
            json_text_count(desk->out, numbers[i].value);
        }
    }
    if (sample->data_source) {
        json_text_add(desk->out, "\"datasrc_decode\":");
        data_source_text_write(sample->data_source, desk->scratch);
        g_string_erase(desk->scratch, 0, (gssize)strspn(desk->scratch->str, " "));
        write_scratch(desk);
    }
    write_registers(desk, worker, "\"iregs\":", &sample->interrupt_registers);
    write_registers(desk, worker, "\"uregs\":", &sample->user_registers);
    if (sample_branch_count(sample))
        write_branches(desk, worker);
    if (sample->counters.count) {
        JSON_COLUMN(desk->out, "values", i, sample_counter_count(sample, worker->delivery->event)) {
            const CounterValue counter = sample_counter(sample, worker->delivery->event, (u32)i);
            json_text_separate(desk->out);
            g_string_append_printf(desk->out, "[%" PRIu64 ",%" PRIu64 "]", counter.id,
                                   counter.value);
        }
    }
    text_char(desk->out, '}');
}

static void write_sample(const Messenger *messenger, Desk *desk, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const ToldFrame *own = tell_frame(desk, worker, worker_sample_frame(worker), false);
    if (!filter_selects_sampled(messenger->filter, own->location))
        return;
    GString *out = desk->out;
    json_text_add(out, "[\"sample\"");
    json_text_count(out, worker->event->index);
    write_comm(desk, worker);
    json_text_number(out, sample->pid);
    json_text_number(out, sample->tid);
    json_text_number(out, sample->cpu);
    json_text_count(out, sample->time);
    json_text_count(out, sample->ip);
    json_text_count(out, sample->period);
    json_text_count(out, record_cpu_mode(&worker->delivery->record));
    json_text_count(out, own->key);
    write_chain(messenger, desk, worker);
    write_fields(messenger, desk, worker);
    json_text_hex(out, sample->raw);
    write_rest(desk, worker);
    text_char(out, ']');
}

static void write_other(const Worker *worker, GString *out)
{
    const Record *record = &worker->delivery->record;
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
    const Messenger *messenger = context;
    const Sample *sample = &worker->sample;
    Desk *desk = &messenger->desks[worker->number];
    const bool is_sample = worker->delivery->record.type == PERF_RECORD_SAMPLE;
    if (!(is_sample ? filter_admits_part(messenger->filter, worker->event, &worker->sample)
                    : filter_admits(messenger->filter, sample)) ||
        !filter_selects_thread(messenger->filter, worker->stacks.thread.comm, sample->pid,
                               sample->tid))
        return;
    if (is_sample)
        write_sample(messenger, desk, worker);
    else
        write_other(worker, desk->out);
}

static bool flush(void *context, Worker *worker)
{
    const Messenger *messenger = context;
    const Desk *desk = &messenger->desks[worker->number];
    return send_line(messenger->pipe, desk->frames_out) && send_line(messenger->pipe, desk->out);
}

static void prepare(void *context)
{
    static const char *const names[COMMON_FIELDS] = {"common_pid", "common_flags",
                                                     "common_preempt_count"};
    const Messenger *messenger = context;
    const Session *session = messenger->session;
    Detail detail = DETAIL_SYMBOLS | messenger->filter->detail;
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Tracepoint *tracepoint = session_tracepoint(session, event->index);
        CommonFields *common = ARRAY_SLOT(CommonFields, messenger->common, event->index);
        for (size_t i = 0; tracepoint && i < COMMON_FIELDS; i++)
            common->fields[i] = tracepoint_field(tracepoint, names[i]);
        detail |=
            choice_or(messenger->inlines, attr_copies_stacks(&event->attr)) ? DETAIL_INLINES : 0;
    }
    catalog_set_detail(session->catalog, detail);
    g_autoptr(GString) events = g_string_new(NULL);
    script_events_write(session, events);
    send_line(messenger->pipe, events);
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
    g_autofree Desk *desks = g_new0(Desk, workers);
    for (Desk *desk = desks; desk < desks + workers; desk++) {
        desk->out = g_string_new(NULL);
        desk->frames_out = g_string_new(NULL);
        desk->scratch = g_string_new(NULL);
        desk->frames = intern_table_new(sizeof(ToldFrame));
        desk->comms = intern_table_new(sizeof(char *));
    }
    drive_ordered(session,
                  &(Visitor){&(Messenger){session, filter, inlines, pipe, desks, common}, visit,
                             flush, .wants_every_record = true, .prepare = prepare});
    for (Desk *desk = desks; desk < desks + workers; desk++) {
        g_string_free(desk->out, true);
        g_string_free(desk->frames_out, true);
        g_string_free(desk->scratch, true);
        intern_table_free(desk->frames);
        intern_table_free(desk->comms);
        arena_clear(&desk->arena);
    }
}
