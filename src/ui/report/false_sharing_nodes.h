/* Which NUMA nodes one side of a cache line ran on. */
#pragma once

#include "ui/json_text.h"
#include "ui/report/false_sharing_text.h"

const char *sharing_nodes_heading(const Sharing *sharing, NodeDetail detail);
/* As "0,1", as "0{2 75.0% 0.0%} 1{1 25.0% 100.0%}", or as "0{0-1} 1{4}". */
void sharing_nodes_write(const SharingSide *side, NodeDetail detail, GString *out);
json_t *sharing_nodes_json(const SharingSide *side);
