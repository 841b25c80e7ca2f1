#include "events/spec.h"

#include "system/cpu_list.h"

EventSpec *event_spec_new(const Attr *attr)
{
    EventSpec spec = {.event = {.attr = *attr, .ids = ARRAY_OF(u64)}, .scale = 1};
    return g_memdup2(&spec, sizeof spec);
}

EventSpec *event_spec_copy(const EventSpec *spec)
{
    EventSpec *copy = g_memdup2(spec, sizeof *spec);
    copy->event =
        (Event){.attr = spec->event.attr, .name = g_strdup(spec->event.name), .ids = ARRAY_OF(u64)};
    copy->cpus = spec->cpus ? g_array_copy(spec->cpus) : NULL;
    return copy;
}

void event_spec_free(EventSpec *spec)
{
    if (!spec)
        return;
    event_clear(&spec->event);
    g_clear_pointer(&spec->cpus, g_array_unref);
    g_free(spec);
}

void event_spec_give_usual_unit(EventSpec *spec)
{
    if (attr_is_clock(&spec->event.attr) && !spec->unit) {
        spec->unit = "msec";
        spec->scale = 1e-6;
    }
}

void event_spec_restrict_cpus(EventSpec *spec, const GArray *cpus)
{
    if (!cpus)
        return;
    g_autoptr(GArray) before = spec->cpus;
    spec->cpus = cpu_list_common(before, cpus);
}

/* Modifiers follow a colon or the closing slash. The colon inside a tracepoint's name does not
 * count. */
static char *with_modifiers(const char *name, const char *modifiers, bool is_tracepoint)
{
    const char *colon = strchr(name, ':');
    if (colon && (is_tracepoint || g_str_has_prefix(name, "mem:")))
        colon = is_tracepoint ? strchr(colon + 1, ':') : NULL;
    bool has_terms = strchr(name, '/') != strrchr(name, '/');
    return g_strconcat(name, colon || has_terms ? "" : ":", modifiers, NULL);
}

void event_spec_append_modifiers(EventSpec *spec, const char *modifiers)
{
    g_autofree char *name = with_modifiers(spec->event.name, modifiers, spec->tracepoint);
    g_autofree char *typed = with_modifiers(spec->typed, modifiers, spec->tracepoint);
    event_set_name(&spec->event, name, strlen(name));
    spec->typed = g_intern_string(typed);
}

u64 event_spec_term(const EventSpec *spec, const char *term)
{
    const u64 mask = pmu_term_mask(spec->pmu, term);
    return mask ? (spec->event.attr.config & mask) >> __builtin_ctzll(mask) : 0;
}

void event_spec_default_term(EventSpec *spec, const char *term, u64 value)
{
    if (pmu_term_mask(spec->pmu, term) & ~spec->named_config)
        pmu_encode(spec->pmu, term, value, &spec->event.attr, NULL);
}

void event_spec_add_filter(EventSpec *spec, const char *filter)
{
    const char **own =
        spec->tracepoint || pmu_trace_type(spec->pmu) ? &spec->filter : &spec->sampling.filter;
    g_autofree char *both =
        *own ? g_strdup_printf(spec->tracepoint ? "(%s) && (%s)" : "%s, %s", *own, filter) : NULL;
    *own = g_intern_string(both ?: filter);
}
