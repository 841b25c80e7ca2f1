#include "record/rings/thread_counts.h"

#include "base/intern.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "system/process.h"

#include <unistd.h>

/* The words of a READ record. */
enum { THREAD, VALUE, ENABLED, RUNNING, ID };

struct ThreadCounts {
    const Counters *counters;
    InternTable *exited; /* from an id to the CounterReading that its READ records add up to */
    GArray *anchors;     /* descriptors */
};

static bool is_counted(const EventDescriptor *descriptor)
{
    return descriptor->spec->event.attr.flags & ATTR_INHERIT_STAT && descriptor->site.tid > 0;
}

/*
 * At a context switch, the kernel may swap a thread's events with its child's identical ones. That
 * child would exit with the originals, and so without a READ record. An event that is not inherited
 * makes the two sets differ.
 */
static void anchor_events(ThreadCounts *counts)
{
    const EventDescriptor *last = NULL;
    FOR_EACH(EventDescriptor, descriptor, counts->counters->descriptors) {
        Attr attr = descriptor->spec->event.attr;
        if (!is_counted(descriptor) || !descriptor->leads || !(attr.flags & ATTR_INHERIT) ||
            (last && last->spec == descriptor->spec && last->thread == descriptor->thread))
            continue;
        last = descriptor;
        attr.flags &= ~(ATTR_INHERIT | ATTR_ENABLE_ON_EXEC);
        const int fd = event_open(&attr, descriptor->site, -1);
        if (fd >= 0)
            g_array_append_val(counts->anchors, fd);
    }
}

ThreadCounts *thread_counts_new(const Counters *counters)
{
    ThreadCounts counts = {.counters = counters,
                           .exited = intern_table_new(sizeof(CounterReading)),
                           .anchors = ARRAY_OF(int)};
    anchor_events(&counts);
    return g_memdup2(&counts, sizeof counts);
}

void thread_counts_free(ThreadCounts *counts)
{
    FOR_EACH(int, fd, counts->anchors)
        close(*fd);
    g_array_unref(counts->anchors);
    intern_table_free(counts->exited);
    g_free(counts);
}

void thread_counts_add(ThreadCounts *counts, Bytes records)
{
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        if (record.type != PERF_RECORD_READ)
            continue;
        const u64 id = record_word(&record, ID);
        CounterReading *sum = intern(counts->exited, &id, sizeof id);
        sum->value += record_word(&record, VALUE);
        sum->enabled += record_word(&record, ENABLED);
        sum->running += record_word(&record, RUNNING);
    }
}

static void pack_remainder(const EventDescriptor *descriptor, const ThreadStatus *thread,
                           const CounterReading *exited, GByteArray *out)
{
    const Event *event = &descriptor->spec->event;
    const CounterReading all = descriptor_read(descriptor);
    const size_t start = pack_record_start(out, PERF_RECORD_READ, 0);
    pack_u32(out, (u32)thread->pid);
    pack_u32(out, (u32)thread->tid);
    pack_u64(out, saturating_subtract(all.value, exited->value));
    pack_u64(out, time_between(exited->enabled, all.enabled));
    pack_u64(out, time_between(exited->running, all.running));
    pack_u64(out, descriptor->id);
    if (event->attr.read_format & PERF_FORMAT_LOST)
        pack_u64(out, 0);
    sample_pack_trailer(
        out, event, &(Sample){.pid = thread->pid, .tid = thread->tid, .cpu = descriptor->site.cpu});
    pack_record_end(out, start, NULL);
}

void thread_counts_finish(const ThreadCounts *counts, const GArray *threads, GByteArray *out)
{
    FOR_EACH(EventDescriptor, descriptor, counts->counters->descriptors)
        if (is_counted(descriptor))
            pack_remainder(descriptor, &g_array_index(threads, ThreadStatus, descriptor->thread),
                           intern(counts->exited, &descriptor->id, sizeof descriptor->id), out);
}
