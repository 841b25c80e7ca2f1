#include "profile/collect/frame_pointers.h"

#include "unwind/rule_cache.h"

enum { TASK_SIZE = 512 }; /* places or tallies in a task */
enum { SMALL_FUNCTION = 64 };

typedef enum { KEEPS_FRAME_POINTER, LACKS_FRAME_POINTER, STARTS_THREAD } FramePointerUse;

typedef struct {
    Profile *profile;
    const Arch *arches[2];
    RuleCache **rules; /* by worker */
    Arena *arenas;     /* by worker */
    u8 *uses;          /* by place */
    u32 gap, cut_mark; /* place numbers */
} ChainCheck;

static bool is_followed_by_kernel(const Attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->sample_stack_user &&
           !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
}

/* Without symbols, the functions that start threads are recognised by their code: the C library's
 * never return, and std::thread's is small. */
static bool is_unnamed_thread_start(const Arch *arch, RuleCache *rules, const Place *place)
{
    const Binary *binary = place->location->binary;
    const bool is_of_c = g_str_has_prefix(binary->short_name, "libc.so"),
               is_of_cxx = g_str_has_prefix(binary->short_name, "libstdc++.so");
    const Frame frame = place->frame;
    if (!(is_of_c || is_of_cxx) || frame.kind == FRAME_EXACT ||
        call_verdict(rule_cache_call_check(rules), arch, frame, frame) != CALL_BY_POINTER)
        return false;
    const FileRange function = binary_function_range(binary, frame_code_offset(frame));
    if (is_of_cxx)
        return function.end > function.start && function.end - function.start <= SMALL_FUNCTION;
    Effect effect;
    for (u64 at = function.start; at < function.end; at += effect.size) {
        effect = arch_effect_at(arch, binary_image(binary), at);
        if (!effect.size || effect.control == CONTROL_RETURN)
            return false;
    }
    return function.end > function.start;
}

/* These are often in a library without frame pointers, but no caller of theirs matters. */
static bool starts_thread(const Arch *arch, RuleCache *rules, const Place *place, const Step *step)
{
    static const char *const names[] = {"main",
                                        "__libc_start_call_main",
                                        "__libc_start_main",
                                        "start_thread",
                                        "execute_native_thread_routine",
                                        "runtime.goexit",
                                        NULL};
    const Symbol *function = location_sampled_function(place->location);
    return step_is_root(step) || (function ? g_strv_contains(names, function->name)
                                           : is_unnamed_thread_start(arch, rules, place));
}

static FramePointerUse frame_pointer_use(const ChainCheck *check, RuleCache *rules,
                                         const Place *place)
{
    if (place->frame.cpu_mode != PERF_RECORD_MISC_USER || !binary_is_file(place->location->binary))
        return KEEPS_FRAME_POINTER;
    const Arch *arch = check->arches[0];
    if (check->arches[1] && rule_cache_step(rules, arch, place->frame)->kind == STEP_WITHOUT_FILE)
        arch = check->arches[1];
    const Step *step = rule_cache_step(rules, arch, place->frame);
    if (starts_thread(arch, rules, place, step))
        return STARTS_THREAD;
    const bool has_rule = step->kind == STEP_BY_ROW || step->kind == STEP_FROM_STUB;
    return has_rule && !step->has_frame_record ? LACKS_FRAME_POINTER : KEEPS_FRAME_POINTER;
}

static void classify_places(void *context, size_t index, unsigned worker)
{
    const ChainCheck *check = context;
    const Profile *profile = check->profile;
    RuleCache **rules = &check->rules[worker];
    *rules = *rules ?: rule_cache_new(profile->session->catalog);
    for (u32 i = (u32)index * TASK_SIZE; i < MIN((index + 1) * TASK_SIZE, profile->places->len);
         i++)
        check->uses[i] = frame_pointer_use(check, *rules, profile_place(profile, i));
}

/* Whether `place[0]` is inlined in `place[1]`. */
static bool is_inlined_in_next(const Profile *profile, const u32 *place)
{
    return place[1] == place[0] + 1 &&
           profile_place(profile, place[0])->location ==
               profile_place(profile, place[1])->location &&
           profile_place(profile, place[0])->frame.kind ==
               profile_place(profile, place[1])->frame.kind;
}

