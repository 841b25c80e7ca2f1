#include "events/parse/terms.h"

#include "base/error.h"
#include "base/quantity.h"
#include "system/cpu_list.h"

typedef enum {
    NUMBER,
    RATIO,
    TEXT,
    SWITCH,
    OPPOSITE,
    NAME,
    CPUS,
    WITHOUT_EFFECT,
    NEEDS_AUX_TRACE
} TermKind;

#define SAMPLING(member) offsetof(EventSpec, sampling.member)

/* The terms that any event may have. */
static const struct CommonTerm {
    const char *name;
    TermKind kind;
    size_t offset;
} common_terms[] = {
    {"period", NUMBER, SAMPLING(period)},
    {"freq", NUMBER, SAMPLING(frequency)},
    {"stack-size", NUMBER, SAMPLING(stack_size)},
    {"stack-data", NUMBER, SAMPLING(stack_data)},
    {"max-stack", NUMBER, SAMPLING(max_stack)},
    {"nr", NUMBER, SAMPLING(most_samples)},
    {"ratio-to-prev", RATIO, SAMPLING(ratio_to_previous)},
    {"aux-action", TEXT, SAMPLING(aux_action)},
    {"call-graph", TEXT, SAMPLING(call_graph)},
    {"branch_type", TEXT, SAMPLING(branch_filter)},
    {"time", SWITCH, SAMPLING(time)},
    {"inherit", SWITCH, SAMPLING(inherit)},
    {"no-inherit", OPPOSITE, SAMPLING(inherit)},
    {"overwrite", SWITCH, SAMPLING(overwrite)},
    {"no-overwrite", OPPOSITE, SAMPLING(overwrite)},
    {"name", NAME},
    {"cpu", CPUS},
    {"metric-id", WITHOUT_EFFECT}, /* perf's own name for an event inside a metric */
    {"percore", SWITCH, offsetof(EventSpec, sums_core)},
    {"aux-output", NEEDS_AUX_TRACE},
    {"aux-sample-size", NEEDS_AUX_TRACE},
    {0},
};

static const struct CommonTerm *find_common(const char *name)
{
    for (const struct CommonTerm *term = common_terms; term->name; term++)
        if (str_equal(term->name, name))
            return term;
    return NULL;
}

bool term_is_setting(const Term *term, const Pmu *pmu)
{
    return term->value.text || *term->name.text == '@' || find_common(term->name.text) ||
           pmu_has_format(pmu, term->name.text);
}

void terms_offer(const Pmu *pmu, Suggestion *suggestion)
{
    g_autoptr(GPtrArray) formats = pmu ? pmu_format_names(pmu) : g_ptr_array_new();
    FOR_EACH_POINTER(char, name, formats)
        suggestion_offer(suggestion, name);
    for (const struct CommonTerm *term = common_terms; term->name; term++)
        if (term->kind != NEEDS_AUX_TRACE)
            suggestion_offer(suggestion, term->name);
    suggestion_offer(suggestion, "config");
}

/* A term without a value is 1. */
static bool number_of(const Term *term, u64 *number, GError **error)
{
    return number_parse(term->value.text ?: "1", number) ||
           fail(error, ERROR_INVALID, "%s takes a number, not '%s'", term->name.text,
                term->value.text);
}

static bool ratio_of(const Term *term, double *ratio, GError **error)
{
    char *end;
    *ratio = g_ascii_strtod(term->value.text, &end);
    return (!*end && *ratio > 0 && *ratio <= G_MAXDOUBLE) ||
           fail(error, ERROR_INVALID, "%s takes a number above zero, not '%s'", term->name.text,
                term->value.text);
}

/* The value is a list of CPUs, or a PMU whose CPUs are meant. The term may be repeated. */
static bool add_cpus(const char *value, EventSpec *spec, const EventSources *sources,
                     GError **error)
{
    g_autoptr(GArray) cpus = NULL;
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        if (!cpus && pmu->cpus && str_equal(pmu->name, value))
            cpus = g_array_copy(pmu->cpus);
    if (!cpus && !(cpus = cpu_list_parse(value, error)))
        return false;
    spec->cpus = g_array_append_vals(spec->cpus ?: ARRAY_OF(int), cpus->data, cpus->len);
    spec->names_cpus = true;
    g_array_sort(spec->cpus, compare_ints);
    return true;
}

