#include "profile/stacks/function_calls.h"

#include "base/text.h"
#include "symbols/code.h"

#define NO_PLACE G_MAXUINT32

typedef struct {
    FunctionCall call;
    const Tally *last_added;
    u64 site_period;
} CallSum;

/* The calls of one function from one instruction. */
typedef struct {
    CallSum *sum;
    u64 period;
} SiteSum;

typedef struct {
    StackTree *functions;
    InternTable *by_line, *by_site;
} CallList;

/* One call in one stack. */
typedef struct {
    CallKind kind;
    const PlaceNode *site; /* NULL if there is none */
    u32 other;             /* a place; or NO_PLACE */
    bool is_recursive;
} StackCall;

static const Place *place_of(const Profile *profile, const PlaceNode *node)
{
    return profile_place(profile, node->place);
}

/* A profile is seldom named with lines, which take long, so they are found only for these calls. */
static Scope source_of(const Profile *profile, const PlaceNode *node)
{
    const Location *location = place_of(profile, node)->location;
    const Symbol *function = location_function(location);
    if (!function)
        return (Scope){0};
    u32 inlined_calls = 0;
    for (; place_of(profile, node)->scope.symbol != function;
         node = profile_node(profile, node->caller))
        inlined_calls++;
    Scope scopes[DEEPEST_INLINING];
    const u32 depth = code_scopes_at(location->binary, location->address, scopes);
    const Scope *scope = inlined_calls < depth ? &scopes[depth - 1 - inlined_calls] : NULL;
    return scope && scope->line ? *scope : (Scope){0};
}

static CallSum *sum_for(const CallList *list, const StackCall *call, const Function *other)
{
    const Scope source = call->site && call->kind != CALL_OWN_CODE
                             ? source_of(list->functions->profile, call->site)
                             : (Scope){0};
    const u32 numbers[] = {call->kind, other ? other->number : 0, source.line};
    g_autoptr(GString) key = g_string_new(source.file);
    text_bytes(key, numbers, sizeof numbers);
    CallSum *sum = intern(list->by_line, key->str, key->len);
    sum->call.kind = call->kind;
    sum->call.other = other;
    sum->call.file = source.file;
    sum->call.line = source.line;
    return sum;
}

static void add_call(const CallList *list, StackCall call, const Tally *tally)
{
    const Profile *profile = list->functions->profile;
    const Function *other =
        call.other == NO_PLACE ? NULL : stack_tree_function_at(list->functions, call.other);
    const u32 key[] = {call.kind, other ? other->number : 0,
                       call.site ? call.site->place : NO_PLACE};
    SiteSum *site = intern(list->by_site, key, sizeof key);
    CallSum *sum = site->sum = site->sum ?: sum_for(list, &call, other);
    sum->call.is_recursive |= call.is_recursive;
    if (sum->last_added == tally)
        return;
    sum->last_added = tally;
    weight_add(&sum->call.weight, tally_weight(tally));
    sum->call.waited += event_wait_kind(profile_event(profile, tally)) ? tally->period : 0;
    site->period += tally->period;
    if (call.site && site->period >= sum->site_period) {
        sum->call.site = place_of(profile, call.site);
        sum->site_period = site->period;
    }
}

typedef struct {
    const Profile *profile;
    const bool *is_inside; /* by place */
    CallList callers, callees;
} CallCounter;

/* The callee of a stack's innermost frame. A stack of only user frames lacks what the kernel ran.
 */
static StackCall innermost_call(const Profile *profile, const PlaceNode *node, const Tally *tally)
{
    const bool is_own = place_of(profile, node)->frame.cpu_mode ==
                        profile_place(profile, tally->place)->frame.cpu_mode;
    return (StackCall){
        .kind = is_own ? CALL_OWN_CODE : CALL_UNKNOWN, .site = node, .other = NO_PLACE};
}

/* False if the sample has nothing to do with the function. */
static bool add_stack(const CallCounter *counter, const Tally *tally)
{
    const Profile *profile = counter->profile;
    const StackCall unknown = {.kind = CALL_UNKNOWN, .other = NO_PLACE};
    u32 frames = 0;
    FOR_EACH_IN_STACK(node, profile, tally->stack)
        frames += counter->is_inside[node->place];
    if (!frames && counter->is_inside[tally->place]) {
        add_call(&counter->callers, unknown, tally);
        add_call(&counter->callees, (StackCall){.kind = CALL_OWN_CODE, .other = NO_PLACE}, tally);
        return true;
    }
    const PlaceNode *callee = NULL, *node = profile_node(profile, tally->stack);
    for (u32 seen = 0; seen < frames; callee = node, node = profile_node(profile, node->caller)) {
        if (!counter->is_inside[node->place])
            continue;
        const PlaceNode *caller = profile_node(profile, node->caller);
        const StackCall in = {
            .site = caller, .other = caller->place, .is_recursive = seen + 1 < frames};
        const StackCall out =
            callee ? (StackCall){.site = node, .other = callee->place, .is_recursive = seen}
                   : innermost_call(profile, node, tally);
        add_call(&counter->callers, caller->depth ? in : unknown, tally);
        add_call(&counter->callees, out, tally);
        seen++;
    }
    return frames;
}

static CallList list_new(StackTree *functions)
{
    return (CallList){.functions = functions,
                      .by_line = intern_table_new(sizeof(CallSum)),
                      .by_site = intern_table_new(sizeof(SiteSum))};
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const FunctionCall *a = left, *b = right;
    return COMPARE(b->weight.period, a->weight.period)
               ?: g_strcmp0(a->other ? a->other->name : NULL, b->other ? b->other->name : NULL)
               ?: COMPARE(a->line, b->line);
}

/* Frees the list. */
static GArray *list_finish(const CallList *list)
{
    GArray *calls = ARRAY_OF(FunctionCall);
    FOR_EACH_POINTER(CallSum, sum, intern_values(list->by_line))
        g_array_append_val(calls, sum->call);
    g_array_sort(calls, compare_heaviest_first);
    intern_table_free(list->by_line);
    intern_table_free(list->by_site);
    return calls;
}

FunctionCalls *function_calls_new(const Profile *profile, const GPtrArray *tallies, Bytes key)
{
    FunctionCalls *calls = g_new0(FunctionCalls, 1);
    StackTree *functions = calls->functions = stack_tree_new((TreeShape){0});
    stack_tree_set_profile(functions, profile);
    g_autofree bool *is_inside = g_new(bool, profile->places->len);
    for (u32 place = 0; place < profile->places->len; place++) {
        const Function *function = stack_tree_function_at(functions, place);
        is_inside[place] = bytes_equal(stack_tree_key(functions, function), key);
        calls->place = is_inside[place] ? function->place : calls->place;
    }
    const CallCounter counter = {.profile = profile,
                                 .is_inside = is_inside,
                                 .callers = list_new(functions),
                                 .callees = list_new(functions)};
    FOR_EACH_POINTER(Tally, tally, tallies)
        if (add_stack(&counter, tally))
            weight_add(&calls->total, tally_weight(tally));
    calls->callers = list_finish(&counter.callers);
    calls->callees = list_finish(&counter.callees);
    return calls;
}

void function_calls_free(FunctionCalls *calls)
{
    g_array_unref(calls->callers);
    g_array_unref(calls->callees);
    stack_tree_free(calls->functions);
    g_free(calls);
}
