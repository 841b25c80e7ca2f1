#include "fields/where.h"

#include "base/error.h"

#include <errno.h>

enum { LESS = 1, EQUAL = 2, GREATER = 4, SHARES_BITS = 8 };

/* A comparison, such as "weight>=100". */
typedef struct {
    const Field *field;
    unsigned accepted; /* outcomes of comparing the field with the value */
    u64 value;
} Condition;

static const struct {
    const char *text;
    unsigned accepted;
} operators[] = {
    {"==", EQUAL},           {"!=", LESS | GREATER}, {"<=", LESS | EQUAL},
    {">=", GREATER | EQUAL}, {"=", EQUAL},           {"<", LESS},
    {">", GREATER},          {"&", SHARES_BITS},
};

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
    const size_t length = strcspn(text, "=!<>&");
    g_autofree char *name = g_strstrip(g_strndup(text, length));
    for (size_t i = 0; *name && i < G_N_ELEMENTS(operators); i++) {
        if (!g_str_has_prefix(text + length, operators[i].text))
            continue;
        condition->accepted = operators[i].accepted;
        condition->field = events ? field_require_recorded(name, events, error)
                                  : field_require(name, FIELD_AS_NUMBER, error);
        return condition->field &&
               parse_value(text + length + strlen(operators[i].text), condition, error);
    }
    return fail(error, ERROR_INVALID, "'%s' is not a comparison such as weight>=100 or addr=0x1000",
                text);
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
    FOR_EACH(Condition, condition, conditions) {
        const u64 a = field_read(condition->field, sample), b = condition->value;
        const bool is_less = condition->field->member.is_signed ? (i64)a < (i64)b : a < b;
        const unsigned order = a == b ? EQUAL : is_less ? LESS : GREATER;
        if (!(condition->accepted & (order | (a & b ? SHARES_BITS : 0))))
            return false;
    }
    return true;
}
