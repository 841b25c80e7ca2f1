#include "probe/plan.h"

#include "base/text.h"
#include "probe/arguments.h"
#include "probe/probe_cache.h"

typedef struct {
    const PlanOptions *options;
    const ProbeTarget *target;
    GArray *definitions;
    GHashTable *existing, *taken; /* names */

    /* For the spec that is being added. */
    const ProbePoint *point;
    GHashTable *events; /* from group, name and argument types to the event's name */
    GHashTable *places;
} Planner;

static char *name_key(const Planner *planner, const char *group, const char *event)
{
    return g_strconcat(planner->options->shares_group ? "" : group, ":", event, NULL);
}

static GHashTable *set_of_names(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* "ns::Queue<int>::pop" is "ns_Queue_int_pop". */
static char *plain_name(const char *start, const char *name, const char *end)
{
    GString *plain = g_string_new(start);
    for (bool is_gap = false; *name; name++) {
        const bool fits = strchr(NAME_CHARACTERS, *name);
        if (fits && (plain->len ? is_gap : g_ascii_isdigit(*name)))
            text_char(plain, '_');
        if (fits)
            text_char(plain, *name);
        is_gap = !fits;
    }
    g_string_truncate(plain, LONGEST_PROBE_NAME - strlen(end));
    return g_string_free(g_string_append(plain->len ? plain : g_string_append_c(plain, '_'), end),
                         false);
}

static char *wanted_name(const ProbePoint *point, const ProbeSite *probe_site)
{
    if (point->is_return && !(point->event && g_str_has_suffix(point->event, "__return")))
        return plain_name("", point->event ?: probe_site->name, "__return");
    const bool is_relative =
        !point->event && point->line && str_equal(point->name, probe_site->name);
    g_autofree char *end = is_relative ? g_strdup_printf("_L%u", point->line) : NULL;
    return plain_name("", point->event ?: probe_site->name, end ?: "");
}

static char *take_name(Planner *planner, const char *group, const char *wanted, GError **error)
{
    for (guint number = 0;; number++) {
        g_autofree char *end = number ? g_strdup_printf("_%u", number) : g_strdup("");
        g_autofree char *name = plain_name("", wanted, end);
        g_autofree char *key = name_key(planner, group, name);
        const bool exists = g_hash_table_contains(planner->existing, key);
        if (exists && !number && !planner->options->numbers_clashes)
            return fail_null(error, ERROR_INVALID,
                             "the event %s:%s exists (remove it with 'perch probe -d %s:%s', or "
                             "give -f to add another)",
                             group, name, group, name);
        if (!exists && g_hash_table_add(planner->taken, g_steal_pointer(&key)))
            return g_steal_pointer(&name);
    }
}

/* The name of the event that the sites of one kind share. Takes over `kind`. */
static const char *event_for(Planner *planner, char *kind, const char *group, const char *wanted,
                             GError **error)
{
    g_autofree char *key = kind;
    char *event = g_hash_table_lookup(planner->events, key);
    if (!event && (event = take_name(planner, group, wanted, error)))
        g_hash_table_insert(planner->events, g_steal_pointer(&key), event);
    return event;
}

static char *place_of(const ProbeTarget *target, const ProbeSite *probe_site, const CodeSite *site)
{
    g_autofree char *place = probe_target_place(target, probe_site->function, site->address);
    u64 offset;
    if (place && probe_site->marker.semaphore &&
        elf_file_offset_of(target->program->file, probe_site->marker.semaphore, &offset))
        return g_strdup_printf("%s(%#" PRIx64 ")", place, offset);
    return g_steal_pointer(&place);
}

static bool add_site(Planner *planner, const ProbeSite *probe_site, const Fetches *fetches,
                     GError **error)
{
    const ProbeTarget *target = planner->target;
    const ProbePoint *point = planner->point;
    g_autofree char *place = place_of(target, probe_site, &fetches->site);
    g_autofree char *wanted = wanted_name(point, probe_site);
    g_autofree char *group = point->group || !point->is_marker
                                 ? g_strdup(point->group ?: target->group)
                                 : plain_name(SDT_PREFIX, probe_site->marker.provider, "");
    g_autofree char *kind =
        g_strjoin(" ", group, point->event ?: probe_site->name, fetches->signature->str, NULL);
    if (!place || !g_hash_table_add(planner->places, g_strconcat(kind, place, NULL)))
        return true;
    const char *event = event_for(planner, g_steal_pointer(&kind), group, wanted, error);
    if (!event)
        return false;
    const bool is_of_symbol = probe_site->function && probe_site->function->kind == FUNCTION_PLAIN;
    probe_definitions_add(planner->definitions,
                          (ProbeDefinition){.kind = target->kind,
                                            .is_return = point->is_return,
                                            .group = group,
                                            .event = event,
                                            .place = place,
                                            .arguments = fetches->text->str,
                                            .function = is_of_symbol ? probe_site->name : NULL});
    return true;
}

/* Each argument must be available at some site. The sites that lack it get a separate event. */
static bool check_arguments(const Planner *planner, const GArray *all, GError **error)
{
    MessageFunction *notify = planner->options->notify;
    for (guint i = 0; planner->point->arguments[i]; i++) {
        const GError *failure = NULL;
        guint count = 0;
        FOR_EACH(Fetches, fetches, all) {
            failure = fetches->failures->pdata[i] ?: failure;
            count += fetches->failures->pdata[i] != NULL;
        }
        if (failure && count == all->len)
            return fail(error, failure->code, "%s", failure->message);
        if (failure)
            notify("warning: %u of %u places make an event without '%s': %s", count, all->len,
                   planner->point->arguments[i], failure->message);
    }
    guint lost = 0;
    FOR_EACH(Fetches, fetches, all)
        lost += fetches->lost_operands;
    if (lost)
        notify("warning: left out %u of the markers' arguments, which probes cannot read", lost);
    return true;
}

static bool add_sites(Planner *planner, const GArray *sites, GError **error)
{
    g_autoptr(GArray) all = g_array_set_size(ARRAY_OF(Fetches), sites->len);
    g_array_set_clear_func(all, (GDestroyNotify)fetches_clear);
    bool skips_prologue = false;
    for (guint i = 0; i < sites->len; i++) {
        const ProbeSite *probe_site = &g_array_index(sites, ProbeSite, i);
        Fetches *fetches = &g_array_index(all, Fetches, i);
        fetches_init(fetches, planner->target, planner->point, probe_site);
        skips_prologue |= fetches->site.address != probe_site->site.address;
    }
    /* Only the instructions show whether the prologue ends at the head of a loop. */
    if (skips_prologue &&
        !probe_check_decoder(planner->target->program, "an argument of unoptimised code", error))
        return false;
    if (!check_arguments(planner, all, error))
        return false;
    /* Sites that have every argument come first, so that they get the name without a number. */
    for (int lacks_some = false; lacks_some <= true; lacks_some++) {
        for (guint i = 0; i < sites->len; i++) {
            const Fetches *fetches = &g_array_index(all, Fetches, i);
            if (fetches->lacks_some == lacks_some &&
                !add_site(planner, &g_array_index(sites, ProbeSite, i), fetches, error))
                return false;
        }
    }
    return true;
}

/* By its name after a '%'; or by its spec, once the debug information that made it is gone. */
static const CachedProbe *find_cached(const Planner *planner, const char *spec)
{
    const ProbePoint *point = planner->point;
    const GArray *cached = planner->options->cached;
    for (guint i = 0; cached && i < cached->len; i++) {
        const CachedProbe *probe = &g_array_index(cached, CachedProbe, i);
        if (probe->is_marker || probe->spec[0] == '%')
            continue;
        if (point->is_marker
                ? !*point->arguments && !point->event && !strpbrk(point->name, "*?[") &&
                      sdt_event_is_named(probe->event, point->name)
                : !planner->target->program->debug && str_equal(probe->spec, spec))
            return probe;
    }
    return NULL;
}

/* The same build may now be at another path. */
static bool add_cached(Planner *planner, const CachedProbe *probe, GError **error)
{
    const ProbeTarget *target = planner->target;
    g_autoptr(GArray) definitions = ARRAY_OF(ProbeDefinition);
    g_auto(GStrv) lines = g_strsplit(probe->lines, "\n", -1);
    for (char **line = lines; *line; line++)
        probe_definitions_parse(definitions, target->kind, *line);
    FOR_EACH(ProbeDefinition, definition, definitions) {
        const char *offset = target->kind == PROBE_USER ? strrchr(definition->place, ':') : NULL;
        g_autofree char *place = offset ? g_strconcat(target->path, offset, NULL) : NULL;
        definition->place = place ?: definition->place;
        definition->event = event_for(planner, probe_definition_name(definition), definition->group,
                                      definition->event, error);
        if (!definition->event)
            return false;
        probe_definitions_add(planner->definitions, *definition);
    }
    return true;
}

static bool add_spec(Planner planner, const char *spec, GError **error)
{
    const ProbeTarget *target = planner.target;
    const PlanOptions *options = planner.options;
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, target->program, error))
        return false;
    if (point.last_line)
        return fail(error, ERROR_INVALID,
                    "a probe goes at one line, and a range is only for --line");
    g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          places = set_of_names();
    planner.point = &point;
    planner.events = events;
    planner.places = places;
    const CachedProbe *cached = find_cached(&planner, spec);
    if (cached)
        return add_cached(&planner, cached, error);
    g_autoptr(GArray) sites =
        probe_sites(target, &point, options->source_root, options->notify, error);
    if (!sites)
        return false;
    if (sites->len > options->most_probes)
        return fail(error, ERROR_EXHAUSTED,
                    "'%s' is in %u places, which is more than %" PRIu64
                    " (see 'perch probe --max-probes')",
                    point.name, sites->len, options->most_probes);
    const guint first = planner.definitions->len;
    if (!add_sites(&planner, sites, error))
        return false;
    const guint count = planner.definitions->len - first;
    for (guint i = first; i < first + count; i++)
        g_array_index(planner.definitions, ProbeDefinition, i).is_optional =
            target->kind == PROBE_KERNEL && count > 1;
    return count ||
           fail(error, ERROR_NOT_FOUND, "'%s' is not among the code that %s keeps in memory",
                point.name, target->name);
}

