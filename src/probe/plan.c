#include "probe/plan.h"

#include "base/text.h"
#include "probe/arguments.h"

static char *name_key(const ProbePlan *plan, const char *group, const char *event)
{
    return g_strconcat(plan->options.shares_group ? "" : group, ":", event, NULL);
}

static GHashTable *set_of_names(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void probe_plan_init(ProbePlan *plan, const PlanOptions *options, const GPtrArray *existing)
{
    *plan = (ProbePlan){.options = *options,
                        .definitions = POINTERS_FREED_BY(probe_definition_free),
                        .existing = set_of_names(),
                        .taken = set_of_names(),
                        .optional = g_hash_table_new(NULL, NULL)};
    for (guint i = 0; existing && i < existing->len; i++) {
        const ProbeDefinition *definition = existing->pdata[i];
        g_hash_table_add(plan->existing, name_key(plan, definition->group, definition->event));
    }
}

void probe_plan_clear(ProbePlan *plan)
{
    g_ptr_array_unref(plan->definitions);
    g_hash_table_unref(plan->existing);
    g_hash_table_unref(plan->taken);
    g_hash_table_unref(plan->optional);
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
    const bool is_relative = point->line && str_equal(point->name, probe_site->name);
    g_autofree char *end = point->is_return ? g_strdup("__return")
                           : is_relative    ? g_strdup_printf("_L%u", point->line)
                                            : g_strdup("");
    return plain_name(
        "", point->event ?: probe_site->name,
        point->event && (!point->is_return || g_str_has_suffix(point->event, "__return")) ? ""
                                                                                          : end);
}

static char *take_name(ProbePlan *plan, const char *group, const char *wanted, GError **error)
{
    for (guint number = 0;; number++) {
        g_autofree char *end = number ? g_strdup_printf("_%u", number) : g_strdup("");
        g_autofree char *name = plain_name("", wanted, end);
        g_autofree char *key = name_key(plan, group, name);
        const bool exists = g_hash_table_contains(plan->existing, key);
        if (exists && !number && !plan->options.numbers_clashes)
            return fail_null(error, ERROR_INVALID,
                             "the event %s:%s exists (remove it with 'perch probe -d %s:%s', or "
                             "give -f to add another)",
                             group, name, group, name);
        if (!exists && g_hash_table_add(plan->taken, g_steal_pointer(&key)))
            return g_steal_pointer(&name);
    }
}

typedef struct {
    ProbePlan *plan;
    const ProbeTarget *target;
    const ProbePoint *point;
    GHashTable *events; /* from group, name and argument types to the event's name */
    GHashTable *places;
} PlanBuilder;

static char *place_of(const ProbeTarget *target, const ProbeSite *probe_site, const CodeSite *site)
{
    g_autofree char *place = probe_target_place(target, probe_site->function, site->address);
    u64 offset;
    if (place && probe_site->marker.semaphore &&
        elf_file_offset_of(target->program->file, probe_site->marker.semaphore, &offset))
        return g_strdup_printf("%s(%#" PRIx64 ")", place, offset);
    return g_steal_pointer(&place);
}

static bool add_site(PlanBuilder *builder, const ProbeSite *probe_site, const Fetches *fetches,
                     GError **error)
{
    const ProbeTarget *target = builder->target;
    const ProbePoint *point = builder->point;
    g_autofree char *place = place_of(target, probe_site, &fetches->site);
    g_autofree char *wanted = wanted_name(point, probe_site);
    g_autofree char *group = point->group || !point->is_marker
                                 ? g_strdup(point->group ?: target->group)
                                 : plain_name("sdt_", probe_site->marker.provider, "");
    g_autofree char *kind =
        g_strjoin(" ", group, point->event ?: probe_site->name, fetches->signature->str, NULL);
    if (!place || !g_hash_table_add(builder->places, g_strconcat(kind, place, NULL)))
        return true;
    char *event = g_hash_table_lookup(builder->events, kind);
    if (!event) {
        if (!(event = take_name(builder->plan, group, wanted, error)))
            return false;
        g_hash_table_insert(builder->events, g_steal_pointer(&kind), event);
    }
    g_ptr_array_add(builder->plan->definitions,
                    probe_definition_copy(&(ProbeDefinition){.kind = target->kind,
                                                             .is_return = point->is_return,
                                                             .group = group,
                                                             .event = event,
                                                             .place = place,
                                                             .arguments = fetches->text->str}));
    return true;
}

/* Each argument must be available at some site. The sites that lack it get a separate event. */
static bool check_arguments(const PlanBuilder *builder, const GArray *all, GError **error)
{
    MessageFunction *notify = builder->plan->options.notify;
    for (guint i = 0; builder->point->arguments[i]; i++) {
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
                   builder->point->arguments[i], failure->message);
    }
    guint lost = 0;
    FOR_EACH(Fetches, fetches, all)
        lost += fetches->lost_operands;
    if (lost)
        notify("warning: left out %u of the markers' arguments, which probes cannot read", lost);
    return true;
}