/* Inserts a gap after each function before `end` that hides its caller, and a mark at the end if
 * the chain is cut. */
static void mark_chain(const ChainCheck *check, Tally *tally, u32 end, u32 most_gaps, Arena *arena)
{
    u32 *marked = arena_new(arena, u32, tally->place_count + most_gaps + 1), count = 0;
    for (u32 i = 0; i < tally->place_count; i++) {
        marked[count++] = tally->places[i];
        if (most_gaps && i && i + 1 < end && check->uses[tally->places[i]] == LACKS_FRAME_POINTER &&
            !is_inlined_in_next(check->profile, &tally->places[i]))
            marked[count++] = check->gap;
    }
    if (tally->cut)
        marked[count++] = check->cut_mark;
    tally->places = marked;
    tally->place_count = count;
}

static void check_chain(const ChainCheck *check, Tally *tally, bool is_of_hardware, Arena *arena)
{
    u32 end = 1, first = 0, lacking = 0;
    bool is_whole = false;
    for (; end < tally->place_count && !is_whole; end++) {
        const FramePointerUse use = check->uses[tally->places[end]];
        is_whole = use == STARTS_THREAD;
        if (use == LACKS_FRAME_POINTER && !lacking++)
            first = end;
    }
    if (!lacking)
        return;
    const bool was_cut_on_request =
        tally->frame_count - 1 == check->profile->session->options.max_stack;
    if (!is_whole && !was_cut_on_request && !tally->cut)
        tally->cut = is_of_hardware ? CUT_BY_DEPTH : CUT_WITHOUT_RULES;
    tally->broken_at = is_of_hardware ? 0 : first;
    mark_chain(check, tally, end, is_of_hardware ? 0 : lacking, arena);
}

static void check_chains(void *context, size_t index, unsigned worker)
{
    const ChainCheck *check = context;
    const Profile *profile = check->profile;
    for (size_t i = index * TASK_SIZE; i < MIN((index + 1) * TASK_SIZE, profile->tallies->len);
         i++) {
        Tally *tally = profile->tallies->pdata[i];
        const Attr *attr =
            &event_sampler(profile->session->header->events, profile_event(profile, tally))->attr;
        if (attr_has_branch_calls(attr) || is_followed_by_kernel(attr))
            check_chain(check, tally, attr_has_branch_calls(attr), &check->arenas[worker]);
    }
}

static u32 add_place(Profile *profile, Frame frame)
{
    const Place place = place_of_sample(frame, frame_locate(&frame, profile->session->catalog));
    return g_array_append_val(profile->places, place)->len - 1;
}

void profile_check_chains(Profile *profile)
{
    const Session *session = profile->session;
    bool has_chains = false;
    FOR_EACH_POINTER(Event, event, session->header->events)
        has_chains |= is_followed_by_kernel(&event->attr) || attr_has_branch_calls(&event->attr);
    const Arch *arch = arch_named(session->machine, false);
    if (!has_chains || !arch)
        return;
    const unsigned workers = pool_size(session->pool);
    g_autofree RuleCache **rules = g_new0(RuleCache *, workers);
    g_autofree Arena *arenas = g_new0(Arena, workers);
    const u32 gap = add_place(profile, frame_of_gap(PERF_RECORD_MISC_USER)),
              cut_mark = add_place(profile, frame_of_cut());
    static const Symbol hidden_callers = {.name = "[unknown]"};
    g_array_index(profile->places, Place, gap).scope.symbol = &hidden_callers;
    g_autofree u8 *uses = g_malloc(profile->places->len);
    ChainCheck check = {.profile = profile,
                        .arches = {arch, arch_named(session->machine, true)},
                        .rules = rules,
                        .arenas = arenas,
                        .uses = uses,
                        .gap = gap,
                        .cut_mark = cut_mark};
    pool_run(session->pool, classify_places, &check,
             (profile->places->len + TASK_SIZE - 1) / TASK_SIZE);
    pool_run(session->pool, check_chains, &check,
             (profile->tallies->len + TASK_SIZE - 1) / TASK_SIZE);
    for (unsigned i = 0; i < workers; i++) {
        g_clear_pointer(&rules[i], rule_cache_free);
        arena_adopt(&profile->arena, &arenas[i]);
    }
}
