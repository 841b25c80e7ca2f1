/* Prints a recording's header and features, for --header. */
#pragma once

#include "perfdata/header.h"

/* `with_topology` adds the features that grow with the size of the machine. */
void header_text_write(const Header *header, bool with_topology, GString *out);
/* Writes an event group as "name{a,b}". */
void group_text_write(const Header *header, const Event *leader, GString *out);
