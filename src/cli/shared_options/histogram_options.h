/* The options that choose a histogram's rows and columns, and parsers that other commands share. */
#pragma once

#include "cli/command.h"
#include "profile/query.h"

/* Over a ReportOptions. */
extern const Option histogram_options[], hybrid_options[];

/* A typed --no-group asks for each recorded event, and so for each kind of core. */
void apply_no_group_to_hybrid_merge(const Invocation *invocation, ReportOptions *options);

OptionParser option_graph;      /* GraphOptions */
OptionParser option_percentage; /* bool: whether it is relative */
OptionParser option_separator;  /* const char * */
OptionParser option_regex;      /* const char * */
OptionParser option_colour;     /* Choice */
OptionParser option_widths;     /* GArray *, of int */

/* Whether text on standard output is to be coloured. */
bool colour_is_wanted(Choice choice);
