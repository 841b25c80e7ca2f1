#include "events/parse/resolve.h"

#include "base/error.h"
#include "base/quantity.h"
#include "events/listing.h"
#include "events/names.h"
#include "events/parse/modifiers.h"
#include "events/parse/terms.h"
#include "events/tables/pfm.h"
#include "events/tool_events.h"
#include "system/tracefs.h"

#include <linux/hw_breakpoint.h>

/* What the kernel wants as the length of a breakpoint on code. */
#if defined(__aarch64__)
#define CODE_BREAKPOINT_LENGTH HW_BREAKPOINT_LEN_4
#else
#define CODE_BREAKPOINT_LENGTH sizeof(long)
#endif

typedef struct {
    EventSources *sources;
    bool only_libpfm;
    const EventSyntax *event;
    const char *head;       /* the name, up to its first colon */
    const char *modifiers;  /* the modifiers at the end of the name, once they are identified */
    const Term *named_term; /* in "pmu/name,term/", the term that is an event's name */
    GPtrArray *found;
    size_t error_offset; /* where an error's caret points */
    GError **error;
} Resolver;

static const char *after_colon(const char *text)
{
    const char *colon = strchrnul(text, ':');
    return colon + (*colon == ':');
}

static EventSpec *add(Resolver *resolver, const Attr *attr, const Pmu *pmu)
{
    EventSpec *spec = event_spec_new(attr);
    spec->pmu = pmu;
    g_ptr_array_add(resolver->found, spec);
    return spec;
}

static bool is_wanted(const Resolver *resolver, const Pmu *pmu)
{
    const char *only = resolver->sources->only_core;
    return !pmu->is_core || !only || pmu_matches(pmu, only);
}

/* On a hybrid processor, an event must say which kind of core it is for. */
static void add_on_core(Resolver *resolver, Attr attr, const Pmu *pmu)
{
    if (resolver->sources->core_count > 1 && attr_is_generic(&attr))
        attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
    else if (attr.type == PERF_TYPE_RAW)
        attr.type = pmu->type;
    add(resolver, &attr, pmu);
}

static void add_standard(Resolver *resolver, const Attr *attr)
{
    if (!resolver->sources->core_count || !(attr_is_generic(attr) || attr->type == PERF_TYPE_RAW)) {
        add(resolver, attr, NULL);
        return;
    }
    FOR_EACH_POINTER(Pmu, pmu, resolver->sources->pmus)
        if (pmu->is_core && is_wanted(resolver, pmu))
            add_on_core(resolver, *attr, pmu);
}

/* Adds nothing if the PMU has no such event. */
static bool add_alias(Resolver *resolver, const Pmu *pmu, const char *name)
{
    Alias alias;
    return !event_sources_alias(resolver->sources, pmu, name, &alias) ||
           alias_apply(&alias, resolver->event->terms,
                       add(resolver, &(Attr){.type = pmu->type}, pmu), resolver->sources,
                       resolver->error);
}

/* Looks on the PMUs that match the pattern. Vendors' tables are slow to read, so sysfs is tried
 * alone first. */
static bool add_aliases(Resolver *resolver, const char *pattern, const char *name)
{
    FOR_EACH_POINTER(Pmu, pmu, resolver->sources->pmus)
        if (pmu_matches(pmu, pattern) && is_wanted(resolver, pmu) &&
            !add_alias(resolver, pmu, name))
            return false;
    return resolver->found->len || resolver->sources->table ||
           (event_sources_table(resolver->sources, resolver->error) &&
            add_aliases(resolver, pattern, name));
}

static bool add_from_libpfm(Resolver *resolver)
{
    /* libpfm's attributes also follow colons, and its "e" differs from perf's, so take only u, k, p
     * and P as modifiers. */
    const char *name = resolver->event->name.text, *last = strrchr(name, ':');
    const char *end = last && !last[1 + strspn(last + 1, "ukpP")] ? last : strchr(name, '\0');
    g_autofree char *bare = g_strndup(name, (size_t)(end - name));
    PfmEncoding code;
    if (!pfm_encode(bare, &code))
        return false;
    Attr attr = {.type = code.type,
                 .config = code.config,
                 .config1 = code.config1,
                 .config2 = code.config2,
                 .flags = (code.excludes_user ? ATTR_EXCLUDE_USER : 0) |
                          (code.excludes_kernel ? ATTR_EXCLUDE_KERNEL : 0)};
    EventSpec *spec = add(resolver, &attr, NULL);
    FOR_EACH_POINTER(Pmu, pmu, resolver->sources->pmus)
        spec->pmu = pmu->type == code.type ? pmu : spec->pmu;
    resolver->modifiers = end;
    return true;
}

