/* Whether a query makes sense, and whether the recording has what it needs. */
#pragma once

#include "profile/query.h"

bool query_check(const Query *query, const Session *session, GError **error);
