#include "profile/timeline.h"

#include "fields/place_text.h"

static void lane_free(Lane *lane)
{
    g_array_unref(lane->hits);
    g_free(lane->name);
    g_free(lane);
}

static int compare_lanes(const void *left, const void *right)
{
    const Lane *a = *(Lane *const *)left, *b = *(Lane *const *)right;
    int order = COMPARE(a->pid, b->pid);
    order = order ?: COMPARE(a->tid != a->pid, b->tid != b->pid);
    return order ?: COMPARE(a->tid, b->tid);
}

static int compare_hits(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    return COMPARE(a->time, b->time)
               ?: COMPARE(a->tally->number, b->tally->number) ?: COMPARE(a->period, b->period);
}

static void finish_lane(void *lanes, size_t index, G_GNUC_UNUSED unsigned worker)
{
    Lane *lane = ((GPtrArray *)lanes)->pdata[index];
    array_sort_if_needed(lane->hits, compare_hits);
    GString *name = g_string_new(NULL);
    comm_write(g_array_index(lane->hits, Hit, lane->hits->len - 1).tally->context->comm, lane->tid,
               name);
    lane->name = g_string_free(name, false);
}

GPtrArray *timeline_new(const Profile *profile, const Table *table)
{
    GPtrArray *lanes = POINTERS_FREED_BY(lane_free);
    g_autoptr(InternTable) by_thread = intern_table_new(sizeof(Lane *));
    g_autofree Lane **lane_of = g_new0(Lane *, profile->tallies->len);
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        const i32 ids[] = {tally->context->pid, tally->context->tid};
        Lane **lane = intern(by_thread, ids, sizeof ids);
        if (!*lane) {
            *lane = g_new(Lane, 1);
            **lane = (Lane){ids[0], ids[1], .hits = g_array_new(false, false, sizeof(Hit))};
            g_ptr_array_add(lanes, *lane);
        }
        lane_of[tally->number] = *lane;
    }
    FOR_EACH(Hit, hit, profile->hits)
        if (lane_of[hit->tally->number])
            g_array_append_vals(lane_of[hit->tally->number]->hits, hit, 1);
    g_ptr_array_sort(lanes, compare_lanes);
    const Lane *process = NULL;
    FOR_EACH_POINTER(Lane, lane, lanes)
        lane->process = process = process && process->pid == lane->pid ? process : lane;
    pool_run(profile->session->pool, finish_lane, lanes, lanes->len);
    return lanes;
}

void timeline_extent(const Profile *profile, u64 *first, u64 *last)
{
    *first = profile->hits->len ? UINT64_MAX : 0;
    *last = 0;
    FOR_EACH(Hit, hit, profile->hits) {
        *first = MIN(*first, hit_start(profile, hit));
        *last = MAX(*last, hit->time);
    }
}