/* "mem:ADDRESS[/LENGTH][:ACCESS]" */
static bool add_breakpoint(Resolver *resolver)
{
    const char *place = after_colon(resolver->event->name.text), *access = after_colon(place);
    g_autofree char *range = g_strndup(place, strcspn(place, ":"));
    char *length = range, *address = strsep(&length, "/");
    size_t letters = strspn(access, "rwx");
    Attr attr = {.type = PERF_TYPE_BREAKPOINT};
    for (size_t i = 0; i < letters; i++)
        attr.bp_type |= access[i] == 'r'   ? HW_BREAKPOINT_R
                        : access[i] == 'w' ? HW_BREAKPOINT_W
                                           : HW_BREAKPOINT_X;
    attr.bp_type = attr.bp_type ?: HW_BREAKPOINT_RW;
    attr.config2 = attr.bp_type == HW_BREAKPOINT_X ? CODE_BREAKPOINT_LENGTH : HW_BREAKPOINT_LEN_4;
    resolver->error_offset += strlen("mem:");
    if (!number_parse(address, &attr.config1) || (length && !number_parse(length, &attr.config2)))
        return fail(resolver->error, ERROR_INVALID, "a breakpoint looks like mem:0x4010/8:w");
    add(resolver, &attr, NULL);
    resolver->modifiers = access + letters;
    return true;
}

static bool add_tracepoints(Resolver *resolver)
{
    const char *rest = after_colon(resolver->event->name.text);
    g_autofree char *name = g_strndup(rest, strcspn(rest, ":"));
    int tracefs = event_sources_tracefs(resolver->sources, resolver->error);
    if (tracefs < 0)
        return false;
    g_autoptr(GPtrArray) names = tracefs_find_events(tracefs, resolver->head, name);
    FOR_EACH_POINTER(char, full_name, names) {
        g_autoptr(GBytes) id = tracefs_read_event_file(tracefs, full_name, "id");
        if (!id)
            return fail(resolver->error, ERROR_PERMISSION,
                        "no permission to look up %s (run perch with sudo)", full_name);
        Attr attr = {.type = PERF_TYPE_TRACEPOINT,
                     .config = g_ascii_strtoull(g_bytes_get_data(id, NULL), NULL, 10)};
        add(resolver, &attr, NULL)->tracepoint = g_intern_string(full_name);
        resolver->modifiers = after_colon(rest);
    }
    return true;
}

/* "NAME", or as in "tool/NAME/". */
static bool add_tool_event(Resolver *resolver)
{
    const Term *first = resolver->event->terms;
    tool_events_find(NULL, resolver->head, resolver->found);
    if (!resolver->found->len && first) {
        tool_events_find(resolver->head, first->name.text, resolver->found);
        resolver->named_term = resolver->found->len ? first : NULL;
    }
    return resolver->found->len;
}

static bool fail_unknown_name(Resolver *resolver)
{
    const EventSyntax *event = resolver->event;
    const char *rest = after_colon(event->name.text);
    const bool is_pair = !modifiers_are_plausible(rest);
    g_autofree char *name =
        g_strndup(event->name.text, is_pair ? (size_t)(strchrnul(rest, ':') - event->name.text)
                                            : strlen(resolver->head));
    Suggestion suggestion = {.typed = name};
    listing_offer(resolver->sources, &suggestion);
    for (guint i = 0; event->inside.text && i < resolver->sources->pmus->len; i++)
        suggestion_offer(&suggestion, ((Pmu *)resolver->sources->pmus->pdata[i])->name);
    bool wants_cores = !resolver->sources->core_count &&
                       (str_equal(name, "cpu") || (!is_pair && strchr(name, '.')));
    g_autofree char *hint = suggestion_hint(&suggestion, " (see 'perch list')");
    return fail(resolver->error, ERROR_NOT_FOUND, "unknown %s '%s'%s",
                event->inside.text ? "PMU or event"
                : is_pair          ? "tracepoint"
                                   : "event",
                name, wants_cores ? " (this machine has no hardware counters)" : hint);
}

