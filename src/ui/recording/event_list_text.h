/* The events of a recording, as `evlist` shows them. */
#pragma once

#include "engine/session.h"

typedef struct {
    bool shows_attrs, shows_frequency, shows_groups, shows_trace_fields;
} EventListLayout;

void event_list_text_write(const Session *session, const EventListLayout *layout, GString *out);
/* "name{a,b}" */
void group_text_write(const Header *header, const Event *leader, GString *out);
