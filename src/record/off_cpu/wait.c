#include "record/off_cpu/wait.h"

#include "perfdata/sample_edit.h"

enum { DELAYS_REMEMBERED = 16 };
/* A wake-up time counts as known if its uncertainty is under this fraction of the wait. */
enum { NEGLIGIBLE_PART = 10 };

static Words words_of(GBytes *chain)
{
    const Bytes bytes = bytes_view(chain);
    return (Words){.data = bytes.data, .count = (u32)(bytes.size / sizeof(u64))};
}

static SleepCause cause_of(const OffCpuWait *wait)
{
    return (SleepCause){.site = wait->site,
                        .waker = waker_or_exit(wait->waker, wait->exit, wait->site.reason,
                                               wait->asleep_at, wait->awake_at),
                        .waker_chain = words_of(wait->waker_chain)};
}

static u16 cpu_mode_of(Words chain)
{
    return chain.count && words_at(chain, 0) == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
                                                                    : PERF_RECORD_MISC_USER;
}

static void write_part(WaitWriter *writer, const OffCpuWait *wait, WaitKind kind, u64 start,
                       u64 end, Wakeup wakeup)
{
    if (end <= start)
        return;
    const guint record = writer->out->records->len;
    const Words chain = words_of(wait->chain);
    Sample sample = {.pid = wait->pid,
                     .tid = wait->tid,
                     .cpu = wait->cpu,
                     .misc =
                         misc_with_cut(cpu_mode_of(chain) | wakeup << MISC_WAKEUP_SHIFT, wait->cut),
                     .time = end,
                     .period = end - start,
                     .chain = chain,
                     .cgroup = wait->cgroup};
    sample.ip = sample.chain.count > 1 ? words_at(sample.chain, 1) : 0;
    sample_pack_plain(writer->out->records, writer->events[kind], &sample);
    if (kind == WAIT_ASLEEP) {
        const SleepCause cause = cause_of(wait);
        sleep_cause_pack(writer->out->records, record, &cause);
    }
    if (sample.period < writer->threshold)
        wait_sums_take(&writer->sums, &writer->events[kind]->attr, writer->out->records, record);
    sample_output_add_time(writer->out, start);
    sample_output_add_time(writer->out, end);
}

/* Writes a sample for the sleep and one for the run queue delay, unless empty. Each has the time of
 * its end. */
static void write_wait(WaitWriter *writer, const OffCpuWait *wait, u64 woken_at, Wakeup wakeup)
{
    write_part(writer, wait, WAIT_ASLEEP, wait->start, woken_at,
               wakeup == WAKEUP_UNKNOWN ? wakeup : WAKEUP_KNOWN);
    write_part(writer, wait, WAIT_FOR_CPU, woken_at, wait->end, wakeup);
}

static void add_to_mean_delay(WaitWriter *writer, u64 delay)
{
    writer->mean_delay += delay / DELAYS_REMEMBERED - writer->mean_delay / DELAYS_REMEMBERED;
}

void run_delay_add(RunDelay *delay, OffCpuWait *wait, WaitWriter *writer)
{
    wait->awake_at = MIN(wait->awake_at, wait->end);
    wait->asleep_at = MIN(wait->asleep_at, wait->awake_at);
    delay->accounted += wait->end - wait->awake_at;
    if (!wait_uncertainty(wait)) {
        if (wait->awake_at == wait->start && !wait->is_of_preemption)
            add_to_mean_delay(writer, wait->end - wait->start);
        write_wait(writer, wait, wait->awake_at, wait->is_first ? WAKEUP_AT_BIRTH : WAKEUP_KNOWN);
        wait_clear(wait);
        return;
    }
    if (!delay->held)
        g_array_set_clear_func(delay->held = ARRAY_OF(OffCpuWait), wait_clear);
    g_array_append_vals(delay->held, wait, 1);
    wait->chain = wait->waker_chain = NULL;
}

void run_delay_clear(RunDelay *delay)
{
    g_clear_pointer(&delay->held, g_array_unref);
}

void run_delay_estimate(RunDelay *delay, WaitWriter *writer)
{
    if (delay->held)
        FOR_EACH(OffCpuWait, wait, delay->held) {
            const bool matters =
                wait_uncertainty(wait) > (wait->end - wait->start) / NEGLIGIBLE_PART;
            const u64 rest = time_between(wait->end - wait->awake_at, writer->mean_delay);
            write_wait(writer, wait, wait->awake_at - MIN(rest, wait_uncertainty(wait)),
                       matters ? WAKEUP_UNKNOWN : WAKEUP_KNOWN);
        }
    run_delay_clear(delay);
    delay->is_known = false;
}

static bool have_one_stack(const GArray *waits)
{
    const Bytes first = bytes_view(g_array_index(waits, OffCpuWait, 0).chain);
    FOR_EACH(OffCpuWait, wait, waits)
        if (!bytes_equal(bytes_view(wait->chain), first))
            return false;
    return true;
}

static int compare_uncertainties(const void *a, const void *b)
{
    return COMPARE(wait_uncertainty(a), wait_uncertainty(b));
}

/* Run queue delay does not depend on how long the sleep was, so each wait gets an equal share, up
 * to its uncertainty. */
static void divide_equally(RunDelay *delay, u64 rest, WaitWriter *writer)
{
    const Wakeup wakeup = have_one_stack(delay->held) ? WAKEUP_KNOWN : WAKEUP_ESTIMATED;
    g_array_sort(delay->held, compare_uncertainties);
    guint left = delay->held->len;
    FOR_EACH(OffCpuWait, wait, delay->held) {
        const u64 part = MIN(rest / left, wait_uncertainty(wait));
        left--;
        rest -= part;
        delay->accounted += part;
        add_to_mean_delay(writer, wait->end - wait->awake_at + part);
        write_wait(writer, wait, wait->awake_at - part, wakeup);
    }
    run_delay_clear(delay);
}

void run_delay_divide(RunDelay *delay, u64 sum, bool is_queued, WaitWriter *writer)
{
    if (!delay->is_known)
        run_delay_estimate(delay, writer);
    else if (delay->held)
        divide_equally(delay, time_between(delay->accounted, sum), writer);
    /* Resynchronise, or the small differences between the two measures would add up. */
    if (!delay->is_known || !is_queued)
        delay->accounted = sum;
    delay->is_known = true;
}
