/* Checks the containers against slow and obvious implementations. */
#include "suites.h"

#include "base/intern.h"
#include "base/ranges/range_index.h"
#include "process/locator.h"

enum { SEED = 1, ROUNDS = 100, ITEMS = 40, ADDRESSES = 120, MOST_MAPPINGS = 300 };

static u64 below(GRand *random, int limit)
{
    return (u64)g_rand_int_range(random, 0, limit);
}

static void test_intern_keeps_values_in_place(void)
{
    g_autoptr(InternTable) table = intern_table_new(sizeof(u32));
    u32 *empty_key = intern(table, "", 0);
    for (u32 pass = 0; pass < 2; pass++)
        for (u32 key = 0; key < 10000; key++)
            *(u32 *)intern(table, &key, sizeof key) += key;
    g_assert_cmpuint(intern_values(table)->len, ==, 10001);
    g_assert_true(intern_find(table, "", 0) == empty_key);
    g_assert_null(intern_find(table, "abc", 3));
    for (u32 key = 0; key < 10000; key++) {
        const u32 *value = intern_values(table)->pdata[1 + key];
        g_assert_cmpuint(*value, ==, key + key);
        g_assert_cmpmem(intern_key(table, value).data, intern_key(table, value).size, &key,
                        sizeof key);
    }
}

static void test_range_index_finds_the_innermost(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) index = range_index_new();
        u64 starts[ITEMS], ends[ITEMS];
        for (u32 i = 0; i < ITEMS; i++) {
            starts[i] = below(random, ADDRESSES);
            ends[i] = starts[i] + below(random, 20);
            range_index_add(index, starts[i], ends[i], i);
        }
        range_index_seal(index);
        for (u64 address = 0; address < ADDRESSES; address++) {
            u32 best = RANGE_NONE;
            for (u32 i = 0; i < ITEMS; i++)
                if (starts[i] <= address && address < ends[i] &&
                    (best == RANGE_NONE || starts[i] > starts[best] ||
                     (starts[i] == starts[best] && ends[i] <= ends[best])))
                    best = i;
            g_assert_cmpuint(range_index_find(index, address), ==, best);
        }
    }
}

/* Mapping i is made at moment i. The first two thirds are the parent's, which forks halfway through
 * its own. */
static u32 slow_lookup(const u64 *starts, const u64 *sizes, u32 count, u64 address, u64 moment)
{
    for (u32 i = count; i-- > 0;) {
        bool is_visible = i < 2 * count / 3 ? i <= count / 3 : i <= moment;
        if (is_visible && address - starts[i] < sizes[i])
            return i + 1;
    }
    return 0;
}

/* Covers spaces from short lists up to those that need overlays. */
static void test_locator_sees_mappings_as_they_were(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (u32 count = 3; count <= MOST_MAPPINGS; count += 3) {
        Arena arena = {0};
        AddressSpace parent = {0}, child = {.parent = &parent, .forked_at = count / 3};
        u64 starts[MOST_MAPPINGS], sizes[MOST_MAPPINGS];
        for (u32 i = 0; i < count; i++) {
            starts[i] = below(random, ADDRESSES);
            sizes[i] = below(random, 25);
            mappings_add(&(i < 2 * count / 3 ? &parent : &child)->mappings, &arena, starts[i],
                         sizes[i], &(Mapping){.since = i, .binary = i + 1});
        }
        Locator locator = {.process = &child};
        for (int question = 0; question < 1000; question++) {
            u64 address = below(random, ADDRESSES);
            locator.moment = count / 3 + below(random, (int)count);
            Frame frame = locator_frame(&locator, PERF_RECORD_MISC_USER, address, FRAME_EXACT);
            g_assert_cmpuint(frame.binary, ==,
                             slow_lookup(starts, sizes, count, address, locator.moment));
        }
        address_space_clear(&parent);
        address_space_clear(&child);
        arena_clear(&arena);
    }
}

/* The kernel reports a heap's whole extent each time that it grows. */
static void test_a_growing_mapping_takes_little_memory(void)
{
    enum { STEPS = 20000, PAGE = 4096 };
    Arena arena = {0};
    AddressSpace space = {0};
    for (u32 step = 1; step <= STEPS; step++)
        mappings_add(&space.mappings, &arena, 0, (u64)step * PAGE,
                     &(Mapping){.since = step, .binary = step});
    g_assert_cmpuint(arena.total, <, (size_t)STEPS * 256);
    g_assert_cmpuint(address_space_find(&space, (u64)5 * PAGE, 6).mapping->binary, ==, 6);
    g_assert_null(address_space_find(&space, (u64)5 * PAGE, 5).mapping);
    address_space_clear(&space);
    arena_clear(&arena);
}

void add_range_tests(void)
{
    g_test_add_func("/ranges/intern", test_intern_keeps_values_in_place);
    g_test_add_func("/ranges/innermost", test_range_index_finds_the_innermost);
    g_test_add_func("/ranges/growth", test_a_growing_mapping_takes_little_memory);
    g_test_add_func("/ranges/mappings", test_locator_sees_mappings_as_they_were);
}
