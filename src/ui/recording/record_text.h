/* Records other than samples, each as one line that starts "PERF_RECORD_". */
#pragma once

#include "perfdata/header.h"

void record_text_write(const Record *record, GString *out);
/* As record_text_write, but prints the kernel's MMAP2 records as MMAP. */
void record_text_write_for_script(const Record *record, GString *out);
