#include "fields/relation.h"

static const struct {
    const char *text;
    RelationalOperator relation;
} operators[] = {
    {"==", IS_EQUAL},
    {"!=", IS_LESS | IS_GREATER},
    {"<=", IS_LESS | IS_EQUAL},
    {">=", IS_GREATER | IS_EQUAL},
    {"=", IS_EQUAL},
    {"<", IS_LESS},
    {">", IS_GREATER},
    {"&", SHARES_BITS},
};

const char *relation_split(const char *text, char **name, RelationalOperator *relation)
{
    const size_t length = strcspn(text, "=!<>&");
    *name = g_strstrip(g_strndup(text, length));
    for (size_t i = 0; **name && i < G_N_ELEMENTS(operators); i++) {
        if (g_str_has_prefix(text + length, operators[i].text)) {
            *relation = operators[i].relation;
            return text + length + strlen(operators[i].text);
        }
    }
    return NULL;
}
