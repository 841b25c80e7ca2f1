/* Hotspots as rows: a time, a share, and a line of words; or in JSON, each part by itself. */
#pragma once

#include "profile/annotation/source_file.h"
#include "profile/summary/hotspots.h"
#include "ui/table/printer.h"

/* What a line of text is, for the browser. */
typedef struct {
    enum { ROLE_PLAIN, ROLE_TITLE, ROLE_WARNING } role;
    const Hotspot *hotspot; /* that the line is of, or NULL */
    const Place *place;     /* that it leads to, or NULL */
} PageLine;

typedef struct {
    TableOutput *output;
    const Profile *profile;
    int width;                  /* of the lines of text */
    double ns_per_period;       /* 0: periods are shown as they are */
    bool names_processes;       /* there are several */
    const SourceSearch *source; /* NULL: no source text is shown */
    GArray *lines;              /* if set, gets a PageLine for each line of text */
} HotspotPage;

typedef struct {
    const char *title, *key;
    const GArray *hotspots;
    guint most;
    u64 whole;       /* the period that is 100% */
    bool notes_path; /* says if only a part of a sleep is on the critical path */
    bool is_of_path; /* shows their time on the critical path */
} HotspotList;

/* Describes the lines that have been written since the last call. */
void hotspot_page_mark(const HotspotPage *page, PageLine line);

/* In text, an empty list has no title either. */
void hotspot_list_write(const HotspotPage *page, const HotspotList *list);

/* "sleeping in nap (main.c:12)", in at most `width` columns. */
void hotspot_write_phrase(const Hotspot *hotspot, int width, GString *out);

void function_name_write_short(const char *name, int width, GString *out);
/* "parse (main.c:12)", or without a line "memcpy (libc.so.6)". Shortens the name to fit. */
void place_write_short(const Place *place, bool with_line, int width, GString *out);
/* Leaves out the program's folder, and then options and the end, as far as `width` needs. */
void command_line_write_short(const char *command_line, int width, GString *out);
/* For JSON: an object for each of some Places. */
json_t *places_to_json(const GPtrArray *places);
json_t *activities_to_json(const u64 times[ACTIVITY_COUNT]);
