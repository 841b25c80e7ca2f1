#include "suites.h"

#include "base/sort.h"

static const guint COUNTS[] = {0, 1, 2, 17, 100, 1000, 4096, 4097, 40000};

typedef struct {
    u64 place, key, check;
} Item;

/* Keys differ only in `mask`. Each item remembers its place. */
static GArray *items_new(guint count, u64 mask)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    GArray *items = ARRAY_OF(Item);
    for (guint i = 0; i < count; i++) {
        const u64 key = ((u64)g_rand_int(random) << 32 | g_rand_int(random)) | ~mask;
        ARRAY_ADD(Item, items, .place = i, .key = key, .check = key ^ i);
    }
    return items;
}

static void assert_in_order(const Item *a, const Item *b)
{
    g_assert_true(a->key < b->key || (a->key == b->key && a->place < b->place));
    g_assert_true(a->check == (a->key ^ a->place) && b->check == (b->key ^ b->place));
}

static void test_radix_sort_is_stable(void)
{
    static const u64 masks[] = {0, 3, 0xfff0, 0x8000000000000001, 0xf00f00000f000, UINT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS) * G_N_ELEMENTS(masks); i++) {
        g_autoptr(GArray) items =
            items_new(COUNTS[i / G_N_ELEMENTS(masks)], masks[i % G_N_ELEMENTS(masks)]);
        for (int pass = 0; pass < 2; pass++) {
            ARRAY_SORT_BY(Item, key, items);
            for (guint at = 1; at < items->len; at++)
                assert_in_order(&g_array_index(items, Item, at - 1),
                                &g_array_index(items, Item, at));
        }
    }
}

static int compare_items(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE((*(Item *const *)a)->key, (*(Item *const *)b)->key);
}

static void test_merge_sort_is_stable(void)
{
    Pool *pool = pool_new(3);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(COUNTS); i++) {
        g_autoptr(GArray) items = items_new(COUNTS[i / 2], i % 2 ? 7 : UINT64_MAX);
        g_autoptr(GPtrArray) pointers = g_ptr_array_new();
        FOR_EACH(Item, item, items)
            g_ptr_array_add(pointers, item);
        sort_on_pool(pool, pointers, compare_items, NULL);
        g_assert_cmpuint(pointers->len, ==, items->len);
        for (guint at = 1; at < pointers->len; at++)
            assert_in_order(pointers->pdata[at - 1], pointers->pdata[at]);
    }
    pool_free(pool);
}

void add_sort_tests(void)
{
    g_test_add_func("/sort/radix", test_radix_sort_is_stable);
    g_test_add_func("/threads/merge-sort", test_merge_sort_is_stable);
}
