#include "events/parse/modifiers.h"

#include "base/error.h"

/* b asks for a counter that is shared through BPF, which has the same count as any other. */
#define SUPPORTED "ukhIGHpPSDWeXb"

enum { MOST_PRECISION = 3 };

bool modifiers_are_plausible(const char *letters)
{
    return !letters[strspn(letters, SUPPORTED "R")];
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
    if (stray == 'R')
        return fail(
            error, ERROR_UNSUPPORTED,
            "the modifier 'R' is not supported (for retire latencies, sample the event with "
            "perch record -W and the modifier p)");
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
