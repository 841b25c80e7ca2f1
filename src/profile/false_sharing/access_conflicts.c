#include "profile/false_sharing/access_conflicts.h"

#include "base/intern.h"

/* Enough for any line's rivals to be among them, and few enough to keep the search linear. */
enum { MOST_RECENT = 64 };
enum { LONGEST_LINE = 128, LEAST_USUAL_PERCENT = 1 };

/* How often a thread touched each byte. */
typedef struct Habit {
    u32 samples, by_byte[LONGEST_LINE];
} Habit;

static bool is_usual(const Habit *habit, const Touch *touch)
{
    for (u32 at = touch->from; at < MIN(touch->to, LONGEST_LINE); at++)
        if (100 * (u64)habit->by_byte[at] >= LEAST_USUAL_PERCENT * (u64)habit->samples)
            return true;
    return false;
}

static bool are_alike(const Touch *a, const Touch *b)
{
    return a->tid == b->tid && a->cpu == b->cpu && a->from == b->from && a->to == b->to &&
           a->writes == b->writes;
}

static Conflict rival_between(const Touch *a, const Touch *b)
{
    if (a->tid == b->tid || (a->cpu == b->cpu && a->cpu >= 0) || !(a->writes || b->writes))
        return CONFLICT_NONE;
    return (a->from < b->to && b->from < a->to) || (is_usual(b->habit, a) && is_usual(a->habit, b))
               ? CONFLICT_ON_SAME_BYTES
               : CONFLICT_ON_OTHER_BYTES;
}

/* Sets each against the latest of each sort that came before it, in that direction. */
static void sweep(GArray *touches, bool goes_back, u64 window)
{
    const Touch *recent[MOST_RECENT + 1];
    unsigned count = 0;
    for (guint i = 0; i < touches->len; i++) {
        Touch *touch = &g_array_index(touches, Touch, goes_back ? touches->len - 1 - i : i);
        unsigned kept = 0;
        for (unsigned at = count > MOST_RECENT; at < count; at++) {
            const Touch *other = recent[at];
            if (MAX(touch->time, other->time) - MIN(touch->time, other->time) > window ||
                are_alike(touch, other))
                continue;
            touch->conflict = MAX(touch->conflict, rival_between(touch, other));
            recent[kept++] = other;
        }
        recent[kept] = touch;
        count = kept + 1;
    }
}

static int compare_touches(const void *left, const void *right)
{
    const Touch *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->from, b->from);
}

void access_conflicts_find(GArray *touches, u64 window)
{
    g_autoptr(InternTable) habits = intern_table_new(sizeof(Habit));
    FOR_EACH(Touch, touch, touches) {
        Habit *habit = intern(habits, &touch->tid, sizeof touch->tid);
        habit->samples++;
        for (u32 at = touch->from; at < MIN(touch->to, LONGEST_LINE); at++)
            habit->by_byte[at]++;
        touch->habit = habit;
    }
    g_array_sort(touches, compare_touches);
    sweep(touches, false, window);
    sweep(touches, true, window);
}
