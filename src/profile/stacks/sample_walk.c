#include "profile/stacks/sample_walk.h"

#include "fields/place_text.h"

static void thread_free(ThreadTimeline *thread)
{
    g_array_unref(thread->samples);
    g_free(thread->name);
}

static void walked_table_free(WalkedTable *walked)
{
    g_array_unref(walked->stacks);
    g_ptr_array_unref(walked->threads);
}

SampleWalk *sample_walk_new(TreeShape shape)
{
    SampleWalk *walk = g_new(SampleWalk, 1);
    *walk =
        (SampleWalk){.tables = POINTERS_FREED_BY(walked_table_free), .tree = stack_tree_new(shape)};
    return walk;
}

void sample_walk_free(SampleWalk *walk)
{
    g_ptr_array_unref(walk->tables);
    g_free(walk->flame);
    stack_tree_free(walk->tree);
    arena_clear(&walk->arena);
    g_free(walk);
}

static const Binary *find_main_binary(const Profile *profile)
{
    g_autofree u64 *periods = g_new0(u64, catalog_binaries(profile->session->catalog)->len);
    const Binary *main = NULL;
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Binary *binary = profile_place(profile, tally->place)->location->binary;
        periods[binary->index] += tally->period;
        if (binary->identity.kind == BINARY_FILE && !strstr(binary->short_name, ".so") &&
            (!main || periods[binary->index] > periods[main->index]))
            main = binary;
    }
    return main;
}

void profile_time_span(const Profile *profile, u64 *start, u64 *end)
{
    *start = profile->hits->len ? UINT64_MAX : 0;
    *end = 0;
    FOR_EACH(Hit, hit, profile->hits) {
        const bool is_wait = event_wait_kind(profile_event(profile, hit->tally));
        *start = MIN(*start, hit->time - (is_wait ? MIN(hit->period, hit->time) : 0));
        *end = MAX(*end, hit->time);
    }
}

static int compare_threads(const void *left, const void *right)
{
    const ThreadTimeline *a = *(ThreadTimeline *const *)left, *b = *(ThreadTimeline *const *)right;
    int order = COMPARE(a->pid, b->pid);
    order = order ?: COMPARE(a->tid != a->pid, b->tid != b->pid);
    return order ?: COMPARE(a->tid, b->tid);
}

static int compare_samples(const void *left, const void *right)
{
    const TimedSample *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->period, b->period);
}

static void sort_and_name_thread(void *threads, size_t index, G_GNUC_UNUSED unsigned worker)
{
    ThreadTimeline *thread = ((GPtrArray *)threads)->pdata[index];
    array_sort_if_needed(thread->samples, compare_samples);
    const TimedSample *last =
        &g_array_index(thread->samples, TimedSample, thread->samples->len - 1);
    GString *name = g_string_new(NULL);
    comm_write(last->stack->tally->context->comm, thread->tid, name);
    thread->name = g_string_free(name, false);
}

static void build_timelines(const WalkedTable *walked, Arena *arena)
{
    const Profile *profile = walked->histogram->profile;
    g_autoptr(InternTable) by_ids = intern_table_new(sizeof(ThreadTimeline *));
    g_autofree const WalkedStack **stack_of = g_new(const WalkedStack *, profile->tallies->len);
    g_autofree ThreadTimeline **thread_of = g_new0(ThreadTimeline *, profile->tallies->len);
    FOR_EACH(WalkedStack, stack, walked->stacks) {
        const i32 ids[] = {stack->tally->context->pid, stack->tally->context->tid};
        ThreadTimeline **thread = intern(by_ids, ids, sizeof ids);
        if (!*thread) {
            *thread = arena_new(arena, ThreadTimeline, 1);
            **thread = (ThreadTimeline){.pid = ids[0],
                                        .tid = ids[1],
                                        .samples = g_array_new(false, false, sizeof(TimedSample))};
            g_ptr_array_add(walked->threads, *thread);
        }
        stack_of[stack->tally->number] = stack;
        thread_of[stack->tally->number] = *thread;
    }
    FOR_EACH(Hit, hit, profile->hits) {
        const u32 tally = hit->tally->number;
        if (thread_of[tally])
            ARRAY_ADD(TimedSample, thread_of[tally]->samples, .time = hit->time,
                      .period = hit->period, .stack = stack_of[tally]);
    }
    g_ptr_array_sort(walked->threads, compare_threads);
    const ThreadTimeline *process = NULL;
    FOR_EACH_POINTER(ThreadTimeline, thread, walked->threads)
        thread->process = process = process && process->pid == thread->pid ? process : thread;
    pool_run(profile->session->pool, sort_and_name_thread, walked->threads, walked->threads->len);
}

const WalkedTable *sample_walk_add(SampleWalk *walk, const Histogram *histogram,
                                   const HistogramTable *table, WalkParts parts)
{
    const Profile *profile = histogram->profile;
    const bool is_first = !walk->tables->len;
    WalkedTable *walked = arena_new(&walk->arena, WalkedTable, 1);
    *walked = (WalkedTable){
        .histogram = histogram,
        .table = table,
        .stacks = g_array_sized_new(false, false, sizeof(WalkedStack), table->tallies->len),
        .threads = POINTERS_FREED_BY(thread_free)};
    g_ptr_array_add(walk->tables, walked);
    stack_tree_set_profile(walk->tree, profile);
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        WalkedStack stack = {.tally = tally,
                             .state = event_wait_kind(profile_event(profile, tally))};
        if (parts & (WALK_TREE | WALK_FLAME))
            stack.node = stack_tree_add(walk->tree, tally);
        if (parts & WALK_SELF)
            stack.self = stack_tree_function_at(walk->tree, tally->place)->number;
        g_array_append_val(walked->stacks, stack);
    }
    if (parts & WALK_MAIN_BINARY && is_first)
        walk->main_binary = find_main_binary(profile);
    if (parts & WALK_FLAME) {
        walk->flame = flame_new(walk->tree);
        FOR_EACH(WalkedStack, stack, walked->stacks)
            weight_add(&walk->flame->nodes[stack->node].own, tally_weight(stack->tally));
        flame_lay_out(walk->flame);
    }
    if (parts & WALK_TIMELINES && is_first) {
        walk->timed_count = profile->hits->len;
        profile_time_span(profile, &walk->start, &walk->end);
    }
    if (parts & WALK_TIMELINES)
        build_timelines(walked, &walk->arena);
    return walked;
}
