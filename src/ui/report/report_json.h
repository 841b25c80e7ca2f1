/* A report as one JSON document. docs/report.md has its layout, which programs rely on. */
#pragma once

#include "profile/histogram.h"
#include "ui/terminal.h"

void report_json_write(const Histogram *histogram, Terminal *terminal);
