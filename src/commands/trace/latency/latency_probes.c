#include "commands/trace/latency/latency_probes.h"

#include "probe/sites.h"
#include "probe/temporary.h"
#include "record/attrs/sample_parts.h"
#include "symbols/go/go_table.h"

/* The kernel's limit. By default it misses returns once about ten threads are in a function. */
enum { MOST_KERNEL_CALLS_AT_ONCE = 4096 };

const TraceSpec latency_probe_specs[] = {
    {"perch_*:latency_*", 1, {"site", "sp", "caller", "goroutine", "stack_top"}},
    {0},
};

static void select_once(Selection *selection, const char *event)
{
    const char *text = g_intern_string(event);
    for (guint i = 0; selection->steps && i < selection->steps->len; i++)
        if (g_array_index(selection->steps, SelectionStep, i).text == text)
            return;
    selection_add(selection, (SelectionStep){.kind = STEP_EVENTS, .text = text});
}

/* Only a call's end records its stack, so that copying it adds nothing to the call's time. */
static bool add_site(const LatencyProbes *probes, LatencySite site, ProbeKind kind,
                     const char *place, const char *fetches, GError **error)
{
    if (probes->sites->len >= MOST_TEMPORARY_PROBES)
        return fail(error, ERROR_EXHAUSTED, "it would take over %d probes in all (name fewer)",
                    MOST_TEMPORARY_PROBES);
    const bool ends = site.roles & BOUNDARY_RETURNS;
    g_autofree char *event = g_strconcat("latency_", kind == PROBE_KERNEL ? "kernel_" : "",
                                         site.is_return_probe ? "returned"
                                         : ends               ? "end"
                                                              : "start",
                                         NULL);
    g_autofree char *arguments =
        g_strdup_printf("site=\\%u sp=$stack %s", probes->sites->len, fetches);
    const ProbeDefinition definition = {
        .kind = kind,
        .is_return = site.is_return_probe,
        .most_active = site.is_return_probe && kind == PROBE_KERNEL ? MOST_KERNEL_CALLS_AT_ONCE : 0,
        .event = event,
        .place = place,
        .arguments = arguments};
    Selection *selection = probes->selection;
    selection->probes = selection->probes ?: temporary_probes_new();
    g_autofree char *added = temporary_probes_add(selection->probes, &definition, error);
    if (!added)
        return false;
    g_autofree char *selected = g_strconcat(added, ends ? "" : "/call-graph=no/", NULL);
    select_once(selection, selected);
    g_array_append_val(probes->sites, site);
    return true;
}

#define NO_GOROUTINE "goroutine=\\0 stack_top=\\0"

static bool add_return_probes(const LatencyProbes *probes, TimedFunction *function,
                              const ProbeTarget *target, const GPtrArray *copies, GError **error)
{
    const Arch *arch = target->kind == PROBE_KERNEL ? host_arch(NULL) : target->program->arch;
    const LatencySite start = {.function = function,
                               .roles = BOUNDARY_ENTERS,
                               .sets_return_probe = true},
                      end = {.function = function,
                             .roles = BOUNDARY_RETURNS,
                             .is_return_probe = true,
                             .popped = arch && arch->call_pushes ? (u8)arch->word_size : 0};
    const char *fetches = "caller=\\0 " NO_GOROUTINE;
    const guint before = probes->sites->len;
    FOR_EACH_POINTER(FunctionCopy, copy, copies) {
        g_autofree char *place = probe_target_place(target, copy, copy->entry + copy->local_entry);
        if (place && !(add_site(probes, start, target->kind, place, fetches, error) &&
                       add_site(probes, end, target->kind, place, fetches, error)))
            return false;
    }
    return probes->sites->len > before ||
           fail(error, ERROR_NOT_FOUND, "it is not among the code that %s keeps in memory",
                target->name);
}

/* Go moves stacks, and goroutines between threads. The second word of a goroutine is the top of its
 * stack, from which a frame keeps its distance. */
static char *fetches_at(const Boundary *boundary, const Arch *arch)
{
    const Program *program = boundary->target->program;
    const GoTable *table = binary_go_table(program->binary);
    const char *caller = arch->call_pushes ? "$stack0" : "%x30",
               *goroutine = arch->call_pushes ? "%r14" : "%x28";
    GoFunction function;
    u64 offset;
    if (table && elf_file_offset_of(program->file, boundary->address, &offset) &&
        go_table_function(table, offset, &function))
        return g_strdup_printf("caller=%s goroutine=%s stack_top=+8(%s)", caller, goroutine,
                               goroutine);
    return g_strdup_printf("caller=%s " NO_GOROUTINE, caller);
}

static bool add_boundaries(const LatencyProbes *probes, TimedFunction *function, const Arch *arch,
                           const GArray *boundaries, GError **error)
{
    FOR_EACH(Boundary, boundary, boundaries) {
        g_autofree char *place = probe_target_place(boundary->target, NULL, boundary->address);
        g_autofree char *fetches = fetches_at(boundary, arch);
        const LatencySite site = {
            .function = function, .roles = boundary->roles, .caller_mask = arch->code_address_mask};
        if (place && !add_site(probes, site, PROBE_USER, place, fetches, error))
            return false;
    }
    return true;
}

bool latency_probes_add(const LatencyProbes *probes, TimedFunction *function,
                        const ProbeTarget *target, const GPtrArray *copies, bool uses_return_probes,
                        GError **error)
{
    if (target->kind == PROBE_KERNEL)
        return add_return_probes(probes, function, target, copies, error);
    const Program *program = target->program;
    const Arch *arch = program->arch;
    const bool is_go = go_linked(program->file);
    if (is_go && uses_return_probes)
        return fail(error, ERROR_UNSUPPORTED,
                    "a return probe would crash %s, as Go moves its stacks (leave out %%return)",
                    target->name);
    if (is_go && !(arch && arch->go_g && binary_go_table(program->binary)))
        return fail(error, ERROR_UNSUPPORTED,
                    "goroutines can be followed only from Go 1.18, on x86-64 and arm64");
    FOR_EACH_POINTER(FunctionCopy, copy, copies)
        if (!probe_check_arm_code(target, copy->entry, error))
            return false;
    g_autoptr(GError) failure = NULL;
    if (!boundaries_check_entries(target, copies, &failure))
        return fail(error, failure->code, "%s (time its caller%s)", failure->message,
                    is_go ? "" : ", or compile it with -fpatchable-function-entry=1");
    if (uses_return_probes)
        return add_return_probes(probes, function, target, copies, error);
    g_autoptr(GArray) boundaries =
        boundaries_find(target, copies, probes->files, &function->may_escape, &failure);
    if (!boundaries)
        return fail(error, failure->code, "%s%s", failure->message,
                    is_go ? "" : " (" RETURN_PROBE_ADVICE ")");
    return add_boundaries(probes, function, arch, boundaries, error);
}
