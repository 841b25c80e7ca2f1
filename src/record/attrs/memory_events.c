#include "record/attrs/memory_events.h"

#include "fields/memory_access.h"
#include "kernel/perf_event_open.h"
#include "symbols/instructions/address_formula.h"
#include "system/host.h"
#include "system/sysfs.h"

#include <errno.h>

enum { DEFAULT_LATENCY = 30, LEAST_IBS_LATENCY = 128, MOST_IBS_LATENCY = 2048 };

#define BOTH (SOURCE_READS | SOURCE_WRITES)
#define ESTIMATE_TAG "estimate"
#define IBS_TAG "mem-ldst"
#define LOAD_LEADER "mem-loads-aux"

static bool may_see_kernel(void)
{
    return host_paranoia() < 2 || host_is_privileged();
}

/* If the tag exists already, as with a second kind of core, the events are added to it. */
G_GNUC_PRINTF(4, 5)
static void add_event(GArray *available, const char *tag, u64 operations, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *events = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FOR_EACH(MemoryEvent, event, available) {
        if (str_equal(event->tag, tag)) {
            g_autofree char *all = g_strjoin(",", event->events, events, NULL);
            event->events = g_intern_string(all);
            return;
        }
    }
    ARRAY_ADD(MemoryEvent, available, .tag = tag, .operations = operations,
              .events = g_intern_string(events));
}

static void add_core_events(GArray *available, const Pmu *pmu, u64 latency)
{
    Alias alias;
    const char *name = pmu->name;
    g_autofree char *limit =
        pmu_has_format(pmu, "ldlat") ? g_strdup_printf(",ldlat=%" PRIu64, latency) : g_strdup("");
    if (pmu_alias(pmu, LOAD_LEADER, &alias))
        add_event(available, "ldlat-loads", SOURCE_READS, "{%s/" LOAD_LEADER "/,%s/mem-loads%s/}:P",
                  name, name, limit);
    else if (pmu_alias(pmu, "mem-loads", &alias))
        add_event(available, "ldlat-loads", SOURCE_READS, "%s/mem-loads%s/P", name, limit);
    if (pmu_alias(pmu, "mem-stores", &alias))
        add_event(available, "ldlat-stores", SOURCE_WRITES, "%s/mem-stores/P", name);
}

static bool ibs_limits_latency(void)
{
    return sysfs_number(0, "bus/event_source/devices/ibs_op/caps/ldlat");
}

/* IBS cannot exclude kernel or user code itself, but newer drivers filter in software (swfilt). */
static void add_ibs_events(GArray *available, const Pmu *pmu, u64 latency,
                           const Selection *selection)
{
    const bool filters = pmu_has_format(pmu, "swfilt") &&
                         (selection->only_user || selection->only_kernel || !may_see_kernel());
    if (latency && ibs_limits_latency())
        add_event(available, IBS_TAG, BOTH, "ibs_op/ldlat=%" PRIu64 "%s/", latency,
                  filters ? ",swfilt=1" : "");
    else
        add_event(available, IBS_TAG, BOTH, "ibs_op/%s/", filters ? "swfilt=1" : "");
}

static void add_spe_events(GArray *available, const Pmu *pmu, u64 latency)
{
    g_autofree char *start =
        g_strdup_printf("%s/ts_enable=1,%s", pmu->name, may_see_kernel() ? "pa_enable=1," : "");
    add_event(available, "spe-load", SOURCE_READS, "%sload_filter=1,min_latency=%" PRIu64 "/",
              start, latency);
    add_event(available, "spe-store", SOURCE_WRITES, "%sstore_filter=1/", start);
    add_event(available, "spe-ldst", BOTH,
              "%sload_filter=1,store_filter=1,min_latency=%" PRIu64 "/", start, latency);
}

