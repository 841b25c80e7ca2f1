#include "events/pmu.h"

#include "base/error.h"
#include "system/cpu_list.h"
#include "system/sysfs.h"

#include <fnmatch.h>

#define DEVICES "bus/event_source/devices"
#define UNCORE_PREFIX "uncore_"

static void pmu_free(Pmu *pmu)
{
    g_clear_pointer(&pmu->cpus, g_array_unref);
    g_free(pmu->name);
    g_free(pmu);
}

static int rank(const Pmu *pmu)
{
    return !pmu->is_core ? G_MAXINT : pmu->cpus ? g_array_index(pmu->cpus, int, 0) : 0;
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(rank(*(Pmu *const *)a), rank(*(Pmu *const *)b));
}

GPtrArray *pmus_load(void)
{
    GPtrArray *pmus = POINTERS_FREED_BY(pmu_free);
    g_autoptr(GPtrArray) names = sysfs_list(DEVICES);
    FOR_EACH_POINTER(char, name, names) {
        i64 type = sysfs_number(-1, DEVICES "/%s/type", name);
        g_autofree char *own = sysfs_text(DEVICES "/%s/cpus", name);
        g_autofree char *readers = own ? NULL : sysfs_text(DEVICES "/%s/cpumask", name);
        if (type < 0 || (own && !*own)) /* all the cores of a kind may be offline */
            continue;
        Pmu pmu = {.name = g_strdup(name), .type = (u32)type, .is_core = own || str_equal(name, "cpu"),
                   .cpus = cpu_list_parse(own ?: readers ?: "", NULL)};
        g_ptr_array_add(pmus, g_memdup2(&pmu, sizeof pmu));
    }
    g_ptr_array_sort(pmus, compare_ranks);
    return pmus;
}

AuxtraceType pmu_trace_type(const Pmu *pmu)
{
    return !pmu                                     ? AUXTRACE_NONE
           : str_equal(pmu->name, "intel_pt")       ? AUXTRACE_INTEL_PT
           : str_equal(pmu->name, "cs_etm")         ? AUXTRACE_CS_ETM
           : g_str_has_prefix(pmu->name, "arm_spe") ? AUXTRACE_ARM_SPE
                                                    : AUXTRACE_NONE;
}

const char *pmus_unsupported_trace(const GPtrArray *pmus, const Attr *attr)
{
    /* sysfs does not say which PMUs have an AUX area. */
    static const struct {
        const char *pattern, *trace;
        u64 config; /* of the one event that traces, which is also a raw event; 0: all do */
    } tracers[] = {
        {"intel_bts", "an Intel Branch Trace Store trace"},
        {"hisi_ptt*", "a trace of PCIe packets"},
        {"vpa_dtl", "a Dispatch Trace Log"},
        {"cpum_sf", "diagnostic samples in an AUX area", 0xbd000},
    };
    FOR_EACH_POINTER(Pmu, pmu, pmus) {
        if (attr->type != pmu->type && attr->type != PERF_TYPE_RAW)
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(tracers); i++)
            if ((tracers[i].config ? attr->config == tracers[i].config : attr->type == pmu->type) &&
                fnmatch(tracers[i].pattern, pmu->name, 0) == 0)
                return tracers[i].trace;
    }
    return NULL;
}

/* As in "uncore_imc_0", "imx8_ddr0" and "arm_smmu_ff88840". */
static bool is_instance_suffix(const char *suffix)
{
    suffix += *suffix == '_';
    return !suffix[strspn(suffix, "0123456789")] ||
           (strlen(suffix) > 2 && !suffix[strspn(suffix, "0123456789abcdef")]);
}

static bool name_matches(const char *name, const char *pattern)
{
    size_t size = strlen(pattern);
    bool ends_in_number = size && g_ascii_isdigit(pattern[size - 1]);
    return fnmatch(pattern, name, 0) == 0 ||
           (g_str_has_prefix(name, pattern) && is_instance_suffix(name + size) &&
            (!ends_in_number || name[size] == '_'));
}

bool pmu_matches(const Pmu *pmu, const char *pattern)
{
    return (pmu->is_core && str_equal(pattern, "cpu")) || name_matches(pmu->name, pattern) ||
           (g_str_has_prefix(pmu->name, UNCORE_PREFIX) &&
            name_matches(pmu->name + strlen(UNCORE_PREFIX), pattern));
}

/* Files such as NAME.unit describe the alias NAME. */
static bool is_detail(const char *name)
{
    return g_str_has_suffix(name, ".scale") || g_str_has_suffix(name, ".unit") ||
           g_str_has_suffix(name, ".per-pkg") || g_str_has_suffix(name, ".snapshot");
}

