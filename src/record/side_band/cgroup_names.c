#include "record/side_band/cgroup_names.h"

#include "perfdata/pack.h"
#include "perfdata/sample.h"
#include "system/cgroup.h"

#include <limits.h>

typedef struct {
    bool is_written, was_sought;
} KnownCgroup;

struct CgroupNames {
    const Header *header;
    InternTable *known; /* from an id to its KnownCgroup */
    bool has_unknown;
    GByteArray *out; /* during a search */
};

CgroupNames *cgroup_names_new(const Header *header)
{
    CgroupNames names = {.header = header, .known = intern_table_new(sizeof(KnownCgroup))};
    return g_memdup2(&names, sizeof names);
}

void cgroup_names_free(CgroupNames *names)
{
    intern_table_free(names->known);
    g_free(names);
}

static void pack_if_new(void *context, u64 id, const char *name)
{
    CgroupNames *names = context;
    KnownCgroup *known = intern(names->known, &id, sizeof id);
    if (known->is_written || strlen(name) >= PATH_MAX)
        return;
    known->is_written = true;
    const size_t start = pack_record_start(names->out, PERF_RECORD_CGROUP, 0);
    pack_u64(names->out, id);
    pack_bytes(names->out, name, strlen(name) + 1);
    pack_record_end(names->out, start, names->header->events->pdata[0]);
}

void cgroup_names_synthesize_unknown(CgroupNames *names, GByteArray *out)
{
    names->out = out;
    if (names->has_unknown)
        cgroups_visit(pack_if_new, names);
    names->has_unknown = false;
}

void cgroup_names_synthesize(CgroupNames *names, GByteArray *out)
{
    intern_table_free(names->known);
    names->known = intern_table_new(sizeof(KnownCgroup));
    names->has_unknown = true;
    cgroup_names_synthesize_unknown(names, out);
}

void cgroup_names_add(CgroupNames *names, const Record *record)
{
    const u64 id = record_word(record, 0);
    ((KnownCgroup *)intern(names->known, &id, sizeof id))->is_written = true;
}

void cgroup_names_find_unknown(CgroupNames *names, Bytes records)
{
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        const Event *event =
            record.type == PERF_RECORD_SAMPLE ? header_event_of(names->header, &record) : NULL;
        Sample sample;
        if (!event || !sample_decode(&record, event, &sample) || !sample.cgroup)
            continue;
        KnownCgroup *known = intern(names->known, &sample.cgroup, sizeof sample.cgroup);
        names->has_unknown |= !known->is_written && !known->was_sought;
        known->was_sought = true;
    }
}
