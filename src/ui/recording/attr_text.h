/* An event's attr, field by field. */
#pragma once

#include "perfdata/attr.h"

/* The fields that are not zero, as "name" `equals` "value", between commas. */
void attr_text_write(const Attr *attr, const char *equals, GString *out);
