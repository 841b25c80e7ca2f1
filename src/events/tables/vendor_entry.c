#include "events/tables/vendor_entry.h"

enum { UNCORE_FIXED_CODE = 0xff };

typedef struct {
    const char *key, *value;
} Pair;

static const char *look_up(const Pair *pairs, const char *key)
{
    while (pairs->key && g_ascii_strcasecmp(pairs->key, key) != 0)
        pairs++;
    return pairs->value;
}

static const char *copy_lower(Arena *arena, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return arena_strdup(arena, lower);
}

/* If several values are listed, as in "0xB7, 0xBB", the first will do. */
static u64 entry_number(const json_t *entry, const char *key)
{
    return g_ascii_strtoull(entry_text(entry, key), NULL, 0);
}

static const char *pmu_of(const json_t *entry, const char *core, Arena *arena)
{
    /* The units that the kernel's drivers call something else. */
    static const Pair renamed[] = {
        {"CBO", "cbox"},       {"SBO", "sbox"},
        {"QPI LL", "qpi"},     {"UPI LL", "upi"},
        {"iMPH-U", "arb"},     {"NCU", "clock"},
        {"L3PMC", "amd_l3"},   {"DFPMC", "amd_df"},
        {"UMCPMC", "amd_umc"}, {0},
    };
    const char *unit = entry_text(entry, "Unit");
    if (!*unit || str_equal(unit, "core") || str_equal(unit, "default_core"))
        return arena_strdup(arena, core);
    /* "hisi_sccl,l3c" stands for hisi_sccl1_l3c0 and its like. */
    g_autofree char *pattern = g_strconcat(unit, strchr(unit, ',') ? "*" : "", NULL);
    return look_up(renamed, unit) ?: copy_lower(arena, g_strdelimit(pattern, ",", '*'));
}

/* "6.1e-5MiB" */
static const char *split_scale(const char *text, double *scale)
{
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    *scale = unit == text ? 1 : number;
    return unit;
}

static void add_term(GString *terms, const char *name, u64 value)
{
    if (value)
        g_string_append_printf(terms, ",%s=0x%" PRIx64, name, value);
}

static void add_code(GString *terms, const json_t *entry)
{
    /* The tables give Intel's fixed counters no real codes. These are the ones that the kernel
     * takes for them. */
    static const Pair fixed[] = {
        {"INST_RETIRED.ANY", "event=0xc0"},
        {"CPU_CLK_UNHALTED.THREAD", "event=0x3c"},
        {"CPU_CLK_UNHALTED.CORE", "event=0x3c"},
        {"CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c"},
        {"CPU_CLK_UNHALTED.REF", "event=0,umask=0x3"},
        {0},
    };
    u64 code = entry_number(entry, "EventCode") | entry_number(entry, "ExtSel") << 8;
    const char *substitute = code ? NULL : look_up(fixed, entry_text(entry, "EventName"));
    if (substitute) {
        g_string_append(terms, substitute);
    } else if (*entry_text(entry, "ConfigCode")) {
        g_string_append_printf(terms, "config=0x%" PRIx64, entry_number(entry, "ConfigCode"));
    } else if (str_equal(entry_text(entry, "Counter"), "FIXED")) {
        g_string_append_printf(terms, "event=0x%x", UNCORE_FIXED_CODE);
    } else {
        /* For I/O units, the extension only repeats these two masks. */
        bool repeats = entry_number(entry, "PortMask") || entry_number(entry, "FCMask");
        u64 extension = repeats ? 0 : entry_number(entry, "UMaskExt");
        g_string_append_printf(terms, "event=0x%" PRIx64, code);
        add_term(terms, "umask", entry_number(entry, "UMask") | extension << 8);
    }
}

static const char *term_for_register(u64 index)
{
    enum { OFFCORE_0 = 0x1a6, OFFCORE_1, LOAD_LATENCY = 0x3f6, FRONTEND };
    return index == OFFCORE_0 || index == OFFCORE_1 ? "offcore_rsp"
           : index == LOAD_LATENCY                  ? "ldlat"
           : index == FRONTEND                      ? "frontend"
                                                    : "config1";
}

static const char *terms_of(const json_t *entry, Arena *arena)
{
    static const Pair fields[] = {
        {"CounterMask", "cmask"},
        {"Invert", "inv"},
        {"EdgeDetect", "edge"},
        {"AnyThread", "any"},
        {"Equal", "eq"},
        {"PortMask", "ch_mask"},
        {"FCMask", "fc_mask"},
        {"EnAllCores", "enallcores"},
        {"EnAllSlices", "enallslices"},
        {"SliceId", "sliceid"},
        {"ThreadMask", "threadmask"},
        {"RdWrMask", "rdwrmask"},
        {"SampleAfterValue", "period"},
        {0},
    };
    g_autoptr(GString) terms = g_string_new(NULL);
    add_code(terms, entry);
    for (const Pair *field = fields; field->key; field++)
        add_term(terms, field->value, entry_number(entry, field->key));
    add_term(terms, term_for_register(entry_number(entry, "MSRIndex")),
             entry_number(entry, "MSRValue"));
    /* The kernel's tables have terms here, and Intel's the name of a register. */
    const char *filter = entry_text(entry, "Filter");
    if (strchr(filter, '='))
        g_string_append_printf(terms, ",%s", filter);
    else if (str_equal(filter, "Filter1"))
        add_term(terms, "config1", entry_number(entry, "FILTER_VALUE") << 32);
    return arena_strdup(arena, terms->str);
}

VendorEvent *vendor_event_from(const json_t *entry, const char *core, Arena *arena)
{
    /* Intel's entries for free-running counters lack their codes. The kernel names those. */
    if (!*entry_text(entry, "EventName") || str_equal(entry_text(entry, "CounterType"), "FREERUN"))
        return NULL;
    VendorEvent event = {
        .name = copy_lower(arena, entry_text(entry, "EventName")),
        .pmu = pmu_of(entry, core, arena),
        .alias.terms = terms_of(entry, arena),
        .brief = arena_strdup(arena, entry_text(entry, "BriefDescription")),
        .details = arena_strdup(arena, entry_text(entry, "PublicDescription")),
        .is_deprecated = entry_number(entry, "Deprecated"),
    };
    event.alias.unit =
        g_intern_string(split_scale(entry_text(entry, "ScaleUnit"), &event.alias.scale));
    return arena_copy(arena, &event, sizeof event);
}

VendorMetric *vendor_metric_from(const json_t *entry, const char *core, Arena *arena)
{
    if (!*entry_text(entry, "MetricName"))
        return NULL;
    const bool is_perfmon = *entry_text(entry, "Formula");
    g_autofree char *formula =
        is_perfmon ? perfmon_formula(entry) : g_strdup(entry_text(entry, "MetricExpr"));
    VendorMetric metric = {
        .name = arena_strdup(arena, entry_text(entry, "MetricName")),
        .pmu = pmu_of(entry, core, arena),
        .formula = arena_strdup(arena, formula),
        .groups = arena_strdup(arena, entry_text(entry, "MetricGroup")),
        .brief = arena_strdup(arena, entry_text(entry, "BriefDescription")),
        .details = arena_strdup(arena, entry_text(entry, "PublicDescription")),
        .avoids_groups = g_str_has_prefix(entry_text(entry, "MetricConstraint"), "NO_"),
    };
    const char *unit = split_scale(entry_text(entry, "ScaleUnit"), &metric.scale);
    metric.unit = arena_strdup(arena, is_perfmon ? entry_text(entry, "UnitOfMeasure") : unit);
    return arena_copy(arena, &metric, sizeof metric);
}
