#include "commands/script/languages/perl_messages.h"

#include "base/text.h"
#include "events/tracepoint/trace_symbolic.h"
#include "fields/place_text.h"

enum { KIND_READY, KIND_EVENT, KIND_FRAME, KIND_FIRST_SAMPLE };

/* The start of perf 6.1's struct perf_sample, which process_event unpacks. Pointers follow there.
 */
typedef struct {
    u64 ip;
    i32 pid, tid;
    u64 time, address, id, stream_id, period, weight, transaction, instructions, cycles;
    i32 cpu;
    u32 raw_size;
    u64 data_source, physical_address, data_page_size, code_page_size, cgroup;
} PerfSample;

static void pack_u32(GString *out, u32 value)
{
    text_bytes(out, &value, sizeof value);
}

static void pack_u64(GString *out, u64 value)
{
    text_bytes(out, &value, sizeof value);
}

static void pack_bytes(GString *out, Bytes bytes)
{
    pack_u32(out, (u32)bytes.size);
    if (bytes.size)
        text_bytes(out, bytes.data, bytes.size);
}

/* Leaves room for the length of what is written until end_counted. */
static size_t begin_counted(GString *out)
{
    pack_u32(out, 0);
    return out->len;
}

static void end_counted(GString *out, size_t start)
{
    const u32 length = (u32)(out->len - start);
    memcpy(out->str + start - sizeof length, &length, sizeof length);
}

static void pack_text(GString *out, const char *untrusted)
{
    const size_t start = begin_counted(out);
    text_untrusted(out, untrusted ?: "");
    end_counted(out, start);
}

static size_t begin_message(GString *out, u32 kind)
{
    const size_t start = begin_counted(out);
    pack_u32(out, GUINT32_TO_BE(kind));
    return start;
}

static char field_type(const TraceField *field)
{
    if (trace_field_is_number(field))
        return field->is_signed ? 'q' : 'Q';
    return field->is_string ? 's' : 'a';
}

static void describe_tracepoint(const Tracepoint *tracepoint, GString *out)
{
    pack_text(out, tracepoint->name);
    pack_u32(out, tracepoint->fields->len);
    FOR_EACH(TraceField, field, tracepoint->fields) {
        pack_text(out, field->name);
        text_char(out, field_type(field));
    }
    g_autoptr(GArray) tables = trace_symbolic_of(tracepoint);
    pack_u32(out, tables->len);
    FOR_EACH(TraceSymbolic, table, tables) {
        pack_text(out, table->field);
        text_char(out, table->separator ? 1 : 0);
        pack_text(out, table->separator);
        const size_t words = begin_counted(out);
        FOR_EACH(TraceSymbol, word, table->words) {
            pack_text(out, word->value);
            pack_text(out, word->word);
        }
        end_counted(out, words);
    }
}

static void write_events(const Session *session, GString *out)
{
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const size_t start = begin_message(out, KIND_EVENT);
        pack_u32(out, event->index);
        /* Scripts unpack members at fixed places, whether or not they are in use. */
        Attr attr = attr_encode(&event->attr);
        attr.size = event->attr.size;
        pack_bytes(out, bytes_of(&attr, sizeof attr));
        const Tracepoint *tracepoint = session_tracepoint(session, event->index);
        const size_t description = begin_counted(out);
        if (tracepoint)
            describe_tracepoint(tracepoint, out);
        end_counted(out, description);
        end_counted(out, start);
    }
}

static void write_opening(const Session *session, GString *out)
{
    write_events(session, out);
    end_counted(out, begin_message(out, KIND_READY));
}

static void write_frame(const ScriptFrame *frame, GString *out)
{
    const size_t start = begin_message(out, KIND_FRAME);
    pack_u64(out, frame->key);
    pack_text(out, frame->binary);
    pack_u64(out, frame->start);
    pack_u64(out, frame->start + frame->size);
    pack_u32(out, (u32)frame->binding);
    for (u32 i = 0; i < frame->functions->len; i++)
        pack_text(out, frame->functions->pdata[i]);
    end_counted(out, start);
}

static void pack_field(GString *out, const TraceField *field, Bytes raw)
{
    if (trace_field_is_number(field)) {
        pack_u64(out, trace_field_number(field, raw));
    } else if (field->is_string && script_field_is_text(field, raw)) {
        const size_t start = begin_counted(out);
        trace_field_print(field, raw, out);
        end_counted(out, start);
    } else {
        /* perf reads any other array as one number, which is 0 unless it has a number's size. */
        if (!field->is_string)
            pack_u64(out, trace_field_number(&(TraceField){.offset = field->offset,
                                                           .size = field->size,
                                                           .swap = field->swap},
                                             raw));
        pack_bytes(out, trace_field_bytes(field, raw));
    }
}

