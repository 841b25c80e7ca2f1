/* What threads share. The tests under /threads also run under ThreadSanitizer. */
#include "suites.h"

#include "base/os/thread_pool.h"
#include "base/os/turns.h"
#include "base/shared_table.h"

enum { WORKERS = 5, OUTER = 40, INNER = 103, KEYS = 3000, TURNS = 1000 };

typedef struct {
    Pool *pool;
    u8 runs[INNER];
} Nested;

static void mark_range(void *context, size_t first, size_t end, unsigned worker)
{
    g_assert_cmpuint(worker, <, WORKERS);
    for (size_t i = first; i < end; i++)
        ((Nested *)context)->runs[i]++;
    g_thread_yield();
}

static void run_inner_job(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    Nested *own = (Nested *)context + index;
    pool_run_ranges(own->pool, mark_range, own, INNER, 1 + index);
    for (size_t i = 0; i < INNER; i++)
        own->runs[i] *= 2;
}

static void test_nested_jobs_run_each_task_once(void)
{
    for (unsigned workers = 0; workers <= WORKERS; workers++) {
        Pool *pool = workers ? pool_new(workers) : NULL;
        Nested all[OUTER];
        for (size_t i = 0; i < OUTER; i++)
            all[i] = (Nested){.pool = pool};
        pool_run(pool, run_inner_job, all, 0);
        pool_run(pool, run_inner_job, all, OUTER);
        for (size_t i = 0; i < (size_t)OUTER * INNER; i++)
            g_assert_cmpuint(all[i / INNER].runs[i % INNER], ==, 2);
        g_clear_pointer(&pool, pool_free);
    }
}

typedef struct {
    u64 key, count, first;
    double sum;
} Tally;

typedef struct {
    SharedTable table;
    Arena arenas[WORKERS];
} Tallies;

static u32 hash_of(u64 key)
{
    return (u32)intern_hash(&key, sizeof key);
}

static void tally_every_key(void *context, size_t index, unsigned worker)
{
    Tallies *all = context;
    for (u64 key = 0; key < KEYS; key++) {
        Tally *tally = shared_find(&all->table, hash_of(key), &key, sizeof key);
        if (!tally) {
            tally = shared_item_new(&all->arenas[worker], sizeof *tally);
            *tally = (Tally){.key = key, .first = UINT64_MAX};
            if (key % 100 == 0)
                g_thread_yield(); /* so that another adds it first */
            tally = shared_add(&all->table, hash_of(key), tally, sizeof key);
        }
        shared_add_u64(&tally->count, 1);
        shared_add_double(&tally->sum, 0.5);
        shared_lower_u64(&tally->first, OUTER - index);
    }
}

static void test_a_crowded_table_has_each_key_once_and_grows(void)
{
    Pool *pool = pool_new(WORKERS);
    Tallies all = {.table = shared_table_new(4)};
    pool_run(pool, tally_every_key, &all, OUTER);
    shared_table_fit(&all.table, KEYS, pool);
    g_assert_cmpuint(all.table.mask, >=, KEYS);
    for (u64 key = 0; key < KEYS; key++) {
        const Tally *tally = shared_find(&all.table, hash_of(key), &key, sizeof key);
        g_assert_true(tally->count == OUTER && tally->sum == OUTER * 0.5 && tally->first == 1);
        g_assert_true(shared_intern(&all.table, all.arenas, &key, sizeof key) == tally);
        g_assert_null(shared_find(&all.table, hash_of(key), &key, sizeof(u32)));
    }
    g_assert_null(shared_find(&all.table, hash_of(KEYS), &(u64){KEYS}, sizeof(u64)));
    shared_table_clear(&all.table);
    for (size_t i = 0; i < WORKERS; i++)
        arena_clear(&all.arenas[i]);
    pool_free(pool);
}

typedef struct {
    Turns *turns;
    size_t next;
} Queue;

static void take_turn(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    Queue *queue = context;
    if (index % 100 == 0)
        g_usleep(500); /* long enough for the others to sleep */
    turn_wait(queue->turns, index);
    g_assert_cmpuint(queue->next, ==, index);
    queue->next++;
    turn_end(queue->turns, index);
}

static void test_turns_come_in_order(void)
{
    for (unsigned workers = 1; workers <= WORKERS; workers += 2) {
        Pool *pool = pool_new(workers);
        Queue queue = {.turns = turns_new(workers)};
        pool_run(pool, take_turn, &queue, TURNS);
        g_assert_cmpuint(queue.next, ==, TURNS);
        turns_free(queue.turns);
        pool_free(pool);
    }
}

void add_thread_tests(void)
{
    g_test_add_func("/threads/nested-jobs", test_nested_jobs_run_each_task_once);
    g_test_add_func("/threads/shared-table", test_a_crowded_table_has_each_key_once_and_grows);
    g_test_add_func("/threads/turns", test_turns_come_in_order);
}
