/* Intel's own metric files write "a / b", and list what the letters stand for. */
#include "events/tables/vendor_entry.h"

#include "base/text.h"

/* Intel's names for what the kernel's tables write otherwise. */
static const struct {
    const char *intel, *kernel;
} synonyms[] = {
    {"SYSTEM_TSC_FREQ", "#system_tsc_freq"},
    {"SOCKET_COUNT", "#num_packages"},
    {"HYPERTHREADING_ON", "#smt_on"},
    {"THREADS_PER_CORE", "(#num_cpus_online / #num_cores)"},
    {"CORES_PER_SOCKET", "(#num_cores / #num_packages)"},
    {"CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)"},
    {"system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online"},
    {"DURATIONTIMEINSECONDS", "duration_time"},
    {"DURATIONTIMEINMILLISECONDS", "(1000 * duration_time)"},
    {"TOPDOWN.SLOTS:perf_metrics", "slots"},
    {"PERF_METRICS.RETIRING", "topdown\\-retiring"},
    {"PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec"},
    {"PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound"},
    {"PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound"},
    {"PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops"},
    {"PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict"},
    {"PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat"},
    {"PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound"},
};

static const char *synonym_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (g_ascii_strcasecmp(name, synonyms[i].intel) == 0)
            return synonyms[i].kernel;
    return NULL;
}

/* An unknown setting is left as a term, so that the event parser rejects it by name. */
static void add_setting(GString *terms, const char *setting, bool is_uncore)
{
    const struct {
        const char *prefix, *term;
    } forms[] = {
        {"c", is_uncore ? "thresh" : "cmask"},
        {"e", "edge"},
        {"i", "inv"},
        {"u", "umask"},
        {"eq", "eq"},
        {"ocr_msr_val=", "offcore_rsp"},
        {"opc=", "filter_opc"},
        {"tid=", "filter_tid"},
    };
    g_string_append(terms, terms->len ? "\\," : "");
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        size_t size = strlen(forms[i].prefix);
        if (g_str_has_prefix(setting, forms[i].prefix) && g_ascii_isdigit(setting[size])) {
            g_string_append_printf(terms, "%s\\=%s", forms[i].term, setting + size);
            return;
        }
    }
    if (g_str_has_prefix(setting, "filter1="))
        g_string_append_printf(terms, "config1\\=0x%" PRIx64,
                               (u64)g_ascii_strtoull(strchr(setting, '=') + 1, NULL, 0) << 32);
    else
        g_string_append_len(terms, setting, (gssize)strcspn(setting, "="));
}

/* "UOPS_ISSUED.ANY:c1:SUP" becomes "UOPS_ISSUED.ANY@cmask\=1@k". */
static void add_operand(GString *out, const char *name)
{
    if (synonym_of(name) || !strchr(name, ':')) {
        g_string_append(out, synonym_of(name) ?: name);
        return;
    }
    g_auto(GStrv) parts = g_strsplit(name, ":", -1);
    g_autoptr(GString) terms = g_string_new(NULL);
    const char *level = "";
    for (char **part = parts + 1; *part; part++) {
        if (str_equal(*part, "SUP") || str_equal(*part, "USER"))
            level = **part == 'S' ? "k" : "u";
        else
            add_setting(terms, *part, g_str_has_prefix(name, "UNC_"));
    }
    g_string_append_printf(out, "%s@%s@%s", parts[0], terms->str, level);
}

static const char *meaning_in(const json_t *list, const char *alias)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (str_equal(entry_text(json_array_get(list, i), "Alias"), alias))
            return entry_text(json_array_get(list, i), "Name");
    return NULL;
}

char *perfmon_formula(const json_t *metric)
{
    GString *out = g_string_new(NULL);
    for (const char *at = entry_text(metric, "Formula"); *at;) {
        size_t size = strspn(at, NAME_CHARACTERS ".") ?: 1;
        g_autofree char *word = g_strndup(at, size);
        add_operand(out, meaning_in(json_object_get(metric, "Events"), word)
                             ?: meaning_in(json_object_get(metric, "Constants"), word) ?: word);
        at += size;
    }
    return g_string_free(out, false);
}
