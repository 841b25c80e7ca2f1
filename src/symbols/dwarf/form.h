/* Steps over the values of DWARF's forms. */
#pragma once

#include "base/cursor.h"

typedef struct {
    u8 address_size, offset_size;
    u16 version;
} FormSizes;

enum { FORM_SIZE_VARIES = -1 };

/* The size of every value of the form; FORM_SIZE_VARIES for an unknown form too. */
int form_size(u64 form, FormSizes sizes);
/* An unknown form fails the cursor. */
void form_skip(Cursor *in, u64 form, FormSizes sizes);
