#include "fields/conditions.h"

#include "base/error.h"

#include <errno.h>

enum { LESS = 1, EQUAL = 2, GREATER = 4, SHARES_BITS = 8 };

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

static bool parse_comparison(const char *text, Condition *condition)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!g_str_has_prefix(text, operators[i].text))
            continue;
        const char *digits = text + strlen(operators[i].text);
        char *end;
        condition->accepted = operators[i].accepted;
        condition->value = g_ascii_strtoull(digits, &end, strpbrk(digits, "xX") ? 16 : 10);
        return end > digits && !*end && !errno &&
               (condition->field->member.is_signed || !strchr(digits, '-'));
    }
    return false;
}

GArray *conditions_parse(const char *text, const GPtrArray *events, GError **error)
{
    g_autoptr(GArray) conditions = ARRAY_OF(Condition);
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
    for (char **item = items; *item; item++) {
        const size_t length = strcspn(g_strstrip(*item), "=!<>&");
        g_autofree char *name = g_strstrip(g_strndup(*item, length));
        Condition condition = {.field = field_require_recorded(name, events, error)};
        if (!condition.field)
            return NULL;
        errno = 0;
        if (!parse_comparison(*item + length, &condition))
            return fail_null(error, ERROR_INVALID,
                             "'%s' is not a comparison such as weight>=100 or addr=0x1000", *item);
        g_array_append_val(conditions, condition);
    }
    return g_steal_pointer(&conditions);
}

bool conditions_hold(const GArray *conditions, const Sample *sample)
{
    FOR_EACH(Condition, condition, conditions) {
        const u64 a = field_read(condition->field, sample), b = condition->value;
        const bool is_less = condition->field->member.is_signed ? (i64)a < (i64)b : a < b;
        const unsigned outcome = (a == b    ? EQUAL
                                  : is_less ? LESS
                                            : GREATER) |
                                 (a & b ? SHARES_BITS : 0);
        if (!(outcome & condition->accepted))
            return false;
    }
    return true;
}
