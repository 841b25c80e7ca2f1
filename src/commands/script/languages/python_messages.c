#include "commands/script/languages/python_messages.h"

#include "commands/script/languages/python_events.h"
#include "commands/script/languages/python_records.h"
#include "commands/script/sample_facts.h"
#include "fields/field.h"
#include "fields/place_text.h"
#include "ui/json_text.h"
#include "ui/recording/sample_text.h"
#include "ui/recording/synthesized_text.h"

/* Writes the scratch text as a JSON string, and empties it. */
static void write_scratch(ScriptWriter *writer, Worker *worker)
{
    json_text_value(&worker->out, json_stringn(writer->scratch->str, writer->scratch->len));
    g_string_truncate(writer->scratch, 0);
}

static void write_frame(const ScriptFrame *frame, GString *out)
{
    json_text_add(out, "[\"frame\"");
    json_text_count(out, frame->key);
    json_text_value(out, frame->binary ? json_string(frame->binary) : json_null());
    json_text_hex(out, bytes_of(frame->build_id.bytes, frame->build_id.size));
    json_text_count(out, frame->start);
    json_text_count(out, frame->size);
    json_text_value(out, frame->binding < 0 ? json_null() : json_integer(frame->binding));
    json_text_count(out, frame->offset);
    json_text_add(out, "[");
    for (u32 i = 0; i < frame->functions->len; i++) {
        const char *name = frame->functions->pdata[i];
        json_text_value(out, name ? json_string(name) : json_null());
    }
    text_char(out, ']');
    if (frame->line) {
        json_text_value(out, frame->line->file ? json_untrusted(frame->line->file) : json_null());
        json_text_count(out, frame->line->line);
        json_text_hex(out, frame->instruction);
    }
    text_char(out, ']');
}

static void write_comm(ScriptWriter *writer, Worker *worker)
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

static void write_chain(ScriptWriter *writer, Worker *worker)
{
    const u32 depth = script_writer_chain(writer, worker);
    json_text_add(&worker->out, "[");
    for (u32 i = 0; i < depth; i++) {
        json_text_count(&worker->out, writer->chain[i][0]);
        json_text_count(&worker->out, writer->chain[i][1]);
    }
    text_char(&worker->out, ']');
}

static void write_field(ScriptWriter *writer, Worker *worker, const TraceField *field, Bytes raw)
{
    if (trace_field_is_number(field) && field->is_signed) {
        json_text_number(&worker->out, (i64)trace_field_number(field, raw));
    } else if (trace_field_is_number(field) || !field->name) {
        json_text_count(&worker->out, trace_field_number(field, raw));
    } else if (script_field_is_text(field, raw)) {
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

static void write_fields(ScriptWriter *writer, Worker *worker)
{
    const Tracepoint *tracepoint = script_sample_tracepoint(worker);
    const Bytes raw = worker->sample.raw;
    json_text_add(&worker->out, "[");
    if (tracepoint) {
        const CommonFields *common =
            &g_array_index(writer->common, CommonFields, worker->event->index);
        write_field(writer, worker, &common->pid, raw);
        write_field(writer, worker, &common->flags, raw);
        write_field(writer, worker, &common->preempt_count, raw);
        FOR_EACH(TraceField, field, tracepoint->fields)
            write_field(writer, worker, field, raw);
    }
    text_char(&worker->out, ']');
}

static u64 branch_end_key(ScriptWriter *writer, Worker *worker, u64 address)
{
    const Frame frame = stack_reader_frame_anywhere(&worker->stacks, address);
    return script_writer_frame(writer, worker, frame, false)->key;
}

static void write_branches(ScriptWriter *writer, Worker *worker)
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

static void write_registers(ScriptWriter *writer, Worker *worker, const char *key,
                            const SampleRegisters *registers)
{
    if (!registers->values.count)
        return;
    json_text_add(&worker->out, key);
    registers_text_write(registers, worker->stacks.arch[0], writer->scratch);
    write_scratch(writer, worker);
}

static void write_number_member(const char *key, u64 value, GString *out)
{
    json_text_add(out, "\"");
    text_add(out, key);
    text_add(out, "\":");
    json_text_count(out, value);
}

static void write_branch_members(ScriptWriter *writer, Worker *worker)
{
    const FlowDetail detail = worker_flow_detail(worker);
    if (attr_has_named_address(&worker->event->attr))
        write_number_member("addr_frame", branch_end_key(writer, worker, worker->sample.address),
                            &worker->out);
    if (!detail.flags)
        return;
    write_number_member("flags", detail.flags, &worker->out);
    write_number_member("insn_len", detail.size, &worker->out);
    json_text_add(&worker->out, "\"flags_disp\":");
    ip_flags_text_write(detail.flags, writer->scratch);
    g_string_truncate(writer->scratch, strlen(g_strstrip(writer->scratch->str)));
    write_scratch(writer, worker);
}

/* An object of what most samples lack. Numbers that are 0 are left out. */
static void write_rest(ScriptWriter *writer, Worker *worker)
{
    const Sample *sample = &worker->sample;
    json_text_add(&worker->out, "{");
    FOR_EACH_POINTER(Field, field, writer->numbers)
        if (field_read(field, sample))
            write_number_member(field->name, field_read(field, sample), &worker->out);
    if (worker_stream_id(worker) != UINT64_MAX)
        write_number_member("stream_id", worker_stream_id(worker), &worker->out);
    write_branch_members(writer, worker);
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

static void write_sample(ScriptWriter *writer, Worker *worker, u64 frame_key)
{
    const Sample *sample = &worker->sample;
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
    json_text_count(out, frame_key);
    write_chain(writer, worker);
    write_fields(writer, worker);
    json_text_hex(out, sample->raw);
    write_rest(writer, worker);
    text_char(out, ']');
}

static void write_opening(const Session *session, GString *out)
{
    python_syscalls_write(session, out);
    python_events_write(session, out);
    json_text_add(out, "[\"ready\"]");
}

static void write_reply_offer(GString *out)
{
    json_text_value(out, json_pack("[si]", "reply", REPLY_FD));
}

static void enclose(GString *messages)
{
    text_add(g_string_prepend_c(messages, '['), "]\n");
}

const ScriptEncoding python_encoding = {
    .write_opening = write_opening,
    .write_reply_offer = write_reply_offer,
    .write_events = python_events_write,
    .write_frame = write_frame,
    .write_sample = write_sample,
    .write_other = python_record_write,
    .enclose = enclose,
};
