#include "record/rings/reader_set.h"

#include "base/error.h"
#include "base/file/file.h"
#include "kernel/priority.h"

#include <errno.h>
#include <sys/eventfd.h>

/* A user who says where the readers run wants perch's other threads off the other CPUs too. Those
 * threads start later, and inherit this. */
static bool confine_caller(const GArray *groups, GError **error)
{
    g_autoptr(GArray) all = ARRAY_OF(int);
    FOR_EACH(CpuGroup, group, groups)
        g_array_append_vals(all, group->affinity->data, group->affinity->len);
    return affinity_set(pthread_self(), all, error);
}

bool reader_set_open(ReaderSet *set, const GArray *groups, GArray *rings,
                     GroupReaderOptions options, GError **error)
{
    if (!groups->len)
        return true;
    set->readers = g_new(GroupReader *, groups->len);
    set->parts = g_new(RecordPart *, groups->len);
    options.round_wanted = set->round_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (set->round_wanted < 0)
        return fail(error, error_kind(errno), "cannot make an eventfd: %s", g_strerror(errno));
    options.most_held = record_queue_limit(groups->len) / groups->len;
    FOR_EACH(CpuGroup, group, groups) {
        if (!(set->readers[set->count] = group_reader_new(group, rings, &options, error)))
            return false;
        set->count++;
    }
    return !options.needs_affinity || confine_caller(groups, error);
}

void reader_set_close(ReaderSet *set)
{
    if (!set->readers)
        return;
    for (unsigned i = 0; i < set->count; i++)
        group_reader_free(set->readers[i]);
    fd_close(&set->round_wanted);
    g_free(set->readers);
    g_free(set->parts);
    *set = (ReaderSet){0};
}

void reader_set_collect(ReaderSet *set, Pressure pressure, DrainTrouble *trouble)
{
    if (set->count)
        eventfd_read(set->round_wanted, &(eventfd_t){0});
    for (unsigned i = 0; i < set->count; i++)
        group_reader_request(set->readers[i], pressure);
    for (unsigned i = 0; i < set->count; i++)
        set->parts[i] = group_reader_await(set->readers[i], trouble);
}
