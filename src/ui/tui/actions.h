/* The key actions that several views share. */
#pragma once

#include "ui/tui/view.h"

/* Each of these undoes its zoom if that is already on. */
Action zoom_thread, zoom_binary, zoom_kernel, hide_kernel, hide_user;
Action filter_by_name, limit_rows, toggle_relative, toggle_graph_order, toggle_wall, toggle_idle,
    toggle_grouping, toggle_hybrid_merge, next_event, sort_by_member;
Action show_table, annotate_at_cursor, show_callers, offer_menu, show_header, show_warnings;

/* Undoes the search, or else one zoom. False if there is none. */
bool zoom_out(Browser *browser);
/* Undoes the search and every zoom, and shows the kernel and user code again. */
void zoom_out_fully(Browser *browser);