static bool read_alias(const Pmu *pmu, const char *name, Alias *alias)
{
    g_autofree char *terms = sysfs_text(DEVICES "/%s/events/%s", pmu->name, name);
    if (!terms || is_detail(name))
        return false;
    g_autofree char *unit = sysfs_text(DEVICES "/%s/events/%s.unit", pmu->name, name);
    g_autofree char *scale = sysfs_text(DEVICES "/%s/events/%s.scale", pmu->name, name);
    *alias =
        (Alias){.terms = g_intern_string(terms),
                .unit = g_intern_string(unit),
                .scale = scale ? g_ascii_strtod(scale, NULL) : 1,
                .is_gauge = sysfs_number(0, DEVICES "/%s/events/%s.snapshot", pmu->name, name)};
    return true;
}

bool pmu_alias(const Pmu *pmu, const char *name, Alias *alias)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return read_alias(pmu, name, alias) || read_alias(pmu, lower, alias);
}

GPtrArray *pmu_alias_names(const Pmu *pmu)
{
    return sysfs_list(DEVICES "/%s/events", pmu->name);
}

char *pmu_file(const Pmu *pmu, const char *path)
{
    return sysfs_text(DEVICES "/%s/%s", pmu->name, path);
}

i64 pmu_number(const Pmu *pmu, const char *path, i64 otherwise)
{
    return sysfs_parse_number(pmu_file(pmu, path), otherwise);
}

GPtrArray *pmu_sink_names(const Pmu *pmu)
{
    return sysfs_list(DEVICES "/%s/sinks", pmu->name);
}

GPtrArray *pmu_capability_names(const Pmu *pmu)
{
    return sysfs_list(DEVICES "/%s/caps", pmu->name);
}

char *pmu_capability(const Pmu *pmu, const char *name)
{
    return sysfs_text(DEVICES "/%s/caps/%s", pmu->name, name);
}

bool pmu_has_format(const Pmu *pmu, const char *term)
{
    g_autofree char *format = sysfs_text(DEVICES "/%s/format/%s", pmu->name, term);
    return format;
}

GPtrArray *pmu_format_names(const Pmu *pmu)
{
    return sysfs_list(DEVICES "/%s/format", pmu->name);
}

u64 *attr_config_word(Attr *attr, const char *name)
{
    u64 *words[] = {&attr->config, &attr->config1, &attr->config2, &attr->config3, &attr->config4};
    const char *const names[] = {"config", "config1", "config2", "config3", "config4"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (str_equal(name, names[i]))
            return words[i];
    return NULL;
}

/* A format such as "config:0-7,32-35" lists the bits that take the value, lowest first. Returns
 * those, and sets the word that they are in; or NULL. */
static GArray *read_format(const Pmu *pmu, const char *term, Attr *attr, u64 **word)
{
    g_autofree char *format = sysfs_text(DEVICES "/%s/format/%s", pmu->name, term);
    g_auto(GStrv) halves = g_strsplit(format ?: "", ":", 2);
    *word = halves[0] && halves[1] ? attr_config_word(attr, halves[0]) : NULL;
    g_autoptr(GArray) places = *word ? cpu_list_parse(halves[1], NULL) : NULL;
    return places && g_array_index(places, int, places->len - 1) < 64 ? g_steal_pointer(&places)
                                                                      : NULL;
}

u64 pmu_term_mask(const Pmu *pmu, const char *term)
{
    Attr attr = {0};
    u64 *word;
    g_autoptr(GArray) places = read_format(pmu, term, &attr, &word);
    for (guint i = 0; places && i < places->len; i++)
        *word |= BIT(g_array_index(places, int, i));
    return attr.config;
}

bool pmu_encode(const Pmu *pmu, const char *term, u64 value, Attr *attr, GError **error)
{
    u64 *word;
    g_autoptr(GArray) places = read_format(pmu, term, attr, &word);
    if (!places)
        return fail(error, ERROR_DAMAGED, "cannot read the format of %s's term '%s'", pmu->name,
                    term);
    if (places->len < 64 && value >> places->len)
        return fail(error, ERROR_INVALID, "%s is at most 0x%" PRIx64 " on %s", term,
                    BIT(places->len) - 1, pmu->name);
    FOR_EACH(int, place, places) {
        *word = (*word & ~BIT(*place)) | (value & 1) << *place;
        value >>= 1;
    }
    return true;
}