/* The header is in this machine's byte order, and the rest as recorded. */
static void pack_record(GString *out, const Record *record)
{
    const struct perf_event_header header = {
        .type = record->type, .misc = record->misc, .size = record->size};
    pack_u32(out, record->size);
    text_bytes(out, &header, sizeof header);
    text_bytes(out, record->bytes + sizeof header, record->size - sizeof header);
}

static void pack_perf_sample(GString *out, const Worker *worker)
{
    const u64 before_stream_id = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID;
    const u64 no_data_source = PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
                               PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);
    const u64 type = worker->current->event->attr.sample_type;
    const Sample *sample = &worker->sample;
    const PerfSample packed = {
        .ip = sample->ip,
        .pid = sample->pid,
        .tid = sample->tid,
        .time = type & PERF_SAMPLE_TIME ? sample->time : UINT64_MAX,
        .address = sample->address,
        .id = type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? sample->id : UINT64_MAX,
        .stream_id = type & PERF_SAMPLE_STREAM_ID
                         ? record_word(&worker->current->record,
                                       __builtin_popcountll(type & before_stream_id))
                         : UINT64_MAX,
        .period = sample->period,
        .weight = sample->weight,
        .transaction = sample->transaction,
        .cpu = sample->cpu,
        .raw_size = (u32)sample->raw.size,
        .data_source = type & PERF_SAMPLE_DATA_SRC ? sample->data_source : no_data_source,
        .physical_address = sample->physical_address,
        .data_page_size = sample->data_page_size,
        .code_page_size = sample->code_page_size,
        .cgroup = sample->cgroup,
    };
    pack_bytes(out, bytes_of(&packed, sizeof packed));
}

/* A byte for each thing that Perf::Trace::Context tells, and a bit that keeps it from being 0. */
static u32 context_of(const CommonFields *common, Bytes raw)
{
    const u8 flags = (u8)trace_field_number(&common->flags, raw),
             preempt_count = (u8)trace_field_number(&common->preempt_count, raw),
             locks = (u8)trace_field_number(&common->lock_depth, raw);
    return flags | (u32)preempt_count << 8 | (u32)locks << 16 | 1U << 24;
}

static void write_sample(ScriptWriter *writer, Worker *worker, G_GNUC_UNUSED u64 frame_key)
{
    const Sample *sample = &worker->sample;
    const Tracepoint *tracepoint = script_sample_tracepoint(worker);
    const CommonFields *common = &g_array_index(writer->common, CommonFields, worker->event->index);
    GString *out = &worker->out;
    const size_t start = begin_message(out, KIND_FIRST_SAMPLE + worker->event->index);
    const size_t offset_at = out->len;
    pack_u32(out, 0);
    pack_u32(out, tracepoint ? context_of(common, sample->raw) : 0);
    if (tracepoint) {
        pack_u32(out, (u32)sample->cpu);
        pack_u64(out, sample->time / NS_PER_SECOND);
        pack_u32(out, (u32)(sample->time % NS_PER_SECOND));
        pack_u32(out, (u32)trace_field_number(&common->pid, sample->raw));
        comm_write(worker->stacks.thread.comm, sample->tid, out);
        text_char(out, '\0');
        FOR_EACH(TraceField, field, tracepoint->fields)
            pack_field(out, field, sample->raw);
    }
    const u32 offset = GUINT32_TO_BE((u32)(out->len - start));
    memcpy(out->str + offset_at, &offset, sizeof offset);
    /* Only a tracepoint's handler gets a call chain. */
    const u32 depth = tracepoint ? script_writer_chain(writer, worker) : 0;
    pack_bytes(out, bytes_of(writer->chain, depth * sizeof *writer->chain));
    pack_record(out, &worker->current->record);
    pack_perf_sample(out, worker);
    pack_bytes(out, sample->raw);
    end_counted(out, start);
}

static void enclose(GString *messages)
{
    const u32 length = (u32)messages->len;
    g_string_prepend_len(messages, (const char *)&length, sizeof length);
}

const ScriptEncoding perl_encoding = {
    .write_opening = write_opening,
    .write_events = write_events,
    .write_frame = write_frame,
    .write_sample = write_sample,
    .enclose = enclose,
};
