#include "events/selection.h"

#include "base/error.h"
#include "base/os/thread.h"

#define EVENT_STEPS (BIT(STEP_EVENTS) | BIT(STEP_PROBE) | BIT(STEP_LIBPFM_EVENTS))

void selection_add(Selection *selection, SelectionStep step)
{
    selection->steps = g_array_append_val(selection->steps ?: ARRAY_OF(SelectionStep), step);
}

void selection_clear(Selection *selection)
{
    g_clear_pointer(&selection->steps, g_array_unref);
}

static const GArray *steps_of(const Selection *selection)
{
    static const GArray none = {0};
    return selection->steps ?: &none;
}

static bool has_step(const Selection *selection, u64 kinds)
{
    FOR_EACH(SelectionStep, step, steps_of(selection))
        if (kinds & BIT(step->kind))
            return true;
    return false;
}

bool selection_has_events(const Selection *selection)
{
    return has_step(selection, EVENT_STEPS);
}

bool selection_has_cgroups(const Selection *selection)
{
    return has_step(selection, BIT(STEP_CGROUPS));
}

static bool add_filter(EventList *list, guint first, const char *filter, bool is_typed,
                       GError **error)
{
    if (first == list->specs->len)
        return fail(error, ERROR_INVALID,
                    "a filter must follow the -e that names its events (for a system call, that is "
                    "-e syscalls:sys_enter_NAME)");
    for (guint i = first; i < list->specs->len; i++) {
        EventSpec *spec = list->specs->pdata[i];
        if (!spec->tracepoint &&
            (!is_typed || spec->tool || pmu_trace_type(spec->pmu) == AUXTRACE_ARM_SPE))
            return fail(error, ERROR_INVALID,
                        "%s cannot be filtered, as it is not a tracepoint (give the tracepoints an "
                        "-e of their own)",
                        spec->event.name);
        event_spec_add_filter(spec, filter);
    }
    return true;
}

/* A single name applies to every event that has no cgroup yet. Several go to one event each. */
static bool assign_cgroups(EventList *list, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    const guint count = g_strv_length(names);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(EventSpec, spec, list->specs) {
        void *origin = GUINT_TO_POINTER(spec->origin);
        if (spec->cgroup)
            continue;
        if (!g_hash_table_contains(positions, origin))
            g_hash_table_insert(positions, origin, GUINT_TO_POINTER(g_hash_table_size(positions)));
        guint position = count == 1 ? 0 : GPOINTER_TO_UINT(g_hash_table_lookup(positions, origin));
        spec->cgroup = position < count ? g_intern_string(names[position]) : NULL;
    }
    return g_hash_table_size(positions) >= count ||
           fail(error, ERROR_INVALID,
                "-G %s names more cgroups than there are events for (each takes the next event)",
                text);
}

bool selection_begin(const Selection *selection, EventList *list, GError **error)
{
    g_autofree char *not_self = thread_exclusion_filter();
    guint latest = list->specs->len;
    FOR_EACH(SelectionStep, step, steps_of(selection)) {
        if (EVENT_STEPS & BIT(step->kind)) {
            latest = list->specs->len;
            if (!(step->kind == STEP_LIBPFM_EVENTS ? event_list_parse_libpfm
                                                   : event_list_parse)(list, step->text, error))
                return false;
        } else if (step->kind != STEP_CGROUPS) {
            const bool is_typed = step->kind == STEP_FILTER;
            if (!add_filter(list, latest, is_typed ? step->text : not_self, is_typed, error))
                return false;
        } else if (list->specs->len && !assign_cgroups(list, step->text, error)) {
            return false;
        }
    }
    return true;
}

static void choose_guests(const Selection *selection, EventSpec *spec)
{
    if (!selection->wants_guests || spec->names_guests || spec->tracepoint ||
        event_spec_is_outside_cores(spec))
        return;
    spec->event.attr.flags &= ~ATTR_EXCLUDE_GUEST;
    spec->event.attr.flags |= selection->only_guests ? ATTR_EXCLUDE_HOST : 0;
    spec->names_guests = true;
}

static bool choose_levels(const Selection *selection, EventSpec *spec, GError **error)
{
    const bool only_user = selection->only_user;
    if (!only_user && !selection->only_kernel)
        return true;
    if (spec->event.attr.flags & (only_user ? ATTR_EXCLUDE_USER : ATTR_EXCLUDE_KERNEL))
        return fail(error, ERROR_INVALID, "--all-%s contradicts %s", only_user ? "user" : "kernel",
                    spec->event.name);
    spec->event.attr.flags |= only_user ? ATTR_EXCLUDE_KERNEL : ATTR_EXCLUDE_USER;
    spec->names_levels = true;
    return true;
}

bool selection_finish(const Selection *selection, EventList *list, GError **error)
{
    if (selection->only_user && selection->only_kernel)
        return fail(error, ERROR_INVALID, "--all-user and --all-kernel cannot be used together");
    /* Cgroups given before any event apply to all of them. */
    FOR_EACH(SelectionStep, step, steps_of(selection)) {
        if (step->kind != STEP_CGROUPS)
            break;
        if (!assign_cgroups(list, step->text, error))
            return false;
    }
    if (selection->groups_all)
        event_list_group_all(list);
    FOR_EACH_POINTER(EventSpec, spec, list->specs) {
        const EventSpec *leader = list->specs->pdata[spec->event.leader];
        if (spec->tool || (spec->cgroup && !*spec->cgroup))
            spec->cgroup = NULL;
        if (spec->cgroup != leader->cgroup)
            return fail(error, ERROR_INVALID, "%s and %s are in one group, so must have one cgroup",
                        leader->event.name, spec->event.name);
        choose_guests(selection, spec);
        if (!choose_levels(selection, spec, error))
            return false;
    }
    return true;
}
