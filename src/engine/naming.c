#include "engine/naming.h"

typedef struct {
    Frame frame;
    const Location *location;
    u32 first_place; /* as a sample's own; its scopes follow */
} DistinctFrame;

typedef struct {
    const Session *session;
    GPtrArray *jobs; /* each an array of one binary's DistinctFrames */
} Naming;

static void name_binary(void *context, size_t index, unsigned worker)
{
    const Naming *naming = context;
    if (worker == 0)
        session_progress(naming->session, "Naming", (double)index / naming->jobs->len);
    const GPtrArray *frames = naming->jobs->pdata[index];
    FOR_EACH_POINTER(DistinctFrame, distinct, frames)
        distinct->location = frame_locate(&distinct->frame, naming->session->catalog);
}

static int compare_longest_first(const void *a, const void *b)
{
    return COMPARE((*(GPtrArray *const *)b)->len, (*(GPtrArray *const *)a)->len);
}

static void locate_all(const Session *session, const GPtrArray *frames)
{
    g_autoptr(GPtrArray) jobs = POINTERS_FREED_BY(g_ptr_array_unref);
    g_autofree GPtrArray **by_binary = g_new0(GPtrArray *, catalog_binaries(session->catalog)->len);
    FOR_EACH_POINTER(DistinctFrame, distinct, frames) {
        GPtrArray **job = &by_binary[distinct->frame.binary];
        if (!*job)
            g_ptr_array_add(jobs, *job = g_ptr_array_new());
        g_ptr_array_add(*job, distinct);
    }
    g_ptr_array_sort(jobs, compare_longest_first);
    pool_run(session->pool, name_binary, &(Naming){session, jobs}, jobs->len);
}

static void add_places(GArray *places, DistinctFrame *distinct)
{
    const Location *location = distinct->location;
    Place place = place_of_sample(distinct->frame, location);
    distinct->first_place = places->len;
    g_array_append_val(places, place);
    for (u32 level = 0; location->depth > 1 && level < location->depth; level++) {
        place.scope = location->scopes[level];
        g_array_append_val(places, place);
    }
}

static void list_places(Tally *tally, DistinctFrame *const *frames, bool expands_inlines,
                        Arena *arena)
{
    const size_t count = tally->frame_count;
    size_t total = 1;
    for (size_t i = 1; i < count; i++)
        total += expands_inlines ? frames[i]->location->depth : 1;
    u32 *places = arena_new(arena, u32, total);
    tally->places = places;
    tally->place_count = (u32)total;
    for (size_t i = 0; i < count; i++) {
        u32 depth = i && expands_inlines ? frames[i]->location->depth : 1;
        for (u32 level = 0; level < depth; level++)
            *places++ = frames[i]->first_place + (depth > 1) + level;
    }
}

void profile_name_places(Profile *profile, bool expands_inlines)
{
    g_autoptr(InternTable) distinct_frames = intern_table_new(sizeof(DistinctFrame));
    g_autoptr(GPtrArray) every_frame = g_ptr_array_new();
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Frame *frames = tally->frames;
        for (size_t i = 0; i < tally->frame_count; i++) {
            DistinctFrame *distinct = intern(distinct_frames, &frames[i], sizeof(Frame));
            distinct->frame = frames[i];
            g_ptr_array_add(every_frame, distinct);
        }
    }
    locate_all(profile->session, intern_values(distinct_frames));
    FOR_EACH_POINTER(DistinctFrame, distinct, intern_values(distinct_frames))
        add_places(profile->places, distinct);

    DistinctFrame **next = (DistinctFrame **)every_frame->pdata;
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        list_places(tally, next, expands_inlines, &profile->arena);
        next += tally->frame_count;
    }
}