GArray *probe_plan(const ProbeTarget *target, const GPtrArray *specs, const PlanOptions *options,
                   GError **error)
{
    g_autoptr(GArray) definitions = ARRAY_OF(ProbeDefinition);
    g_autoptr(GHashTable) existing = set_of_names(), taken = set_of_names();
    const Planner planner = {.options = options,
                             .target = target,
                             .definitions = definitions,
                             .existing = existing,
                             .taken = taken};
    if (options->existing)
        FOR_EACH(ProbeDefinition, definition, options->existing)
            g_hash_table_add(existing, name_key(&planner, definition->group, definition->event));
    FOR_EACH_POINTER(char, spec, specs)
        if (!add_spec(planner, spec, error))
            return NULL;
    return g_steal_pointer(&definitions);
}

bool probe_plan_apply(GArray *plan, ProbeAdder *add, void *context, MessageFunction *notify,
                      GError **error)
{
    g_autoptr(GError) refusal = NULL;
    guint refused = 0;
    for (guint next = 0; next < plan->len;) {
        const ProbeDefinition *definition = &g_array_index(plan, ProbeDefinition, next);
        if (add(context, definition,
                !definition->is_optional ? error
                : refusal                ? NULL
                                         : &refusal)) {
            next++;
        } else if (definition->is_optional) {
            g_array_remove_index(plan, next);
            refused++;
        } else {
            g_array_set_size(plan, next);
            return false;
        }
    }
    if (refusal && !plan->len)
        return fail(error, refusal->code, "%s", refusal->message);
    if (refusal)
        notify("warning: left out %u place%s; for one, %s", refused, plural(refused),
               refusal->message);
    return true;
}
