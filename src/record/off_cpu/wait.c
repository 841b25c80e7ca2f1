#include "record/off_cpu/wait.h"

#include "perfdata/sample_edit.h"

enum { DELAYS_REMEMBERED = 16 };

static void write_part(const WaitWriter *writer, const OffCpuWait *wait, WaitKind kind, u64 start,
                       u64 end, Wakeup wakeup)
{
    if (end <= start)
        return;
    const Bytes chain = bytes_view(wait->chain);
    Sample sample = {
        .pid = wait->pid,
        .tid = wait->tid,
        .cpu = wait->cpu,
        .misc = misc_with_cut(PERF_RECORD_MISC_USER | wakeup << MISC_WAKEUP_SHIFT, wait->cut),
        .time = end,
        .period = end - start,
        .chain = {.data = chain.data, .count = (u32)(chain.size / sizeof(u64))}};
    sample.ip = sample.chain.count > 1 ? words_at(sample.chain, 1) : 0;
    sample_pack_plain(writer->out->records, writer->events[kind], &sample);
    sample_output_add_time(writer->out, start);
    sample_output_add_time(writer->out, end);
}

void wait_write(const WaitWriter *writer, const OffCpuWait *wait, u64 woken_at, Wakeup wakeup)
{
    write_part(writer, wait, WAIT_ASLEEP, wait->start, woken_at,
               wakeup == WAKEUP_UNKNOWN ? wakeup : WAKEUP_KNOWN);
    write_part(writer, wait, WAIT_FOR_CPU, woken_at, wait->end, wakeup);
}

void wait_add_to_mean_delay(WaitWriter *writer, u64 delay)
{
    writer->mean_delay += delay / DELAYS_REMEMBERED - writer->mean_delay / DELAYS_REMEMBERED;
}
