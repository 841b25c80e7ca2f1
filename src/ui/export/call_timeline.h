/* Every call in an instruction trace, as a slice in the Trace Event format. Its start and end are
 * the times of two branches, to the nanosecond. It is written as the branches are read. */
#pragma once

#include "fields/filter.h"
#include "ui/export/formats.h"

/* What the timeline needs of a trace, as --itrace spells it. */
#define CALL_TIMELINE_ITRACE "be"

/* Whether the recording has branches that say how many calls are open. */
bool call_timeline_is_possible(const Header *header);

/* Uses only the terminal, the note and the shortest slice of `conversion`. Returns false, and
 * writes nothing, if no branch passes the filter. */
bool call_timeline_write(Session *session, const Filter *filter, const Conversion *conversion);
