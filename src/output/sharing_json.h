/* Contended cache lines as JSON, for `c2c report --json` and for the page. */
#pragma once

#include "analysis/sharing.h"
#include "output/json_text.h"

json_t *sharing_json(const Sharing *sharing);
