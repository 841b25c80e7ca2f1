#include "record/rings/group_reader.h"

#include "base/file/file.h"
#include "base/lock.h"
#include "base/os/thread.h"
#include "kernel/clock.h"
#include "kernel/priority.h"
#include "kernel/ring_set.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

enum { WORTH_A_ROUND = 1 << 20 };
#define LONGEST_PINNED_WAIT (10 * NS_PER_MS)

typedef struct {
    RecordPart part;
    DrainTrouble trouble;
} Drained;

struct GroupReader {
    GroupReaderOptions options;
    GArray *rings;
    int requests; /* an eventfd */
    u64 chosen_priority;
    pthread_t thread;
    bool has_thread;
    bool may_be_unpinned;

    /* Only the thread uses these. */
    Drained held;
    ReaderPriority priority;
    bool has_asked_for_round;

    pthread_mutex_t lock;
    pthread_cond_t has_answered;
    Pressure pressure;
    Drained answer;
    bool is_requested, is_closing;
    bool is_idle; /* it holds nothing, and is not draining */
};

static bool has_room(const GroupReader *reader)
{
    return reader->held.part.records->len < reader->options.most_held;
}

/* The first of `waits` is for requests, and the others are for the ring buffers. */
static void sleep_until_needed(const GroupReader *reader, struct pollfd *waits)
{
    const nfds_t count = 1 + (has_room(reader) ? reader->rings->len : 0);
    ppoll(waits, count, NULL, NULL);
    for (nfds_t i = 1; i < count; i++)
        waits[i].fd = waits[i].revents & POLLHUP ? -1 : waits[i].fd;
    if (waits[0].revents)
        eventfd_read(reader->requests, &(eventfd_t){0});
}

static void drain(GroupReader *reader, Pressure pressure)
{
    const SampleCopier *copier = reader->options.copier;
    RecordPart *part = &reader->held.part;
    FOR_EACH(Ring, ring, reader->rings) {
        if (ring_is_half_full(ring))
            priority_raise(&reader->priority);
        const guint start = part->records->len;
        pressure.load = MAX(pressure.load, (double)start / (double)reader->options.most_held);
        sample_copier_drain(copier, ring, pressure, part->records, &reader->held.trouble);
        /* The records are in this CPU's cache now, so spare the consumer a pass over them. */
        record_times_add_all(&part->times, bytes_from(part->records, start), copier->header);
    }
}

static void answer(GroupReader *reader)
{
    LOCK_SCOPE(&reader->lock);
    GByteArray *empty = reader->answer.part.records;
    reader->answer = reader->held;
    reader->held = (Drained){.part = {.records = empty, .is_of_group = true}};
    reader->has_asked_for_round = reader->is_requested = false;
    reader->is_idle = true;
    pthread_cond_signal(&reader->has_answered);
}

static void ask_for_round_if_due(GroupReader *reader)
{
    const u64 enough =
        reader->options.is_urgent ? 1 : MIN(WORTH_A_ROUND, reader->options.most_held / 4);
    if (reader->has_asked_for_round || reader->held.part.records->len < enough)
        return;
    reader->has_asked_for_round = true;
    eventfd_write(reader->options.round_wanted, 1);
}

/* False once the reader is closing. */
static bool serve(GroupReader *reader)
{
    pthread_mutex_lock(&reader->lock);
    const bool is_requested = reader->is_requested, is_closing = reader->is_closing;
    const Pressure pressure = reader->pressure;
    reader->is_idle = false;
    pthread_mutex_unlock(&reader->lock);
    if (is_closing)
        return false;
    if (is_requested || has_room(reader))
        drain(reader, pressure);
    if (is_requested)
        answer(reader);
    else
        ask_for_round_if_due(reader);
    return true;
}

static void *read_group(void *argument)
{
    GroupReader *reader = argument;
    priority_shorten_slice();
    if (reader->chosen_priority)
        priority_take_realtime(reader->chosen_priority, NULL);
    if (reader->options.starts_behind)
        priority_raise(&reader->priority);
    g_autoptr(GArray) waits = ARRAY_OF(struct pollfd);
    ARRAY_ADD(struct pollfd, waits, .fd = reader->requests, .events = POLLIN);
    FOR_EACH(Ring, ring, reader->rings)
        ARRAY_ADD(struct pollfd, waits, .fd = ring->fd, .events = POLLIN);
    do
        sleep_until_needed(reader, (struct pollfd *)waits->data);
    while (serve(reader));
    return NULL;
}

