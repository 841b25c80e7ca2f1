#include "events/parse/modifiers.h"

#include "base/error.h"

#define SUPPORTED "ukhIGHpPSDWeX"

enum { MOST_PRECISION = 3 };

bool modifiers_are_plausible(const char *letters)
{
    return !letters[strspn(letters, SUPPORTED "bR")];
}

static u64 count_of(const char *letters, char letter)
{
    u64 count = 0;
    for (; *letters; letters++)
        count += *letters == letter;
    return count;
}

bool modifiers_check(const char *letters, size_t *offset, GError **error)
{
    *offset = strspn(letters, SUPPORTED ":");
    const char stray = letters[*offset];
    if (stray == 'b' || stray == 'R')
        return fail(error, ERROR_UNSUPPORTED, "the modifier '%c' (%s) is not supported", stray,
                    stray == 'b' ? "counting through BPF" : "retire latency");
    if (stray)
        return fail(error, ERROR_INVALID, "unknown modifier '%c' (the modifiers are " SUPPORTED ")",
                    stray);
    *offset = strcspn(letters, "p");
    return count_of(letters, 'p') <= MOST_PRECISION ||
           fail(error, ERROR_INVALID, "the most precision is ppp");
}

static u64 flag_if(const char *letters, char letter, u64 flag)
{
    return strchr(letters, letter) ? flag : 0;
}

/* Naming some members of a set excludes the others. */
static u64 all_but(u64 set, u64 named)
{
    return named ? set & ~named : 0;
}

void modifiers_apply(const char *letters, EventSpec *spec)
{
    const u64 levels = flag_if(letters, 'u', ATTR_EXCLUDE_USER) |
                       flag_if(letters, 'k', ATTR_EXCLUDE_KERNEL) |
                       flag_if(letters, 'h', ATTR_EXCLUDE_HV);
    const u64 host_or_guest =
        flag_if(letters, 'G', ATTR_EXCLUDE_GUEST) | flag_if(letters, 'H', ATTR_EXCLUDE_HOST);
    spec->names_levels |= levels != 0;
    spec->names_guests = host_or_guest;
    spec->wants_most_precision = strchr(letters, 'P');
    spec->reads_values = strchr(letters, 'S');
    spec->is_weak = strchr(letters, 'W');

    const u64 precision = spec->wants_most_precision ? MOST_PRECISION : count_of(letters, 'p');
    /* Uncore PMUs cannot distinguish guests from the host, and reject exclude_guest. */
    const bool hides_guests = !host_or_guest && !event_spec_is_outside_cores(spec);
    spec->event.attr.flags |=
        all_but(ATTR_EXCLUDE_LEVELS, levels) |
        all_but(ATTR_EXCLUDE_GUEST | ATTR_EXCLUDE_HOST, host_or_guest) |
        (hides_guests ? ATTR_EXCLUDE_GUEST : 0) | flag_if(letters, 'I', ATTR_EXCLUDE_IDLE) |
        flag_if(letters, 'D', ATTR_PINNED) | flag_if(letters, 'e', ATTR_EXCLUSIVE) |
        MIN(precision, MOST_PRECISION) << ATTR_PRECISE_SHIFT;
}