GArray *memory_events_available(const MemoryRequest *request, const Selection *selection)
{
    GArray *available = ARRAY_OF(MemoryEvent);
    g_autoptr(GPtrArray) pmus = pmus_load();
    FOR_EACH_POINTER(Pmu, pmu, pmus) {
        if (pmu->is_core)
            add_core_events(available, pmu, request->least_latency ?: DEFAULT_LATENCY);
        else if (str_equal(pmu->name, "ibs_op"))
            add_ibs_events(available, pmu, request->least_latency, selection);
        else if (pmu_trace_type(pmu) == AUXTRACE_ARM_SPE)
            add_spe_events(available, pmu, request->least_latency ?: DEFAULT_LATENCY);
    }
    if (host_arch(NULL) == &arch_x86_64)
        add_event(available, ESTIMATE_TAG, BOTH, "%s",
                  request->operations == SOURCE_READS    ? "cpu-clock/name=" ESTIMATED_LOADS "/u"
                  : request->operations == SOURCE_WRITES ? "cpu-clock/name=" ESTIMATED_STORES "/u"
                                                         : "cpu-clock:u");
    return available;
}

static const MemoryEvent *tagged(const GArray *available, const char *tag)
{
    FOR_EACH(MemoryEvent, event, available)
        if (str_equal(event->tag, tag))
            return event;
    return NULL;
}

/* A virtual machine may list events that it cannot sample precisely, which gives no addresses. */
static bool is_refused(const MemoryEvent *event)
{
    g_auto(EventList) list;
    event_list_init(&list);
    if (!event_list_parse(&list, event->events, NULL) ||
        !event_spec_is_in_core(list.specs->pdata[0]))
        return false;
    Attr attr = ((const Event *)list.specs->pdata[0])->attr;
    attr.flags = (attr.flags & ~ATTR_PRECISE) | BIT(ATTR_PRECISE_SHIFT);
    attr.period = 1 << 20;
    const int cause = event_probe(attr);
    return cause == ENOENT || cause == EOPNOTSUPP;
}

/* Chooses the events that sample exactly the wanted operations, or else all that sample any. */
static void choose_hardware(const GArray *available, u64 wanted, GPtrArray *chosen)
{
    for (int is_exact = true; is_exact >= 0 && !chosen->len; is_exact--)
        FOR_EACH(MemoryEvent, event, available)
            if (!str_equal(event->tag, ESTIMATE_TAG) &&
                (is_exact ? event->operations == wanted : (event->operations & wanted) != 0))
                g_ptr_array_add(chosen, event);
}

static bool choose_default(const GArray *available, const MemoryRequest *request, bool is_dry_run,
                           GPtrArray *chosen, MessageFunction *warn, GError **error)
{
    choose_hardware(available, request->operations ?: BOTH, chosen);
    const MemoryEvent *hardware = chosen->len ? chosen->pdata[0] : NULL,
                      *estimate = tagged(available, ESTIMATE_TAG);
    if (hardware && (is_dry_run || !estimate || !is_refused(hardware)))
        return true;
    if (!estimate)
        return fail(error, ERROR_UNSUPPORTED,
                    "this machine has no hardware to sample memory accesses with (on Arm, is the "
                    "module arm_spe_pmu loaded?), and perch can estimate them only on x86-64");
    warn("note: this machine cannot sample %s, so perch will estimate addresses from the clock and "
         "the registers",
         hardware ? hardware->events : "memory accesses");
    g_ptr_array_set_size(chosen, 0);
    g_ptr_array_add(chosen, (void *)estimate);
    return true;
}

static bool is_clock(const char *name)
{
    return g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock");
}

/* Any other name in -e is an ordinary event, as for record. True if every name was a tag. */
static bool replace_tags(const GArray *available, Selection *selection, GPtrArray *chosen)
{
    bool are_tags = true;
    FOR_EACH(SelectionStep, step, selection->steps) {
        g_auto(GStrv) parts = g_strsplit(step->text ?: "", ",", -1);
        for (char **part = parts; step->kind == STEP_EVENTS && *part; part++) {
            const MemoryEvent *event = tagged(available, *part);
            if (event) {
                g_ptr_array_add(chosen, (void *)event);
                g_free(*part);
                *part = g_strdup(event->events);
            } else if (is_clock(*part) && tagged(available, ESTIMATE_TAG)) {
                g_ptr_array_add(chosen, (void *)tagged(available, ESTIMATE_TAG));
            }
            are_tags &= event != NULL;
        }
        g_autofree char *text = g_strjoinv(",", parts);
        step->text = g_intern_string(text);
    }
    return are_tags;
}

