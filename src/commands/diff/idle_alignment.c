#include "commands/diff/idle_alignment.h"

/* Which threads of one recording sleep at a stack. */
enum { IDLE_THREADS = 1 << 0, OTHER_THREADS = 1 << 1 };

/* Threads have nothing else in common across recordings than the functions on their stacks. Returns
 * the stack's flags, by recording. */
static u8 *sleepers_at(InternTable *stacks, const Profile *profile, const Tally *tally)
{
    g_autoptr(GString) key = g_string_new(NULL);
    FOR_EACH_IN_STACK(node, profile, tally->stack) {
        const Place *place = profile_place(profile, node->place);
        g_string_append_printf(key, "%s\n", place->scope.symbol ? place_function_name(place) : "");
    }
    return intern(stacks, key->str, key->len);
}

static void add_sleepers(InternTable *stacks, const Profile *profile, size_t recording)
{
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        if (profile_sleep(profile, tally))
            sleepers_at(stacks, profile, tally)[recording] |=
                g_hash_table_contains(profile->idle_threads, tally->context->life) ? IDLE_THREADS
                                                                                   : OTHER_THREADS;
}

/* The tally of each idle thread's longest sleeps. */
static GHashTable *longest_sleeps(const Profile *profile)
{
    GHashTable *by_thread = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const ThreadLife *life = tally->context->life;
        const Tally *longest = g_hash_table_lookup(by_thread, life);
        if (profile_sleep(profile, tally) && g_hash_table_contains(profile->idle_threads, life) &&
            (!longest || tally->period > longest->period))
            g_hash_table_insert(by_thread, (void *)life, tally);
    }
    return by_thread;
}

bool align_idle_threads(Profile *const *profiles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!profiles[i]->idle_threads)
            return false;
    g_autoptr(InternTable) stacks = intern_table_new(count);
    for (size_t i = 0; i < count; i++)
        add_sleepers(stacks, profiles[i], i);
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GHashTable) by_thread = longest_sleeps(profiles[i]);
        GHashTableIter sleeps;
        g_hash_table_iter_init(&sleeps, by_thread);
        for (void *life, *tally; g_hash_table_iter_next(&sleeps, &life, &tally);)
            if (memchr(sleepers_at(stacks, profiles[i], tally), OTHER_THREADS, count))
                has_changed |= g_hash_table_remove(profiles[i]->idle_threads, life);
    }
    return has_changed;
}
