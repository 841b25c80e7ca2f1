/* What keys do, other than those of a single view. */
#pragma once

#include "ui/tui/view.h"

/* Each zoom also undoes itself. */
Action zoom_thread, zoom_binary, zoom_kernel, hide_kernel, hide_user;
Action filter_by_name, limit_rows, turn_percentage, turn_order, turn_wall, turn_grouping,
    turn_hybrid_merge, turn_event, sort_by_member;
Action annotate_pointed, offer_menu, show_header, show_warnings;

/* Undoes one thing that narrows the profile. False if there is none. */
bool zoom_out(Browser *browser);
