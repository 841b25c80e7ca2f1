/* What keys do, other than those of a single view. */
#pragma once

#include "tui/view.h"

/* Each zoom also undoes itself. */
Action zoom_thread, zoom_binary, zoom_kernel, hide_kernel, hide_user;
Action filter_by_name, limit_rows, turn_percentage, turn_order, turn_wall, turn_grouping,
    turn_event, sort_by_member;
Action annotate_pointed, offer_menu, show_header, show_warnings;

/* Undoes one thing that narrows the profile. False if there is none. */
bool zoom_out(Browser *browser);

/* Those of the recording and of the table in sight, as paragraphs. */
GPtrArray *browser_warnings(const Browser *browser);

/* Writes a file in the current folder. Between `stem` and `suffix` goes the first free number. */
void browser_save(Browser *browser, const char *stem, const char *suffix, const GString *text);

/* Appends a function's name and its binary's, so that `out` is at most that wide. */
void describe_function(const Place *place, int width, GString *out);
/* Stacks are of a group's first event, and this says so. */
void describe_lead_event(const Browser *browser, GString *out);
