/* What is written between an event's slashes. */
#pragma once

#include "base/suggestion.h"
#include "events/event_sources.h"
#include "events/parse/syntax.h"
#include "events/spec.h"

/* Whether it is a setting, rather than the name of an event. */
bool term_is_setting(const Term *term, const Pmu *pmu);

bool term_apply(const Term *term, EventSpec *spec, const EventSources *sources, GError **error);

/* `given` are the user's terms, which must supply any value that the alias leaves as "?". */
bool alias_apply(const Alias *alias, const Term *given, EventSpec *spec,
                 const EventSources *sources, GError **error);

/* Offers the names of the settings that an event of this PMU, which may be NULL, can have. */
void terms_offer(const Pmu *pmu, Suggestion *suggestion);
