#include "kernel/clock.h"

#include "base/file/file.h"

#include <time.h>

static const struct {
    i32 id;
    const char *name, *short_name;
} clocks[] = {
    {CLOCK_MONOTONIC, "monotonic", "mono"},
    {CLOCK_MONOTONIC_RAW, "monotonic_raw", "raw"},
    {CLOCK_REALTIME, "realtime", "real"},
    {CLOCK_BOOTTIME, "boottime", "boot"},
    {CLOCK_TAI, "tai", "tai"},
};

bool clock_parse(const char *text, i32 *id, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const char *name = lower + (g_str_has_prefix(lower, "clock_") ? strlen("clock_") : 0);
    gint64 number = -1;
    g_ascii_string_to_signed(text, 10, 0, G_MAXINT32, &number, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
        if (number == clocks[i].id || str_equal(name, clocks[i].name) ||
            str_equal(name, clocks[i].short_name)) {
            *id = clocks[i].id;
            return true;
        }
    }
    return fail(
        error, ERROR_INVALID,
        "unknown clock '%s'. The clocks are monotonic, monotonic_raw, realtime, boottime and tai",
        text);
}

const char *clock_name(i32 id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++)
        if (clocks[i].id == id)
            return clocks[i].name;
    return "unknown";
}

u64 clock_now(i32 id)
{
    struct timespec now = {0};
    clock_gettime(id, &now);
    return timespec_ns(now);
}

void monotonic_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
}
