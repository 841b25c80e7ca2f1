#include "events/parse/resolve.h"

#include "base/error.h"
#include "events/parse/modifiers.h"
#include "events/parse/terms.h"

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
        spec->pmu &&
        (resolver->found->len > 1 || (spec->pmu->is_core && resolver->sources->core_count > 1));
    g_autofree char *name = NULL;
    if (spec->names_itself)
        name = g_strdup(spec->event.name);
    else if (spec->tracepoint && strpbrk(event->name.text, "*?["))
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

static bool complete(Resolver *resolver)
{
    const EventSyntax *event = resolver->event;
    const char *early = resolver->modifiers + (*resolver->modifiers == ':');
    if ((*early &&
         !check_modifiers(resolver, early, event->name.at + (size_t)(early - event->name.text))) ||
        !check_modifiers(resolver, event->modifiers.text ?: "", event->modifiers.at))
        return false;
    g_autofree char *own = g_strconcat(early, event->modifiers.text, NULL);
    g_autofree char *all = g_strconcat(own, resolver->context->group_modifiers, NULL);

    u32 origin = (*resolver->context->origin_count)++;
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
        spec->origin = spec->tracepoint ? (*resolver->context->origin_count)++ : origin;
        event_spec_give_usual_unit(spec);
        modifiers_apply(all, spec);
        give_names(resolver, spec, own);
    }
    return true;
}

bool event_resolve(const ResolveContext *context, const EventSyntax *event, GPtrArray *found,
                   GError **error)
{
    g_autofree char *head = g_strndup(event->name.text, strcspn(event->name.text, ":"));
    Resolver resolver = {.context = context,
                         .sources = context->sources,
                         .event = event,
                         .head = head,
                         .modifiers = "",
                         .found = POINTERS_FREED_BY(event_spec_free),
                         .error_offset = event->name.at,
                         .error = error};
    bool is_resolved = event_look_up(&resolver) && complete(&resolver);
    if (!is_resolved)
        error_point_at(error, context->text, resolver.error_offset);
    g_ptr_array_extend_and_steal(found, resolver.found);
    return is_resolved;
}
