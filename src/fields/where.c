#include "fields/where.h"

#include "base/error.h"
#include "fields/relation.h"

#include <errno.h>

/* A comparison, such as "weight>=100". */
typedef struct {
    const Field *field;
    RelationalOperator relation;
    u64 value;
} Condition;

static bool parse_value(const char *text, Condition *condition, GError **error)
{
    char *end;
    errno = 0;
    condition->value = g_ascii_strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    return (end > text && !*end && !errno &&
            (condition->field->member.is_signed || !strchr(text, '-'))) ||
           fail(error, ERROR_INVALID,
                "'%s' is not a value of %s (give a whole number with no unit, in decimal or with "
                "0x; times are in nanoseconds)",
                text, condition->field->name);
}

static bool parse_condition(const char *text, const GPtrArray *events, Condition *condition,
                            GError **error)
{
    g_autofree char *name = NULL;
    const char *value = relation_split(text, &name, &condition->relation);
    if (!value)
        return fail(error, ERROR_INVALID,
                    "'%s' is not a comparison such as weight>=100 or addr=0x1000", text);
    condition->field = events ? field_require_recorded(name, events, error)
                              : field_require(name, FIELD_AS_NUMBER, error);
    return condition->field && parse_value(value, condition, error);
}

GArray *where_parse(const char *text, const GPtrArray *events, GError **error)
{
    g_autoptr(GArray) conditions = ARRAY_OF(Condition);
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
    for (guint i = 0; items[i]; i++)
        if (!parse_condition(g_strstrip(items[i]), events, ARRAY_SLOT(Condition, conditions, i),
                             error))
            return NULL;
    return g_steal_pointer(&conditions);
}

bool where_holds(const GArray *conditions, const Sample *sample)
{
    FOR_EACH(Condition, condition, conditions)
        if (!relation_holds(condition->relation, field_read(condition->field, sample),
                            condition->value, condition->field->member.is_signed))
            return false;
    return true;
}
