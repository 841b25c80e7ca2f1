#include "profile/collect/symbolize.h"

#include "fields/unique_names.h"
#include "profile/collect/frame_pointers.h"
#include "profile/collect/symbolize_data.h"

enum { TASK_SIZE = 512 }; /* tallies in a task */

typedef struct {
    Frame frame;
    const Location *location;
    u32 first_place; /* the frame as a sample's own place; one for each scope follows */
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
    pool_run(session->pool, name_binary, &(Naming){.session = session, .jobs = jobs}, jobs->len);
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

typedef struct {
    const GPtrArray *tallies;
    const InternTable *frames;
    bool expands_inlines;
    Arena *arenas; /* by worker */
} PlaceLists;

static void list_places(const PlaceLists *lists, Tally *tally, GArray *scratch, Arena *arena)
{
    u32 count = 0;
    for (u32 i = 0; i < tally->frame_count; i++) {
        const DistinctFrame *frame = intern_find(lists->frames, &tally->frames[i], sizeof(Frame));
        const u32 depth = i && lists->expands_inlines ? frame->location->depth : 1;
        for (u32 level = 0; level < depth; level++, count++)
            *ARRAY_SLOT(u32, scratch, count) = frame->first_place + (depth > 1) + level;
    }
    tally->places = arena_copy(arena, scratch->data, count * sizeof(u32));
    tally->place_count = count;
}

static void list_places_task(void *context, size_t index, unsigned worker)
{
    const PlaceLists *lists = context;
    g_autoptr(GArray) scratch = ARRAY_OF(u32);
    for (size_t i = index * TASK_SIZE; i < MIN((index + 1) * TASK_SIZE, lists->tallies->len); i++)
        list_places(lists, lists->tallies->pdata[i], scratch, &lists->arenas[worker]);
}

/* With `expands_inlines`, a frame of a stack becomes a place for each of its inlined calls. */
static void name_places(Profile *profile, bool expands_inlines)
{
    g_autoptr(InternTable) frames = intern_table_new(sizeof(DistinctFrame));
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        for (const Frame *frame = tally->frames; frame < tally->frames + tally->frame_count;
             frame++)
            ((DistinctFrame *)intern(frames, frame, sizeof *frame))->frame = *frame;
    locate_all(profile->session, intern_values(frames));
    FOR_EACH_POINTER(DistinctFrame, distinct, intern_values(frames))
        add_places(profile->places, distinct);
    const PlaceSets own = {.places = &profile->places, .count = 1, .arena = &profile->arena};
    unique_names_for_binaries(&own);
    unique_names_for_code(&own);

    Pool *pool = profile->session->pool;
    g_autofree Arena *arenas = g_new0(Arena, pool_size(pool));
    pool_run(pool, list_places_task,
             &(PlaceLists){.tallies = profile->tallies,
                           .frames = frames,
                           .expands_inlines = expands_inlines,
                           .arenas = arenas},
             (profile->tallies->len + TASK_SIZE - 1) / TASK_SIZE);
    for (unsigned i = 0; i < pool_size(pool); i++)
        arena_adopt(&profile->arena, &arenas[i]);
}

void profile_symbolize(Profile *profile, const ProfileQuery *query)
{
    const bool is_of_branches = query->needs & NEEDS_BRANCH;
    name_places(profile, !is_of_branches);
    if (query->with_stacks && !is_of_branches)
        profile_check_chains(profile);
    if (query->needs & NEEDS_ACCESS)
        profile_name_data(profile);
}
