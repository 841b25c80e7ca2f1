/* --switch-on and --switch-off: which samples count, by the events that came before them. */
#pragma once

#include "perfdata/header.h"

typedef struct {
    const char *on, *off; /* the events' names; either may be NULL */
    bool shows_own;       /* the samples that switch count too */
} EventSwitchOptions;

typedef struct {
    const EventSwitchOptions *options;
    bool is_on;
} EventSwitch;

static inline bool event_switch_is_used(const EventSwitchOptions *options)
{
    return options->on || options->off;
}

/* Fails unless the header has the events. */
bool event_switch_check(const EventSwitchOptions *options, const Header *header, GError **error);

static inline EventSwitch event_switch_start(const EventSwitchOptions *options)
{
    return (EventSwitch){.options = options, .is_on = !options->on};
}

/* Takes each sample's event, in time order, and says whether the sample counts. */
bool event_switch_admits(EventSwitch *state, const Event *event);