static bool add_named(Resolver *resolver)
{
    const char *rest = after_colon(resolver->event->name.text);
    Attr attr = {0};
    resolver->modifiers = rest;
    if (resolver->only_libpfm)
        return add_from_libpfm(resolver) ||
               fail(resolver->error, ERROR_NOT_FOUND,
                    "libpfm4 has no event '%s' for this processor", resolver->event->name.text);
    if (event_name_lookup(resolver->head, &attr)) {
        add_standard(resolver, &attr);
        return true;
    }
    if (add_tool_event(resolver))
        return true;

    /* An unreadable tracefs is an error only if the name is no other kind of event. */
    g_autoptr(GError) tracefs_error = NULL;
    if (!modifiers_are_plausible(rest) &&
        event_sources_tracefs(resolver->sources, &tracefs_error) >= 0 && !add_tracepoints(resolver))
        return false;
    if (!resolver->found->len && !add_aliases(resolver, "*", resolver->head))
        return false;
    if (resolver->found->len ||
        (!resolver->sources->table->events->len && add_from_libpfm(resolver)))
        return true;
    return tracefs_error
               ? fail(resolver->error, (ErrorKind)tracefs_error->code, "%s", tracefs_error->message)
               : fail_unknown_name(resolver);
}

static bool fail_unknown_term(Resolver *resolver, const Pmu *pmu)
{
    Suggestion suggestion = {.typed = resolver->named_term->name.text};
    terms_offer(pmu, &suggestion);
    listing_offer_on(resolver->sources, pmu, &suggestion);
    g_autofree char *hint = suggestion_hint(&suggestion, " (see 'perch list')");
    return fail(resolver->error, ERROR_NOT_FOUND, "%s has no event or term '%s'%s", pmu->name,
                suggestion.typed, hint);
}

/* "pmu/terms/", where one of the terms may be an event's name. */
static bool add_on_pmus(Resolver *resolver, const Pmu *first)
{
    const char *pattern = resolver->event->name.text;
    const Term *named = resolver->event->terms;
    while (named && term_is_setting(named, first))
        named = named->next;
    resolver->named_term = named;
    resolver->error_offset = named ? named->name.at : resolver->error_offset;

    Attr attr = {0};
    const bool is_standard = named && event_name_lookup(named->name.text, &attr);
    FOR_EACH_POINTER(Pmu, pmu, resolver->sources->pmus) {
        if (!pmu_matches(pmu, pattern))
            continue;
        if (!named || (is_standard && (attr.type == PERF_TYPE_RAW || attr.type == pmu->type)))
            add(resolver, &(Attr){.type = pmu->type, .config = attr.config}, pmu);
        else if (is_standard && attr_is_generic(&attr) && pmu->is_core)
            add_on_core(resolver, attr, pmu);
    }
    return resolver->found->len || !named ||
           (add_aliases(resolver, pattern, named->name.text) &&
            (resolver->found->len || fail_unknown_term(resolver, first)));
}

/* Adds the events that the name gives to `found`, still without terms, modifiers or names. */
static bool look_up(Resolver *resolver)
{
    if (g_str_has_prefix(resolver->event->name.text, "mem:"))
        return add_breakpoint(resolver);
    FOR_EACH_POINTER(Pmu, pmu, resolver->sources->pmus)
        if (resolver->event->inside.text && pmu_matches(pmu, resolver->event->name.text))
            return add_on_pmus(resolver, pmu);
    return add_named(resolver);
}

/* An event that none of the chosen PMUs has is of another family, and stays. */
static void keep_chosen_pmus(const Resolver *resolver)
{
    const char *pattern = resolver->sources->only_pmu;
    GPtrArray *found = resolver->found;
    bool has_any = false;
    FOR_EACH_POINTER(EventSpec, spec, found)
        has_any |= pattern && spec->pmu && pmu_matches(spec->pmu, pattern);
    for (guint i = found->len; has_any && i-- > 0;)
        if (!pmu_matches(((EventSpec *)found->pdata[i])->pmu, pattern))
            g_ptr_array_remove_index(found, i);
}

