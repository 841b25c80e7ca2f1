#include "ui/recording/dump_text.h"

#include "base/text.h"
#include "engine/driver.h"
#include "fields/place_text.h"
#include "ui/recording/record_counts.h"
#include "ui/recording/record_text.h"
#include "ui/recording/sample_text.h"

enum { BYTES_PER_LINE = 16 };

static void write_bytes(const Record *record, GString *out)
{
    g_string_append_printf(out, ".\n. ... raw event: size %u bytes\n", record->size);
    for (size_t at = 0; at < record->size; at += BYTES_PER_LINE) {
        const size_t count = MIN(record->size - at, BYTES_PER_LINE);
        const u8 *bytes = record->bytes + at;
        g_string_append_printf(out, ".  %04zx: ", at);
        for (size_t i = 0; i < count; i++)
            text_bytes(out,
                       (const char[]){' ', "0123456789abcdef"[bytes[i] >> 4],
                                      "0123456789abcdef"[bytes[i] & 0xf]},
                       3);
        text_repeat(out, ' ', 2 + 3 * (i64)(BYTES_PER_LINE - count));
        for (size_t i = 0; i < count; i++)
            text_char(out, g_ascii_isprint(bytes[i]) ? (char)bytes[i] : '.');
        text_repeat(out, ' ', (i64)(BYTES_PER_LINE - count));
        text_char(out, '\n');
    }
    text_char(out, '\n');
}

static void write_chain(const char *title, Words chain, GString *out)
{
    g_string_append_printf(out, "... %s: nr:%u\n", title, chain.count);
    for (u32 i = 0; i < chain.count; i++)
        g_string_append_printf(out, "..... %2u: %016" PRIx64 "\n", i, words_at(chain, i));
}

static void write_branches(const Sample *sample, GString *out)
{
    g_string_append_printf(out, "... branch stack: nr:%u\n", sample_branch_count(sample));
    for (u32 i = 0; i < sample_branch_count(sample); i++) {
        Branch branch = sample_branch(sample, i);
        g_string_append_printf(
            out, "..... %2u: %016" PRIx64 " -> %016" PRIx64 " %u cycles %c%c%c%c\n", i, branch.from,
            branch.to, branch.cycles, branch.mispredicted ? 'M' : ' ', branch.predicted ? 'P' : ' ',
            branch.aborted ? 'A' : ' ', branch.in_transaction ? 'T' : ' ');
    }
}

static void write_registers(const char *title, const SampleRegisters *registers, const Arch *arch,
                            GString *out)
{
    if (!registers->abi)
        return;
    g_string_append_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s\n", title, registers->mask,
                           registers->abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
    u64 value;
    for (unsigned number = 0; number < 64; number++)
        if (sample_register(registers, number, &value))
            g_string_append_printf(out, ".... %-5s 0x%016" PRIx64 "\n", register_name(arch, number),
                                   value);
}

static void write_numbers(const Sample *sample, u64 type, GString *out)
{
    const struct {
        u64 bit;
        const char *label;
        u64 value;
        bool is_hex;
    } numbers[] = {
        {PERF_SAMPLE_STACK_USER, "... ustack: size ", sample->stack.size, false},
        {PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "... weight: ", sample->weight, false},
        {PERF_SAMPLE_DATA_SRC, " . data_src: 0x", sample->data_source, true},
        {PERF_SAMPLE_PHYS_ADDR, " .. phys_addr: 0x", sample->physical_address, true},
        {PERF_SAMPLE_DATA_PAGE_SIZE, " .. data page size: ", sample->data_page_size, false},
        {PERF_SAMPLE_CODE_PAGE_SIZE, " .. code page size: ", sample->code_page_size, false},
        {PERF_SAMPLE_TRANSACTION, "... transaction: ", sample->transaction, true},
        {PERF_SAMPLE_CGROUP, "... cgroup: ", sample->cgroup, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (!(type & numbers[i].bit))
            continue;
        text_add(out, numbers[i].label);
        (numbers[i].is_hex ? text_hex : text_unsigned)(out, numbers[i].value, 0);
        text_char(out, '\n');
    }
}

static void write_sample(Worker *worker, GString *out)
{
    const Sample *sample = &worker->sample;
    const u64 type = worker->event->attr.sample_type;
    g_string_append_printf(out,
                           "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
                           " addr: %#" PRIx64 "\n",
                           sample->misc, sample->pid, sample->tid, sample->ip, sample->period,
                           sample->address);
    if (type & PERF_SAMPLE_CALLCHAIN)
        write_chain("FP chain", sample->chain, out);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        write_branches(sample, out);
    write_registers("user", &sample->user_registers, worker->stacks.arch[0], out);
    write_registers("intr", &sample->interrupt_registers, worker->stacks.arch[0], out);
    write_numbers(sample, type, out);
    for (u32 i = 0; i < sample_counter_count(sample, worker->event); i++) {
        CounterValue counter = sample_counter(sample, worker->event, i);
        g_string_append_printf(out, "%s..... id %016" PRIx64 ", value %016" PRIx64 "\n",
                               i ? "" : "... sample_read:\n", counter.id, counter.value);
    }
    text_add(out, " ... thread: ");
    comm_write(worker->stacks.thread.comm, sample->tid, out);
    g_string_append_printf(
        out, ":%d\n ...... dso: %s\n", sample->tid,
        catalog_binary(worker->session->catalog, worker_sample_frame(worker).binary)->long_name);
}

static void visit(G_GNUC_UNUSED void *terminal, Worker *worker)
{
    GString *out = &worker->out;
    const Record *record = &worker->current->record;
    DeferredRecord deferred;
    g_string_append_printf(out, "\n%#" PRIx64 "@%s [%#x]: event: %u\n", record->offset,
                           reader_path(worker->session->reader), record->size, record->type);
    write_bytes(record, out);
    if (worker->sample.cpu >= 0)
        g_string_append_printf(out, "%d ", worker->sample.cpu);
    g_string_append_printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", worker->sample.time,
                           record->offset, record->size);
    if (record->type == PERF_RECORD_SAMPLE)
        write_sample(worker, out);
    else
        record_text_write(record, out);
    if (record->type == RECORD_CALLCHAIN_DEFERRED && record_decode_deferred(record, &deferred))
        write_chain("FP chain", deferred.chain, out);
}

static bool flush(void *terminal, Worker *worker)
{
    return terminal_write(terminal, &worker->out);
}

void dump_text_write(Session *session, Terminal *terminal)
{
    drive_ordered(session, &(Visitor){.context = terminal,
                                      .visit = visit,
                                      .flush = flush,
                                      .wants_every_record = true,
                                      .skips_completion = true});
    g_autoptr(GString) text = g_string_new(NULL);
    record_counts_write(&session->stats, session->header, false, &(TableOutput){.out = text});
    terminal_write(terminal, text);
}
