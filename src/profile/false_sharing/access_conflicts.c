#include "profile/false_sharing/access_conflicts.h"

/* Enough to include any conflicting access, and few enough to keep the search linear. */
enum { MOST_RECENT = 64 };
enum { LONGEST_LINE = 128, LEAST_USUAL_PERCENT = 1 };

/* How often one thread accessed each byte of the line. */
typedef struct ByteUsage {
    u32 samples, by_byte[LONGEST_LINE];
} ByteUsage;

static bool is_usual(const ByteUsage *usage, const LineAccess *access)
{
    for (u32 at = access->from; at < MIN(access->to, LONGEST_LINE); at++)
        if (100 * (u64)usage->by_byte[at] >= LEAST_USUAL_PERCENT * (u64)usage->samples)
            return true;
    return false;
}

static bool are_alike(const LineAccess *a, const LineAccess *b)
{
    return a->tid == b->tid && a->cpu == b->cpu && a->from == b->from && a->to == b->to &&
           a->writes == b->writes;
}

static Conflict conflict_between(const LineAccess *a, const LineAccess *b)
{
    if (a->tid == b->tid || (a->cpu == b->cpu && a->cpu >= 0) || !(a->writes || b->writes))
        return CONFLICT_NONE;
    return (a->from < b->to && b->from < a->to) || (is_usual(b->usage, a) && is_usual(a->usage, b))
               ? CONFLICT_ON_SAME_BYTES
               : CONFLICT_ON_OTHER_BYTES;
}

/* Compares each access with the latest earlier access of each distinct kind, going forwards or
 * backwards in time. */
static void sweep(GArray *accesses, bool goes_back, u64 window)
{
    const LineAccess *recent[MOST_RECENT + 1];
    unsigned count = 0;
    for (guint i = 0; i < accesses->len; i++) {
        LineAccess *access =
            &g_array_index(accesses, LineAccess, goes_back ? accesses->len - 1 - i : i);
        unsigned kept = 0;
        for (unsigned at = count > MOST_RECENT; at < count; at++) {
            const LineAccess *other = recent[at];
            if (MAX(access->time, other->time) - MIN(access->time, other->time) > window ||
                are_alike(access, other))
                continue;
            access->conflict = MAX(access->conflict, conflict_between(access, other));
            recent[kept++] = other;
        }
        recent[kept] = access;
        count = kept + 1;
    }
}

static int compare_times(const void *left, const void *right)
{
    const LineAccess *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->from, b->from);
}

void access_conflicts_find(GArray *accesses, u64 window)
{
    g_autoptr(InternTable) usages = intern_table_new(sizeof(ByteUsage));
    FOR_EACH(LineAccess, access, accesses) {
        ByteUsage *usage = intern(usages, &access->tid, sizeof access->tid);
        usage->samples++;
        for (u32 at = access->from; at < MIN(access->to, LONGEST_LINE); at++)
            usage->by_byte[at]++;
        access->usage = usage;
    }
    g_array_sort(accesses, compare_times);
    sweep(accesses, false, window);
    sweep(accesses, true, window);
}
