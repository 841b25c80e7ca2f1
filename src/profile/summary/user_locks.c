#include "profile/summary/user_locks.h"

#include "symbols/globals.h"

static void user_lock_clear(void *argument)
{
    UserLock *lock = argument;
    g_free(lock->name);
    g_ptr_array_unref(lock->tallies);
}

/* The futex is a word somewhere inside the lock, so leave out the members that lead to it. */
static char *name_of(const Profile *profile, const SleepContext *sleep)
{
    static const char *const internals[] = {".__", "._M_", ".inner", ".0"};
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) exact = g_string_new(NULL);
    const Binary *binary = catalog_binary(profile->session->catalog, sleep->code);
    if (!sleep->code || !global_in_file(binary, sleep->code_offset, name, exact).symbol)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(internals); i++) {
        const char *internal = strstr(exact->str, internals[i]);
        if (internal)
            g_string_truncate(exact, (size_t)(internal - exact->str));
    }
    return g_strdup(exact->str);
}

static int compare_locks(const void *a, const void *b)
{
    return COMPARE(((const UserLock *)b)->weight.period, ((const UserLock *)a)->weight.period);
}

GArray *user_locks_find(const Profile *profile, const GPtrArray *tallies)
{
    g_autoptr(InternTable) by_address = intern_table_new(sizeof(UserLock));
    g_autoptr(InternTable) waiters = intern_table_new(sizeof(bool));
    FOR_EACH_POINTER(Tally, tally, tallies) {
        const SleepContext *sleep = profile_sleep(profile, tally);
        const ThreadLife *thread = tally->context->life;
        if (!sleep || !thread || sleep->reason == SLEEP_KERNEL_LOCK ||
            tally_activity(profile, tally) != ACTIVITY_LOCK)
            continue;
        const u64 key[] = {(uintptr_t)thread->process, (uintptr_t)tally->context->execution,
                           sleep->futex};
        UserLock *lock = intern(by_address, key, sizeof key);
        if (!lock->tallies)
            *lock = (UserLock){.pid = thread->pid,
                               .execution = tally->context->execution,
                               .address = sleep->futex,
                               .name = name_of(profile, sleep),
                               .tallies = g_ptr_array_new()};
        weight_add(&lock->weight, tally_weight(tally));
        g_ptr_array_add(lock->tallies, tally);
        const void *waiter[] = {lock, thread};
        bool *is_counted = intern(waiters, waiter, sizeof waiter);
        lock->thread_count += !*is_counted;
        *is_counted = true;
    }
    GArray *locks = ARRAY_OF(UserLock);
    g_array_set_clear_func(locks, user_lock_clear);
    FOR_EACH_POINTER(UserLock, lock, intern_values(by_address))
        g_array_append_vals(locks, lock, 1);
    g_array_sort(locks, compare_locks);
    return locks;
}
