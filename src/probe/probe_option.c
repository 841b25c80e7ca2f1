#include "probe/probe_option.h"

#include "probe/matching.h"
#include "probe/plan.h"

static bool is_elf(const char *path)
{
    g_autoptr(ElfFile) file = path ? elf_file_open(path) : NULL;
    return file;
}

char *probe_take_file(const char **spec)
{
    const char *start = *spec + strspn(*spec, " \t");
    for (const char *end = start; *(end += strcspn(end, ": \t")); end++) {
        g_autofree char *typed = g_strndup(start, (size_t)(end - start));
        g_autofree char *path =
            strpbrk(typed, "/.") || g_str_has_prefix(typed, "lib") ? probe_file_find(typed) : NULL;
        if (is_elf(path)) {
            *spec = end + 1;
            return g_steal_pointer(&path);
        }
    }
    return NULL;
}

typedef struct {
    TemporaryProbes *probes;
    GString *events;
    const char *terms, *modifiers; /* for each event; may be NULL */
} AddedEvents;

/* The event is shown under the name that `perch probe` would have given it. */
static bool add(void *context, const ProbeDefinition *definition, GError **error)
{
    const AddedEvents *added_events = context;
    g_autofree char *added = temporary_probes_add(added_events->probes, definition, error);
    g_autofree char *shown = probe_definition_name(definition);
    const char *terms = added_events->terms ?: "";
    g_autofree char *event =
        added ? g_strdup_printf("%s/name='%s'%s%s/%s", added, shown, *terms ? "," : "", terms,
                                added_events->modifiers ?: "")
              : NULL;
    if (event && !strstr(added_events->events->str, event))
        g_string_append_printf(added_events->events, "%s%s", added_events->events->len ? "," : "",
                               event);
    return added;
}

static bool add_in(const char *file, AddedEvents *added_events, const char *spec,
                   MessageFunction *notify, GError **error)
{
    const PlanOptions options = {.most_probes = MOST_TEMPORARY_PROBES,
                                 .numbers_clashes = true,
                                 .shares_group = true,
                                 .existing = temporary_probes_added(added_events->probes),
                                 .notify = notify};
    g_autoptr(GPtrArray) specs = g_ptr_array_new();
    g_ptr_array_add(specs, (char *)spec);
    g_autoptr(ProbeTarget) target =
        probe_target_open(&(ProbeTargetOptions){.file = file, .specs = specs}, error);
    g_autoptr(GArray) plan = target ? probe_plan(target, specs, &options, error) : NULL;
    return plan && probe_plan_apply(plan, add, added_events, notify, error);
}

bool probe_option_add_in(TemporaryProbes *probes, const TemporaryProbeSpec *spec, GString *events,
                         MessageFunction *notify, GError **error)
{
    AddedEvents added_events = {
        .probes = probes, .events = events, .terms = spec->terms, .modifiers = spec->modifiers};
    return add_in(spec->file, &added_events, spec->spec, notify, error);
}

char *probe_option_add(TemporaryProbes *probes, const char *spec, const char *program,
                       MessageFunction *notify, GError **error)
{
    g_autoptr(GString) events = g_string_new(NULL);
    AddedEvents added_events = {.probes = probes, .events = events};
    g_autofree char *file = probe_take_file(&spec);
    const char *first = file ?: is_elf(program) ? program : NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GError) kernel_failure = NULL;
    if (add_in(first, &added_events, spec, notify, &failure))
        return g_strdup(events->str);
    if (first && !file && probe_error_is_no_function(failure) &&
        add_in(NULL, &added_events, spec, notify, &kernel_failure))
        return g_strdup(events->str);
    const bool is_in_kernel = kernel_failure && !probe_error_is_no_function(kernel_failure);
    g_propagate_prefixed_error(error, g_error_copy(is_in_kernel ? kernel_failure : failure),
                               "--probe: ");
    return NULL;
}
