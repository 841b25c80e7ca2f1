#include "profile/collect/frame_pointers.h"

#include "unwind/rule_cache.h"

enum { PLACES_PER_TASK = 512 };
enum { SMALL_FUNCTION = 64 };

typedef enum { KEEPS_FRAME_POINTER, LACKS_FRAME_POINTER, STARTS_THREAD } FramePointerUse;

/* What a stack is like from one of its nodes out. */
typedef struct {
    bool is_whole;
    u32 first_lacking; /* the node without a frame pointer, before the thread's start; or 0 */
    u32 marked[3];     /* the copy with each kind of marks, once it is made */
} ChainState;

enum { MARKS_GAPS = 1, MARKS_CUT = 2 };

typedef struct {
    Profile *profile;
    const Arch *arches[2];
    RuleCache **rules;  /* by worker */
    u8 *uses;           /* by place */
    ChainState *states; /* by node */
    GArray *unmarked;   /* nodes that wait for their callers to be marked */
    u32 gap;            /* a place */
    u32 cut_mark;       /* a node */
} ChainCheck;

static bool is_followed_by_kernel(const Attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->sample_stack_user &&
           !attr_has_flow_detail(attr) && !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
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
    for (u64 at = function.start | binary_thumb_bit(binary, function.start); at < function.end;
         at += effect.size) {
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
    const bool is_in_chain = step->has_frame_record || arch->always_has_back_chain ||
                             (arch->link_in_chain && step->link_is_live);
    return has_rule && !is_in_chain ? LACKS_FRAME_POINTER : KEEPS_FRAME_POINTER;
}

static void classify_places(void *context, size_t first, size_t end, unsigned worker)
{
    const ChainCheck *check = context;
    const Profile *profile = check->profile;
    RuleCache **rules = &check->rules[worker];
    *rules = *rules ?: rule_cache_new(profile->session->catalog);
    for (size_t i = first; i < end; i++)
        check->uses[i] = frame_pointer_use(check, *rules, profile_place(profile, (u32)i));
}

static void find_states(const ChainCheck *check)
{
    for (u32 number = 1; number < check->profile->nodes->len; number++) {
        const PlaceNode *node = profile_node(check->profile, number);
        const ChainState *caller = &check->states[node->caller];
        const FramePointerUse use = check->uses[node->place];
        check->states[number] =
            (ChainState){.is_whole = use == STARTS_THREAD || caller->is_whole,
                         .first_lacking = use == LACKS_FRAME_POINTER ? number
                                          : use == STARTS_THREAD     ? 0
                                                                     : caller->first_lacking};
    }
}

static bool hides_caller(const ChainCheck *check, const PlaceNode *node)
{
    if (check->uses[node->place] != LACKS_FRAME_POINTER || !node->caller)
        return false;
    const u32 next = profile_node(check->profile, node->caller)->place;
    const Place *inner = profile_place(check->profile, node->place),
                *outer = profile_place(check->profile, next);
    const bool is_inlined = next == node->place + 1 && inner->location == outer->location &&
                            inner->frame.kind == outer->frame.kind;
    return !is_inlined && !frame_is_gap(outer->frame);
}

typedef struct {
    u32 node, marks;
} UnmarkedNode;

/* Returns a copy of the stack with a gap after each function that hides its caller, up to the
 * thread's start, and with a mark at the end: whichever `marks` asks for. */
static u32 mark_chain(const ChainCheck *check, u32 stack, u32 marks)
{
    Profile *profile = check->profile;
    GArray *unmarked = g_array_set_size(check->unmarked, 0);
    while (stack && marks && !check->states[stack].marked[marks - 1]) {
        const PlaceNode *node = profile_node(profile, stack);
        ARRAY_ADD(UnmarkedNode, unmarked, .node = stack, .marks = marks);
        marks &= check->uses[node->place] == STARTS_THREAD ? MARKS_CUT : MARKS_CUT | MARKS_GAPS;
        stack = node->caller;
    }
    u32 copy = !marks              ? stack
               : stack             ? check->states[stack].marked[marks - 1]
               : marks & MARKS_CUT ? check->cut_mark
                                   : NO_STACK;
    for (guint i = unmarked->len; i--;) {
        const UnmarkedNode next = g_array_index(unmarked, UnmarkedNode, i);
        const PlaceNode node = *profile_node(profile, next.node);
        if (next.marks & MARKS_GAPS && hides_caller(check, &node))
            copy = profile_add_node(profile, check->gap, copy);
        copy = copy == node.caller ? next.node : profile_add_node(profile, node.place, copy);
        check->states[next.node].marked[next.marks - 1] = copy;
    }
    return copy;
}

static void check_chain(const ChainCheck *check, Tally *tally, bool is_of_hardware)
{
    const Profile *profile = check->profile;
    const ChainState *state = &check->states[tally->stack];
    if (!state->first_lacking)
        return;
    const bool was_cut_on_request = tally->frames->depth == profile->session->options.max_stack;
    if (!state->is_whole && !was_cut_on_request && !tally->cut)
        tally->cut = is_of_hardware ? CUT_BY_DEPTH : CUT_WITHOUT_RULES;
    if (!is_of_hardware)
        tally->broken_in =
            profile_place(profile, profile_node(profile, state->first_lacking)->place)
                ->location->binary;
    tally->stack = mark_chain(check, tally->stack,
                              (is_of_hardware ? 0 : MARKS_GAPS) | (tally->cut ? MARKS_CUT : 0));
}

static void check_chains(const ChainCheck *check)
{
    const Profile *profile = check->profile;
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Attr *attr =
            &event_sampler(profile->session->header->events, profile_event(profile, tally))->attr;
        if (attr_has_branch_calls(attr) || is_followed_by_kernel(attr))
            check_chain(check, tally, attr_has_branch_calls(attr));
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
    const u32 gap = add_place(profile, frame_of_gap(PERF_RECORD_MISC_USER)),
              cut_mark = profile_add_node(profile, add_place(profile, frame_of_cut()), NO_STACK);
    static const Symbol hidden_callers = {.name = "[unknown]"};
    g_array_index(profile->places, Place, gap).scope.symbol = &hidden_callers;
    g_autofree u8 *uses = g_malloc(profile->places->len);
    g_autofree ChainState *states = g_new0(ChainState, profile->nodes->len);
    g_autoptr(GArray) unmarked = ARRAY_OF(UnmarkedNode);
    ChainCheck check = {.profile = profile,
                        .arches = {arch, arch_named(session->machine, true)},
                        .rules = rules,
                        .states = states,
                        .unmarked = unmarked,
                        .uses = uses,
                        .gap = gap,
                        .cut_mark = cut_mark};
    pool_run_ranges(session->pool, classify_places, &check, profile->places->len, PLACES_PER_TASK);
    for (unsigned i = 0; i < workers; i++)
        g_clear_pointer(&rules[i], rule_cache_free);
    find_states(&check);
    check_chains(&check);
}
