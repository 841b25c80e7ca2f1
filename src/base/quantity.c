#include "base/quantity.h"

#include "base/error.h"

#include <errno.h>

#define LARGEST_QUANTITY 1e18

typedef struct {
    const char *name;
    double factor;
} Unit;

bool number_parse(const char *text, u64 *number)
{
    char *end;
    errno = 0;
    *number = g_ascii_strtoull(text, &end, 0);
    return g_ascii_isdigit(*text) && !*end && !errno;
}

static bool quantity_parse(const char *text, const Unit *units, u64 *quantity)
{
    char *suffix;
    double count = g_ascii_strtod(text, &suffix);
    for (; units->name; units++) {
        double product = count * units->factor;
        if (str_equal(suffix + strspn(suffix, " "), units->name) && product >= 1 &&
            product < LARGEST_QUANTITY) {
            *quantity = (u64)product;
            return true;
        }
    }
    return false;
}

bool duration_parse(const char *text, u64 *ns, GError **error)
{
    static const Unit units[] = {{"", 1},       {"ns", 1},      {"us", 1e3},
                                 {"ms", 1e6},   {"s", 1e9},     {"m", 6e10},
                                 {"h", 3.6e12}, {"d", 8.64e13}, {0}};
    return quantity_parse(text, units, ns) || fail(error, ERROR_INVALID,
                                                   "'%s' is not a length of time such as 100ms "
                                                   "(the units are d, h, m, s, ms, us and ns)",
                                                   text);
}

bool size_parse(const char *text, u64 bare, u64 *bytes, GError **error)
{
    const Unit units[] = {
        {"", (double)bare}, {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},
        {"KIB", 0x1p10},    {"M", 0x1p20},  {"MB", 0x1p20},  {"MIB", 0x1p20},
        {"G", 0x1p30},      {"GB", 0x1p30}, {"GIB", 0x1p30}, {0},
    };
    g_autofree char *upper = g_ascii_strup(text, -1);
    return quantity_parse(upper, units, bytes) ||
           fail(error, ERROR_INVALID, "'%s' is not a size such as 8M (the units are B, K, M and G)",
                text);
}

bool percent_parse(const char *text, double *percent, GError **error)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    return (end != text && (!*end || str_equal(end, "%")) && *percent >= 0 && *percent <= 100) ||
           fail(error, ERROR_INVALID, "'%s' is not a percentage from 0 to 100", text);
}