static bool start_thread(GroupReader *reader, const GArray *affinity, GError **error)
{
    reader->requests = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    const int cause =
        reader->requests < 0 ? errno : thread_start(&reader->thread, read_group, reader);
    if (cause)
        return fail(error, error_kind(cause), "cannot start a thread: %s", g_strerror(cause));
    reader->has_thread = true;
    const bool is_needed = reader->options.needs_affinity;
    return !affinity || affinity_set(reader->thread, affinity, is_needed ? error : NULL) ||
           !is_needed;
}

GroupReader *group_reader_new(const CpuGroup *group, GArray *rings,
                              const GroupReaderOptions *options, GError **error)
{
    GroupReader *reader = g_new(GroupReader, 1);
    *reader = (GroupReader){.options = *options,
                            .rings = rings_take_samples(rings, group->cpus),
                            .chosen_priority = priority_realtime_level(),
                            .held.part = {.records = g_byte_array_new(), .is_of_group = true},
                            .pressure.rate_divisor = 1,
                            .answer.part.records = g_byte_array_new(),
                            .is_idle = true};
    priority_mutex_init(&reader->lock);
    monotonic_cond_init(&reader->has_answered);
    reader->may_be_unpinned = group->affinity && !options->needs_affinity;
    if (!start_thread(reader, group->affinity, error))
        g_clear_pointer(&reader, group_reader_free);
    return reader;
}

void group_reader_free(GroupReader *reader)
{
    if (reader->has_thread) {
        pthread_mutex_lock(&reader->lock);
        reader->is_closing = true;
        pthread_mutex_unlock(&reader->lock);
        eventfd_write(reader->requests, 1);
        pthread_join(reader->thread, NULL);
    }
    fd_close(&reader->requests);
    g_byte_array_unref(reader->held.part.records);
    g_byte_array_unref(reader->answer.part.records);
    g_array_unref(reader->rings);
    g_free(reader);
}

/* Call it with the lock held. On a large machine, a small program leaves most groups asleep. */
static bool has_nothing_to_do(const GroupReader *reader, Pressure pressure)
{
    if (!reader->is_idle || pressure.rate_divisor != reader->pressure.rate_divisor)
        return false;
    FOR_EACH(Ring, ring, reader->rings)
        if (!ring_is_empty(ring))
            return false;
    return true;
}

void group_reader_request(GroupReader *reader, Pressure pressure)
{
    pthread_mutex_lock(&reader->lock);
    const bool must_wake = reader->is_requested = !has_nothing_to_do(reader, pressure);
    reader->pressure = pressure;
    reader->answer.trouble = (DrainTrouble){0};
    g_byte_array_set_size(reader->answer.part.records, 0);
    pthread_mutex_unlock(&reader->lock);
    if (must_wake)
        eventfd_write(reader->requests, 1);
}

/* Every round waits for this reader, so a task that takes over its CPU must not keep it waiting.
 * Call it with the lock held. */
static void await_answer(GroupReader *reader)
{
    const struct timespec until =
        timespec_from_ns(clock_now(CLOCK_MONOTONIC) + LONGEST_PINNED_WAIT);
    while (reader->is_requested && reader->may_be_unpinned &&
           pthread_cond_timedwait(&reader->has_answered, &reader->lock, &until) == 0)
        continue;
    if (reader->is_requested && reader->may_be_unpinned) {
        affinity_share(reader->thread);
        reader->may_be_unpinned = false;
    }
    while (reader->is_requested)
        pthread_cond_wait(&reader->has_answered, &reader->lock);
}

RecordPart *group_reader_await(GroupReader *reader, DrainTrouble *trouble)
{
    LOCK_SCOPE(&reader->lock);
    await_answer(reader);
    const DrainTrouble *own = &reader->answer.trouble;
    trouble->was_half_full |= own->was_half_full;
    trouble->switches_lost_until = MAX(trouble->switches_lost_until, own->switches_lost_until);
    return &reader->answer.part;
}
