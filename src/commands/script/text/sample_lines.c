#include "commands/script/text/sample_lines.h"

#include "commands/script/sample_facts.h"
#include "commands/script/text/block_text.h"
#include "commands/script/text/branch_text.h"
#include "ui/recording/sample_text.h"
#include "ui/recording/synthesized_text.h"

enum { WORD_WIDTH = 16 };

static void write_frame(const LineWriter *writer, Worker *worker, Frame frame, ScriptParts shown,
                        FrameForm form)
{
    Bytes text = frame_texts_get(writer->frame_texts, frame, shown & NAME_FIELDS, form).text;
    text_bytes(&worker->out, text.data, text.size);
}

static void write_memory_access(const LineWriter *writer, Worker *worker, ScriptParts shown)
{
    const Sample *sample = &worker->sample;
    if (shown & SHOW_ADDR) {
        text_hex(&worker->out, sample->address, WORD_WIDTH);
        if (attr_is_page_fault(&worker->event->attr))
            write_frame(writer, worker, worker_address_frame(worker), shown & ~SHOW_SRCLINE,
                        FRAME_AS_NAME);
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

static bool is_last_frame(const LineWriter *writer, Frame frame)
{
    const Location *location =
        frame_texts_get(writer->frame_texts, frame, 0, FRAME_AS_NAME).location;
    for (const Scope *scope = location->scopes; scope < location->scopes + location->depth; scope++)
        if (scope->symbol &&
            g_hash_table_contains(writer->last_frames->symbols, scope->symbol->name))
            return true;
    return filter_selects_sampled(writer->last_frames, location);
}

static void write_stack(const LineWriter *writer, Worker *worker, Stack stack, ScriptParts shown)
{
    for (u32 i = 0; writer->last_frames && i < stack.depth; i++)
        if (is_last_frame(writer, stack.frames[i]))
            stack.depth = i + 1;
    text_char(&worker->out, '\n');
    frame_texts_write_stack(writer->frame_texts, &stack, shown & NAME_FIELDS, &worker->out);
}

/* The cookie stands for the user's frames, which a later record has. */
static void write_unmerged_stack(const LineWriter *writer, Worker *worker, ScriptParts shown)
{
    const Words chain = worker->sample.chain;
    const TimedRecord *merged = worker->current;
    TimedRecord alone = *merged;
    alone.user_chain = (Words){0};
    worker->current = &alone;
    write_stack(writer, worker, worker_recorded_stack(worker, writer->frames, NULL), shown);
    worker->current = merged;
    g_string_append_printf(&worker->out, "\t%16" PRIx64 "%s%s\n", words_at(chain, chain.count - 1),
                           shown & SHOW_SYM ? " (cookie)" : "",
                           shown & SHOW_DSO ? " ([unknown])" : "");
}

static bool ends_in_cookie(Words chain)
{
    return chain.count >= 2 && words_at(chain, chain.count - 2) == CONTEXT_USER_DEFERRED;
}

static void write_place(const LineWriter *writer, Worker *worker, const EventLayout *layout)
{
    if (!layout->shows_stack) {
        text_char(&worker->out, ' ');
        text_hex(&worker->out, worker->sample.ip, WORD_WIDTH);
        write_frame(writer, worker, worker_sample_frame(worker), layout->shown, FRAME_AS_NAME);
        return;
    }
    if (writer->layout->merges_chains == CHOICE_NO && ends_in_cookie(worker->sample.chain))
        return write_unmerged_stack(writer, worker, layout->shown);
    const Stack stack = worker_recorded_stack(worker, writer->frames, NULL);
    worker_count_cut(worker, &stack);
    write_stack(writer, worker, stack, layout->shown);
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

static void write_bpf_output(Bytes raw, GString *out)
{
    enum { PER_LINE = 8, LABEL_WIDTH = 17 };
    for (size_t at = 0; at < raw.size; at += PER_LINE) {
        const Bytes line = bytes_of(raw.data + at, MIN(raw.size - at, PER_LINE));
        g_string_append_printf(out, "\n%*s %04zx:", LABEL_WIDTH, at ? "" : "BPF output:", at);
        for (size_t i = 0; i < line.size; i++)
            g_string_append_printf(out, " %02x", line.data[i]);
        text_repeat(out, ' ', 2 + 3 * (i64)(PER_LINE - line.size));
        for (size_t i = 0; i < line.size; i++)
            text_char(out, g_ascii_isprint(line.data[i]) ? (char)line.data[i] : '.');
    }
    size_t length = 0, zeros = 0;
    while (length < raw.size && g_ascii_isprint(raw.data[length]))
        length++;
    while (length + zeros < raw.size && !raw.data[length + zeros])
        zeros++;
    if (length && zeros && length + zeros == raw.size)
        g_string_append_printf(out, "\n%*s \"%s\"", LABEL_WIDTH, "BPF string:", raw.data);
    text_char(out, '\n');
}

/* What takes lines of its own, after the sample's. */
static void write_further_lines(const LineWriter *writer, Worker *worker, ScriptParts shown)
{
    if (shown & BLOCK_FIELDS)
        block_text_write(writer->instruction_texts, worker, shown, writer->layout->most_blocks);
    if (shown & SHOW_BPF_OUTPUT && attr_is_bpf_output(&worker->event->attr) &&
        !event_wait_kind(worker->event))
        write_bpf_output(worker->sample.raw, &worker->out);
    text_char(&worker->out, '\n');
    if (shown & SHOW_SRCCODE)
        source_line_write(writer->history, worker);
    if (shown & SHOW_METRIC)
        group_metric_write(writer->history, worker);
}

void sample_lines_write(LineWriter *writer, Worker *worker, const EventLayout *layout)
{
    const ScriptParts shown = layout->shown;
    const Tracepoint *tracepoint =
        session_tracepoint(worker->session, worker->current->event->index);
    const Attr *attr = &worker->event->attr;
    const bool swap = worker->current->record.swap;
    const FlowDetail detail = flow_detail_of(attr, &worker->sample, swap);
    GString *out = &worker->out;
    if (shown & (SHOW_MACHINE_PID | SHOW_VCPU))
        guest_text_write(writer->history, worker, shown);
    line_start_write(&writer->starts, worker, layout);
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
    if (shown & SHOW_CGROUP)
        text_add(g_string_append_c(&worker->out, ' '),
                 model_cgroup_path(worker->session->model, worker->sample.cgroup) ?: "[unknown]");
    if (shown & SHOW_IP)
        write_place(writer, worker, layout);
    if (shown & SHOW_ADDR && layout->is_of_branches)
        write_branch_target(writer, worker, shown);
    write_hardware_state(writer, worker, shown);
    if (shown & INSTRUCTION_FIELDS)
        write_instruction(writer, worker, shown, detail.size);
    write_numbers(layout->at_end, &worker->sample, out);
    write_further_lines(writer, worker, shown);
}

void deferred_chain_write(LineWriter *writer, Worker *worker, const EventLayout *layout)
{
    DeferredRecord deferred;
    if (!record_decode_deferred(&worker->current->record, &deferred))
        return;
    line_start_write(&writer->starts, worker, layout);
    g_string_append_printf(&worker->out, "DEFERRED CALLCHAIN [cookie: %" PRIx64 "]",
                           deferred.cookie);
    if (layout->shows_stack) {
        const Sample chain = {.misc = PERF_RECORD_MISC_USER, .chain = deferred.chain};
        Stack stack = {.frames = writer->frames, .limit = STACK_CAPACITY};
        stack_reader_read(&worker->stacks, &(Attr){0}, &chain, (Words){0}, &stack);
        write_stack(writer, worker, stack, layout->shown);
    }
    text_char(&worker->out, '\n');
}
