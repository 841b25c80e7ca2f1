/* A data type's fields with their shares, and how well types were found, as text. */
#pragma once

#include "profile/annotation/type_samples.h"
#include "ui/annotation/code_text.h"

void type_layout_write(const TypeSamples *samples, const HotType *type, const CodeLayout *layout,
                       GString *out);

/* The samples by their outcomes, and by their instructions. */
void type_outcomes_write(const TypeSamples *samples, GString *out);
void type_mnemonics_write(const TypeSamples *samples, GString *out);
