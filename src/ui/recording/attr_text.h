/* An event's attr, field by field. */
#pragma once

#include "perfdata/attr.h"

/* Writes the non-zero fields, separated by commas, with `equals` between each name and value. */
void attr_text_write(const Attr *attr, const char *equals, GString *out);