static bool check_modifiers(Resolver *resolver, const char *letters, size_t at)
{
    size_t offset;
    bool are_known = modifiers_check(letters, &offset, resolver->error);
    resolver->error_offset = at + offset;
    return are_known;
}

/* An event that is one of several, or is on one kind of core, gets its PMU in its name. */
static void give_names(const Resolver *resolver, EventSpec *spec, const char *modifiers)
{
    const EventSyntax *event = resolver->event;
    const bool is_one_of_several =
        spec->pmu && (resolver->found->len > 1 || spec->pmu->is_one_kind);
    g_autofree char *name = NULL;
    if (spec->names_itself)
        name = g_strdup(spec->event.name);
    else if (spec->tracepoint && (event->terms || strpbrk(event->name.text, "*?[")))
        name = g_strconcat(spec->tracepoint, *modifiers ? ":" : "", modifiers, NULL);
    else if (!is_one_of_several)
        name = g_strdup(event->whole.text);
    else if (event->inside.text && pmu_matches(spec->pmu, event->name.text))
        name = g_strdup_printf("%s/%s/%s", spec->pmu->name, event->inside.text, modifiers);
    else
        name = g_strdup_printf("%s/%s%s%s/%s", spec->pmu->name, resolver->head,
                               event->terms ? "," : "", event->inside.text ?: "", modifiers);
    event_set_name(&spec->event, name, strlen(name));
    spec->typed = g_intern_string(spec->names_itself || spec->tracepoint ? spec->event.name
                                                                         : event->whole.text);
}

static bool complete(Resolver *resolver, const char *group_modifiers, EventList *list)
{
    const EventSyntax *event = resolver->event;
    const char *early = resolver->modifiers + (*resolver->modifiers == ':');
    if ((*early &&
         !check_modifiers(resolver, early, event->name.at + (size_t)(early - event->name.text))) ||
        !check_modifiers(resolver, event->modifiers.text ?: "", event->modifiers.at))
        return false;
    g_autofree char *own = g_strconcat(early, event->modifiers.text, NULL);
    g_autofree char *all = g_strconcat(own, group_modifiers, NULL);

    keep_chosen_pmus(resolver);
    u32 origin = list->origin_count++;
    FOR_EACH_POINTER(EventSpec, spec, resolver->found) {
        for (const Term *term = event->terms; term; term = term->next) {
            resolver->error_offset = term->name.at;
            if (term != resolver->named_term &&
                !term_apply(term, spec, resolver->sources, resolver->error))
                return false;
        }
        /* Any CPU of a socket can read its uncore, so keep the CPUs that the user named. */
        if (spec->pmu && (spec->pmu->is_core || !spec->cpus))
            event_spec_restrict_cpus(spec, spec->pmu->cpus);
        spec->origin = spec->tracepoint || spec->tool ? list->origin_count++ : origin;
        event_spec_give_usual_unit(spec);
        modifiers_apply(all, spec);
        give_names(resolver, spec, own);
    }
    return true;
}

bool item_resolve(EventList *list, const ItemSyntax *item, bool only_libpfm, GPtrArray *found,
                  size_t *error_offset, GError **error)
{
    const char *group_modifiers = item->modifiers.text ?: "";
    bool is_resolved = modifiers_check(group_modifiers, error_offset, error);
    *error_offset += item->modifiers.at;
    for (const EventSyntax *event = item->events; event && is_resolved; event = event->next) {
        g_autofree char *head = g_strndup(event->name.text, strcspn(event->name.text, ":"));
        Resolver resolver = {.sources = &list->sources,
                             .only_libpfm = only_libpfm,
                             .event = event,
                             .head = head,
                             .modifiers = "",
                             .found = POINTERS_FREED_BY(event_spec_free),
                             .error_offset = event->name.at,
                             .error = error};
        is_resolved = look_up(&resolver) && complete(&resolver, group_modifiers, list);
        *error_offset = resolver.error_offset;
        g_ptr_array_extend_and_steal(found, resolver.found);
    }
    return is_resolved;
}