static bool apply_common(const struct CommonTerm *common, const Term *term, EventSpec *spec,
                         const EventSources *sources, GError **error)
{
    const char *value = term->value.text;
    void *target = (u8 *)spec + common->offset;
    u64 number;
    if (common->kind == NEEDS_AUX_TRACE)
        return fail(error, ERROR_UNSUPPORTED,
                    "the term '%s' is not supported: it ties an event to a hardware trace (leave "
                    "it out, or use perf record)",
                    common->name);
    if (common->kind == SWITCH || common->kind == OPPOSITE) {
        if (!number_of(term, &number, error))
            return false;
        *(Choice *)target = (number != 0) == (common->kind == SWITCH) ? CHOICE_YES : CHOICE_NO;
        return true;
    }
    if (!value)
        return fail(error, ERROR_INVALID, "the term '%s' needs a value, as in %s=...", common->name,
                    common->name);
    if (common->kind == NUMBER)
        return number_of(term, target, error);
    if (common->kind == RATIO)
        return ratio_of(term, target, error);
    if (common->kind == WITHOUT_EFFECT)
        return true;
    if (common->kind == CPUS)
        return add_cpus(value, spec, sources, error);
    spec->names_itself |= common->kind == NAME;
    if (common->kind == NAME)
        event_set_name(&spec->event, value, strlen(value));
    else
        *(const char **)target = g_intern_string(value);
    return true;
}

/* "@NAME" chooses where CoreSight collects its trace. The kernel knows a sink by a hash. */
static bool choose_sink(const Term *term, EventSpec *spec, GError **error)
{
    const char *name = term->name.text + 1;
    if (pmu_trace_type(spec->pmu) != AUXTRACE_CS_ETM || term->value.text)
        return fail(
            error, ERROR_UNSUPPORTED,
            "driver terms (@) are not supported, except for a sink, as in cs_etm/@tmc_etr0/");
    g_autofree char *path = g_strconcat("sinks/", name, NULL);
    g_autofree char *hash = pmu_file(spec->pmu, path);
    if (hash) {
        u64 *config = &spec->event.attr.config2;
        *config = (*config & ~(u64)UINT32_MAX) | (u32)g_ascii_strtoull(hash, NULL, 16);
        return true;
    }
    g_autoptr(GPtrArray) sinks = pmu_sink_names(spec->pmu);
    g_autoptr(GString) known = g_string_new(NULL);
    FOR_EACH_POINTER(char, sink, sinks)
        g_string_append_printf(known, " %s", sink);
    return fail(error, ERROR_NOT_FOUND, "there is no sink '%s' (leave it to the kernel%s%s)", name,
                sinks->len ? ", or choose from" : "", known->str);
}

bool term_apply(const Term *term, EventSpec *spec, const EventSources *sources, GError **error)
{
    const char *name = term->name.text;
    Attr *attr = &spec->event.attr;
    u64 number, *word = attr_config_word(attr, name);
    if (*name == '@')
        return choose_sink(term, spec, error);
    if (pmu_trace_type(spec->pmu))
        spec->named_config |= word == &attr->config ? UINT64_MAX : pmu_term_mask(spec->pmu, name);
    if (spec->pmu && pmu_has_format(spec->pmu, name)) {
        if (attr_is_generic(attr))
            return fail(error, ERROR_INVALID,
                        "'%s' cannot change a generic event (give the event's code, as in "
                        "%s/event=0x3c,%s=1/)",
                        name, spec->pmu->name, name);
        return number_of(term, &number, error) && pmu_encode(spec->pmu, name, number, attr, error);
    }
    if (word)
        return number_of(term, word, error);
    if (find_common(name))
        return apply_common(find_common(name), term, spec, sources, error);
    Suggestion suggestion = {.typed = name};
    terms_offer(spec->pmu, &suggestion);
    g_autofree char *hint =
        suggestion_hint(&suggestion, " ('perch list --details' shows a PMU's terms)");
    return fail(error, ERROR_INVALID, "unknown term '%s'%s%s%s", name, spec->pmu ? " for " : "",
                spec->pmu ? spec->pmu->name : "", hint);
}

static bool is_given(const Term *given, const char *name)
{
    while (given && !str_equal(given->name.text, name))
        given = given->next;
    return given;
}

bool alias_apply(const Alias *alias, const Term *given, EventSpec *spec,
                 const EventSources *sources, GError **error)
{
    g_auto(Arena) arena = {0};
    Term *terms;
    if (!syntax_parse_terms(alias->terms, &arena, &terms, NULL))
        return fail(error, ERROR_DAMAGED, "cannot read this event's definition, '%s'",
                    alias->terms);
    for (const Term *term = terms; term; term = term->next) {
        bool is_open = g_strcmp0(term->value.text, "?") == 0;
        if (is_open && !is_given(given, term->name.text))
            return fail(error, ERROR_INVALID, "this event needs a value for '%s'", term->name.text);
        if (!is_open && !term_apply(term, spec, sources, error)) {
            g_prefix_error(error, "this event is defined as %s, but: ", alias->terms);
            return false;
        }
    }
    spec->sampling.usual_period = spec->sampling.period;
    spec->sampling.period = 0;
    spec->unit = alias->unit;
    spec->scale = alias->scale;
    spec->is_gauge = alias->is_gauge;
    return true;
}
