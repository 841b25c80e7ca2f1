/* Contended cache lines as JSON, for `c2c report --json` and for the page. */
#pragma once

#include "profile/false_sharing/false_sharing.h"
#include "ui/json_text.h"

json_t *sharing_json(const Sharing *sharing);
