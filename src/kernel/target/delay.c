#include "kernel/target/delay.h"

#include "base/error.h"

bool delay_parse(const char *text, Delay *delay, GError **error)
{
    *delay = (Delay){.starts_off = !str_equal(text, "0")};
    if (!delay->starts_off || str_equal(text, "-1"))
        return true;
    const char *at = text;
    for (u64 previous = 0; g_ascii_isdigit(*at) && delay->toggle_count < MOST_TOGGLES; at++) {
        u64 ms = g_ascii_strtoull(at, (char **)&at, 10);
        if (ms < previous || ms > G_MAXUINT32)
            break;
        delay->toggles[delay->toggle_count++] = (previous = ms) * NS_PER_MS;
        if (!*at)
            return true;
        if (*at != (delay->toggle_count % 2 ? '-' : ','))
            break;
    }
    return fail(
        error, ERROR_INVALID,
        "'%s' is not a number of milliseconds, -1, or up to %d rising ranges such as 10-20,30-40",
        text, MOST_TOGGLES / 2);
}
