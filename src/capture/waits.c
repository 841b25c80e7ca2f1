#include "capture/waits.h"

#include "format/sample_edit.h"

/* A thread's last switches follow the record of its exit, and begin no wait. */
#define EXIT_REMEMBERED NS_PER_SECOND

typedef struct {
    TurnKind kind;
    u64 time, length;
    i32 pid, tid, cpu;
    u16 misc;
    GBytes *chain;
} Turn;

/* What is known of a thread that is not running. */
typedef struct {
    Turn stack; /* without a chain if its sample was lost, or could not be had */
    Turn start; /* of kind TURN_STACK until it has been switched out */
} Wait;

struct Waits {
    const Event *events[WAIT_KINDS];
    GArray *turns;
    GHashTable *by_thread;
    u64 purged_at;
    u64 unsure_until;
};

static void turn_clear(void *turn)
{
    g_clear_pointer(&((Turn *)turn)->chain, g_bytes_unref);
}

static void wait_free(void *wait)
{
    turn_clear(&((Wait *)wait)->stack);
    g_free(wait);
}

Waits *waits_new(const GPtrArray *events)
{
    Waits waits = {0};
    FOR_EACH_POINTER(Event, event, events)
        waits.events[event_wait_kind(event)] = event;
    waits.turns = ARRAY_OF(Turn);
    g_array_set_clear_func(waits.turns, turn_clear);
    waits.by_thread = g_hash_table_new_full(NULL, NULL, NULL, wait_free);
    return g_memdup2(&waits, sizeof waits);
}

void waits_free(Waits *waits)
{
    g_array_unref(waits->turns);
    g_hash_table_unref(waits->by_thread);
    g_free(waits);
}

void waits_add(Waits *waits, TurnKind kind, const Sample *sample)
{
    /* An idle CPU is thread 0, and one that has been waited for is -1. */
    if (sample->tid <= 0 && kind != TURN_PAUSE)
        return;
    Turn turn = {kind,        sample->time, sample->period, sample->pid,
                 sample->tid, sample->cpu,  sample->misc};
    if (kind == TURN_STACK)
        turn.chain = g_bytes_new(sample->chain.data, sample->chain.count * sizeof(u64));
    g_array_append_val(waits->turns, turn);
}

static bool is_under_way(const Wait *wait)
{
    return wait->start.kind != TURN_STACK && wait->stack.kind != TURN_IGNORED;
}

/* It has the time of its end, which keeps the recording in order. */
static void pack_wait(const Waits *waits, const Wait *wait, u64 end, GByteArray *out)
{
    const Turn *start = &wait->start;
    if (!is_under_way(wait) || end <= start->time)
        return;
    const Bytes chain = bytes_view(wait->stack.chain);
    Sample sample = {start->pid,
                     start->tid,
                     start->cpu,
                     PERF_RECORD_MISC_USER | (wait->stack.misc & MISC_CUT_MASK),
                     .time = end,
                     .period = end - start->time,
                     .chain = {chain.data, (u32)(chain.size / sizeof(u64))}};
    sample.ip = sample.chain.count > 1 ? words_at(sample.chain, 1) : 0;
    sample_pack_plain(out, waits->events[start->kind == TURN_ASLEEP ? WAIT_ASLEEP : WAIT_FOR_CPU],
                      &sample);
}

static void pack_all(Waits *waits, u64 time, GByteArray *out)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->by_thread);
    for (Wait *wait; g_hash_table_iter_next(&iterator, NULL, (void **)&wait);) {
        pack_wait(waits, wait, time, out);
        wait->start.time = MAX(time, wait->start.time);
    }
}

static void take_turn(Waits *waits, Turn *turn, GByteArray *out)
{
    void *key = GINT_TO_POINTER(turn->tid);
    Wait *wait = g_hash_table_lookup(waits->by_thread, key);
    if (wait && wait->stack.kind == TURN_EXITED) {
        if (turn->kind == TURN_BORN)
            g_hash_table_remove(waits->by_thread, key);
        return;
    }
    switch (turn->kind) {
    case TURN_BORN:
        break;
    case TURN_STACK:
    case TURN_IGNORED:
    case TURN_EXITED:
        g_hash_table_insert(waits->by_thread, key, g_memdup2(&(Wait){*turn}, sizeof(Wait)));
        turn->chain = NULL;
        break;
    case TURN_ASLEEP:
    case TURN_PREEMPTED:
        /* After a loss of records, an earlier wait may never have been seen to end. */
        if (!wait || wait->start.kind != TURN_STACK)
            g_hash_table_insert(waits->by_thread, key, wait = g_new0(Wait, 1));
        wait->start = *turn;
        if (turn->time < waits->unsure_until) /* its end may go unseen */
            g_hash_table_remove(waits->by_thread, key);
        break;
    case TURN_RUNNING:
        if (wait)
            pack_wait(waits, wait, turn->time, out);
        g_hash_table_remove(waits->by_thread, key);
        break;
    case TURN_PAUSE:
        waits->unsure_until = MAX(waits->unsure_until, turn->time + turn->length);
        pack_all(waits, turn->time, out);
        g_hash_table_remove_all(waits->by_thread);
    }
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Turn *)a)->time, ((const Turn *)b)->time);
}

static gboolean is_long_gone(G_GNUC_UNUSED void *tid, void *wait, void *waits)
{
    const Turn *last = &((Wait *)wait)->stack;
    return last->kind == TURN_EXITED && last->time < ((Waits *)waits)->purged_at;
}

void waits_settle(Waits *waits, u64 time, GByteArray *out)
{
    array_sort_if_needed(waits->turns, compare_times);
    guint taken = 0;
    FOR_EACH(Turn, turn, waits->turns) {
        if (turn->time > time)
            break;
        take_turn(waits, turn, out);
        taken++;
    }
    if (taken)
        g_array_remove_range(waits->turns, 0, taken);
    if (time >= waits->purged_at + EXIT_REMEMBERED) {
        g_hash_table_foreach_remove(waits->by_thread, is_long_gone, waits);
        waits->purged_at = time;
    }
}

void waits_cut(Waits *waits, u64 time, GByteArray *out)
{
    waits_settle(waits, time, out);
    pack_all(waits, time, out);
}
