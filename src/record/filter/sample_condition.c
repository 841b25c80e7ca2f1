#include "record/filter/sample_condition.h"

#include "fields/relation.h"
#include "record/filter/sample_terms.h"

typedef struct {
    const SampleTerm *term;
    RelationalOperator relation;
    u64 value;
    bool is_last; /* among alternatives */
} Condition;

static bool parse_condition(const char *text, const Attr *attr, Condition *condition,
                            GError **error)
{
    g_autofree char *name = NULL;
    g_autofree char *value = g_strdup(relation_split(text, &name, &condition->relation));
    if (!value)
        return fail(error, ERROR_INVALID, "'%s' is not a comparison such as period > 1000", text);
    condition->term = sample_term_find(name, attr, error);
    return condition->term &&
           sample_term_parse_value(condition->term, g_strstrip(value), &condition->value, error);
}

static bool parse_alternatives(const char *text, const Attr *attr, GArray *conditions,
                               GError **error)
{
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", "||", -1);
    for (char **item = items; *item; item++) {
        Condition condition = {.is_last = !item[1]};
        if (!parse_condition(g_strstrip(*item), attr, &condition, error))
            return false;
        g_array_append_val(conditions, condition);
    }
    return true;
}

GArray *sample_conditions_parse(const EventSpec *spec, GError **error)
{
    const char *text = spec->sampling.filter;
    /* The next sample would get the counts of those that were left out. */
    if (spec->event.attr.sample_type & PERF_SAMPLE_READ)
        return fail_null(error, ERROR_INVALID, "%s cannot have both a filter and the modifier S",
                         spec->event.name);
    if (strstr(text, "&&"))
        return fail_null(error, ERROR_INVALID,
                         "the filter of %s: a comma joins what must all hold, and not &&",
                         spec->event.name);
    g_autoptr(GArray) conditions = ARRAY_OF(Condition);
    g_auto(GStrv) lists = g_strsplit(*text ? text : " ", ",", -1);
    for (char **list = lists; *list; list++) {
        if (!parse_alternatives(*list, &spec->event.attr, conditions, error)) {
            g_prefix_error(error, "the filter of %s: ", spec->event.name);
            return NULL;
        }
    }
    return g_steal_pointer(&conditions);
}

bool sample_conditions_hold(const GArray *conditions, const Sample *sample)
{
    bool holds = false;
    FOR_EACH(Condition, condition, conditions) {
        holds |= relation_holds(condition->relation, sample_term_read(condition->term, sample),
                                condition->value, false);
        if (condition->is_last && !holds)
            return false;
        holds &= !condition->is_last;
    }
    return true;
}
