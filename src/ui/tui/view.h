/* The browser's state, and the interface of a view. The browser has a stack of views, and shows the
 * top one. */
#pragma once

#include "profile/histogram_view.h"
#include "ui/tui/browser_options.h"
#include "ui/tui/screen/screen.h"

typedef struct Browser Browser;
typedef struct View View;
typedef void Action(Browser *browser);

#define KEYS(...)               \
    (const Key[])               \
    {                           \
        __VA_ARGS__, PRESS_NONE \
    }

/* One table of these serves the keyboard, the help dialog and the line of hints. It ends with a
 * NULL `act`. */
typedef struct {
    const Key *keys;
    const char *label, *help;
    Action *act;
    const char *hint;                        /* for the help line; or NULL */
    bool (*applies)(const Browser *browser); /* NULL: always */
    enum { HINT_IF_ROOM, HINT_ALWAYS, HINT_ALERT } importance;
} Binding;

/* What the cursor is on. Any part may be missing. */
typedef struct {
    const Row *row;     /* of the table */
    const Place *place; /* in a function */
    bool is_line;       /* it stands for the place's source line, and not its whole function */
    const Binary *binary;
    const SampleContext *thread;
    bool has_tid;   /* the row is one thread, and not all the threads of that name */
    Action *unfold; /* if it can be opened and closed */
    bool is_open;
} CursorItem;

/* Rebuilding the histogram frees what a view points to. After that, `update` or `clear` is called
 * before anything else. */
typedef struct {
    bool is_of_rows;                              /* the keys that zoom and search apply */
    void (*update)(View *view, Browser *browser); /* NULL if it points to none of that */
    void (*draw)(View *view, Browser *browser, Area area);
    /* Appends the top line. NULL: that of the chosen table. */
    void (*write_title)(const View *view, const Browser *browser, GString *out);
    /* Appends the text of the status line. */
    void (*describe)(const View *view, const Browser *browser, GString *out);
    bool (*move)(View *view, Key key);
    CursorItem (*at_cursor)(const View *view);
    void (*clear)(View *view);
} ViewClass;

struct View {
    const ViewClass *class;
    const Binding *bindings;
    u64 generation; /* the browser's, when the view was last updated */
};

struct Browser {
    BrowserOptions options; /* some of which keys change */
    Screen *screen;
    Area area; /* of the views */
    HistogramView shown;
    u64 generation;
    GPtrArray *views;
    const Binding *row_bindings, *common_bindings; /* of the views with rows, and of all views */
    const View *first_view; /* opened by the command, over the table; or NULL */
    Key key;                /* the key being handled */
    GString *message;       /* shown until the next key */
    guint warning_count;
    bool is_over;

    /* For a live profile. */
    u64 refresh_at;
    bool is_paused, has_ended;
};

/* The top view, updated if necessary. */
View *browser_view(Browser *browser);
void browser_push(Browser *browser, View *view);
void browser_pop(Browser *browser);

/* Call the first after changing the options of `shown`, and the second after a change that needs no
 * new histogram. */
void browser_rebuild(Browser *browser);
void browser_invalidate_views(Browser *browser);

void browser_say(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The Bindings that apply now, the top view's first. Of two with one label, the first wins. */
GPtrArray *browser_bindings(Browser *browser);

/* The warnings of the recording and of the visible table, as paragraphs. */
GPtrArray *browser_warnings(const Browser *browser);

/* Writes a file in the current folder. Between `stem` and `suffix` goes the first free number. */
void browser_save(Browser *browser, const char *stem, const char *suffix, const GString *text);

/* Appends a function's name and its binary's, so that `out` is at most that wide. */
void describe_function(const Place *place, int width, GString *out);
/* For a group, appends a note that stacks show only its first event. */
void describe_lead_event(const Browser *browser, GString *out);

static inline bool browser_has_stacks(const Browser *browser)
{
    return histogram_view_has_stacks(&browser->shown);
}

static inline const Session *browser_session(const Browser *browser)
{
    return browser->shown.profile->session;
}
