#include "commands/lock/lock_types.h"

#include "base/error.h"

const char lock_functions[] =
    "*queued_*_lock_slowpath _raw_* do_raw_* mutex_lock* __mutex_lock* *ww_mutex_lock* "
    "rwsem_down_* down down_read* down_write* down_interruptible down_killable down_timeout "
    "*__down* *rt_mutex_*lock* rtlock_slowlock* rt_spin_lock* rt_read_lock rt_write_lock *rwbase_* "
    "*percpu_down_* percpu_rwsem_wait lock_contended lock_acquire*";

enum { SPIN = 1, READ = 2, WRITE = 4, REAL_TIME = 8, PER_CPU = 16, MUTEX = 32 };

static const struct {
    u32 flags;
    const char *name;
} known[] = {
    {0, "semaphore"},
    {SPIN, "spinlock"},
    {SPIN | READ, "rwlock:R"},
    {SPIN | WRITE, "rwlock:W"},
    {READ, "rwsem:R"},
    {WRITE, "rwsem:W"},
    {REAL_TIME, "rtmutex"},
    {REAL_TIME | READ, "rwlock-rt:R"},
    {REAL_TIME | WRITE, "rwlock-rt:W"},
    {PER_CPU | READ, "pcpu-sem:R"},
    {PER_CPU | WRITE, "pcpu-sem:W"},
    {MUTEX, "mutex"},
};

static unsigned index_of(u32 flags)
{
    unsigned index = 0;
    while (index < G_N_ELEMENTS(known) && known[index].flags != (flags & MUTEX ?: flags))
        index++;
    return index;
}

const char *lock_type_name(u32 flags)
{
    return index_of(flags) < G_N_ELEMENTS(known) ? known[index_of(flags)].name : "unknown";
}

bool lock_type_is_among(const KeyList *types, u32 flags)
{
    return key_list_has(types, index_of(flags));
}

bool lock_type_is_rwsem(u32 flags)
{
    return flags == READ || flags == WRITE;
}

bool lock_type_repeats_begin(u32 flags)
{
    return flags & MUTEX;
}

static bool add_type(KeyList *types, const char *word)
{
    const char *name = str_equal(word, "percpu-rwsem") ? "pcpu-sem" : word;
    bool is_known = false;
    for (unsigned i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_has_prefix(known[i].name, name) && strchr(":", known[i].name[strlen(name)])) {
            key_list_add(types, i);
            is_known = true;
        }
    }
    return is_known;
}

bool lock_types_parse(void *types, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (char **word = words; *word; word++)
        if (**word && !add_type(types, *word))
            return fail(error, ERROR_INVALID,
                        "'%s' is not spinlock, mutex, semaphore or rtmutex; nor rwsem, rwlock, "
                        "rwlock-rt or pcpu-sem, each perhaps with :R or :W",
                        *word);
    return true;
}
