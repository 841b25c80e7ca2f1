#include "engine/frame_pointers.h"

#include "unwind/rule_cache.h"

enum { RUN = 512 }; /* places or tallies in a task */

typedef enum { KEEPS_FRAME_POINTER, LACKS_FRAME_POINTER, STARTS_THREAD } Role;

typedef struct {
    Profile *profile;
    const Arch *arches[2];
    RuleCache **rules; /* by worker */
    u8 *roles;         /* by place */
} Check;

static bool is_followed_by_kernel(const Attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->sample_stack_user &&
           !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
}

/* A C library may have no frame pointers where the program has. Nothing of note calls these. */
static bool starts_thread(const Place *place, const Step *step)
{
    static const char *const names[] = {
        "main",         "__libc_start_call_main", "__libc_start_main",
        "start_thread", "runtime.goexit",         NULL};
    const Symbol *function = location_sampled_function(place->location);
    return step->kind == STEP_NONE || step->kind == STEP_PLANTED || step->kind == STEP_GO_DEPART ||
           (step->kind == STEP_BY_ROW && step->row->is_outermost) ||
           (function && g_strv_contains(names, function->name));
}

static Role role_of(const Check *check, RuleCache *rules, const Place *place)
{
    if (place->frame.cpu_mode != PERF_RECORD_MISC_USER || !binary_is_file(place->location->binary))
        return KEEPS_FRAME_POINTER;
    const Step *step = rule_cache_step(rules, check->arches[0], place->frame);
    if (step->kind == STEP_BLIND && check->arches[1])
        step = rule_cache_step(rules, check->arches[1], place->frame);
    if (starts_thread(place, step))
        return STARTS_THREAD;
    const bool is_judged = step->kind == STEP_BY_ROW || step->kind == STEP_FROM_STUB;
    return is_judged && !step->has_frame_record ? LACKS_FRAME_POINTER : KEEPS_FRAME_POINTER;
}

static void find_roles(void *context, size_t index, unsigned worker)
{
    const Check *check = context;
    const Profile *profile = check->profile;
    RuleCache **rules = &check->rules[worker];
    *rules = *rules ?: rule_cache_new(profile->session->catalog);
    for (u32 i = (u32)index * RUN; i < MIN((index + 1) * RUN, profile->places->len); i++)
        check->roles[i] = role_of(check, *rules, profile_place(profile, i));
}

static void check_chain(const Check *check, Tally *tally, bool is_of_hardware)
{
    bool is_whole = false, has_user_part = false;
    for (u32 i = 1; i < tally->place_count && !is_whole; i++) {
        const Role role = check->roles[tally->places[i]];
        is_whole = role == STARTS_THREAD;
        if (role == LACKS_FRAME_POINTER && !is_of_hardware)
            tally->broken_at = tally->broken_at ?: i;
        has_user_part |= role == LACKS_FRAME_POINTER;
    }
    if (!is_whole && has_user_part && !tally->cut)
        tally->cut = is_of_hardware ? CUT_BY_DEPTH : CUT_WITHOUT_RULES;
}

static void check_chains(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    const Check *check = context;
    const Profile *profile = check->profile;
    for (size_t i = index * RUN; i < MIN((index + 1) * RUN, profile->tallies->len); i++) {
        Tally *tally = profile->tallies->pdata[i];
        const Attr *attr =
            &event_sampler(profile->session->header->events, profile_event(profile, tally))->attr;
        if (attr_has_branch_calls(attr) || is_followed_by_kernel(attr))
            check_chain(check, tally, attr_has_branch_calls(attr));
    }
}

void profile_check_chains(Profile *profile, const ProfileQuery *query)
{
    const Session *session = profile->session;
    bool has_chains = false;
    FOR_EACH_POINTER(Event, event, session->header->events)
        has_chains |= is_followed_by_kernel(&event->attr) || attr_has_branch_calls(&event->attr);
    const Arch *arch = arch_named(session->machine, false);
    if (!has_chains || !arch || !query->with_stacks || query->needs & NEEDS_BRANCH)
        return;
    const unsigned workers = pool_size(session->pool);
    g_autofree RuleCache **rules = g_new0(RuleCache *, workers);
    g_autofree u8 *roles = g_malloc(profile->places->len);
    Check check = {profile, {arch, arch_named(session->machine, true)}, rules, roles};
    pool_run(session->pool, find_roles, &check, (profile->places->len + RUN - 1) / RUN);
    pool_run(session->pool, check_chains, &check, (profile->tallies->len + RUN - 1) / RUN);
    for (unsigned i = 0; i < workers; i++)
        g_clear_pointer(&rules[i], rule_cache_free);
}