static bool add_sites(PlanBuilder *builder, const GArray *sites, GError **error)
{
    g_autoptr(GArray) all = g_array_set_size(ARRAY_OF(Fetches), sites->len);
    g_array_set_clear_func(all, (GDestroyNotify)fetches_clear);
    for (guint i = 0; i < sites->len; i++)
        fetches_init(&g_array_index(all, Fetches, i), builder->target, builder->point,
                     &g_array_index(sites, ProbeSite, i));
    /* Only the instructions show whether the prologue ends at the head of a loop. */
    for (guint i = 0; i < sites->len; i++)
        if (g_array_index(all, Fetches, i).site.address !=
                g_array_index(sites, ProbeSite, i).site.address &&
            !probe_check_decoder(builder->target->program, "an argument of unoptimised code",
                                 error))
            return false;
    if (!check_arguments(builder, all, error))
        return false;
    /* Sites that have every argument come first, so that they get the name without a number. */
    for (int lacks_some = false; lacks_some <= true; lacks_some++) {
        for (guint i = 0; i < sites->len; i++) {
            const Fetches *fetches = &g_array_index(all, Fetches, i);
            if (fetches_lack_some(fetches) == lacks_some &&
                !add_site(builder, &g_array_index(sites, ProbeSite, i), fetches, error))
                return false;
        }
    }
    return true;
}

bool probe_plan_add(ProbePlan *plan, const ProbeTarget *target, const char *spec, GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, target->program, error))
        return false;
    if (point.last_line)
        return fail(error, ERROR_INVALID,
                    "a probe goes at one line, and a range is only for --line");
    g_autoptr(GArray) sites =
        probe_sites(target, &point, plan->options.source_root, plan->options.notify, error);
    if (!sites)
        return false;
    if (sites->len > plan->options.most_probes)
        return fail(error, ERROR_EXHAUSTED,
                    "'%s' is in %u places, which is more than %" PRIu64
                    " (see 'perch probe --max-probes')",
                    point.name, sites->len, plan->options.most_probes);
    g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          places = set_of_names();
    const guint first = plan->definitions->len;
    if (!add_sites(&(PlanBuilder){.plan = plan,
                                  .target = target,
                                  .point = &point,
                                  .events = events,
                                  .places = places},
                   sites, error))
        return false;
    const guint count = plan->definitions->len - first;
    for (guint i = first; target->kind == PROBE_KERNEL && count > 1 && i < plan->definitions->len;
         i++)
        g_hash_table_add(plan->optional, plan->definitions->pdata[i]);
    return count ||
           fail(error, ERROR_NOT_FOUND, "'%s' is not among the code that %s keeps in memory",
                point.name, target->name);
}

bool probe_plan_apply(ProbePlan *plan, ProbeAdder *add, void *context, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    guint refused = 0;
    for (guint next = 0; next < plan->definitions->len;) {
        const bool is_optional =
            g_hash_table_remove(plan->optional, plan->definitions->pdata[next]);
        if (add(context, plan->definitions->pdata[next],
                !is_optional ? error
                : refusal    ? NULL
                             : &refusal)) {
            next++;
        } else if (is_optional) {
            g_ptr_array_remove_index(plan->definitions, next);
            refused++;
        } else {
            g_ptr_array_set_size(plan->definitions, (int)next);
            return false;
        }
    }
    if (refused && !plan->definitions->len)
        return fail(error, refusal->code, "%s", refusal->message);
    if (refused)
        plan->options.notify("warning: left out %u place%s; for one, %s", refused, plural(refused),
                             refusal->message);
    return true;
}