static bool check_named(const MemoryRequest *request, bool are_tags, const GPtrArray *chosen,
                        GError **error)
{
    if (!are_tags && (request->operations || request->least_latency))
        return fail(error, ERROR_INVALID,
                    "%s shapes only the events that '-e list' shows (leave it out, or give the "
                    "event its own terms)",
                    request->operations ? "--type" : "--ldlat");
    FOR_EACH_POINTER(const MemoryEvent, event, chosen)
        if (request->operations && event->operations != request->operations &&
            !str_equal(event->tag, ESTIMATE_TAG) && !str_equal(event->tag, IBS_TAG))
            return fail(error, ERROR_INVALID,
                        "--type and -e %s ask for different accesses (leave one out)", event->tag);
    return true;
}

static bool configure_estimate(const MemoryRequest *request, const Selection *selection,
                               SamplingOptions *sampling, MessageFunction *warn, GError **error)
{
    if (selection->only_kernel)
        return fail(error, ERROR_UNSUPPORTED,
                    "--all-kernel needs hardware that samples memory accesses: perch can "
                    "estimate only those of user code");
    if (request->least_latency)
        warn("warning: --ldlat does not apply to an estimate, which knows no latencies");
    if (sampling->fields & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE))
        warn("warning: an estimate knows neither physical addresses nor page sizes");
    for (unsigned i = 0; i < FORMULA_REGISTERS; i++)
        sampling->user_registers |= BIT(arch_x86_64.sampled_as[i]);
    return true;
}

static bool check_ibs(const MemoryRequest *request, MessageFunction *warn, GError **error)
{
    const u64 latency = request->least_latency;
    if (request->operations)
        warn("note: IBS samples every kind of access; choose one when you report, with -t");
    if (latency && !ibs_limits_latency())
        warn("warning: --ldlat does not apply to this processor's IBS");
    else if (latency && (latency < LEAST_IBS_LATENCY || latency > MOST_IBS_LATENCY))
        return fail(error, ERROR_INVALID, "--ldlat must be from %d to %d on this processor",
                    LEAST_IBS_LATENCY, MOST_IBS_LATENCY);
    return true;
}

bool memory_events_choose(const MemoryRequest *request, bool is_dry_run, Selection *selection,
                          SamplingOptions *sampling, MessageFunction *warn, GError **error)
{
    g_autoptr(GArray) available = memory_events_available(request, selection);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const bool are_named = selection_has_events(selection);
    if (are_named ? !check_named(request, replace_tags(available, selection, chosen), chosen, error)
                  : !choose_default(available, request, is_dry_run, chosen, warn, error))
        return false;

    /* Processors that need a group leader for loads also report the instruction's latency. */
    bool has_weight_in_parts = false;
    FOR_EACH_POINTER(const MemoryEvent, event, chosen) {
        if ((str_equal(event->tag, ESTIMATE_TAG) &&
             !configure_estimate(request, selection, sampling, warn, error)) ||
            (str_equal(event->tag, IBS_TAG) && !check_ibs(request, warn, error)))
            return false;
        if (!are_named)
            selection_add(selection, (SelectionStep){.kind = STEP_EVENTS, .text = event->events});
        has_weight_in_parts |= strstr(event->events, LOAD_LEADER) != NULL;
    }
    sampling->data_mappings = true;
    sampling->fields &= ~(u64)PERF_SAMPLE_WEIGHT;
    sampling->fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CPU |
                        (has_weight_in_parts ? PERF_SAMPLE_WEIGHT_STRUCT : PERF_SAMPLE_WEIGHT);
    return true;
}
