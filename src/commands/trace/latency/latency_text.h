/* The result of `trace --latency`, as about a screen of text. */
#pragma once

#include "commands/trace/latency/latency_table.h"

void latency_write_text(const LatencyResult *result, GString *out);
